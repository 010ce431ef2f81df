"""Whether a manifold is more than chance: its controls, tasks and ablations."""

import streamlit as st

from brainviz.ui import controls
from brainviz.ui import manifold_comparison as views
from brainviz.ui.frame import begin, page_file
from brainviz.ui.overview import run_notes

VIEWS = {
    "Controls": views.controls_view,
    "Permutations": views.permutation_view,
    "Tasks": views.tasks_view,
    "Ablations": views.ablations_view,
    "Manifolds": views.manifolds_view,
}

run = begin("Is the manifold real?", "manifold_comparison")
with (bar := controls.toolbar()):
    view = controls.choice("View", VIEWS, "controls-view")
VIEWS[view](run, bar)
run_notes(run)
st.page_link(page_file("manifold"), label="Everyone on the manifold", icon=":material/scatter_plot:")
