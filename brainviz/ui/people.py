"""Choosing a person: a member, an upload or an example. They live in the session, never in the URL or on disk."""

from collections.abc import Callable
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import TypeVar

import pandas as pd
import streamlit as st

from brainviz.errors import InputError
from brainviz.hosting import is_public
from brainviz.person.assessment import NEEDS_SCANS, Assessment, assess_member, first_member, member_ids
from brainviz.person.finding import ScanFinder
from brainviz.person.sources import example_person, example_simulation
from brainviz.runs.ensemble import fold_numbers
from brainviz.runs.run import Run
from brainviz.ui.charts import show_table
from brainviz.ui.frame import page_file
from brainviz.ui.person_form import upload_form
from brainviz.ui.text import note, problem

Kept = TypeVar("Kept")

MEMBER, NEW, EXAMPLE = "In the cohort", "New person", "Example"
_SOURCE, _PERSON, _WANTED_SCAN = "person-source", "person", "person-wanted-scan"
_MOST_BUTTONS = 8


def people_list(run: Run, scored: pd.DataFrame, step: int) -> None:
    """One timestep's predictions as a sortable list, the highest score first. Each row opens that person's page."""
    classes = run.manifest.classes
    people = scored.sort_values("probability", ascending=False, ignore_index=True)
    people = people.assign(observed=[classes[label] for label in people["label"]], open="Open")
    score = st.column_config.ProgressColumn("Held-out score", format="%.2f", min_value=0, max_value=1, width=140)
    button = st.column_config.ButtonColumn("", type="tertiary", key="open-person", width=60)
    columns = {"participant_id": "Person", "probability": score, "observed": "Observed", "open": button}
    show_table(people, columns, height="stretch", key="people", row_height=32)
    if click := st.session_state.get("open-person"):
        st.session_state.update({_SOURCE: MEMBER, _PERSON: people.at[click.row, "participant_id"], _WANTED_SCAN: step})
        st.switch_page(page_file("subject"))


def pick_person(run: Run, toolbar: st.delta_generator.DeltaGenerator) -> Assessment | None:
    """Draw the ways in. None while a new person's form is incomplete, or if the run offers no way."""
    scores = bool(fold_numbers(run))
    offered = {
        MEMBER: not run.manifest.exported,
        NEW: scores and not is_public(),
        EXAMPLE: scores and bool(example_simulation(run)),
    }
    if not any(offered.values()):
        note("This export holds no people and no models, so it has nobody to show. Choose another run above.")
        return None
    with toolbar:
        source = _remembered(
            st.segmented_control, "Who", [way for way in offered if offered[way]], _SOURCE, required=True
        )
    return {MEMBER: _member, NEW: _new_person, EXAMPLE: _example}[source](run, toolbar)


def pick_scan(person: Assessment) -> int:
    """To begin with, the scan that `brainviz.predict` reports."""
    numbers = person.scans.index.tolist()
    key, wanted = f"scan-{identity(person)}", st.session_state.pop(_WANTED_SCAN, None)
    if wanted in numbers or key not in st.session_state:
        st.session_state[key] = wanted if wanted in numbers else person.latest
    if len(numbers) > _MOST_BUTTONS:
        st.selectbox("Scan", numbers, key=key, width=90, persist_state="session")
    elif len(numbers) > 1:
        st.segmented_control("Scan", numbers, required=True, key=key, persist_state="session")
    return st.session_state[key]


def go_to_scan(scan: int) -> None:
    st.session_state[_WANTED_SCAN] = scan
    st.rerun()


def identity(person: Assessment) -> int:
    """Tells people apart, even two uploads under one name."""
    return hash((person.subject, person.fold, *person.scans.likeness.fillna(0)))


def scan_finder() -> ScanFinder:
    return st.session_state.setdefault("scan-finder", ScanFinder())


def scored_at(person: Assessment, scan: int) -> Assessment:
    """The run's tables stop at its longest model. A scan that they lack is scored here, as `brainviz predict` would."""
    return (person.scans.withheld[scan] == NEEDS_SCANS and with_scans(person)) or person


def with_scans(stored: Assessment) -> Assessment | None:
    """A member assessed from their scans, if those can be found. This loads the models."""
    with st.spinner("Reading the scans…"):
        return kept("found", (stored.run, stored.subject), lambda: scan_finder().search(stored))


def ask_for_folder(stored: Assessment, what: str) -> None:
    """Let the visitor name the cohort that `with_scans` did not find."""
    label = "The folder of the cohort that this run was trained on"
    if not fold_numbers(stored.run):
        note("This run was saved without its models, so it can show only what its tables hold.")
        return
    note(f"{what} this person's scans, which a run does not hold and the workspace does not have.")
    if is_public() or not (folder := st.text_input(label, key=f"cohort-folder-{what}").strip()):
        return
    try:
        with st.spinner("Reading the scans…"):
            scan_finder().open(stored, Path(folder))
    except InputError as error:
        problem(str(error))
        return
    st.session_state.pop("kept-found", None)
    st.rerun()


def kept(name: str, key: object, make: Callable[[], Kept]) -> Kept:
    """The latest result of ``make``, for this visitor alone, for as long as ``key`` stays equal."""
    slot = f"kept-{name}"
    if slot not in st.session_state or st.session_state[slot][0] != key:
        st.session_state[slot] = (key, make())
    return st.session_state[slot][1]


def _remembered(
    widget: Callable[..., str], label: str, options: list[str], key: str, start: str = "", **extra: object
) -> str:
    """A choice that outlives the page, and that another page can make."""
    chosen, shown = st.session_state.get(key), f"{key}-picker"
    st.session_state[shown] = chosen if chosen in options else start or options[0]
    return widget(
        label, options, key=shown, on_change=lambda: st.session_state.update({key: st.session_state[shown]}), **extra
    )


def _member(run: Run, toolbar: st.delta_generator.DeltaGenerator) -> Assessment:
    members, start = kept("members", run, lambda: (member_ids(run), first_member(run)))
    with toolbar:
        subject = _remembered(st.selectbox, "Person", members, _PERSON, start, width=170)
    return kept("member", (run, subject), lambda: assess_member(run, subject))


def _example(run: Run, toolbar: st.delta_generator.DeltaGenerator) -> Assessment:
    from brainviz.person.assess import assess  # which imports torch

    simulation = example_simulation(run)
    assert simulation
    start, after = st.session_state.get("example-places", (0, 0))
    start = after if toolbar.button("Another", icon=":material/refresh:") else start
    person, after = kept("example", (simulation, start), lambda: example_person(simulation, start))
    st.session_state["example-places"] = (start, after)
    return kept("example-assessed", (run, start), lambda: assess(run, person, person.visits.participant_id[0]))


def _new_person(run: Run, toolbar: st.delta_generator.DeltaGenerator) -> Assessment | None:
    given = upload_form(run)
    if given is None:
        st.session_state.pop("kept-new", None)
        return None
    from brainviz.person.assess import assess  # which imports torch

    meaning = "Score these scans with this simulated run. The result says nothing about a real person."
    subject = given.cohort.visits.participant_id[0]
    toolbar.html(f'<p class="bv-person">{escape(subject)}</p>', width="content")
    demo = run.manifest.simulated and toolbar.toggle(
        "Demonstration", help=meaning, key=f"demo-{given.token}", persist_state="session"
    )
    return kept(
        "new",
        (run, given.token, demo),
        lambda: replace(assess(run, given.cohort, subject, demo=demo), began=given.began),
    )
