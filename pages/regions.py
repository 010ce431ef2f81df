"""The regions that the model leans on, over timesteps."""

import streamlit as st

from brainviz.ui import controls, findings
from brainviz.ui.biomarkers import HOW_TO_READ, panels_of, pick_panels, regions_view, stability_section
from brainviz.ui.frame import begin
from brainviz.ui.text import aside, say

run = begin("Regions that matter", "progression")
say(f"{HOW_TO_READ['Regions']} Months are the mean follow-up.")
with (bar := controls.toolbar()):
    panels = pick_panels(panels_of(run))
with st.container():
    regions_view(run, panels, bar, above=195)
if shared := findings.shared_data(run.table("timesteps")):
    aside(shared)
stability_section(run, "regions", controls.DEFAULT_TOP_REGIONS)
