"""The Train page's form: from a cohort to a request."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import streamlit as st

from brainviz import paths
from brainviz.cohort import read_cohort
from brainviz.cohort.cohort import Kind
from brainviz.cohort.diagnoses import SEVERITY, canonical, standard_stages
from brainviz.errors import InputError
from brainviz.figures.reconstruction import FILLS
from brainviz.runs.background import Request
from brainviz.runs.catalog import find_cohorts, private_folder, unused_folder
from brainviz.runs.settings import MAX_TIMESTEPS, Device, Preset, Reconstruction, RunKind, Settings
from brainviz.ui import controls
from brainviz.ui.text import aside, note, say

_EXAMPLES: dict[Kind, tuple[str, int]] = {"functional": ("fMRI", 120), "structural": ("Structural", 60)}
_SAMPLE_VISITS = {
    "participant_id": ["sub-01", "sub-01", "sub-01", "sub-02"],
    "months": [0, 14, 27, 0],
    "diagnosis": ["HC", "HC", "MCI", "MCI"],
    "file": ["scans/sub-01_a.tsv", "scans/sub-01_b.tsv", "", "scans/sub-02_a.tsv"],
    "sex": ["F", "F", "F", "M"],
}
_PROGRESSION = "Stable against progressive"
_WORK = {"train": "Train the model", "compare": "Compare it with others (slower)"}
_COMPARISONS: dict[RunKind, RunKind] = {"progression": "progression_comparison", "manifold": "manifold_comparison"}


@dataclass(frozen=True)
class Survey:
    """What the form needs to know of a cohort, without holding its scans."""

    folder: Path
    kind: RunKind
    description: str
    #: The diagnoses that have a scan: the standard ones by severity, then the rest by their people's mean age.
    labels: list[str]
    most_scans: int


def pick_cohort() -> Survey | None:
    """Raises InputError for a cohort that cannot be read."""
    source = st.segmented_control(
        "Cohort",
        ("In the workspace", "Another folder", "Simulated example"),
        default="In the workspace" if find_cohorts() else "Simulated example",
        required=True,
        key="cohort-source",
        persist_state="session",
    )
    folder = {"In the workspace": _from_workspace, "Another folder": _from_path, "Simulated example": _example}[
        source
    ]()
    if folder is None:
        return None
    visits = folder / "visits.tsv"
    survey = _survey(str(folder), visits.stat().st_mtime_ns if visits.is_file() else 0)
    note(survey.description)
    return survey


def make_request(survey: Survey) -> Request:
    """Raises InputError while the choices cannot be trained."""
    comparing = controls.choice("Work", _WORK, "work", label_visibility="collapsed") == "compare"
    functional = survey.kind == "progression"
    kind = _COMPARISONS[survey.kind] if comparing else survey.kind
    task, test_on = {} if functional else _manifold_task(survey), None
    if functional:
        left, middle, right = st.columns((1.35, 1, 1), gap="xsmall")
        task = _progression_task(survey, left, middle)
        with right:
            if comparing:
                test_on = _other_cohort(survey)
            else:
                task["reconstruction"] = _reconstruction()
    defaults = Settings()
    first, second, third, fourth, fifth = st.columns(5, gap="xsmall")
    preset = first.selectbox(
        "Preset",
        get_args(Preset),
        help="The paper preset is the method as printed. The default mends it where it fails on held-out people.",
        disabled=comparing and functional,
    )
    device = second.selectbox("Device", get_args(Device), help="auto takes a CUDA GPU where there is one.")
    folds = third.number_input("Folds", 2, 100, int(defaults.folds))
    epochs = fourth.number_input("Epochs", 1, 10_000, defaults.epochs)
    seed = fifth.number_input("Seed", 0, 2**32 - 1, defaults.seed)
    if comparing and functional:  # which always runs both presets
        preset = defaults.preset
    settings = Settings.model_validate({"preset": preset, "folds": folds, "epochs": epochs, "seed": seed} | task)
    runs = paths.workspace() / "runs"
    suggestion = unused_folder(
        runs, re.sub(r"[^\w-]+", "-", survey.folder.name)[:60] + f"-{kind.replace('_', '-')}"
    ).name
    name = st.text_input("Name of the run", placeholder=suggestion, key="run-name").strip() or suggestion
    if not re.fullmatch(r"\w[\w .-]{0,79}", name):
        raise InputError(f"“{name}” cannot name a run. Use up to 80 letters, digits, spaces, dots and hyphens.")
    return Request(kind=kind, cohort=survey.folder, out=runs / name, settings=settings, device=device, test_on=test_on)


def explain_cohorts() -> None:
    st.header("What a cohort looks like", anchor=False)
    say(
        "A folder of scans with a visits.tsv that has one row a visit. A visit may have no scan. Columns such as sex, "
        "age and mmse are optional, and each adds to what the run can show."
    )
    st.dataframe(_SAMPLE_VISITS, hide_index=True)
    say(
        "A scan is a table of fMRI time series or a square structural matrix. Schaefer-100 and Destrieux-148 are "
        "recognised by their size; any other atlas needs a regions.tsv with name, x, y and z."
    )


def _workspace_cohorts() -> dict[str, Path]:
    return {str(folder.relative_to(paths.workspace())): folder for folder in find_cohorts()}


def _from_workspace() -> Path | None:
    workspace, cohorts = paths.workspace(), _workspace_cohorts()
    if not cohorts:
        aside(f"There is no cohort in {workspace} yet. Copy one there, name another folder, or make an example.")
        return None
    name = st.selectbox("Cohort in the workspace", cohorts, index=None, key="cohort", persist_state="session")
    return cohorts.get(name or "")


def _from_path() -> Path | None:
    typed = st.text_input(
        "Cohort folder", placeholder="A folder that holds visits.tsv", key="cohort-folder", persist_state="session"
    ).strip()
    try:
        return Path(typed).expanduser().resolve() if typed else None
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{typed} is not a usable path ({error}). Check its spelling.") from error


def _example() -> Path | None:
    with st.container(horizontal=True):
        for kind, (name, people) in _EXAMPLES.items():
            if st.button(f"{name} example, {people} people", icon=":material/science:"):
                st.session_state["example-cohort"] = _write_example(kind, people)
    return st.session_state.get("example-cohort")


def _write_example(kind: Kind, people: int) -> Path:
    from brainviz.cohort.simulate import Simulation, write_simulation

    folder = paths.workspace() / "cohorts" / f"example-{kind}"
    if not (folder / "visits.tsv").is_file():
        with st.spinner("Simulating…"):
            write_simulation(Simulation(kind=kind, subjects=people, name="Example"), private_folder(folder))
    return folder


@st.cache_resource(max_entries=16, ttl=600, show_spinner="Checking the cohort…")
def _survey(folder: str, stamp: int) -> Survey:
    """``stamp`` is only a cache key: a cohort whose visits.tsv changes is read again."""
    from brainviz.cohort.summary import describe  # SciPy's statistics take a second to import

    cohort = read_cohort(Path(folder))
    scans = cohort.visits.loc[list(cohort.scans)]
    named = scans[scans["diagnosis"] != ""]
    groups = named.groupby(named["diagnosis"].map(canonical)).agg(label=("diagnosis", "first"), age=("age", "mean"))
    order = groups.assign(severity=groups.index.map(SEVERITY), later=groups.index != "HC")
    return Survey(
        folder=Path(folder),
        kind="progression" if cohort.kind == "functional" else "manifold",
        description=describe(cohort),
        labels=list(order.sort_values(["severity", "later", "age"])["label"]),
        most_scans=int(scans.groupby("participant_id").size().max()),
    )


def _reconstruction() -> str | None:
    """None for the default, which the command need not name."""
    methods = get_args(Reconstruction)
    method = st.selectbox(
        "Reconstruction", methods, format_func=lambda name: FILLS[name].name, help="What fills censored frames."
    )
    return None if method == methods[0] else method


def _other_cohort(survey: Survey) -> Path | None:
    cohorts = {name: folder for name, folder in _workspace_cohorts().items() if folder != survey.folder}
    name = st.selectbox("Also test on", cohorts, index=None, placeholder="No cohort", help="One in the workspace.")
    return cohorts.get(name or "")


def _progression_task(survey: Survey, left: Any, right: Any) -> dict[str, object]:
    pairs = {f"{a} against {b}": (a, b) for a in survey.labels[:12] for b in survey.labels[:12] if a != b}
    staged = any(canonical(label) in SEVERITY for label in survey.labels)
    tasks = [_PROGRESSION] * staged + list(pairs)
    if not tasks:
        raise InputError("Training needs two diagnoses. Fill in the diagnosis column of the cohort's visits.tsv.")
    steps = list(range(1, min(survey.most_scans, MAX_TIMESTEPS) + 1))
    task = left.selectbox("Task for SDE-GNN", tasks, help="The second of the two is the class that a score is for.")
    chosen = right.multiselect("Timesteps", steps, placeholder="All", disabled=len(steps) == 1)
    return {"contrast": pairs.get(task), "timesteps": sorted(chosen) or None}


def _manifold_task(survey: Survey) -> dict[str, object]:
    stages = st.multiselect(
        "Stages of the manifold, in order",
        survey.labels,
        default=standard_stages(survey.labels) or survey.labels,
        help="The first and the last train the model. Every other diagnosis is only projected.",
    )
    if len(stages) < 2:
        raise InputError("The manifold needs at least two stages, from the diagnosis column of visits.tsv.")
    aside(f"Trains {stages[0]} against {stages[-1]}.")
    return {"stages": stages}
