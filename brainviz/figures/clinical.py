"""MMSE and amyloid as predicted from a network's features, and the evidence that the predictions track them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.forest import DOTTED, forest
from brainviz.figures.performance import by_model
from brainviz.figures.theme import ACCENT, AMBER, GREEN, INK, MOST_VECTOR_POINTS, SKY, VERMILION, new_figure, plain


class Measure(NamedTuple):
    name: str
    worse: str


MEASURES = {
    "mmse": Measure("MMSE", "lower"),
    "centiloid": Measure("Centiloid", "higher"),
    "csf_abeta": Measure("CSF amyloid", "lower"),
}
#: Jeffreys's grades, each from this Bayes factor up.
_GRADES = {100: "extreme", 30: "very strong", 10: "strong", 3: "moderate"}
_VISIT_COLOURS = (ACCENT, SKY, GREEN, AMBER, VERMILION, INK)


def evidence(log10_bf: float, what: str = "") -> str:
    """A Bayes factor in words."""
    for least, grade in _GRADES.items():
        if abs(log10_bf) >= np.log10(least):
            return f"{grade} evidence {'for' if log10_bf > 0 else 'against'}{what}"
    return "inconclusive"


def bayes_factor_text(log10_bf: float) -> str:
    if log10_bf >= 5:
        return f"10{str(round(log10_bf)).translate(str.maketrans('0123456789', '⁰¹²³⁴⁵⁶⁷⁸⁹'))}"
    return f"{10**log10_bf:,.0f}" if log10_bf >= 1 else f"{10**log10_bf:.2g}"


def predicted_against_actual(points: pd.DataFrame) -> go.Figure:
    """The rows of clinical.tsv for one model, measure and transition, coloured by visit."""
    measure, values = MEASURES[points["measure"].iloc[0]], points[["actual", "predicted"]].to_numpy()
    ends = np.array([values.min(), values.max()]) + np.array([-0.04, 0.04]) * np.ptp(values)
    figure = new_figure(
        points["transition"].iloc[0],
        xaxis={"title": f"Actual {measure.name} ({measure.worse} is worse)", "range": ends},
        yaxis={"title": f"Predicted {measure.name}", "range": ends},
        legend={"title": {"text": "Scan"}, "orientation": "v", "x": 1.01, "y": 0, "yref": "paper"},
    )
    figure.add_scatter(x=ends, y=ends, mode="lines", line=DOTTED, hoverinfo="skip", showlegend=False)
    scatter = figure.add_scattergl if len(points) > MOST_VECTOR_POINTS else figure.add_scatter
    for step, own in points.groupby(points["timestep"].astype(int)):
        scatter(
            x=own["actual"],
            y=own["predicted"],
            name=str(step),
            mode="markers",
            marker={"color": _VISIT_COLOURS[step - 1], "size": 8, "line": {"color": "white", "width": 0.7}},
            hovertext=[
                f"<b>{plain(person)}</b><br>Actual {actual:g}, predicted {predicted:.1f}"
                for person, actual, predicted in own[["participant_id", "actual", "predicted"]].to_numpy()
            ],
            hoverinfo="text",
        )
    return figure


def visit_means(points: pd.DataFrame) -> pd.DataFrame:
    """The mean actual and predicted value at each scan of each transition, with their standard errors."""
    values = {f"{column}_{how}": (column, how) for column in ("actual", "predicted") for how in ("mean", "sem")}
    keys = ["measure", "transition", "timestep"]
    return points.groupby(keys, as_index=False).agg(people=("actual", "size"), **values)


def course_by_visit(means: pd.DataFrame) -> go.Figure:
    """One transition's `visit_means`."""
    measure = MEASURES[means["measure"].iloc[0]]
    ticks = [f"<b>Scan {row.timestep:.0f}</b><br>n = {row.people}" for row in means.itertuples()]
    figure = new_figure(
        f"{means['transition'].iloc[0]}, by visit",
        xaxis={"tickvals": means["timestep"], "ticktext": ticks, "showgrid": False},
        yaxis={"title": f"{measure.name} ({measure.worse} is worse)"},
    )
    for column, colour, shift in (("actual", INK, -0.04), ("predicted", ACCENT, 0.04)):
        figure.add_scatter(
            x=means["timestep"] + shift,
            y=means[f"{column}_mean"],
            error_y={"array": means[f"{column}_sem"], "width": 0, "thickness": 1.5},
            name=column.capitalize(),
            mode="lines+markers",
            line={"color": colour, "dash": "solid" if column == "actual" else "dash"},
            marker={"size": 10, "symbol": "circle" if column == "actual" else "diamond"},
            hovertemplate="%{y:.1f}",
        )
    return figure


def bayes_factors(fits: pd.DataFrame) -> go.Figure:
    """The rows of clinical_fit.tsv that are not withheld: a row for each measure and transition, a dot a model."""
    rows = by_model(fits)
    rows = rows.assign(
        series=rows["label"],
        label=[f"{MEASURES[row.measure].name}, {row.transition}" for row in rows.itertuples()],
        value=rows["log10_bf"],
        ci_low=np.nan,
        ci_high=np.nan,
        versus=0,
        bold=True,
        note=[f"{bayes_factor_text(value)}  ·  {evidence(value)}" for value in rows["log10_bf"]],
    )
    return forest(
        "Evidence that the prediction tracks the measure",
        rows,
        "Bayes factor (log₁₀): right of the dotted line is evidence for a link",
    )
