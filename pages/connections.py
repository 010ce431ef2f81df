"""The connections that differ between the classes, on glass brains."""

from brainviz.ui import controls, findings
from brainviz.ui.biomarkers import HOW_TO_READ, edges_view, panels_of, pick_panels, stability_section
from brainviz.ui.frame import begin
from brainviz.ui.text import aside, say

run = begin("Connections that differ", "progression")
say(HOW_TO_READ["Connections"])
with (bar := controls.toolbar()):
    panels = pick_panels(panels_of(run))
edges_view(run, panels, bar, above=195)
aside(f"{findings.edge_adjustment(run.manifest, run.table('visits'))} {findings.shared_data(run.table('timesteps'))}")
stability_section(run, "edges", controls.DEFAULT_TOP_EDGES)
