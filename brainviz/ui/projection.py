"""New people on the manifold, from the simulator, uploads or a folder. Their scans stay in this visitor's memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

import brainviz
from brainviz.cohort import Cohort, cohort_from_files, read_cohort
from brainviz.errors import InputError
from brainviz.figures.manifold_stages import percent, probability_bars, stage_chances
from brainviz.hosting import is_public
from brainviz.manifold.deviation import scan_deviation
from brainviz.prediction import SIMULATED_RUN, doubt
from brainviz.runs.run import Run
from brainviz.ui.charts import chart, download, number, pixels, show_table
from brainviz.ui.text import aside, caution, first_few, note, problem
from brainviz.ui.uploads import uploader

#: The column beside those of `brainviz.predict` that holds a scan's deviation map as a dict, unless it is withheld.
MAP = "deviation_map"
UNCERTAINTY = (
    "The probabilities say how sure a stage is. An SD, drawn as whiskers, says only how far the fold models "
    "disagree about a position: it is no confidence interval, and leaves out the noise of scanning again."
)
_SIMULATED_RUN = (
    "This run learned from simulated data, so it says nothing about a real person. Train on your own cohort."
)
_KNOWN = "One of the people who trained the run, placed here by the model that held them out."
_MANY_EXAMPLES = 12

#: The scans that could be read, and why any other could not.
_Read = tuple[Cohort | None, list[str]]


def add_people(run: Run) -> pd.DataFrame | None:
    """Draw the ways to add people, and return a row for each of their scans."""
    identity = f"{run.path}-{hash(tuple(run.manifest.files.values()))}"
    parts = [*_examples(run, identity), *([] if is_public() else _own_scans(run, identity))]
    return pd.concat(parts, ignore_index=True) if parts else None


def result_sentence(scan: pd.Series) -> None:
    """A new scan's stage, or why it has none."""
    if scan["withheld"]:
        caution(f"{scan['participant_id']} gets no stage. {_reason(scan['withheld'])}")
        return
    stage = scan["stage"]
    text = f"{scan['participant_id']} is most likely {stage} ({percent(stage_chances(scan)[stage])})."
    if scan.get("demonstration") == 1:
        caution(f"Demonstration only. {text} A simulated run says nothing about a real person.")
    else:
        note(text + (f" They were simulated as {scan['simulated_as']}." if scan["simulated_as"] else ""))


def draw_chances(run: Run, scan: pd.Series, name: str) -> None:
    if warning := doubt(run):
        caution(warning)
    chart(probability_bars(scan), run, name, pixels(50 + 28 * len(stage_chances(scan))))
    aside("These assume that all stages are equally common.")


def latest_result(run: Run, new: pd.DataFrame) -> None:
    last = new.iloc[-1]
    result_sentence(last)
    if not last["withheld"]:
        draw_chances(run, last, "latest-stage")
    if len(new) > 1:
        withheld = (new["withheld"] != "").sum()
        aside(f"All {len(new):,} scans are listed below" + (f", {withheld:,} with no stage." if withheld else "."))


def results_table(run: Run, new: pd.DataFrame) -> None:
    new = new.drop(columns=MAP)
    columns: dict[str, Any] = {"participant_id": "Person", "months": number("Month", "%.0f")}
    columns |= {"simulated_as": "Simulated as", "stage": "Stage"} | probability_columns(new)
    columns |= {"pc1": number("PC1"), "pc1_sd": number("PC1 SD"), "pc2": number("PC2"), "pc2_sd": number("PC2 SD")}
    columns |= {"member": st.column_config.CheckboxColumn("Known", help=_KNOWN)}
    columns |= {"demonstration": st.column_config.CheckboxColumn("Demonstration only")}
    used = [column for column in columns if column in new and new[column].dropna().astype(bool).any()]
    show_table(new, {column: columns[column] for column in used})
    for reason, scans in new[new["withheld"] != ""].groupby("withheld", sort=False):
        who = first_few(scans["participant_id"].unique().tolist(), 5)
        caution(f"No stage for {who}. {_reason(str(reason))}")
    aside(UNCERTAINTY)
    download(new, run, "new-people", "Download results")


