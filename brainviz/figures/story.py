"""Figures made for a talk. A function that takes a moment of an animation keeps its traces and axes at every moment."""

from itertools import pairwise
from math import ceil, sqrt

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.atlas import Atlas
from brainviz.figures.glass import ONE_VIEW, TWO_VIEWS, glass_grid, in_slots, strokes
from brainviz.figures.theme import (
    ACCENT,
    BLUE,
    CLASS_COLOURS,
    FAINT,
    IMPORTANCE_SCALE,
    INK,
    MUTED,
    VERMILION,
    colour_bar,
    network_colours,
    new_figure,
    plain,
    translucent,
)

NAMED_REGIONS = 8
_MOST_DOTS = 1000
#: Of the room that a slide gives its figure.
_ASPECT = 3.1
_HIDDEN = {"visible": False}
#: Keeps clear of the scale's darkest colour, which a projector loses on a dark slide.
_IMPORTANCE = IMPORTANCE_SCALE[:-1]


def legend_beside(figure: go.Figure) -> go.Figure:
    """A slide is wide and low, so a legend costs least at its side."""
    legend = {"orientation": "v", "x": 1.01, "xanchor": "left", "y": 0.5, "yref": "paper", "yanchor": "middle"}
    return figure.update_layout(legend=legend, margin_r=165) if figure.layout.showlegend is not False else figure


