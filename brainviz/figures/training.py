"""A training as it runs: its loss curves."""

import re

import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.theme import ACCENT, AMBER, GREEN, MUTED, PINK, SKY, VERMILION, new_figure, plain, share

_COLOURS = (ACCENT, AMBER, GREEN, PINK, SKY, VERMILION)
_PANELS = {"loss": "Training", "validation": "Validation"}


def loss_figure(curves: pd.DataFrame) -> go.Figure:
    """A line for each job in `read_curves`. A fold keeps its colour, and its earlier models fade."""
    panels = [column for column in _PANELS if curves[column].notna().any()]
    figure = new_figure("Loss by epoch", margin={"l": 4, "r": 4, "t": 56, "b": 4})
    latest = {fold_name(job): job for job in curves.job.unique()}
    for place, column in enumerate(panels):
        axis, domain = place + 1 if place else "", share(place, len(panels), 0.14)
        figure.layout[f"xaxis{axis}"] = {"domain": domain, "anchor": f"y{axis}", "showgrid": False}
        figure.layout[f"xaxis{axis}"].update(range=[0.5, max(curves.epoch.max(), 10) + 0.5])
        figure.layout[f"yaxis{axis}"] = {"anchor": f"x{axis}", "nticks": 5}
        heading = {"text": _PANELS[column], "font": {"color": MUTED}, "xanchor": "left", "yanchor": "bottom"}
        figure.add_annotation(x=domain[0], y=1, xref="paper", yref="paper", **heading)
        for job, rows in curves.groupby("job", sort=False):
            fold = fold_name(str(job))
            figure.add_scatter(
                x=rows.epoch,
                y=rows[column],
                xaxis=f"x{axis}",
                yaxis=f"y{axis}",
                mode="lines",
                line={"color": _COLOURS[_number(fold) % len(_COLOURS)], "width": 2},
                opacity=1 if latest[fold] == job else 0.3,
                name=plain(fold),
                legendrank=_number(fold),
                showlegend=not place and latest[fold] == job,
                hovertext=plain(job),
                hovertemplate="%{hovertext}<br>Epoch %{x}: %{y:.3f}<extra></extra>",
            )
    return figure


def fold_name(job: str) -> str:
    """``Fold 3`` for a job's name that ends in ``fold3``."""
    return re.sub(r"(?<=\D)(?=\d)", " ", job.rpartition("-")[2]).capitalize()


def _number(fold: str) -> int:
    number = fold.rpartition(" ")[2]
    return int(number) if number.isdecimal() else 0
