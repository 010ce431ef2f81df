"""What a manifold's positions add up to: who lands where, one scan's stage probabilities, and the variance kept."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.theme import ACCENT, FAINT, INK, PINK, WASH, new_figure, plain, stage_colours


def landing_matrix(landing: pd.DataFrame) -> go.Figure:
    """landing.tsv, with a row for each diagnosis and a column for each stage."""
    diagnoses, stages = list(landing["diagnosis"].unique()), list(landing["stage"].unique())
    cells = [
        f"<span style='font-size:19px'><b>{row.share:.0%}</b></span> ({row.scans:,})<br>{row.share_in_band:.0%} in band"
        for row in landing.itertuples()
    ]
    figure = new_figure(
        "Who lands where",
        xaxis=_named(stages) | {"title": "Held-out stage"},
        yaxis=_named(diagnoses) | {"title": "Diagnosis", "autorange": "reversed"},
    )
    return figure.add_heatmap(
        z=landing["share"].to_numpy().reshape(len(diagnoses), -1),
        text=np.reshape(cells, (len(diagnoses), -1)),
        texttemplate="%{text}",
        textfont={"size": 13},
        hoverinfo="skip",
        colorscale=((0, WASH), (0.4, "#b9c9ec"), (0.7, ACCENT), (1, "#14203a")),
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=3,
        ygap=3,
    )


def stage_chances(scan: pd.Series) -> pd.Series:
    """The probability of each stage, from a row of coordinates.tsv or of `brainviz.predict`."""
    return scan.filter(regex="^p_").rename(lambda column: column.removeprefix("p_")).astype(float)


def probability_bars(scan: pd.Series) -> go.Figure:
    chances = stage_chances(scan)
    stages = list(chances.index)
    figure = new_figure(
        "Demonstration stage" if scan.get("demonstration") == 1 else "Stage probabilities",
        xaxis={"range": (0, 1.2), "visible": False},
        yaxis=_named(stages) | {"autorange": "reversed"},
        barmode="overlay",
        showlegend=False,
    )
    bars = {"y": list(range(len(stages))), "orientation": "h", "hoverinfo": "skip"}
    labels = {"text": [f"<b>{percent(chance)}</b>" for chance in chances], "textposition": "outside"}
    figure.add_bar(x=[1] * len(stages), marker={"color": WASH, "cornerradius": 3}, **labels, **bars)
    return figure.add_bar(x=chances, marker={"color": list(stage_colours(stages).values()), "cornerradius": 3}, **bars)


def percent(chance: float) -> str:
    """Never 0% or 100%, which would claim certainty."""
    return "under 1%" if chance < 0.005 else "over 99%" if chance >= 0.995 else f"{chance:.0%}"


def variance_bars(title: str, shares: Mapping[str, pd.Series]) -> go.Figure:
    """Each named series holds the shares of variance of the components, from the first."""
    figure = new_figure(
        title,
        xaxis={"title": "Component", "dtick": 1},
        yaxis={"title": "Share of variance", "tickformat": ".0%", "range": (0, 1.02), "dtick": 0.25},
        legend={"orientation": "v", "x": 1, "xanchor": "right", "y": 0.98, "yref": "paper", "yanchor": "top"},
        showlegend=True,
    )
    for (name, values), colour in zip(shares.items(), cycle((ACCENT, FAINT, PINK, INK))):
        figure.add_bar(
            x=np.arange(1, len(values) + 1),
            y=values,
            name=plain(name),
            marker={"color": colour, "cornerradius": 2},
            customdata=values.cumsum(),
            hovertemplate="PC%{x}: %{y:.1%}<br>%{customdata:.1%} up to here<extra></extra>",
        )
    return figure


def _named(labels: list[str]) -> dict[str, object]:
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [plain(label) for label in labels]}
    return ticks | {"tickfont": {"color": INK}, "showgrid": False}
