"""Filling gaps in a signal: one region's reconstruction, and every method's errors."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.theme import ACCENT, AMBER, FAINT, GREEN, INK, MUTED, PINK, VERMILION, new_figure, translucent


class Fill(NamedTuple):
    name: str
    colour: str
    symbol: str = "circle"


FILLS = {
    "sde": Fill("Latent SDE", ACCENT),
    "sde_paper": Fill("SDE as printed", MUTED, "cross"),
    "brainode": Fill("BrainODE", PINK, "diamond"),
    "rnn": Fill("RNN", GREEN, "square"),
    "mean": Fill("Mean", AMBER, "triangle-up"),
    "linear": Fill("Linear", FAINT),
    "cubic": Fill("Cubic", FAINT),
}
#: These are scored for reference, and no model is trained on them.
INTERPOLATIONS = ("linear", "cubic")
_BAND_SDS = 1.96


def band_coverage(frames: pd.DataFrame) -> float:
    """The share of the hidden frames of signals.tsv that lie inside their 95% band."""
    hidden = frames[frames["hidden"] == 1]
    return float(((hidden["signal"] - hidden["estimate"]).abs() <= _BAND_SDS * hidden["sd"]).mean())


def signal_with_gaps(frames: pd.DataFrame, title: str) -> go.Figure:
    """The rows of signals.tsv for one reconstruction, scan and region."""
    timed = frames["seconds"].notna().all()
    time, fill = frames["seconds" if timed else "frame"], FILLS[frames["reconstruction"].iloc[0]]
    hidden, censored = frames["hidden"] == 1, frames["signal"].isna()
    gap, step = hidden | censored, time.diff().median()
    # The frames on either side join a gap's line to the signal.
    joined = gap | gap.shift(1, fill_value=False) | gap.shift(-1, fill_value=False)
    figure = new_figure(
        title,
        xaxis={"title": "Seconds" if timed else "Frame", "showgrid": False, "range": (-step, time.max() + step)},
        yaxis={"title": "Signal (z-score)"},
    )
    for _, burst in time[censored].groupby((~censored).cumsum()):
        ends = {"x0": burst.min() - step / 2, "x1": burst.max() + step / 2, "y0": 0, "y1": 1, "yref": "paper"}
        figure.add_shape(type="rect", **ends, fillcolor=translucent(FAINT, 0.25), line_width=0, layer="below")
    if (frames["sd"] > 0).any():
        reach = _BAND_SDS * frames["sd"].fillna(0)
        figure.add_scatter(
            x=np.r_[time, time[::-1]],
            y=np.r_[frames["estimate"] + reach, (frames["estimate"] - reach)[::-1]],
            name="95% band",
            mode="none",
            fill="toself",
            fillcolor=translucent(fill.colour, 0.18),
            hoverinfo="skip",
        )
    lines = [
        (f"{fill.name} reconstruction", frames["estimate"].where(joined), {"color": fill.colour, "width": 2.6}),
        ("Frames it saw", frames["signal"].mask(hidden), {"color": MUTED, "width": 1.2}),
    ]
    for name, values, line in lines:
        mode = "lines" if name == lines[0][0] else "lines+markers"
        figure.add_scatter(x=time, y=values, name=name, mode=mode, line=line, marker_size=4, hovertemplate="%{y:.2f}")
    dots = {"color": VERMILION, "size": 7, "line": {"color": "white", "width": 1}}
    real = {"x": time[hidden], "y": frames["signal"][hidden], "name": "Real frames hidden from it"}
    figure.add_scatter(**real, mode="markers", marker=dots, hovertemplate="%{y:.2f}")
    if censored.any():
        key = {"color": translucent(FAINT, 0.5), "symbol": "square", "size": 13}
        figure.add_scatter(x=[None], y=[None], name="Censored", mode="markers", marker=key)
    return figure.update_layout(legend_traceorder="normal")


def error_bars_by_fill(errors: pd.DataFrame, column: str, title: str, shown: str) -> go.Figure:
    """A ``column`` of reconstruction.tsv, the lowest first, with the ``shown`` reconstruction in its colour."""
    rows = errors.dropna(subset=column).sort_values(column)
    figure = new_figure(
        title,
        xaxis={"visible": False, "range": (0, 1.15 * rows[column].max())},
        yaxis={"autorange": "reversed", "tickfont": {"color": INK}, "showgrid": False},
    )
    return figure.add_bar(
        x=rows[column],
        y=[FILLS[name].name for name in rows["reconstruction"]],
        orientation="h",
        marker_color=[FILLS[name].colour if name == shown else FAINT for name in rows["reconstruction"]],
        texttemplate="%{x:#.3g}",
        textposition="outside",
        constraintext="none",
        hoverinfo="skip",
    )
