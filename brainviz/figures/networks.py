"""Network by network matrices of mean |t|."""

from math import ceil

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.panels import Panel, grid_columns
from brainviz.figures.theme import (
    GRID,
    INK,
    MUTED,
    ON_PALE,
    T_SCALE,
    colour_bar,
    network_name,
    new_figure,
    plain,
    share,
)


def network_matrices(cells: pd.DataFrame, networks: list[str], panels: list[Panel], title: str) -> go.Figure:
    """A symmetric matrix for each panel from `selection.network_means`, all on one colour scale.

    A click on a cell gives its row's index in ``cells`` as ``customdata``, or -1 if it is blank.
    """
    columns = grid_columns(panels)
    rows = ceil(len(panels) / columns)
    low, high = (np.floor(cells["mean_abs_t"].min()), np.floor(cells["mean_abs_t"].max()) + 1) if len(cells) else (0, 1)
    digits = 0 if columns > 3 or len(networks) > 9 else 16 if len(panels) <= 2 else 12
    figure = new_figure(
        title,
        margin={"l": 44, "r": 74, "t": 80, "b": 38},
        coloraxis={
            "colorscale": T_SCALE,
            "cmin": low,
            "cmax": high,
            "colorbar": colour_bar("Mean |t|", below=False),
        },
        hoverdistance=90,
    )
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        suffix = str(index + 1) if index else ""
        axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        ticks = {
            "tickvals": list(range(len(networks))),
            "ticktext": [plain(network) for network in networks],
            "tickfont": {"size": 14 if len(panels) <= 2 else 11, "color": MUTED},
            "showgrid": False,
            "minor": {"tickvals": np.arange(len(networks)) + 0.5, "showgrid": True, "gridcolor": GRID, "ticks": ""},
            "showline": True,
            "mirror": True,
            "automargin": max(map(len, networks)) > 4,
            "constrain": "domain",
        }
        figure.layout[f"xaxis{suffix}"] = ticks | {
            "domain": share(column, columns, 0.016 if columns > 3 else 0.06),
            "anchor": axes["yaxis"],
            "range": (-0.5, len(networks) - 0.5),
            "tickangle": -90 if columns > 3 else None,
            "showticklabels": columns <= 3 or row == rows - 1,
        }
        figure.layout[f"yaxis{suffix}"] = ticks | {
            "domain": share(rows - 1 - row, rows, 0.2),
            "anchor": axes["xaxis"],
            "range": (len(networks) - 0.5, -0.5),
            "scaleanchor": axes["xaxis"] if rows == 1 else None,
            "showticklabels": columns <= 3 or column == 0,
        }
        own = panel.rows(cells)
        _draw_matrix(figure, own, networks, axes, digits, dark_from=low + 0.52 * (high - low))
        count = own["edges"].sum()
        figure.add_annotation(
            text=panel.heading(f"{count:,} significant" if count else "none significant", short=columns > 3),
            xref=f"x{suffix} domain",
            yref=f"y{suffix} domain",
            x=0.5,
            y=1,
            yanchor="bottom",
            yshift=2,
            font={"color": INK},
        )
    return figure


def _draw_matrix(
    figure: go.Figure, cells: pd.DataFrame, networks: list[str], axes: dict[str, str], digits: int, dark_from: float
) -> None:
    """``digits`` is the size of the numbers in the cells, or 0 for none."""
    shape = (len(networks), len(networks))
    values, rows, hover = (
        np.full(shape, np.nan),
        np.full(shape, -1),
        np.full(shape, "No significant edge", dtype=object),
    )
    for cell in cells.itertuples():
        a, b = networks.index(cell.network_a), networks.index(cell.network_b)
        names = plain(" and ".join(dict.fromkeys(map(network_name, (cell.network_a, cell.network_b)))))
        both = ([a, b], [b, a])
        values[both], rows[both] = cell.mean_abs_t, cell.Index
        hover[both] = f"<b>{names}</b><br>Mean |t| {cell.mean_abs_t:.1f}<br>Significant edges: {cell.edges}"
    figure.add_heatmap(z=values, coloraxis="coloraxis", hoverinfo="skip", xgap=2, ygap=2, **axes)
    # A heatmap reports no clicks, so an invisible point lies on each cell. A blank cell needs one too, or a click
    # there would go to its neighbour.
    y, x = np.indices(shape).reshape(2, -1)
    figure.add_scatter(
        name="targets",
        x=x,
        y=y,
        customdata=rows.reshape(-1, 1).tolist(),
        hovertext=hover.ravel().tolist(),
        hoverinfo="text",
        mode="markers+text" if digits else "markers",
        text=["" if np.isnan(value) else f"{value:.1f}" for value in values.flat],
        textfont={
            "size": digits or None,
            "color": ["white" if value >= dark_from else ON_PALE for value in values.flat],
        },
        marker={"size": 2, "color": "rgba(0,0,0,0)"},
        showlegend=False,
        **axes,
    )
