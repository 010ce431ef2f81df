"""The manifold on the brain: the colour scales of deviation maps, and the connections behind an axis."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.glass import TWO_VIEWS, glass_grid, in_slots, region_hover
from brainviz.figures.region_maps import Scale
from brainviz.figures.theme import BLUE, INK, VERMILION, plain

MEASURES = {"deviation": "Deviation", "change": "Gain or loss"}
#: The mean of −log10 p when p is uniform.
CHANCE_DEVIATION = 1 / np.log(10)
_LEAST_SPAN = 0.2
#: The rest take the last colour, so that one odd scan does not make all the others pale.
_WITHIN_SCALE = 0.9995


def deviation_scale(measure: str, stages: pd.DataFrame, scans: pd.DataFrame, one_scan: bool) -> Scale:
    """From deviations.tsv and scan_deviations.tsv. Every stage has one scale, and so has every scan.

    An export has no scans' rows, so ``scans`` is then the maps that are drawn.

    The change has one scale for both. The deviation cannot: chance puts a scan's near 0.43, and a stage's near 0.
    """
    if measure == "change":
        most = max(stages["change"].abs().max(), scans["change"].abs().quantile(_WITHIN_SCALE), _LEAST_SPAN)
        return Scale(measure, "Change in weight (mean z)", -most, most, "+.2f")
    low = CHANCE_DEVIATION if one_scan else 0
    high = scans["deviation"].quantile(_WITHIN_SCALE) if one_scan else stages["deviation"].max()
    return Scale(measure, "Deviation (mean −log10 p)", low, max(high, low + _LEAST_SPAN))


def share_scale(regions: pd.DataFrame) -> Scale:
    """For one axis's rows of axis_regions.tsv."""
    return Scale("share", "Share of the axis", 0, max(regions["share"].max(), 0.01), ".1%")


def axis_edges(edges: pd.DataFrame, regions: pd.DataFrame, title: str, toward: str) -> go.Figure:
    """Rows of axis_edges.tsv on a glass brain: wider by share, and coloured by which change moves one ``toward``."""
    figure, (slots,) = glass_grid(title, [""], TWO_VIEWS, 1)
    regions, most = regions.set_index("region"), edges["share"].abs().max() or 1
    kinds = {False: (BLUE, f"Weaker → {toward}"), True: (VERMILION, f"Stronger → {toward}")}
    for edge in edges[::-1].itertuples():
        ends = regions.loc[[edge.region_a, edge.region_b]]
        # Plotly hovers on points only, so each line has some along it, and then a break.
        along = np.array([0, 0.25, 0.5, 0.75, 1, np.nan])[:, None]
        x, y = np.concatenate([a + along * (b - a) for a, b in (slot.project(ends) for slot in slots)]).T
        names = "<br>".join(f"<b>{plain(name)}</b>" for name in ends["name"])
        figure.add_scatter(
            name="edge",
            x=x,
            y=y,
            mode="lines",
            line={"color": kinds[edge.push > 0][0], "width": 1.2 + 4 * (edge.share / most) ** 2},
            opacity=0.8,
            hovertext=f"{names}<br>Share {edge.share:.1%}, push {edge.push:+.3f}, r = {edge.r:.2f}",
            hoverinfo="text",
            showlegend=False,
        )
    nodes = in_slots(regions.loc[np.unique(edges[["region_a", "region_b"]])], slots)
    dots = {"color": INK, "size": 7, "line": {"color": "white", "width": 1}}
    hover = {"hovertext": region_hover(nodes), "hoverinfo": "text"}
    figure.add_scatter(x=nodes["across"], y=nodes["up"], mode="markers", marker=dots, showlegend=False, **hover)
    for colour, name in kinds.values():
        figure.add_scatter(x=[None], y=[None], mode="lines", line={"color": colour, "width": 4}, name=plain(name))
    return figure.update_layout(legend={"itemclick": False, "itemdoubleclick": False, "x": 0.5, "xanchor": "center"})
