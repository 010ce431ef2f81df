"""HC against MCI, HC against AD and MCI against AD, or whichever contrasts a cohort has runs for."""

import streamlit as st

from brainviz.ui import controls
from brainviz.ui.biomarkers import HOW_TO_READ, VIEWS, panels_of
from brainviz.ui.contrasts import metrics_view, pick_contrasts
from brainviz.ui.frame import go_to_run, show_how, title_row
from brainviz.ui.kinds import KINDS
from brainviz.ui.text import aside

ALL_VIEWS = {"Metrics": metrics_view} | VIEWS
METRICS = (
    "Further right is better, and lines are 95% intervals. Compare logistic regression by its AUC: at a threshold of "
    "0.5 it leans to the larger class. Brackets give the number of people scored."
)

with title_row("Telling diagnoses apart"):
    contrasts = pick_contrasts()
if contrasts is None:
    show_how(
        "There is no diagnosis run yet. Train one for each pair of diagnoses, into the workspace:",
        f"{KINDS['progression'].command} --contrast HC:AD",
    )

with st.container(horizontal=True, vertical_alignment="center"):
    view = controls.choice("View", ALL_VIEWS, "diagnosis-view", label_visibility="collapsed")
    with st.container(horizontal=True, horizontal_alignment="right"), st.popover("Open over all timesteps"):
        # A button's label is Markdown, so the user's diagnoses go in a list.
        contrast = st.selectbox("Contrast", contrasts.runs, key="contrast", width=240, persist_state="session")
        if st.button("Make it the run in use", type="primary", icon=":material/arrow_forward:"):
            go_to_run(contrasts.runs[contrast].path, view.lower() if view in VIEWS else None)

panels = panels_of(contrasts, tuple(contrasts.runs))
with (bar := controls.toolbar()):
    step = controls.one_timestep(sorted({panel.timesteps for panel in panels}), "diagnosis")
ALL_VIEWS[view](contrasts, [panel for panel in panels if panel.timesteps == step], bar, 240)
aside(f"{HOW_TO_READ.get(view, METRICS)} The second diagnosis of a pair is the positive class.")
