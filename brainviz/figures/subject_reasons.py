"""What moves one person's score, and how their connectivity compares with their peers'."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.spatial.distance import squareform

from brainviz.atlas import Atlas
from brainviz.figures.glass import THREE_VIEWS, Slot, glass_grid, in_slots, region_hover, strokes
from brainviz.figures.theme import (
    ACCENT,
    BLUE,
    FAINT,
    INK,
    MUTED,
    VERMILION,
    WASH,
    colour_bar,
    network_name,
    new_figure,
    plain,
    translucent,
)
from brainviz.person.words import ordinal

#: A centile at or beyond these is set in the warning colour.
UNUSUAL = (5, 95)
CORRELATION_SCALE = (BLUE, WASH, VERMILION)


def direction_colour(contribution: float) -> str:
    return VERMILION if contribution > 0 else BLUE


def relative_size(contributions: pd.Series) -> pd.Series:
    return contributions.abs() / (contributions.abs().max() or 1)


def connection_ends(connections: pd.DataFrame, atlas: Atlas, slot: Slot) -> np.ndarray:
    """(connections, 2 ends, 2) in one view, with NaN where an end lies in the hemisphere that it leaves out."""
    return slot.project(atlas.regions)[connections[["region_a", "region_b"]].to_numpy(int) - 1]


def region_brain(regions: pd.DataFrame, title: str) -> go.Figure:
    """Rows of `Assessment.regions_at`, numbered as in their table. A dot's area grows with its contribution."""
    figure, (slots,) = glass_grid(title, [""], THREE_VIEWS, 1)
    ranked = regions.assign(rank=np.arange(len(regions)) + 1, share=relative_size(regions.contribution))
    dots = in_slots(ranked[::-1], slots)
    for name, own in _directions(dots):
        figure.add_scatter(
            x=own.across,
            y=own.up,
            name=name,
            mode="markers+text",
            text=own["rank"].astype(str),
            textfont={"size": 11, "color": WASH},
            marker={"size": 8 + 16 * np.sqrt(own.share), "color": direction_colour(own.contribution.iloc[0])},
            marker_opacity=0.95,
            hovertext=[
                f"{region}<br>{contribution:+.2f} log odds"
                for region, contribution in zip(region_hover(own), own.contribution, strict=True)
            ],
            hoverinfo="text",
        )
    return figure.update_layout(showlegend=True)


