"""The connections that differ between the classes, on glass brains."""

import streamlit as st

from brainviz.ui import controls, findings
from brainviz.ui.biomarkers import HOW_TO_READ, edges_view, panels_of, stability_section
from brainviz.ui.frame import begin
from brainviz.ui.text import aside, say

run = begin("Connections that differ", "progression")
say(HOW_TO_READ["Connections"])
panels = panels_of(run)
with (bar := controls.toolbar()):
    steps, play = controls.timesteps_or_play([panel.timesteps for panel in panels])
with st.container():
    edges_view(run, [panel for panel in panels if panel.timesteps in steps], bar, above=195, play=play)
aside(f"{findings.edge_adjustment(run)} {findings.shared_data(run.table('timesteps'))}")
stability_section(run, "edges", controls.DEFAULT_TOP_EDGES)
