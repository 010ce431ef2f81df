"""Edges on glass brains: in a network's colour within it, and grey between networks."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.atlas import Atlas
from brainviz.figures.animation import play_in_turn
from brainviz.figures.glass import THREE_VIEWS, TWO_VIEWS, Slot, glass_grid, region_hover, strokes
from brainviz.figures.panels import Panel, grid_columns, views_for
from brainviz.figures.selection import top_edges
from brainviz.figures.theme import ACCENT, BETWEEN_NETWORKS, network_colours, network_name, plain, translucent

_LINE_WIDTHS = np.array([1.6, 2.6, 3.8])


def edge_brains(
    significant: pd.DataFrame,
    atlas: Atlas,
    panels: list[Panel],
    classes: tuple[str, str],
    *,
    top: int,
    title: str,
    inset: bool = False,
    play: bool = False,
) -> go.Figure:
    """The ``top`` strongest of `selection.significant_edges` in each panel, with widths on one scale of |t|.

    A click on an edge gives its row's index in ``significant`` as ``customdata``. An ``inset`` is a small
    figure of two views, with no heading, and a legend only once saved. With ``play``, the panels take turns on one
    large brain.
    """
    columns = 1 if play else grid_columns(panels)
    drawn, totals = top_edges(significant, top), significant.groupby(["timesteps", "group"]).size().to_dict()
    counts = [_count(top, totals.get((panel.timesteps, panel.group), 0)) for panel in panels]
    headings = ["" if inset else p.heading(count, short=columns > 3) for p, count in zip(panels, counts, strict=True)]
    views = TWO_VIEWS if inset else THREE_VIEWS if play else views_for(columns, len(panels))
    figure, brains = glass_grid(title, headings[:1] if play else headings, views, columns)
    colours, large = network_colours(atlas.networks), play or (len(panels) <= 3 and not inset)
    edges = {
        "row": drawn.index.to_numpy(),
        "colour": np.array(_edge_colours(drawn, colours), dtype=object),
        "width": _edge_widths(drawn["t"].abs()) * (1.35 if large else 1),
        "hover": np.array([_hover(edge, classes) for edge in drawn.to_dict("records")], dtype=object),
        "ends": drawn[["region_a", "region_b"]].to_numpy(int) - 1,
    }
    steps, groups = drawn["timesteps"].to_numpy(), drawn["group"].to_numpy()
    members = [np.flatnonzero((steps == panel.timesteps) & (groups == panel.group)) for panel in panels]
    if play:
        turns = [_traces(edges, [(own, brains[0])], atlas, large) for own in members]
        play_in_turn(figure, turns, [f"T{panel.timesteps}" for panel in panels], headings)
    else:
        figure.add_traces(_traces(edges, list(zip(members, brains, strict=True)), atlas, large))
    _draw_legend(figure, colours)
    figure.layout.legend.visible = not inset
    return figure


def _count(top: int, significant: int) -> str:
    if not significant:
        return "none significant"
    return f"{top} of {significant:,} significant" if top < significant else f"{significant} significant"


def _edge_colours(edges: pd.DataFrame, colours: dict[str, str]) -> list[str]:
    fallback = BETWEEN_NETWORKS if colours else ACCENT
    pairs = zip(edges["network_a"], edges["network_b"], strict=True)
    return [colours.get(a, fallback) if a == b else fallback for a, b in pairs]


def _edge_widths(size: pd.Series) -> np.ndarray:
    """Three widths, since Plotly needs a trace for each."""
    cuts = np.linspace(size.min(), size.max(), len(_LINE_WIDTHS) + 1)[1:-1]
    return _LINE_WIDTHS[np.digitize(size, cuts)] if len(size) else np.empty(0)


def _hover(edge: dict[Any, Any], classes: tuple[str, str]) -> str:
    ends = "<br>".join(f"<b>{plain(edge[f'name_{end}'])}</b>  {plain(edge[f'atlas_label_{end}'])}" for end in "ab")
    means = f"<br>Mean r: {edge['r_0']:.2f} {plain(classes[0])}, {edge['r_1']:.2f} {plain(classes[1])}"
    return f"{ends}<br>t = {edge['t']:.1f}, q = {edge['q']:.2g}{means if pd.notna(edge['r_0']) else ''}"


def _traces(
    edges: dict[str, np.ndarray], brains: list[tuple[np.ndarray, list[Slot]]], atlas: Atlas, large: bool
) -> list[go.Scatter]:
    """Each brain shows the ``edges`` at its indices. This is on every click's path, so it keeps to arrays."""
    lines, nodes, coordinates = [], [], atlas.regions[["x", "y", "z"]].to_numpy(float)
    for own, slots in brains:
        regions, degree = np.unique(edges["ends"][own], return_counts=True)
        for slot in slots:
            at = slot.project_points(coordinates)
            lines.append(np.column_stack([own, at[edges["ends"][own]].reshape(-1, 4)]))
            nodes.append(np.column_stack([regions, degree, at[regions]]))
    segments, dots = (rows[~np.isnan(rows).any(axis=1)] for rows in map(np.concatenate, (lines, nodes)))
    shown = {name: values[segments[:, 0].astype(int)] for name, values in edges.items()}
    return [
        *_lines(segments[:, 1:], shown["colour"], shown["width"]),
        _targets(segments[:, 1:], shown["row"], shown["hover"], 7 if large else 3),
        _nodes(dots, atlas, 1.4 if large else 1),
    ]