def connection_brain(connections: pd.DataFrame, atlas: Atlas, title: str) -> go.Figure:
    """Rows of `Assessment.connections_at`. A line's width grows with its contribution."""
    figure, (slots,) = glass_grid(title, [""], THREE_VIEWS, 1)
    ends = np.stack([connection_ends(connections, atlas, slot) for slot in slots], axis=1)
    lines = np.pad(ends, ((0, 0), (0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    rows = connections.assign(place=np.arange(len(connections)), share=relative_size(connections.contribution))
    for name, own in _directions(rows):
        for order, row in enumerate(own.itertuples()):
            line = strokes(lines[row.place].reshape(-1, 2), direction_colour(row.contribution), 1 + 4 * row.share)
            figure.add_trace(line.update(name=name, legendgroup=name, showlegend=not order, opacity=0.85))
    joined = atlas.regions[atlas.regions.region.isin([*connections.region_a, *connections.region_b])]
    dots = in_slots(joined, slots)
    return figure.add_scatter(
        x=dots.across,
        y=dots.up,
        mode="markers",
        marker={"size": 7, "color": INK},
        hovertext=region_hover(dots),
        hoverinfo="text",
        showlegend=False,
    )


def centile_colour(centile: float) -> str:
    return ACCENT if UNUSUAL[0] < centile < UNUSUAL[1] else VERMILION


def change_colour(row: pd.Series) -> str:
    return VERMILION if row.change < row.change_low or row.change > row.change_high else ACCENT


def centile_dots(peers: pd.DataFrame, title: str) -> go.Figure:
    """One scan's rows of `Assessment.peers`."""
    figure = new_figure(
        title,
        xaxis={"title": "← weaker · centile · stronger →", "range": (-6, 112), "tickvals": (5, 25, 50, 75, 95)},
        yaxis=_networks(peers),
        showlegend=False,
    )
    for low, high in (UNUSUAL, (25, 75)):
        figure.add_vrect(low, high, fillcolor=translucent(FAINT, 0.18), line_width=0, layer="below")
    return figure.add_scatter(
        x=peers.centile,
        y=np.arange(len(peers)),
        mode="markers+text",
        text=[f" {ordinal(centile)}" if pd.notna(centile) else "" for centile in peers.centile],
        textposition="middle right",
        marker={"size": 14, "color": peers.centile.map(centile_colour)},
        hovertext=[f"r = {r:z.2f}" for r in peers.r],
        hoverinfo="text",
    )


def change_dots(peers: pd.DataFrame, title: str) -> go.Figure:
    """The same rows' change since the first scan, over the range that holds 95% of the peers' changes."""
    reach = 1.2 * peers[["change", "change_low", "change_high"]].abs().max(axis=None)
    axis = {"title": "Change in mean correlation", "range": (-reach, reach), "zeroline": True, "zerolinecolor": FAINT}
    figure = new_figure(title, xaxis=axis, yaxis=_networks(peers), showlegend=False)
    place = np.arange(len(peers))
    figure.add_bar(
        base=peers.change_low,
        x=peers.change_high - peers.change_low,
        y=place,
        orientation="h",
        width=0.55,
        marker={"color": translucent(FAINT, 0.3), "cornerradius": 3},
        hoverinfo="skip",
    )
    return figure.add_scatter(
        x=peers.change,
        y=place,
        mode="markers+text",
        text=[f" {change:+z.2f}".replace("-", "−") for change in peers.change],
        textposition="middle right",
        marker={"size": 14, "color": peers.apply(change_colour, axis=1)},
        hoverinfo="skip",
        cliponaxis=False,
    )


def by_network(pairs: np.ndarray, atlas: Atlas) -> tuple[np.ndarray, pd.Series]:
    """A scan's matrix with its regions gathered by network, and the place of each network's middle."""
    networks = {network: place for place, network in enumerate(atlas.networks)}
    regions = atlas.regions.sort_values("network", key=lambda names: names.map(networks), kind="stable")
    middles = pd.Series(np.arange(len(regions))).groupby(regions.network.to_numpy()).mean().reindex(atlas.networks)
    return squareform(pairs, checks=False)[np.ix_(regions.index, regions.index)], middles


def connectome_matrix(pairs: np.ndarray, atlas: Atlas, title: str) -> go.Figure:
    matrix, middles = by_network(pairs, atlas)
    ticks = {"tickvals": middles, "ticktext": [plain(network) for network in middles.index], "showgrid": False}
    figure = new_figure(
        title,
        xaxis=ticks | {"constrain": "domain", "tickfont_size": 11},
        yaxis=ticks | {"scaleanchor": "x", "constrain": "domain", "autorange": "reversed", "tickfont_size": 11},
        margin_r=70,
        font_color=MUTED,
        title_font_color=INK,
    )
    return figure.add_heatmap(
        z=matrix,
        zmin=-1,
        zmax=1,
        colorscale=CORRELATION_SCALE,
        colorbar=colour_bar("r", below=False),
        hovertemplate="r = %{z:.2f}<extra></extra>",
    )


def _directions(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    sides = {"Raises the score": rows[rows.contribution > 0], "Lowers it": rows[rows.contribution <= 0]}
    return [(name, own) for name, own in sides.items() if len(own)]


def _networks(peers: pd.DataFrame) -> dict[str, object]:
    return {
        "tickvals": list(range(len(peers))),
        "ticktext": [plain(network_name(network)) for network in peers.network],
        "tickfont": {"color": INK},
        "range": (len(peers) - 0.5, -0.5),
        "showgrid": False,
    }
