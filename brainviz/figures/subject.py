"""One person of a progression run: their score among the cohort's, their visits, and what moved the score."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.glass import TWO_VIEWS, glass_grid, in_slots, region_hover
from brainviz.figures.theme import (
    ACCENT,
    BLUE,
    CLASS_COLOURS,
    FAINT,
    INK,
    MUTED,
    VERMILION,
    new_figure,
    plain,
    stage_colours,
    translucent,
)

#: Centiloid and CSF amyloid run in opposite directions, so each has its own row.
_MEASURES = {"mmse": "MMSE", "centiloid": "Amyloid<br>centiloid", "csf_abeta": "Amyloid<br>CSF Aβ"}


def score_among_cohort(predictions: pd.DataFrame, person: str, classes: tuple[str, str]) -> go.Figure:
    """The person's held-out score at each timestep, over the spread of each class."""
    steps = sorted(predictions["timesteps"].unique())
    figure = new_figure(
        "Score within the cohort",
        xaxis={"title": "Timestep (scans used)", "tickvals": steps, "range": (steps[0] - 0.6, steps[-1] + 0.6)},
        yaxis={"title": "Held-out score", "range": (-0.03, 1.08), "dtick": 0.25},
        violinmode="overlay",
    )
    for label, side in enumerate(("negative", "positive")):
        rows = predictions[predictions["label"] == label]
        figure.add_violin(
            x=rows["timesteps"],
            y=rows["probability"],
            name=plain(classes[label]),
            side=side,
            width=0.85,
            spanmode="hard",
            points=False,
            line={"color": CLASS_COLOURS[label], "width": 1},
            fillcolor=translucent(CLASS_COLOURS[label], 0.22),
            hoverinfo="skip",
        )
    own = predictions[predictions["participant_id"] == person].sort_values("timesteps")
    return figure.add_scatter(
        x=own["timesteps"],
        y=own["probability"],
        name="This person",
        mode="lines+markers+text",
        text=[f"<b>{score:.2f}</b>" for score in own["probability"]],
        textposition="top center",
        textfont={"shadow": "0 0 3px white, 0 0 3px white, 0 0 3px white"},
        line={"color": INK, "width": 2.5},
        marker={"size": 13, "line": {"color": "white", "width": 2}},
        hovertemplate="Timestep %{x}: %{y:.2f}<extra></extra>",
    )


def visit_timeline(visits: pd.DataFrame, diagnoses: list[str]) -> go.Figure:
    """One person's rows of visits.tsv: diagnosis, scans, and each measure that they have."""
    measures = [measure for measure in _MEASURES if visits[measure].notna().any()]
    last = max(visits["months"].max(), 12)
    share = 0.3 if measures else 1.0
    figure = new_figure(
        "Visits",
        xaxis={"title": "Months from the first visit", "range": (-0.07 * last, 1.07 * last), "anchor": "free"},
        yaxis={
            "domain": (1 - share, 1),
            "tickvals": (1, 0),
            "ticktext": ("Diagnosis", "Scan"),
            "range": (-0.6, 1.6) if measures else (-1.5, 2.5),
        },
        showlegend=True,
    )
    colours = stage_colours([], diagnoses)
    for diagnosis, rows in visits[visits["diagnosis"] != ""].groupby("diagnosis", sort=False):
        figure.add_scatter(
            x=rows["months"],
            y=np.ones(len(rows)),
            name=plain(diagnosis),
            mode="markers",
            marker={"size": 16, "color": colours[diagnosis], "line": {"color": "white", "width": 1}},
            hovertext=[f"{plain(diagnosis)} at month {months:.0f}" for months in rows["months"]],
            hoverinfo="text",
        )
    _draw_scans(figure, visits[visits["scanned"] == 1])
    for index, measure in enumerate(measures):
        height = (1 - share) / len(measures)
        top = 1 - share - index * height
        _draw_measure(figure, visits.dropna(subset=measure), measure, index + 2, (max(top - height, 0), top - 0.06))
    return figure