def _lines(segments: np.ndarray, colours: np.ndarray, widths: np.ndarray) -> list[go.Scatter]:
    """``segments`` is (lines, 4). Grey ones are drawn first, under the others."""
    broken, traces = np.pad(segments, ((0, 0), (0, 2)), constant_values=np.nan), []
    for colour, width in sorted(set(zip(colours, widths, strict=True)), key=lambda s: (s[0] != BETWEEN_NETWORKS, s)):
        shade = translucent(colour, 0.62) if colour == BETWEEN_NETWORKS else colour
        traces.append(strokes(broken[(colours == colour) & (widths == width)].reshape(-1, 2), shade, width, "edges"))
    return traces


def _targets(segments: np.ndarray, rows: np.ndarray, hover: np.ndarray, count: int) -> go.Scatter:
    """Plotly hovers and clicks on points only, so some lie along each edge. They work without being drawn."""
    along = np.linspace(0, 1, count + 2)[1:-1]
    x, y = (np.outer(segments[:, axis], 1 - along) + np.outer(segments[:, axis + 2], along) for axis in (0, 1))
    return go.Scatter(
        name="targets",
        x=x.ravel().astype(np.float32),
        y=y.ravel().astype(np.float32),
        mode="markers",
        marker={"size": 8, "color": "rgba(0,0,0,0)", "maxdisplayed": 1},
        customdata=rows.repeat(count).astype(object)[:, None],
        hovertext=hover.repeat(count),
        hoverinfo="text",
        showlegend=False,
    )


def _nodes(dots: np.ndarray, atlas: Atlas, zoom: float) -> go.Scatter:
    """A row of ``dots`` is a region's index, its degree and its place."""
    colours, regions = network_colours(atlas.networks), dots[:, 0].astype(int)
    fills = [colours.get(network, BETWEEN_NETWORKS if colours else ACCENT) for network in atlas.regions["network"]]
    hover = region_hover(atlas.regions)
    return go.Scatter(
        name="regions",
        x=dots[:, 2],
        y=dots[:, 3],
        mode="markers",
        marker={
            "size": zoom * np.minimum(4.5 + 3 * np.sqrt(dots[:, 1]), 15),
            "color": [fills[region] for region in regions],
            "opacity": 1,
            "line": {"color": "white", "width": 1},
        },
        unselected={"marker": {"opacity": 1}},
        hovertext=[hover[region] for region in regions],
        hoverinfo="text",
        showlegend=False,
    )


def _draw_legend(figure: go.Figure, colours: dict[str, str]) -> None:
    nowhere = {"type": "scatter", "x": [None], "y": [None]}
    keys = [
        nowhere | {"mode": "markers", "marker": {"color": colour, "size": 11}, "name": plain(network_name(network))}
        for network, colour in colours.items()
    ]
    between = nowhere | {"mode": "lines", "line": {"color": BETWEEN_NETWORKS, "width": 3}, "name": "Between"}
    legend = {"itemclick": False, "itemdoubleclick": False, "x": 0.5, "xanchor": "center", "font": {"size": 13}}
    figure.add_traces([*keys, between] if colours else []).update_layout(legend=legend, showlegend=bool(colours))
