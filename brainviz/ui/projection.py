"""New people on the manifold, from an upload or the simulator. Their scans stay in this visitor's memory."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

import brainviz
from brainviz.cohort import Cohort, cohort_from_files
from brainviz.errors import InputError
from brainviz.prediction import SIMULATED_RUN
from brainviz.runs.run import Run
from brainviz.ui.charts import download, number, show_table
from brainviz.ui.text import aside, caution, note, problem

_SIMULATED_RUN = (
    "This run learned from simulated data, so it says nothing about a real person. Train on your own cohort."
)


def add_people(run: Run) -> pd.DataFrame | None:
    """Draw the example button and the uploader, and return what `brainviz.predict` says of the people added."""
    identity = f"{run.path}-{hash(tuple(run.manifest.files.values()))}"
    parts = [*_examples(run, identity), *_uploads(run, identity)]
    return pd.concat(parts, ignore_index=True) if parts else None


def latest_result(new: pd.DataFrame) -> None:
    """The last person's stage in a sentence, or why they have none."""
    person = new.iloc[-1]
    if person["withheld"]:
        reason = _SIMULATED_RUN if person["withheld"] == SIMULATED_RUN else person["withheld"]
        caution(f"{person['participant_id']} gets no stage. {reason}")
        return
    stage = person["stage"]
    text = f"{person['participant_id']} is most likely {stage} (probability {person[f'p_{stage}']:.2f})."
    if person.get("demonstration") == 1:
        caution(f"Demonstration only. {text} A simulated run says nothing about a real person.")
    else:
        note(text + (f" They were simulated as {person['simulated_as']}." if person["simulated_as"] else ""))


def results_table(run: Run, new: pd.DataFrame, stages: list[str]) -> None:
    columns: dict[str, Any] = {"participant_id": "Person", "simulated_as": "Simulated as", "stage": "Stage"}
    columns |= {f"p_{stage}": number(f"P({stage})") for stage in stages}
    columns |= {"pc1": number("PC1"), "pc2": number("PC2"), "withheld": "Why there is no stage"}
    columns |= {"member": st.column_config.CheckboxColumn("In the cohort")}
    columns |= {"demonstration": st.column_config.CheckboxColumn("Demonstration only")}
    used = [column for column in columns if column in new and new[column].dropna().astype(bool).any()]
    show_table(new, {column: columns[column] for column in used})
    download(new, run, "new-people")


def _examples(run: Run, identity: str) -> list[pd.DataFrame]:
    if run.manifest.simulation is None:
        aside("There is no example for this run: its cohort did not come from the simulator. Upload a scan instead.")
        return []
    examples: list[pd.DataFrame] = st.session_state.setdefault(f"examples-{identity}", [])
    with st.container(horizontal=True, gap="xsmall"):
        add = st.button("Add an example", type="primary", icon=":material/person_add:", width="stretch")
        if st.button("Clear", disabled=not (examples or add)):
            examples.clear()
    if add:
        from brainviz.cohort.simulate import Simulation, example_people

        examples.append(_project(run, example_people(Simulation(**run.manifest.simulation), 1, start=len(examples))))
    return examples


def _uploads(run: Run, identity: str) -> list[pd.DataFrame]:
    size = len(run.atlas)
    files = st.file_uploader(
        f"Or upload {size} × {size} matrices",
        accept_multiple_files=True,
        key=f"upload-{hash(identity)}",
        help="One structural connectome a file, as delimited text or .npy, in this run's region order. "
        "Uploads stay in memory.",
    )
    if not files:
        return []
    demo = run.manifest.simulated and st.toggle(
        "Demonstration stage",
        help="Stage uploads with this simulated run. The result says nothing about a real person.",
    )

    def project() -> pd.DataFrame:
        if len({file.name for file in files}) < len(files):
            raise InputError("Two uploads have the same name. Remove or rename one.")
        return _project(run, cohort_from_files({f.name: f.getvalue() for f in files}, "structural", run.atlas), demo)

    try:
        return [_remembered((identity, demo, *(file.file_id for file in files)), project)]
    except InputError as error:
        problem(str(error))
        return []


def _remembered(key: tuple[object, ...], compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    if st.session_state.get("projected-uploads", (None,))[0] != key:
        st.session_state["projected-uploads"] = (key, compute())
    return st.session_state["projected-uploads"][1]


def _project(run: Run, cohort: Cohort, demo: bool = False) -> pd.DataFrame:
    with st.spinner("Projecting…"):
        result = brainviz.predict(run, cohort, demo=demo)
    truth = cohort.visits.groupby("participant_id")["diagnosis"].last()
    return result.assign(simulated_as=result["participant_id"].map(truth))
