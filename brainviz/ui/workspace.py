"""The Runs page's lists: the workspace's runs and cohorts, and what can be done with each."""

from datetime import datetime
from html import escape
from pathlib import Path

import streamlit as st

from brainviz import paths
from brainviz.errors import InputError
from brainviz.runs.archive import pack
from brainviz.runs.catalog import Entry, find_cohorts, find_runs
from brainviz.runs.housekeeping import delete_folder, folder_name, load_export, unfinished_runs, why_kept
from brainviz.runs.progress import read_progress
from brainviz.runs.run import MANIFEST, Manifest
from brainviz.ui.frame import go_to_run, link, page_file
from brainviz.ui.kinds import KINDS
from brainviz.ui.picker import cached_run
from brainviz.ui.text import aside, caution, note, problem, say


def list_runs() -> None:
    entries = [entry for entry in find_runs() if paths.workspace() in entry.path.parents]
    unfinished = unfinished_runs()
    if not entries and not unfinished:
        aside("There is no run of your own yet. The bundled ones are in each page's picker.")
        link("train", "Train on a cohort", "model_training")
    for entry in sorted(entries, key=_saved, reverse=True):
        day = f"{_saved(entry):%d %b %Y, %H:%M}"
        with _row(entry.path, f"{_describe(entry.manifest)} · {day}" if entry.manifest else "Cannot be read"):
            opening = st.button("Open", key=f"open-{entry.path}")
            if entry.manifest and not entry.manifest.exported and st.button("Export", key=f"export-{entry.path}"):
                _export(entry.path)
            _delete_button(entry.path)
        if opening:
            try:
                go_to_run(entry.path)
            except InputError as error:
                problem(str(error))
    for folder in unfinished:
        progress = read_progress(folder)
        waiting = "Unfinished. Resume it on the Train page, or repeat its command."
        with _row(folder, "Being trained now." if progress and progress.running else waiting):
            _delete_button(folder)


def list_cohorts() -> None:
    cohorts = find_cohorts()
    if not cohorts:
        aside("There is no cohort yet.")
        link("data", "Bring your own cohort", "upload_file")
    for folder in cohorts:
        with _row(folder, str(folder.relative_to(paths.workspace()))):
            if st.button("Train", key=f"train-{folder}"):
                st.session_state["train-cohort"] = str(folder)
                st.switch_page(page_file("train"))
            _delete_button(folder)


def load_form() -> None:
    """Keep an uploaded export in the workspace. The uploader is then emptied, so that it loads only once."""
    loaded = st.session_state.get("exports-loaded", 0)
    file = st.file_uploader("A file that brainviz export wrote", "zip", key=f"export-file-{loaded}")
    note(st.session_state.pop("export-loaded", ""))
    if file is None:
        return
    try:
        folder = load_export(file, file.name)
    except InputError as error:
        problem(str(error))
        return
    st.session_state.update({"exports-loaded": loaded + 1, "export-loaded": f"Loaded as {folder.name}."})
    st.rerun()


def _saved(entry: Entry) -> datetime:
    return datetime.fromtimestamp((entry.path / MANIFEST).stat().st_mtime)


def _describe(manifest: Manifest) -> str:
    parts = [
        f"{KINDS[manifest.kind].name.capitalize()} {'export' if manifest.exported else 'run'} of {manifest.cohort}",
        "simulated" if manifest.simulated else "",
        f"{manifest.size.people:,} people" if manifest.size and manifest.kind != "replication" else "",
        " against ".join(manifest.classes),
        "paper preset" if manifest.settings.preset == "paper" else "",
    ]
    return " · ".join(filter(None, parts))


def _row(folder: Path, detail: str) -> st.delta_generator.DeltaGenerator:
    """A name and a line about it. Returns the row, for buttons at its end."""
    row = st.container(horizontal=True, vertical_alignment="center", border=True, gap="xsmall", wrap=False)
    name = f'<b style="overflow-wrap: anywhere">{escape(folder.name)}</b>'
    row.html(f'{name}<p class="bv-text bv-small">{escape(detail)}</p>')
    return row


def _delete_button(folder: Path) -> None:
    if st.button("Delete", key=f"delete-{folder}"):
        _confirm_delete(folder)


@st.dialog("Delete for good?")
def _confirm_delete(folder: Path) -> None:
    if not folder.exists():  # just deleted
        st.rerun()
    if reason := why_kept(folder):
        problem(f"{folder.name} cannot be deleted. {reason}")
        return
    caution(f"This deletes {folder} and everything in it. It cannot be undone.")
    with st.container(horizontal=True):
        st.button("Delete it", type="primary", key="delete-confirmed", on_click=delete_folder, args=(folder,))
        if st.button("Keep it"):
            st.rerun()


@st.dialog("Export to share")
def _export(folder: Path) -> None:
    from brainviz.runs.export import export_contents  # SciPy's statistics take a second to import

    name = st.text_input("What the export calls the cohort", folder.name).strip() or folder.name
    weights = st.toggle("Include the models, so that it can predict", True)
    try:
        manifest, files = export_contents(cached_run(folder), name, weights=weights)
    except InputError as error:
        problem(str(error))
        return
    for text in manifest.notes:
        say(text)
    st.download_button(
        "Download",
        lambda: pack(manifest, files),
        file_name=f"{folder_name(folder.name)}.zip",
        mime="application/zip",
        type="primary",
        on_click="ignore",
        icon=":material/download:",
    )
