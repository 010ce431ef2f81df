"""The significant connections, summed up by network."""

from brainviz.ui import controls
from brainviz.ui.biomarkers import HOW_TO_READ, networks_view, panels_of, pick_panels
from brainviz.ui.frame import begin
from brainviz.ui.text import say

run = begin("Networks involved", "progression")
say(HOW_TO_READ["Networks"])
with (bar := controls.toolbar()):
    panels = pick_panels(panels_of(run))
networks_view(run, panels, bar, above=195)