def contribution_bars(contributions: pd.DataFrame, title: str) -> go.Figure:
    """Rows of contributions.tsv joined to the atlas, from the region that raises the score most."""
    rows = contributions.sort_values("contribution", ascending=False)
    figure = new_figure(
        title,
        xaxis={"title": "← lowers · log odds · raises →", "zeroline": True, "zerolinecolor": FAINT},
        yaxis={
            "tickvals": list(range(len(rows))),
            "ticktext": [plain(name) for name in rows["name"]],
            "tickfont": {"color": INK, "size": 13},
            "autorange": "reversed",
            "showgrid": False,
        },
    )
    return figure.add_bar(
        x=rows["contribution"],
        y=list(range(len(rows))),
        orientation="h",
        marker={"color": _direction(rows), "cornerradius": 3},
        hovertext=_contribution_hover(rows),
        hoverinfo="text",
    )


def contribution_brain(contributions: pd.DataFrame) -> go.Figure:
    """The same rows on a glass brain, each dot's area growing with its contribution."""
    figure, (slots,) = glass_grid("The regions that moved the score", [""], TWO_VIEWS, 1)
    dots = in_slots(contributions, slots)
    size = dots["contribution"].abs().to_numpy()
    return figure.add_scatter(
        x=dots["across"],
        y=dots["up"],
        mode="markers",
        marker={
            "size": 6 + 18 * np.sqrt(size / (size.max(initial=0) or 1)),
            "color": _direction(dots),
            "opacity": 0.9,
            "line": {"color": "white", "width": 1},
        },
        hovertext=_contribution_hover(dots),
        hoverinfo="text",
        showlegend=False,
    )


def _draw_scans(figure: go.Figure, scans: pd.DataFrame) -> None:
    used = scans["timestep"].notna()
    figure.add_scatter(
        x=scans.loc[used, "months"],
        y=np.zeros(used.sum()),
        name="Scan used",
        mode="markers+text",
        text=[f"{step:.0f}" for step in scans.loc[used, "timestep"]],
        textfont={"color": "white", "size": 12},
        marker={"symbol": "square", "size": 17, "color": INK},
        hovertemplate="Scan %{text}, month %{x:.0f}<extra></extra>",
    )
    figure.add_scatter(
        x=scans.loc[~used, "months"],
        y=np.zeros((~used).sum()),
        name="Not used",
        mode="markers",
        marker={"symbol": "square-open", "size": 14, "color": MUTED},
        hovertemplate="A scan that the model did not use, month %{x:.0f}<extra></extra>",
    )


def _draw_measure(figure: go.Figure, rows: pd.DataFrame, measure: str, axis: int, domain: tuple[float, float]) -> None:
    values = rows[measure]
    # A least span keeps a change of one point from looking like a collapse.
    margin = max((values.max() - values.min()) * 0.25, {"mmse": 3, "centiloid": 15, "csf_abeta": 100}[measure])
    limits = (values.min() - margin, 31 if measure == "mmse" else values.max() + margin)
    figure.layout[f"yaxis{axis}"] = {"domain": domain, "title": _MEASURES[measure], "range": limits, "nticks": 4}
    figure.add_scatter(
        x=rows["months"],
        y=values,
        yaxis=f"y{axis}",
        name=measure,
        mode="lines+markers",
        line={"color": ACCENT, "width": 2},
        marker={"size": 7},
        showlegend=False,
        hovertemplate="%{y:.0f} at month %{x:.0f}<extra></extra>",
    )


def _direction(rows: pd.DataFrame) -> list[str]:
    return [VERMILION if contribution > 0 else BLUE for contribution in rows["contribution"]]


def _contribution_hover(rows: pd.DataFrame) -> list[str]:
    pairs = zip(region_hover(rows), rows["contribution"], strict=True)
    return [f"{region}<br>{contribution:+.2f} log odds" for region, contribution in pairs]
