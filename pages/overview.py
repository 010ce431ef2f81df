"""What brainviz is, a way in for each kind of user, and the two runs in use."""

import streamlit as st

from brainviz.ui.overview import cohort_section, run_at_a_glance, way_in, ways_to_named_runs
from brainviz.ui.text import aside, caution, say

st.title("Alzheimer's disease, read from the brain's connections", anchor=False)
say(
    "One model forecasts progression from repeated fMRI scans. Another places a structural connectome between the "
    "stages. Every score here is held out: it comes from a model that never saw that person."
)
ways_to_named_runs()

clinician, researcher, speaker = st.columns(3)
with clinician:
    way_in(
        "predictions", "Look up a person", ":material/person_search:", "Clinicians: a score, its course, its reasons."
    )
with researcher:
    way_in("train", "Train on your cohort", ":material/model_training:", "Researchers: every view, for your own data.")
with speaker:
    way_in("connections", "Show the brain", ":material/co_present:", "Speakers: large figures, no network needed.")

left, right = st.columns(2, gap="large")
with left:
    st.subheader("Progression run", anchor=False)
    progression = run_at_a_glance("progression")
with right:
    st.subheader("Manifold run", anchor=False)
    manifold = run_at_a_glance("manifold")

runs = [run for run in (progression, manifold) if run]
if any(run.manifest.simulated for run in runs):
    caution(
        "Figures marked “Simulated data” come from models trained on simulated people. They show that the methods "
        "find the effects that were planted, and are no evidence about the disease."
    )
for run in runs:
    st.header(f"The {run.manifest.kind} cohort", anchor=False)
    aside("Each group's count, or mean ± SD. A small p means that the groups differ in more than their scans.")
    cohort_section(run)
