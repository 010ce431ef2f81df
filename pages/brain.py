"""The important regions and the strongest connections in three dimensions."""

from brainviz.figures import selection
from brainviz.figures.cortex import Hemisphere
from brainviz.figures.space import BOTH, Layer, brain_in_space, has_surface
from brainviz.ui import controls, findings
from brainviz.ui.biomarkers import panels_of
from brainviz.ui.charts import chart, download, rest_of_screen
from brainviz.ui.frame import begin
from brainviz.ui.text import aside, caution, say

SIDES: dict[str, tuple[Hemisphere, ...]] = {"Both": BOTH, "Left": ("left",), "Right": ("right",)}

run = begin("The brain in 3-D", "progression")
say("Drag to turn it, and scroll to zoom. One hemisphere alone shows its medial face, and only the edges within it.")
panels, top, fdr = panels_of(run), controls.DEFAULT_TOP_EDGES, controls.fdr_in_use()
with controls.toolbar():
    step = controls.one_timestep([panel.timesteps for panel in panels], "brain")
    solid = has_surface(run.atlas) and controls.choice("Show", ("Cortex", "Connectome"), "brain-layer") == "Cortex"
    side = controls.choice("Hemisphere", SIDES, "brain-side")
    if not solid:
        top, fdr = controls.top_edges_count(), controls.fdr_level()

(panel,) = [panel for panel in panels if panel.timesteps == step]
caveat = findings.skipped([panel]) or findings.ranking_caveat([panel])
caution(caveat)
if panel.analysed:
    regions = panel.rows(run.table("regions"))
    edges = selection.top_edges(selection.significant_edges(run.table("edges"), run.atlas.regions, [panel], fdr), top)
    shown = "Region importance" if solid else f"Importance and the {len(edges)} strongest edges (FDR < {fdr:g})"
    layer: Layer = "cortex" if solid else "connectome"
    figure = brain_in_space(
        f"{shown}, timestep {step}", run.atlas, regions, edges, run.manifest.classes, layer, SIDES[side]
    )
    chart(figure, run, "brain", rest_of_screen(265 if caveat else 220))
    aside(
        "The surface is fsaverage5. A region inside a fold, such as the insula, shows best in the connectome."
        if solid
        else "A dot is a region's centre in MNI space. Thicker lines differ more between the classes."
    )
    with controls.toolbar():
        download(regions, run, "regions", "Download regions")
        download(edges, run, "edges", "Download edges")
