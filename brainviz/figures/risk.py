"""How a cohort's held-out risks bear out: calibration, Kaplan-Meier curves, and the decision curve."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.forest import DOTTED, error_bars, forest
from brainviz.figures.panels import GROUP_NAMES
from brainviz.figures.theme import ACCENT, AMBER, BLUE, INK, MUTED, VERMILION, new_figure, translucent
from brainviz.progression.risk.wording import percent, span

_SMALL = {"size": 12, "color": MUTED}
_RISK_GROUPS = {
    1: [("Everyone", ACCENT)],
    2: [("Lower", BLUE), ("Higher", VERMILION)],
    3: [("Lowest", BLUE), ("Middle", AMBER), ("Highest", VERMILION)],
}
_ROW_PIXELS = 17


def calibration_plot(bins: pd.DataFrame, years: int) -> go.Figure:
    """From one horizon's rows of risk_calibration.tsv."""
    top = min(1.08 * max(bins["predicted"].max(), bins["ci_high"].max()), 1.02)
    bins = bins.dropna(subset="observed")
    axis = {"range": (-0.02 * top, top), "tickformat": ".0%", "nticks": 7}
    figure = new_figure(
        "Predicted against observed",
        xaxis=axis | {"title": f"Predicted risk within {span(years)}"},
        yaxis=axis | {"title": "Progressed, with 95% interval"},
        showlegend=False,
        margin_r=14,
    )
    figure.add_scatter(x=(0, 1), y=(0, 1), mode="lines", line=DOTTED | {"color": MUTED}, hoverinfo="skip")
    figure.add_annotation(text="exactly right", x=0.96 * top, y=0.96 * top, xanchor="right", xshift=-12, font=_SMALL)
    return figure.add_scatter(
        x=bins["predicted"],
        y=bins["observed"],
        mode="markers",
        marker={"color": ACCENT, "size": 10},
        error_y=error_bars(bins.assign(value=bins["observed"]), bold=False),
        hovertext=[
            f"<b>{row.scans:,} scans</b><br>Predicted {percent(row.predicted)}<br>Progressed {percent(row.observed)} "
            f"({percent(row.ci_low)} to {percent(row.ci_high)})"
            for row in bins.itertuples()
        ],
        hoverinfo="text",
    )


def risk_group_curves(groups: pd.DataFrame, years: int) -> go.Figure:
    """Kaplan-Meier curves above the numbers at risk, from one horizon's rows of risk_groups.tsv."""
    count, longest = groups["risk_group"].nunique(), groups["months"].max() / 12
    figure = new_figure(
        "Progression by thirds of risk" if count == 3 else "Progression by risk group",
        xaxis={"title": "Years after the scan", "dtick": 1, "range": (0, longest)},
        yaxis={"title": "Progressed, with 95% band", "tickformat": ".0%", "rangemode": "tozero", "automargin": False},
        margin={"l": 84, "r": 22, "b": 56 + _ROW_PIXELS * count},
        legend={"orientation": "v", "x": 0.01, "y": 1, "yref": "paper", "yanchor": "top", "traceorder": "reversed"},
        legend_bgcolor="rgba(255,255,255,0.8)",
    )
    below = {"yref": "paper", "y": 0, "yanchor": "top"}
    beside = below | {"xref": "paper", "x": 0, "xanchor": "left", "xshift": -82}
    figure.add_annotation(text="Scans at risk", **beside, yshift=-32, font=_SMALL)
    for place, ((name, colour), (_, own)) in enumerate(
        zip(_RISK_GROUPS[count], groups.groupby("risk_group"), strict=True)
    ):
        shift, font = -51 - _ROW_PIXELS * (count - 1 - place), _SMALL | {"color": INK}
        figure.add_annotation(text=name, **beside, yshift=shift, font=font)
        for row in own[own["months"] % 12 == 0].itertuples():
            figure.add_annotation(text=f"{row.at_risk:,}", x=row.months / 12, **below, yshift=shift, font=font)
        known = own.dropna(subset="observed")
        steps = {"x": known["months"] / 12, "mode": "lines", "legendgroup": name}
        edge = steps | {"line": {"width": 0, "shape": "hv"}, "hoverinfo": "skip", "showlegend": False}
        figure.add_scatter(y=known["ci_low"], **edge)
        figure.add_scatter(y=known["ci_high"], fill="tonexty", fillcolor=translucent(colour, 0.14), **edge)
        figure.add_scatter(
            y=known["observed"],
            name=f"{name}: {percent(own['predicted'].iloc[0])} predicted by {span(years)}",
            line={"color": colour, "width": 2.5, "shape": "hv"},
            hovertemplate=f"<b>{name}</b><br>%{{y:.1%}} by %{{x:.1f}} years<extra></extra>",
            **steps,
        )
    return figure.update_layout(legend_tracegroupgap=0, legend_font_size=13)


def decision_curve(decisions: pd.DataFrame, threshold: float) -> go.Figure:
    """From one horizon's rows of risk_decisions.tsv, with the chosen ``threshold`` marked."""
    top = 1100 * (decisions["true_positive"] + decisions["false_negative"]).iloc[0]
    figure = new_figure(
        "Decision curve",
        xaxis={"title": "Risk at which one would act", "tickformat": ".0%", "range": (0, decisions["threshold"].max())},
        yaxis={"title": "Net benefit, per 1,000", "range": (-0.2 * top, top)},
        margin_r=20,
        legend={"orientation": "v", "x": 0.99, "xanchor": "right", "y": 0.98, "yref": "paper", "yanchor": "top"},
    )
    lines = {
        "Go by the risk": (decisions["net_benefit"], {"color": ACCENT, "width": 3}),
        "Act on everyone": (decisions["net_benefit_all"], {"color": AMBER, "width": 2}),
        "Act on nobody": (np.zeros(len(decisions)), {"color": MUTED, "width": 1.5, "dash": "dash"}),
    }
    for name, (benefit, line) in lines.items():
        hover = "%{y:.0f} per 1,000 at %{x:.0%}"
        figure.add_scatter(
            x=decisions["threshold"], y=1000 * benefit, name=name, mode="lines", line=line, hovertemplate=hover
        )
    return figure.add_vline(threshold, line=DOTTED | {"color": INK})


def subgroup_accuracy(metrics: pd.DataFrame) -> go.Figure:
    """From one horizon's rows of risk_metrics.tsv that are not withheld."""
    labels = [subgroup_name(by, name) for by, name in zip(metrics["by"], metrics["subgroup"], strict=True)]
    rows = metrics.assign(label=labels, versus=np.nan, colour=ACCENT, series="", symbol="circle")
    rates = {"panel": "Progression, %"}
    observed, predicted, ranking = (rows[rows["metric"] == name] for name in ("observed", "mean_risk", "concordance"))
    shares = pd.concat(
        [
            observed.assign(**rates, series="Observed", colour=MUTED, symbol="square"),
            predicted.assign(**rates, series="Predicted", ci_low=np.nan, ci_high=np.nan),
        ]
    )
    shares[["value", "ci_low", "ci_high"]] *= 100
    ranking = ranking.assign(panel="Concordance", versus=0.5, series="Predicted")
    return forest("Accuracy by subgroup, with 95% intervals", pd.concat([shares, ranking]), limits=(0, 100))


def subgroup_name(by: str, subgroup: str) -> str:
    return f"Site {subgroup}" if by == "site" else GROUP_NAMES.get(subgroup, subgroup)