def probability_columns(scans: pd.DataFrame) -> dict[str, Any]:
    return {column: number(f"P({column.removeprefix('p_')})") for column in scans.filter(regex="^p_")}


def _reason(withheld: str) -> str:
    return _SIMULATED_RUN if withheld == SIMULATED_RUN else withheld


def _examples(run: Run, identity: str) -> list[pd.DataFrame]:
    if run.manifest.simulation is None:
        aside("There is no example for this run: its cohort did not come from the simulator. Upload a scan instead.")
        return []
    examples: list[pd.DataFrame] = st.session_state.setdefault(f"examples-{identity}", [])
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        count = int(st.button("Add an example", type="primary", width="stretch"))
        count += _MANY_EXAMPLES * st.button(f"Add {_MANY_EXAMPLES}")
        if st.button("Clear", disabled=not (examples or count)):
            examples.clear()
    if count:
        from brainviz.cohort.simulate import Simulation, example_people

        people = example_people(Simulation(**run.manifest.simulation), count, start=sum(map(len, examples)))
        examples.append(_project(run, people))
    return examples


def _own_scans(run: Run, identity: str) -> list[pd.DataFrame]:
    size = len(run.atlas)
    files = uploader(
        f"Upload {size} × {size} matrices",
        f"upload-{hash(identity)}",
        help="One structural connectome a file, as delimited text or .npy, in this run's region order. "
        "Uploads stay in memory.",
    )
    folder = st.text_input(
        "A cohort's folder",
        key=f"folder-{hash(identity)}",
        placeholder="Or a cohort's folder",
        label_visibility="collapsed",
        icon=":material/folder_open:",
        persist_state="session",
    ).strip()
    if not (files or folder):
        return []
    demo = run.manifest.simulated and st.toggle(
        "Demonstration stage",
        key=f"demonstration-{hash(identity)}",
        persist_state="session",
        help="Stage your scans with this simulated run. The result says nothing about a real person.",
    )

    sources: dict[str, tuple[object, Callable[[], _Read]]] = {
        "folder": (folder, lambda: (read_cohort(Path(folder)), [])),
        "uploads": ([file.file_id for file in files], lambda: _read_uploads(files, run)),
    }
    parts = []
    for name, (given, read) in sources.items():
        key, slot = (identity, demo, given), f"projected-{name}"
        if not given:
            st.session_state.pop(slot, None)
            continue
        try:
            if st.session_state.get(slot, (None,))[0] != key:
                cohort, refusals = read()
                st.session_state[slot] = (key, [_project(run, cohort, demo)] if cohort else [], refusals)
            _, placed, refusals = st.session_state[slot]
        except InputError as error:
            placed, refusals = [], [str(error)]
        parts += placed
        if refusals:
            problem("\n".join(refusals))
    return parts


def _read_uploads(files: Sequence[UploadedFile], run: Run) -> _Read:
    """Each file on its own, so that a bad one does not hold back the rest."""
    people: dict[str, Cohort] = {}
    refusals = []
    for file in files:
        try:
            one = cohort_from_files({file.name: file.getvalue()}, "structural", run.atlas)
        except InputError as error:
            refusals.append(str(error))
            continue
        if people.setdefault(one.visits["participant_id"][0], one) is not one:
            refusals.append(f"{file.name} has the name of another upload. Rename one of them.")
    if not people:
        return None, refusals
    good = list(people.values())
    visits = pd.concat([one.visits for one in good], ignore_index=True)
    return replace(good[0], visits=visits, scans={row: one.scans[0] for row, one in enumerate(good)}), refusals


def _project(run: Run, cohort: Cohort, demo: bool = False) -> pd.DataFrame:
    with st.spinner("Projecting…"):
        result = brainviz.predict(run, cohort, demo=demo)
        visits = cohort.visits[cohort.visits.index.isin(cohort.scans)]
        maps = [
            None if withheld else scan_deviation(run, cohort.scans[row]).to_dict("list")
            for row, withheld in zip(visits.index, result["withheld"], strict=True)
        ]
    truth = visits["diagnosis"].to_numpy() if cohort.simulated else ""
    return result.assign(simulated_as=truth, **{MAP: maps})
