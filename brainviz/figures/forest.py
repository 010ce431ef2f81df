"""Values with their intervals, a row for each label, in one panel or several side by side."""

from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.theme import ACCENT, FAINT, INK, MUTED, new_figure, plain, share, translucent

CHANCE_AUC = 0.5
DOTTED = {"color": FAINT, "width": 1, "dash": "dot"}
_DEFAULTS = {"panel": "", "series": "", "colour": ACCENT, "symbol": "circle", "bold": False, "note": "", "versus": None}
_LABEL_LETTERS = 24
_SMALL = {"size": 12, "color": MUTED}
_BAND = {"type": "rect", "xref": "paper", "fillcolor": translucent(FAINT, 0.11), "line": {"width": 0}, "layer": "below"}
_RULE = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": DOTTED | {"color": MUTED}}
_ABOVE = {"xanchor": "center", "yref": "paper", "y": 1, "yanchor": "bottom"}
_BESIDE = {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 8}


def forest(
    title: str, rows: pd.DataFrame, axis: str = "", *, digits: int = 2, limits: Sequence[float] | None = None
) -> go.Figure:
    """``rows`` has ``label``, ``value``, ``ci_low`` and ``ci_high``. Everything is drawn in the order of the rows.

    It may also have ``panel``; ``series``, which share a row and get a legend; ``colour``, ``symbol`` and ``bold``;
    a ``note`` for the right margin; and ``versus``, a value to mark with a dotted line. With ``limits`` each panel has
    its own scale within them, and otherwise all share one. All text is plain.
    """
    rows = rows.assign(**{name: value for name, value in _DEFAULTS.items() if name not in rows}).reset_index(drop=True)
    labels, panels = list(rows["label"].unique()), list(rows["panel"].unique())
    mates = rows.groupby(["panel", "label"])
    size = mates["value"].transform("size")
    rows["y"] = rows["label"].map(labels.index) + (mates.cumcount() - (size - 1) / 2) * 0.75 / (size + 0.5)
    notes = rows[rows["note"] != ""]
    figure = new_figure(
        title,
        margin={"t": 66 if any(panels) else 44, "r": 22 + 6.6 * notes["note"].str.len().max() if len(notes) else 14},
        yaxis={
            "tickvals": list(range(len(labels))),
            "ticktext": ["<br>".join(map(plain, wrap(label, _LABEL_LETTERS))) for label in labels],
            "tickfont": {"color": INK},
            "range": (len(labels) - 0.5, -0.5),
            "showgrid": False,
        },
        showlegend=bool((rows["series"] != "").any()),
    )
    # Plotly checks all of a figure's shapes or annotations again for each one added, so they go in together.
    shapes: list[dict[str, Any]] = []
    annotations, traces, named = [], [], set[str]()
    for index, panel in enumerate(panels):
        name, own = f"x{index + 1 if index else ''}", rows[rows["panel"] == panel]
        domain, span = share(index, len(panels), 0.035), _span(own if limits else rows, limits)
        figure.layout[f"xaxis{name[1:]}"] = {"domain": domain, "anchor": "y", "range": span, "title": axis or None}
        for place in range(0, len(labels), 2):
            shapes.append(_BAND | {"x0": domain[0], "x1": domain[1], "y0": place - 0.5, "y1": place + 0.5})
        shapes += [_RULE | {"xref": name, "x0": value, "x1": value} for value in own["versus"].dropna().unique()]
        traces += _dots(own, name, digits, size.max() > 2, named)
        if panel:
            annotations.append(_ABOVE | {"text": f"<b>{plain(panel)}</b>", "xref": "paper", "x": sum(domain) / 2})
    if not any(panels) and (rows["versus"] == CHANCE_AUC).any():
        annotations.append(_ABOVE | {"text": "chance", "x": CHANCE_AUC, "font": _SMALL})
        figure.layout.margin.t = 54
    for note, y, bold in zip(notes["note"], notes["y"], notes["bold"], strict=True):
        font = {"size": 13, "color": INK if bold else MUTED}
        annotations.append(_BESIDE | {"text": plain(note), "y": y, "font": font})
    figure.layout.shapes, figure.layout.annotations = shapes, annotations
    return figure.add_traces(traces)


def error_bars(rows: pd.DataFrame | Mapping[str, np.ndarray], bold: bool) -> dict[str, object]:
    above, below = rows["ci_high"] - rows["value"], rows["value"] - rows["ci_low"]
    return {"array": above, "arrayminus": below, "width": 0, "thickness": 3 if bold else 1.5}


def with_interval(value: float, low: float, high: float, digits: int = 2) -> str:
    return f"{value:.{digits}f}" + (f" ({low:.{digits}f} to {high:.{digits}f})" if pd.notna(low) else "")


def _span(rows: pd.DataFrame, limits: Sequence[float] | None) -> tuple[float, float]:
    values = rows[["value", "ci_low", "ci_high", "versus"]].astype(float)
    low, high = values.min().min(), values.max().max()
    margin = max(0.06 * (high - low), 0.005)
    least, most = limits or (low - margin, high + margin)
    return max(low - margin, least - margin / 2), min(high + margin, most + margin / 2)


def _dots(rows: pd.DataFrame, axis: str, digits: int, crowded: bool, named: set[str]) -> list[dict[str, Any]]:
    """A trace for each style in one panel. ``named`` gathers the series that are in the legend."""
    alike: dict[tuple[Any, ...], list[dict[Any, Any]]] = {}
    for row in rows.to_dict("records"):
        alike.setdefault((row["series"], row["colour"], row["symbol"], row["bold"]), []).append(row)
    traces = []
    for (series, colour, symbol, bold), own in alike.items():
        numbers = {key: np.array([row[key] for row in own], dtype=float) for key in ("value", "y", "ci_low", "ci_high")}
        traces.append(
            {
                "type": "scatter",
                "x": numbers["value"],
                "y": numbers["y"],
                "xaxis": axis,
                "mode": "markers",
                "name": plain(series),
                "legendgroup": plain(series),
                "showlegend": series not in named,
                "marker": {"color": colour, "symbol": symbol, "size": (13 if bold else 10) - 2 * crowded},
                "error_x": error_bars(numbers, bold),
                "hovertext": [
                    f"<b>{plain(row['label'])}</b> {plain(series)}<br>"
                    + with_interval(row["value"], row["ci_low"], row["ci_high"], digits)
                    for row in own
                ],
                "hoverinfo": "text",
            }
        )
        named.add(series)
    return traces
