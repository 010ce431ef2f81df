"""The Connections page's six glass brains, and the same from nilearn's `plot_connectome`.

Run by Streamlit, this is a page with a button for each. Both sides draw the same edges, and import before the click.
"""

from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from matplotlib.transforms import Bbox
from nilearn.plotting import plot_connectome

from brainviz import open_run, paths
from brainviz.figures.edges import edge_brains
from brainviz.figures.glass import glass_grid
from brainviz.figures.panels import make_panels
from brainviz.figures.selection import significant_edges, top_edges
from brainviz.runs.run import Run
from brainviz.ui.appearance import dress_page
from brainviz.ui.charts import chart

#: nilearn's names for the two views that we draw, and for the three that it draws unless told.
MODES = {"nilearn, same views": "xz", "nilearn, default views": "ortho"}
_TOP = 30


def ours(run: Run) -> go.Figure:
    panels = make_panels(run.table("timesteps"), run.table("regions"))
    edges = significant_edges(run.table("edges"), run.atlas.regions, panels, 0.05)
    return edge_brains(edges, run.atlas, panels, run.manifest.classes, top=_TOP, title="Strongest edges")


def nilearns(run: Run, mode: str) -> list[bytes]:
    panels, regions = make_panels(run.table("timesteps"), run.table("regions")), run.atlas.regions
    edges, pictures = top_edges(significant_edges(run.table("edges"), regions, panels, 0.05), _TOP), []
    for panel in panels:
        own, matrix, file = panel.rows(edges), np.zeros((len(regions), len(regions))), BytesIO()
        matrix[own["region_a"] - 1, own["region_b"] - 1] = own["t"].abs()
        matrix += matrix.T
        ends = matrix.any(axis=0)
        display = plot_connectome(
            matrix[np.ix_(ends, ends)], regions.loc[ends, list("xyz")], display_mode=mode, colorbar=False
        )
        plt.savefig(file)
        display.close()
        pictures.append(file.getvalue())
    return pictures


def node_offsets(regions: pd.DataFrame) -> dict[str, float]:
    """For each view, the most millimetres between a node of ours and nilearn's, with the two outlines aligned."""
    display = plot_connectome(np.zeros((len(regions),) * 2), regions[list("xyz")], display_mode="xz", colorbar=False)
    offsets = {}
    for view, direction in (("side", "x"), ("top", "z")):
        axes = display.axes[direction].ax
        boxes = [patch.get_extents().transformed(axes.transData.inverted()) for patch in axes.patches]
        outline = Bbox.union(boxes)
        theirs = axes.collections[0].get_offsets() - outline.get_points().mean(axis=0)
        figure, ((slot,),) = glass_grid("", [""], (view,), 1)
        silhouette = np.column_stack([figure.data[0].x, figure.data[0].y])
        own = slot.project(regions) - (np.nanmin(silhouette, axis=0) + np.nanmax(silhouette, axis=0)) / 2
        offsets[view] = float(np.linalg.norm(own - theirs, axis=1).max())
    display.close()
    return offsets


if __name__ == "__main__":
    plt.switch_backend("agg")
    st.set_page_config(layout="wide")
    dress_page()
    discovery = st.cache_resource(open_run)(paths.PRETRAINED / "discovery")
    with st.container(horizontal=True):
        pressed = [name for name in ("Clear", "brainviz", *MODES) if st.button(name)]
    if pressed == ["brainviz"]:
        chart(ours(discovery), discovery, "edges", "520px", clickable=True)
    elif pressed and pressed[0] in MODES:
        for column, picture in zip(list(st.columns(3)) * 2, nilearns(discovery, MODES[pressed[0]]), strict=True):
            column.image(picture)
