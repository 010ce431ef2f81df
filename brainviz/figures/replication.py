"""Whether results hold in other people: across two cohorts, and between two halves of one."""

import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.forest import DOTTED, forest
from brainviz.figures.glass import region_hover
from brainviz.figures.performance import METRIC_NAMES, against_chance
from brainviz.figures.theme import (
    ACCENT,
    FAINT,
    MUTED,
    VERMILION,
    network_colours,
    new_figure,
    p_text,
    plain,
    r_text,
    translucent,
)


def transfer(metrics: pd.DataFrame, metric: str) -> go.Figure:
    """On each cohort, its own held-out figure above that of the other's model, from one timestep's metrics."""
    rows = metrics[metrics["metric"] == metric]
    rows = rows.assign(crossed=rows["trained_on"] != rows["tested_on"]).sort_values("crossed", kind="stable")
    rows = against_chance(rows).assign(
        label=rows["tested_on"],
        series=rows["crossed"].map({False: "Own model, held out", True: "The other's model"}),
        colour=rows["crossed"].map({False: MUTED, True: ACCENT}),
        bold=rows["crossed"],
        note=rows["value"].map("{:.2f}".format),
    )
    figure = forest("Both models, tested on each cohort", rows, f"{METRIC_NAMES[metric]}, 95% interval", limits=(0, 1))
    return figure.update_layout(legend={"xref": "container", "x": 0.5, "xanchor": "center"})


def importance_scatter(importance: pd.DataFrame, atlas: pd.DataFrame, cohorts: list[str]) -> go.Figure:
    """Each region's importance in the two runs at one timestep, in its network's colour."""
    rows = importance.merge(atlas.drop(columns="name"), on="region")
    unit = {"range": (-0.04, 1.04), "dtick": 0.25}
    figure = new_figure(
        "Each region's importance",
        xaxis=unit | {"title": plain(cohorts[0])},
        yaxis=unit | {"title": plain(cohorts[1])},
        margin_r=14,
        legend={"font": {"size": 12}, "itemwidth": 30, "orientation": "v", "x": 1.01, "y": 0, "yref": "paper"},
    )
    figure.add_scatter(x=(0, 1), y=(0, 1), mode="lines", line=DOTTED, hoverinfo="skip", showlegend=False)
    for network, colour in network_colours(rows["network"].unique()).items():
        own = rows[rows["network"] == network]
        figure.add_scatter(
            x=own["importance_a"],
            y=own["importance_b"],
            mode="markers",
            name=plain(network),
            showlegend=bool(network),
            marker={"color": colour, "size": 10, "opacity": 0.85, "line": {"color": "white", "width": 1}},
            hovertext=region_hover(own),
            hoverinfo="text",
        )
    return figure


def null_histogram(null: pd.DataFrame, observed: pd.Series) -> go.Figure:
    """The permuted correlations of null.tsv, and their ``observed`` row of agreement.tsv."""
    low, high = min(null["r"].min(), observed["r"]), max(null["r"].max(), observed["r"])
    margin = 0.06 * (high - low)
    figure = new_figure(
        f"{observed['of'].capitalize()} against {observed['permutations']:,} shuffles",
        xaxis={"title": "Correlation between the two runs", "range": (low - margin, high + margin), "showgrid": False},
        yaxis={"title": "Shuffles", "range": (0, 1.25 * null["count"].max())},
        bargap=0,
        margin_r=14,
    )
    bars = {"color": FAINT, "line": {"color": FAINT, "width": 0.5}}
    figure.add_bar(x=null["r"], y=null["count"], marker=bars, hovertemplate="r = %{x:.3f}: %{y}<extra></extra>")
    return figure.add_vline(
        observed["r"],
        line={"color": VERMILION, "width": 2.5, "dash": "dash"},
        annotation={
            "text": f" <b>Observed {r_text(observed['r'])}</b>, {plain(p_text(observed['p']))} ",
            "font": {"color": VERMILION},
        },
        annotation_position="top left" if observed["r"] > (low + high) / 2 else "top right",
    )


def stability_curve(stability: pd.DataFrame, top: int) -> go.Figure:
    """The rows of stability.tsv for regions or for edges, with the list of length ``top`` marked."""
    of, step = stability["of"].iloc[0], stability["timesteps"].iloc[0]
    figure = new_figure(
        f"Top {of} that two halves share, timestep {step}",
        xaxis={"title": f"Length of each half's list of top {of}", "rangemode": "tozero"},
        yaxis={"title": "In both lists", "rangemode": "tozero"},
        margin_r=14,
    )
    curves = [
        ("Shared", "shared", {"color": ACCENT, "width": 3}),
        ("Identical lists", "top", DOTTED),
        ("By chance", "chance", {"color": MUTED, "width": 1.5, "dash": "dash"}),
    ]
    for name, column, line in curves:
        area = {"fill": "tozeroy", "fillcolor": translucent(ACCENT, 0.06)} if column == "shared" else {}
        points = {"x": stability["top"], "y": stability[column], "hovertemplate": "%{y:.3~g} of %{x}"}
        figure.add_scatter(**points, name=name, mode="lines", line=line, **area)
    marked = stability[stability["top"] == top]
    return figure.add_scatter(
        x=marked["top"],
        y=marked["shared"],
        text=[f"<b>{shared} of {top}</b>" for shared in marked["shared"]],
        textposition="top left",
        mode="markers+text",
        marker={"color": ACCENT, "size": 13},
        showlegend=False,
        hoverinfo="skip",
    )
