"""The top of the Data page: where the scans and the tables come from, and their dry run."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from brainviz.cohort.clinical import TableFile
from brainviz.cohort.clinical.sheets import SUFFIXES
from brainviz.cohort.importing import DryRun, preview_import
from brainviz.cohort.importing.archives import Uploads
from brainviz.cohort.importing.example import EXAMPLE, TEMPLATE, example_zip
from brainviz.errors import InputError
from brainviz.ui.text import note
from brainviz.ui.uploads import empty_uploader, uploader

_STATE, _SAVED = "import", "imports-saved"
_UPLOADS = _SCANS, _SCAN_FOLDER, _TABLES = "import-scans", "import-scan-folder", "import-tables"
_FILES, _FOLDER, _NAMED, _EXAMPLE = "Files or a zip", "Upload a folder", "A folder on this machine", "Try an example"
#: What a folder's upload takes along, so that its images stay behind.
_TYPES = ("tsv", "csv", "txt", "1d", "npy", "mat", "nii", "gii", "netts", "netcc", "json", "xlsx")
_TURNS = count(1)


@dataclass
class Import:
    """One visitor's import: ``inputs`` names the scans and the tables, and ``choices`` go to `preview_import`."""

    inputs: tuple[tuple[str, ...], tuple[str, ...]]
    choices: dict[str, Any] = field(default_factory=dict)
    dry_run: DryRun | None = None
    #: Differs for each dry run, so that its widgets start from what it used.
    turn: int = 0


def offer_downloads() -> None:
    with st.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
        for label, data, name in (("Template", TEMPLATE, "visits.csv"), ("Example cohort", example_zip, EXAMPLE)):
            st.download_button(label, data, name, on_click="ignore", icon=":material/download:", key=f"get-{name}")


def current_import() -> Import | None:
    """Draw the inputs, and return their import with its dry run made. None until there are scans."""
    saved = st.session_state.get(_SAVED, 0)
    way = st.segmented_control(
        "Scans",
        (_FILES, _FOLDER, _NAMED, _EXAMPLE),
        default=_FILES,
        required=True,
        key=f"import-way-{saved}",
        label_visibility="collapsed",
        persist_state="session",
    )
    files: list[UploadedFile] = []
    tables: list[UploadedFile] = []
    folder = ""
    if way == _EXAMPLE:
        note("These people are simulated, with a strong planted effect. Download the example cohort to see its files.")
    else:
        left, right = st.columns(2, gap="medium")
        with left:
            if way == _NAMED:
                folder = st.text_input(
                    "Folder or zip with the scans",
                    key=f"import-folder-{saved}",
                    placeholder="/data/study/xcp_d",
                    persist_state="session",
                ).strip(" \"'")
            elif way == _FOLDER:
                files = uploader("Folder with the scans", _SCAN_FOLDER, _TYPES, several="directory")
            else:
                files = uploader("Scans, or a zip of their folder", _SCANS)
        with right:
            tables = uploader("Clinical tables, unless they are among the scans", _TABLES, SUFFIXES)
        if not (files or folder):
            st.session_state.pop(_STATE, None)
            return None

    inputs = ((way, folder, *(file.file_id for file in files)), tuple(table.file_id for table in tables))
    state: Import | None = st.session_state.get(_STATE)
    if state is None or state.inputs != inputs:
        kept = state.choices if state and state.inputs[0] == inputs[0] else {}
        choices = {name: choice for name, choice in kept.items() if name != "tables"}
        state = st.session_state[_STATE] = Import(inputs, choices)
    if state.dry_run is None:
        bar = st.progress(0.0, "Looking for scans")
        source = {EXAMPLE: io.BytesIO(example_zip())} if way == _EXAMPLE else Path(folder) if folder else _named(files)

        def advance(done: int, total: int) -> None:
            if done % max(1, total // 50) == 0:
                bar.progress(done / total, f"Reading scan {done:,} of {total:,}")

        clinical = [TableFile(table.name, table.getvalue()) for table in tables]
        state.dry_run, state.turn = preview_import(source, clinical, progress=advance, **state.choices), next(_TURNS)
        bar.empty()
    return state


def finish_import() -> None:
    """Let go of the scans, and leave the page empty for the next cohort."""
    st.session_state.pop(_STATE, None)
    st.session_state[_SAVED] = st.session_state.get(_SAVED, 0) + 1
    for key in _UPLOADS:
        empty_uploader(key)


def _named(files: Sequence[UploadedFile]) -> Uploads:
    name, times = Counter(file.name for file in files).most_common(1)[0]
    if times > 1:
        raise InputError(f"{times} of the files are called {name}. Upload their folder, or a zip of it.")
    return {file.name: file for file in files}
