"""The Subject page's place for a structural connectome of the same person."""

import streamlit as st

from brainviz.errors import InputError
from brainviz.figures.manifold import manifold_map
from brainviz.figures.manifold_stages import probability_bars
from brainviz.person.assessment import Assessment
from brainviz.person.placement import Placement, place, uploaded_connectome
from brainviz.ui.charts import chart, pixels
from brainviz.ui.manifold_findings import most_deviant
from brainviz.ui.people import identity
from brainviz.ui.picker import load_run, pick_run
from brainviz.ui.text import aside, caution, note, problem

_PLACED = "placed"


def placed(person: Assessment) -> Placement | None:
    """What was placed for this very person, if anything."""
    whose, placement = st.session_state.get(_PLACED, (None, None))
    return placement if whose == identity(person) else None


def structure(person: Assessment, scan: int) -> None:
    """The upload is kept after its tab is left, so that the report has it."""
    left, right = st.columns((2, 3), gap="medium")
    with left:
        run = load_run(pick_run("manifold"), "manifold")
        key = f"connectome-{identity(person)}-{st.session_state.get('connectomes-removed', 0)}"
        file = st.file_uploader(f"Their structural connectome, {len(run.atlas)} × {len(run.atlas)}", key=key)
        meaning = "Stage it with this simulated run. The result says nothing about a real person."
        demo = bool(file and run.manifest.simulated and st.toggle("Demonstration stage", help=meaning))
        if file and st.session_state.get("placed-from") != (given := (run, file.file_id, demo)):
            st.session_state.pop(_PLACED, None)
            try:
                cohort = uploaded_connectome(run, file.name, file.getvalue(), person.subject)
                placement = place(run, cohort, person.subject, demo=demo)
            except InputError as error:
                problem(str(error))
                return
            st.session_state.update({_PLACED: (identity(person), placement), "placed-from": given})
            st.rerun()
    if shown := placed(person):
        with left:
            _result(shown)
        with right:
            _picture(shown)


def _result(placement: Placement) -> None:
    (caution if placement.scan.withheld else note)(placement.headline)
    caution(" ".join(placement.cautions))
    if placement.deviations is not None:
        aside(f"It deviates most by {most_deviant(placement.deviations)}.")
    if st.button("Remove it from the report", type="tertiary", icon=":material/delete:"):
        del st.session_state[_PLACED]
        st.session_state["connectomes-removed"] = st.session_state.get("connectomes-removed", 0) + 1
        st.rerun()


def _picture(placement: Placement) -> None:
    run = placement.run
    if not run.manifest.exported:
        figure = manifold_map(run.table("coordinates"), run.table("stages").stage.tolist(), placement.scans)
        chart(figure, run, "subject-manifold", pixels(400))
    elif not placement.scan.withheld:
        chart(probability_bars(placement.scan), run, "subject-stage", pixels(160))
