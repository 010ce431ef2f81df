"""What brainviz is, a way in for each kind of user, and the two runs in use."""

import streamlit as st

from brainviz.ui.frame import is_offered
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
    way_in("clinicians", "subject", "Assess one person", "person_search", "their risk, its reasons, a report.")
with researcher:
    if is_offered("data"):
        way_in("researchers", "data", "Bring your cohort", "upload_file", "import, train, browse and export.")
    else:
        way_in("researchers", "regions", "Browse the findings", "neurology", "regions, edges and networks.")
with speaker:
    way_in("speakers", "present", "Give the talk", "co_present", "one large figure at a time, offline.")

left, right = st.columns(2, gap="large")
with left:
    progression = run_at_a_glance("progression")
with right:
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