def crowd(counts: tuple[int, int], names: tuple[str, str], known: bool) -> go.Figure:
    """A dot for each person, or for each few, of two classes: mixed and alike, or once ``known`` sorted by class."""
    each = ceil(sum(counts) / _MOST_DOTS)
    sizes = [ceil(count / each) for count in counts]
    rows = ceil(sqrt(sum(sizes) / _ASPECT))
    columns = ceil(sum(sizes) / rows)
    places = np.arange(sum(sizes)) if known else np.random.default_rng(0).permutation(sum(sizes))
    figure = new_figure(
        "One dot is one person" if each == 1 else f"One dot is {each} people",
        xaxis=_HIDDEN | {"range": (-0.7, columns - 0.3)},
        yaxis=_HIDDEN | {"range": (rows - 0.3, -0.7)},
        legend={"itemsizing": "constant", "font": {"size": 16}, "x": 0.5, "xanchor": "center"},
    )
    for label, own in zip((1, 0), np.split(places, [sizes[1]]), strict=True):
        dots = {"size": min(185 / rows, 34), "color": CLASS_COLOURS[label] if known else FAINT}
        figure.add_scatter(x=own // rows, y=own % rows, mode="markers", marker=dots, showlegend=False)
    for label in (1, 0):  # Plotly leaves a legend as it is while dots glide.
        name = f"<b>{counts[label]:,}</b> {plain(names[label])}"
        figure.add_scatter(x=[None], y=[None], mode="markers", marker_color=CLASS_COLOURS[label], name=name)
    return figure


def model_diagram(atlas: Atlas, edges: pd.DataFrame, scans: int) -> go.Figure:
    """The progression model in four steps, with rows of edges.tsv as the graph. Its curves are drawings."""
    figure, brains = glass_grid("A diagram: the curves are drawn, not measured", [""], ONE_VIEW, 1)
    (slot,), pitch, noise = brains[0], 215, np.random.default_rng(3).standard_normal
    centres, time = slot.x + pitch * np.arange(-1, 3), np.linspace(0, 1, 90)
    colours = network_colours(atlas.networks)

    signals = noise((6, 5)) @ np.sin(np.outer((9, 17, 26, 39, 58), time) + 3 * noise((5, 1)))
    for row, signal in enumerate(signals):
        points = np.column_stack([centres[0] + 150 * (time - 0.5), 70 - 28 * row + 11 * signal / abs(signal).max()])
        figure.add_trace(strokes(points, [*colours.values(), *[ACCENT] * 6][row], 2))

    regions = atlas.regions.set_index("region")
    a, b = (slot.project(regions.loc[edges[end]]) for end in ("region_a", "region_b"))
    figure.add_trace(strokes(np.stack([a, b, a * np.nan], axis=1).reshape(-1, 2), translucent(MUTED, 0.5), 1))
    x, y = slot.project(regions).T
    dots = {"size": 7, "color": [colours.get(network, ACCENT) for network in regions["network"]]}
    figure.add_scatter(x=x, y=y, mode="markers", marker=dots)

    visits = np.array([(-70, -42), (-22, -8), (70, 36)]) + np.array([centres[2], 0])
    for start, end in pairwise(visits):
        for walk in noise((9, len(time))).cumsum(axis=1):
            wander = (walk - walk[0] - time * (walk[-1] - walk[0])) * 0.45 * sqrt(end[0] - start[0])
            points = start + np.outer(time, end - start) + np.outer(wander, (0, 1))
            figure.add_trace(strokes(points, translucent(ACCENT, 0.4), 1))
    figure.add_scatter(x=visits[:, 0], y=visits[:, 1], mode="markers", marker={"size": 15, "color": INK})

    turn = np.linspace(np.pi, 0, 60)
    dial = np.column_stack([centres[3] + 68 * np.cos(turn), 68 * np.sin(turn) - 30])
    for part, colour in zip((dial[:29], dial[31:]), (BLUE, VERMILION), strict=True):
        figure.add_trace(strokes(part, colour, 16))
    hub = np.array([centres[3], -30])
    figure.add_trace(strokes(np.stack([hub, hub + 0.75 * (dial[42] - hub)]), INK, 4))
    figure.add_scatter(x=hub[:1], y=hub[1:], mode="markers", marker={"size": 15, "color": INK})

    steps = {
        "Signals": f"{len(atlas):,} regions, with<br>censored frames filled",
        "A graph": f"from {len(atlas) * (len(atlas) - 1) // 2:,} pairs<br>of regions, each scan",
        "Time": f"an SDE bridges the gaps<br>between up to {scans} scans"
        if scans > 1
        else "this run reads<br>one scan",
        "A score": "from a model that<br>never saw the person",
    }
    for index, (x, (name, detail)) in enumerate(zip(centres, steps.items(), strict=True)):
        figure.add_annotation(text=f"<b>{name}</b>", x=x, y=-112, font={"size": 20})
        figure.add_annotation(text=detail, x=x, y=-126, yanchor="top", font={"size": 16, "color": MUTED})
        if index:
            figure.add_annotation(text="→", x=x - pitch / 2, y=0, font={"size": 28, "color": MUTED})
    span = (centres[0] - pitch / 2, centres[-1] + pitch / 2)
    return figure.update_layout(xaxis_range=span, yaxis_range=(-176, 96), showlegend=False)


def region_ranks(title: str, regions: pd.DataFrame, atlas: Atlas, named: pd.Series) -> go.Figure:
    """One panel's rows of regions.tsv on the brain, beside its first few by name.

    ``named`` holds every region that is among those at any moment. Each waits below the list for its turn.
    Dots glide from one moment to the next, so every moment needs its rows in the same order.
    """
    figure, (slots,) = glass_grid(title, [""], TWO_VIEWS, 1)
    rows = regions[["region", "importance", "rank"]].merge(atlas.regions, on="region")
    dots, listed = in_slots(rows, slots), rows[rows["region"].isin(named)]
    line = {"color": translucent(MUTED, 0.6), "width": 0.7}
    marker = {"coloraxis": "coloraxis", "opacity": 1, "line": line}
    size = 23 * np.sqrt(dots["importance"].to_numpy())
    figure.add_scatter(
        x=dots["across"], y=dots["up"], mode="markers", marker=marker | {"size": size, "color": dots["importance"]}
    )
    figure.add_scatter(
        x=np.full(len(listed), 0.05),
        y=listed["rank"].clip(upper=NAMED_REGIONS + 2),
        xaxis="x2",
        yaxis="y2",
        mode="markers+text",
        text=[f" {plain(name)}" for name in listed["name"]],
        textposition="middle right",
        textfont={"size": min(16, 620 / listed["name"].str.len().max())},
        marker=marker | {"size": 17, "color": listed["importance"]},
    )
    bar = colour_bar("Importance (0 to 1)") | {"x": 0.29}
    ranks = {"range": (NAMED_REGIONS + 0.5, 0.5), "dtick": 1, "showgrid": False, "anchor": "x2", "automargin": False}
    return figure.update_layout(
        xaxis_domain=(0, 0.57),
        xaxis2=_HIDDEN | {"domain": (0.62, 1), "range": (0, 1), "anchor": "y2"},
        yaxis2=ranks,
        coloraxis={"colorscale": _IMPORTANCE, "cmin": 0, "cmax": 1, "colorbar": bar},
        margin_b=54,
        showlegend=False,
    )


def with_newcomer(manifold: go.Figure, scans: pd.DataFrame, at: tuple[float, float], landed: bool) -> go.Figure:
    """A copy of the `manifold_map` of ``scans``, with a star that waits above the picture until it has ``landed``."""
    x, y = np.append(scans["pc1"], at[0]), np.append(scans["pc2"], at[1])
    across, up = ((values.min() - 0.07 * np.ptp(values), values.max() + 0.07 * np.ptp(values)) for values in (x, y))
    figure = go.Figure(manifold).update_layout(xaxis_range=across, yaxis_range=up)
    return figure.add_scatter(
        x=[at[0] if landed else np.mean(across)],
        y=[at[1] if landed else up[1] + 0.3 * np.ptp(y)],
        name="The newcomer",
        mode="markers",
        marker={"symbol": "star", "size": 32, "color": INK, "line": {"color": "white", "width": 1.5}},
    )
