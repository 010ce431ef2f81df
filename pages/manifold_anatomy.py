"""The manifold on the brain: deviation from the first stage's template, and what moves a person along each axis."""

import streamlit as st

from brainviz.ui import controls
from brainviz.ui.frame import begin, page_file
from brainviz.ui.manifold_anatomy import axes_view, person_view, stages_view

VIEWS = {"Stages": stages_view, "One person": person_view, "Axes": axes_view}

run = begin("Deviation and axes", "manifold")
with (bar := controls.toolbar()):
    view = controls.choice("View", VIEWS, "anatomy-view")
VIEWS[view](run, bar)
st.page_link(page_file("manifold"), label="Everyone on the manifold", icon=":material/scatter_plot:")
