"""The cortex and the connectome in three dimensions, to be turned by hand."""

from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.atlas import Atlas
from brainviz.atlas.surface import vertex_regions
from brainviz.figures.cortex import Hemisphere, read_surface
from brainviz.figures.glass import region_hover
from brainviz.figures.theme import BLUE, FAINT, IMPORTANCE_SCALE, INK, VERMILION, WASH, colour_bar, new_figure, plain

#: ``cortex`` is solid and hides the edges; ``connectome`` shows them through a faint cortex.
Layer = Literal["cortex", "connectome"]
BOTH: tuple[Hemisphere, ...] = ("left", "right")

#: Starts from grey, so that a region of no importance is plain cortex on any background.
_COLOURS = ((0, "#c9cfd9"), *zip(np.linspace(0.15, 1, 5).tolist(), IMPORTANCE_SCALE[:-1], strict=True))
_LIGHTING = {"ambient": 0.5, "diffuse": 0.55, "specular": 0.06, "roughness": 0.9, "fresnel": 0.1}
#: The sign of x in MNI space.
_SIGNS = {"left": -1, "right": 1}
_WIDEST = 9


def has_surface(atlas: Atlas) -> bool:
    return vertex_regions(atlas.name) is not None


def brain_in_space(
    title: str,
    atlas: Atlas,
    regions: pd.DataFrame,
    edges: pd.DataFrame,
    classes: tuple[str, str],
    layer: Layer = "connectome",
    hemispheres: tuple[Hemisphere, ...] = BOTH,
) -> go.Figure:
    """One panel's rows of regions.tsv, and of `selection.significant_edges`, in MNI space.

    An atlas with no surface gets its nodes and edges alone, whatever the ``layer``.
    """
    nodes = atlas.regions.merge(regions[["region", "importance", "rank"]], on="region").set_index("region")
    figure = new_figure(title, margin={"l": 0, "r": 0, "t": 4, "b": 0, "autoexpand": False}, showlegend=True)
    solid = layer == "cortex" and has_surface(atlas)
    if has_surface(atlas):
        for hemisphere in hemispheres:
            figure.add_trace(_cortex(atlas, nodes, hemisphere, solid))
    if len(hemispheres) == 1:
        nodes = nodes[nodes["x"] * _SIGNS[hemispheres[0]] >= 0]
    if not solid:
        inside = edges["region_a"].isin(nodes.index) & edges["region_b"].isin(nodes.index)
        _draw_edges(figure, edges[inside], nodes, classes)
        _draw_nodes(figure, nodes, nodes.index.isin(edges.loc[inside, ["region_a", "region_b"]].to_numpy().ravel()))
    bar = colour_bar("Importance (0 to 1)") | {"x": 1, "xanchor": "right", "len": 170}
    figure.update_layout(
        coloraxis={"colorscale": _COLOURS, "cmin": 0, "cmax": 1, "colorbar": bar},
        legend={"orientation": "v", "itemclick": False, "itemdoubleclick": False, "itemsizing": "constant"},
    )
    return figure.update_layout(scene=_scene(atlas, hemispheres), uirevision=str(hemispheres))


def _scene(atlas: Atlas, hemispheres: tuple[Hemisphere, ...]) -> dict[str, object]:
    """Equal, fixed axes, so that nothing is stretched and the brain stays put when a layer changes."""
    centre, reach = np.array([0, -18, 8]), max(115, np.abs(atlas.coordinates).max() + 20)
    axes = {
        f"{axis}axis": {"visible": False, "showspikes": False, "range": (middle - reach, middle + reach)}
        for axis, middle in zip("xyz", centre, strict=True)
    }
    style = {"font": {"size": 17, "weight": 700, "color": INK}, "bgcolor": WASH, "borderpad": 3}
    # Above the frontal lobes, where the far mark clears the near hemisphere and no turn takes one out of view.
    marks = [
        {"text": side[0].upper(), "x": 36 * _SIGNS[side], "y": 54, "z": 60, "showarrow": False, **style}
        for side in hemispheres
    ]
    # One hemisphere opens on its medial face, which the pair hides.
    eye = (0.9, -0.52, 0.52) if len(hemispheres) == 2 else (-1.15 * _SIGNS[hemispheres[0]], 0, 0.1)
    camera = {"eye": dict(zip("xyz", eye, strict=True))}
    return axes | {"aspectmode": "cube", "camera": camera, "annotations": marks, "dragmode": "turntable"}


@cache
def _pial(hemisphere: Hemisphere) -> tuple[np.ndarray, np.ndarray]:
    vertices, triangles = read_surface(f"pial_{hemisphere}")
    return vertices.astype(np.float32), triangles.astype(np.uint16)


def _cortex(atlas: Atlas, nodes: pd.DataFrame, hemisphere: Hemisphere, solid: bool) -> go.Mesh3d:
    vertices, triangles = _pial(hemisphere)
    shape = dict(zip("xyzijk", (*vertices.T, *triangles.T), strict=True))
    light = {"lighting": _LIGHTING, "lightposition": {"x": 0, "y": 60_000, "z": 100_000}}
    mesh = go.Mesh3d(**shape, **light, name=hemisphere, uid=f"{hemisphere}-{solid}", showlegend=False)
    if not solid:
        return mesh.update(color=FAINT, opacity=0.1, hoverinfo="skip")
    labels = np.split(np.asarray(vertex_regions(atlas.name)), 2)[hemisphere == "right"]
    return mesh.update(
        intensity=nodes["importance"].reindex(labels, fill_value=0).to_numpy(np.float32),
        coloraxis="coloraxis",
        hovertext=nodes["name"].map(plain).reindex(labels, fill_value="").to_numpy(),
        hoverinfo="text",
    )


def _draw_edges(figure: go.Figure, edges: pd.DataFrame, nodes: pd.DataFrame, classes: tuple[str, str]) -> None:
    """Plotly gives a trace one width, so each direction has a trace for each whole width."""
    widths = np.ceil(_WIDEST * edges["t"].abs() / edges["t"].abs().max()).clip(lower=2)
    for higher, colour, word in ((True, VERMILION, "Higher"), (False, BLUE, "Lower")):
        own = edges[(edges["t"] > 0) == higher]
        for index, (width, alike) in enumerate(own.groupby(widths)):
            a, b = (nodes.loc[alike[end], ["x", "y", "z"]].to_numpy() for end in ("region_a", "region_b"))
            x, y, z = np.stack([a, b, np.full(a.shape, np.nan)], axis=1).reshape(-1, 3).T
            figure.add_scatter3d(
                x=x,
                y=y,
                z=z,
                mode="lines",
                line={"color": colour, "width": width},
                name=f"{word} in {plain(classes[1])}",
                showlegend=not index,
                hoverinfo="skip",
            )


def _draw_nodes(figure: go.Figure, nodes: pd.DataFrame, joined: np.ndarray) -> None:
    figure.add_scatter3d(
        x=nodes["x"],
        y=nodes["y"],
        z=nodes["z"],
        name="regions",
        mode="markers",
        marker={
            "size": 6 + 3 * joined + 14 * nodes["importance"].to_numpy(),
            "color": nodes["importance"],
            "coloraxis": "coloraxis",
            "opacity": 1,
            "line": {"width": 0},
        },
        hovertext=[
            f"{region}<br>Importance {importance:.2f}, rank {rank}"
            for region, importance, rank in zip(region_hover(nodes), nodes["importance"], nodes["rank"], strict=True)
        ],
        hoverinfo="text",
        showlegend=False,
    )
