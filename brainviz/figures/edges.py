"""Edges on glass brains: in a network's colour within it, and grey between networks."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.atlas import Atlas
from brainviz.figures.glass import TWO_VIEWS, Slot, glass_grid, in_slots, region_hover, strokes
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
) -> go.Figure:
    """The ``top`` strongest of `selection.significant_edges` in each panel, with widths on one scale of |t|.

    A click on an edge gives its row's index in ``significant`` as ``customdata``. An ``inset`` is a small
    figure of two views, with no heading or legend.
    """
    columns = grid_columns(panels)
    drawn = top_edges(significant, top)
    counts = [_count(len(panel.rows(drawn)), len(panel.rows(significant))) for panel in panels]
    headings = ["" if inset else p.heading(count, short=columns > 3) for p, count in zip(panels, counts, strict=True)]
    figure, brains = glass_grid(title, headings, TWO_VIEWS if inset else views_for(columns, len(panels)), columns)
    colours = network_colours(atlas.networks)
    large = len(panels) <= 3 and not inset
    styled = drawn.assign(
        colour=_edge_colours(drawn, colours),
        width=_edge_widths(drawn["t"].abs()) * (1.35 if large else 1),
        hover=[_hover(edge, classes) for _, edge in drawn.iterrows()],
    )
    regions = atlas.regions.set_index("region")
    pairs = list(zip(panels, brains, strict=True))
    lines = pd.concat([_lines(panel.rows(styled), regions, slot) for panel, slots in pairs for slot in slots])
    nodes = pd.concat([in_slots(_ends(panel.rows(drawn), regions), slots) for panel, slots in pairs])
    _draw_lines(figure, lines)
    _draw_targets(figure, lines, 7 if large else 3)
    _draw_nodes(figure, nodes, colours, 1.4 if large else 1)
    if not inset:
        _draw_legend(figure, colours)
    return figure


def _count(drawn: int, significant: int) -> str:
    if not significant:
        return "none significant"
    return f"{drawn} of {significant:,} significant" if drawn < significant else f"{significant} significant"


def _edge_colours(edges: pd.DataFrame, colours: dict[str, str]) -> list[str]:
    fallback = BETWEEN_NETWORKS if colours else ACCENT
    pairs = zip(edges["network_a"], edges["network_b"], strict=True)
    return [colours.get(a, fallback) if a == b else fallback for a, b in pairs]


def _edge_widths(size: pd.Series) -> np.ndarray:
    """Three widths, since Plotly needs a trace for each."""
    cuts = np.linspace(size.min(), size.max(), len(_LINE_WIDTHS) + 1)[1:-1]
    return _LINE_WIDTHS[np.digitize(size, cuts)] if len(size) else np.empty(0)


def _hover(edge: pd.Series, classes: tuple[str, str]) -> str:
    ends = "<br>".join(f"<b>{plain(edge[f'name_{end}'])}</b>  {plain(edge[f'atlas_label_{end}'])}" for end in "ab")
    means = f"<br>Mean r: {edge['r_0']:.2f} {plain(classes[0])}, {edge['r_1']:.2f} {plain(classes[1])}"
    return f"{ends}<br>t = {edge['t']:.1f}, q = {edge['q']:.2g}{means if pd.notna(edge['r_0']) else ''}"


def _lines(edges: pd.DataFrame, regions: pd.DataFrame, slot: Slot) -> pd.DataFrame:
    a, b = (slot.project(regions.loc[edges[end]]) for end in ("region_a", "region_b"))
    lines = edges[["colour", "width", "hover"]].assign(x0=a[:, 0], y0=a[:, 1], x1=b[:, 0], y1=b[:, 1])
    return lines.dropna(subset=["x0", "x1"])


def _ends(edges: pd.DataFrame, regions: pd.DataFrame) -> pd.DataFrame:
    degree = pd.concat([edges["region_a"], edges["region_b"]]).value_counts()
    return regions.loc[degree.index].assign(degree=degree.to_numpy())


def _draw_lines(figure: go.Figure, lines: pd.DataFrame) -> None:
    coloured_last = lines.sort_values("colour", key=lambda colour: colour != BETWEEN_NETWORKS, kind="stable")
    for (colour, width), alike in coloured_last.groupby(["colour", "width"], sort=False):
        points = alike[["x0", "y0", "x1", "y1"]].assign(x=np.nan, y=np.nan).to_numpy().reshape(-1, 2)
        shade = translucent(colour, 0.62) if colour == BETWEEN_NETWORKS else colour
        figure.add_trace(strokes(points, shade, width).update(name="edges"))


def _draw_targets(figure: go.Figure, lines: pd.DataFrame, count: int) -> None:
    """Plotly hovers and clicks on points only, so invisible ones lie along each edge."""
    along = np.linspace(0, 1, count + 2)[1:-1]
    x, y = (np.outer(lines[f"{axis}0"], 1 - along) + np.outer(lines[f"{axis}1"], along) for axis in "xy")
    figure.add_scatter(
        name="targets",
        x=x.ravel().astype(np.float32),
        y=y.ravel().astype(np.float32),
        mode="markers",
        marker={"size": 8, "color": "rgba(0,0,0,0)"},
        customdata=[[row] for row in lines.index.repeat(count)],
        hovertext=lines["hover"].repeat(count),
        hoverinfo="text",
        showlegend=False,
    )


def _draw_nodes(figure: go.Figure, nodes: pd.DataFrame, colours: dict[str, str], zoom: float) -> None:
    figure.add_scatter(
        name="regions",
        x=nodes["across"],
        y=nodes["up"],
        mode="markers",
        marker={
            "size": zoom * np.minimum(4.5 + 3 * np.sqrt(nodes["degree"].to_numpy(float)), 15),
            "color": [colours.get(network, BETWEEN_NETWORKS if colours else ACCENT) for network in nodes["network"]],
            "opacity": 1,
            "line": {"color": "white", "width": 1},
        },
        unselected={"marker": {"opacity": 1}},
        hovertext=region_hover(nodes),
        hoverinfo="text",
        showlegend=False,
    )


def _draw_legend(figure: go.Figure, colours: dict[str, str]) -> None:
    for network, colour in colours.items():
        marker = {"color": colour, "size": 11}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=plain(network_name(network)))
    if colours:
        line = {"color": BETWEEN_NETWORKS, "width": 3}
        figure.add_scatter(x=[None], y=[None], mode="lines", line=line, name="Between")
    figure.update_layout(legend={"itemclick": False, "itemdoubleclick": False, "x": 0.5, "xanchor": "center"})
    figure.update_layout(legend_font_size=13, showlegend=bool(colours))
