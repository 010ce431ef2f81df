"""Regions, connections and networks for females and males, side by side."""

import streamlit as st

from brainviz.ui import controls, findings
from brainviz.ui.biomarkers import HOW_TO_READ, edges_view, networks_view, panels_of, pick_panels, regions_view
from brainviz.ui.frame import begin, page_file
from brainviz.ui.text import aside, note

VIEWS = {"Regions": regions_view, "Connections": edges_view, "Networks": networks_view}

run = begin("Females and males", "progression")
panels = panels_of(run, ("F", "M"))
if not any(panel.analysed for panel in panels):
    note(f"{findings.skipped(panels)} This view needs a sex column in visits.tsv, and both classes within a sex.")
    st.page_link(page_file("connections"), label="See everyone together", icon=":material/hub:")
    st.stop()

left, right = st.columns((1, 2.6), vertical_alignment="center")
with left:
    view = st.segmented_control(
        "View",
        VIEWS,
        default="Connections",
        required=True,
        label_visibility="collapsed",
        key="sex-view",
        persist_state="session",
    )
with right:
    aside(
        "Each sex has its own models and tests, drawn on shared scales. A finding in one sex and not the other is "
        "not itself a test of a difference: the larger group finds more."
    )
with (bar := controls.toolbar()):
    panels = pick_panels(panels, "sex", start_with_all=False)
VIEWS[view](run, panels, bar, above=228)
aside(HOW_TO_READ[view])
