"""SDE-GNN beside other networks, its own ablations and the simple models."""

from brainviz.ui import controls
from brainviz.ui.comparison import ablations_view, ranking_view, reconstructions_view, timesteps_view
from brainviz.ui.frame import begin, show_how
from brainviz.ui.kinds import KINDS
from brainviz.ui.overview import run_notes

VIEWS = {
    "Ranking": ranking_view,
    "Reconstructions": reconstructions_view,
    "Timesteps": timesteps_view,
    "Ablations": ablations_view,
}

run = begin("Which model wins", "progression_comparison")
if run.table("metrics").empty:
    run_notes(run)
    show_how("This comparison has too few events to score. Try a larger cohort:", KINDS[run.manifest.kind].command)
with (bar := controls.toolbar()):
    view = controls.choice("View", VIEWS, "comparison-view")
VIEWS[view](run, bar)
run_notes(run)
