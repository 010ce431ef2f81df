"""The Train page's choice of cohort."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from brainviz import paths
from brainviz.cohort import read_cohort
from brainviz.cohort.cohort import Kind
from brainviz.cohort.diagnoses import SEVERITY, canonical
from brainviz.errors import InputError
from brainviz.runs.catalog import find_cohorts
from brainviz.runs.estimate import cohort_size
from brainviz.runs.examples import EXAMPLES, example_cohort
from brainviz.runs.run import CohortSize
from brainviz.runs.settings import RunKind
from brainviz.ui.frame import link
from brainviz.ui.text import aside, note

_WORKSPACE, _FOLDER, _EXAMPLE = "In the workspace", "Another folder", "Simulated example"


@dataclass(frozen=True)
class Survey:
    """What the form needs to know of a cohort, without holding its scans."""

    folder: Path
    kind: RunKind
    description: str
    #: The diagnoses that have a scan: the standard ones by severity, then the rest by their people's mean age.
    labels: list[str]
    size: CohortSize


def pick_cohort() -> Survey | None:
    """Raises InputError for a cohort that cannot be read."""
    if handed := st.session_state.pop("train-cohort", None):
        _select(Path(handed).expanduser().resolve())
    sources = {_WORKSPACE: _from_workspace, _FOLDER: _from_path, _EXAMPLE: _from_examples}
    st.session_state.setdefault("cohort-source", _WORKSPACE if find_cohorts() else _EXAMPLE)
    source = st.segmented_control("Cohort", sources, required=True, key="cohort-source", persist_state="session")
    folder = sources[source or _EXAMPLE]()
    if folder is None:
        link("data", "Bring your own cohort", "upload_file")
        return None
    survey = survey_cohort(folder)
    note(survey.description)
    return survey


def survey_cohort(folder: Path) -> Survey:
    visits = folder / "visits.tsv"
    try:
        stamp = visits.stat().st_mtime_ns
    except OSError:  # reading the cohort says why
        stamp = 0
    return _survey(str(folder), stamp)


def survey_example(kind: Kind) -> Survey:
    with st.spinner("Simulating…"):
        return survey_cohort(example_cohort(kind))


def workspace_cohorts() -> dict[str, Path]:
    return {str(folder.relative_to(paths.workspace())): folder for folder in find_cohorts()}


def _select(folder: Path) -> None:
    """Set the controls to a cohort that another page has handed over."""
    if name := next((name for name, own in workspace_cohorts().items() if own == folder), None):
        st.session_state.update({"cohort-source": _WORKSPACE, "cohort": name})
    else:
        st.session_state.update({"cohort-source": _FOLDER, "cohort-folder": str(folder)})


def _from_workspace() -> Path | None:
    cohorts = workspace_cohorts()
    if not cohorts:
        aside(f"There is no cohort in {paths.workspace()} yet.")
        return None
    name = st.selectbox(
        "Cohort in the workspace",
        cohorts,
        index=None,
        key="cohort",
        placeholder="Choose a cohort",
        label_visibility="collapsed",
        persist_state="session",
    )
    return cohorts.get(name or "")


def _from_path() -> Path | None:
    typed = st.text_input(
        "Cohort folder",
        placeholder="A folder that holds visits.tsv",
        key="cohort-folder",
        label_visibility="collapsed",
        persist_state="session",
    ).strip()
    try:
        return Path(typed).expanduser().resolve() if typed else None
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{typed} is not a usable path ({error}). Check its spelling.") from error


def _from_examples() -> Path | None:
    kind = st.selectbox(
        "Simulated example",
        EXAMPLES,
        index=None,
        format_func=lambda kind: f"{EXAMPLES[kind].name}, {EXAMPLES[kind].people} people",
        key="example",
        placeholder="Choose an example",
        label_visibility="collapsed",
        persist_state="session",
    )
    return survey_example(kind).folder if kind else None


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
        size=cohort_size(cohort),
    )
