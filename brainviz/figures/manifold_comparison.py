"""The manifold paper's experiments: the tasks, the ablations and the permutation test."""

import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.forest import CHANCE_AUC, forest, with_interval
from brainviz.figures.performance import by_model
from brainviz.figures.theme import ACCENT, FAINT, INK, MUTED, VERMILION, new_figure, p_text, plain

PRESETS = {"default": "Default", "paper": "Paper"}
CONTROLS = {"none": "Real connectomes", "random_graphs": "Random graphs", "shuffled_labels": "Shuffled labels"}
VARIANTS = {
    "full": "Whole model",
    "sum_pool": "Sum pooling",
    "no_gat": "No GAT",
    "gcn": "GCN for GIN",
    "no_gin": "No GIN",
}


def aucs(metrics: pd.DataFrame, analysis: str) -> pd.DataFrame:
    return metrics[(metrics["analysis"] == analysis) & (metrics["metric"] == "auc")]


def task_intervals(tasks: pd.DataFrame) -> go.Figure:
    """For each task, the network's sampling interval, its spread between runs, and logistic regression's interval."""
    rows = by_model(tasks[tasks["model"].isin(("gin_gat", "logistic"))])
    rows = rows.assign(
        series=rows["label"] + ", 95% interval",
        note=[with_interval(row.value, row.ci_low, row.ci_high) for row in rows.itertuples()],
        bold=rows["model"] == "gin_gat",
    )
    runs = rows[rows["bold"] & rows["sd"].notna()]
    runs = runs.assign(
        ci_low=runs["value"] - runs["sd"],
        ci_high=runs["value"] + runs["sd"],
        series="Its SD between runs",
        note=[f"{row.value:.2f} ± {row.sd:.3f}" for row in runs.itertuples()],
        colour=INK,
        symbol="line-ns-open",
    )
    rows = pd.concat([rows[rows["bold"]], runs, rows[~rows["bold"]]]).fillna({"symbol": "circle"})
    labels = [f"{row.task} ({row.people:,} people)" for row in rows.itertuples()]
    return forest(
        "Held-out AUC, by sample and by run", rows.assign(label=labels, versus=CHANCE_AUC), "AUC", limits=(0, 1)
    )


def ablation_rows(metrics: pd.DataFrame) -> pd.DataFrame:
    """The ablations' AUCs on the tasks that have ablations, in the usual order, each with its ``label``."""
    rows = aucs(metrics, "ablations")
    rows = by_model(rows[rows["task"].isin(rows.loc[~rows["variant"].isin(("", "full")), "task"])])
    return rows.assign(label=rows["variant"].map(VARIANTS).fillna(rows["label"]))


def ablation_panels(rows: pd.DataFrame) -> go.Figure:
    """Draw `ablation_rows`, with a panel for each task."""
    network, paper = rows["model"] == "gin_gat", rows["preset"] == "paper"
    rows = rows.assign(
        panel=rows["task"],
        series=(rows["preset"].map(PRESETS) + " preset").where(network, "No graph network"),
        colour=paper.map({False: ACCENT, True: VERMILION}).where(network, MUTED),
        symbol=paper.map({False: "circle", True: "diamond"}).where(network, "square"),
        bold=rows["variant"] == "full",
        versus=CHANCE_AUC,
    )
    figure = forest("Held-out AUC with each part changed, with 95% sampling intervals", rows, digits=3)
    for trace in list(figure.data):
        figure.add_scatter(
            x=trace.x + trace.error_x.array,
            y=trace.y,
            xaxis=trace.xaxis,
            mode="text",
            text=[f" {value:.2f}" for value in trace.x],
            textposition="middle right",
            textfont={"size": 13, "color": trace.marker.color, "shadow": "0 0 3px white"},
            cliponaxis=False,
            legendgroup=trace.legendgroup,
            showlegend=False,
            hoverinfo="skip",
        )
    return figure.update_layout(margin_r=30)


def permutation_histogram(null: pd.Series, test: pd.Series) -> go.Figure:
    """The separations of permutations.tsv, and the one row of permutation_test.tsv."""
    observed = test["separation"]
    figure = new_figure(
        f"Separation of the stages against {len(null):,} shuffles",
        xaxis={"title": "Separation (mean one-against-the-rest AUC)", "range": (min(null.min(), 0.5) - 0.02, 1.01)},
        yaxis={"title": "Shuffles", "dtick": 1 if len(null) < 50 else None},
        bargap=0.06,
        margin={"r": 14, "t": 66},
    )
    figure.add_histogram(x=null, xbins={"start": 0, "size": 0.01 if len(null) > 200 else 0.02}, marker_color=FAINT)
    figure.update_traces(hovertemplate="%{x}: %{y}<extra></extra>")
    figure.add_vline(observed, line={"color": VERMILION, "width": 3}, opacity=1)
    text = f"<b>Real labels {observed:.2f}</b>, {plain(p_text(test['p']))}"
    above = {"x": observed, "xanchor": "right" if observed > 0.93 else "center", "yref": "paper", "y": 1}
    return figure.add_annotation(text=text, **above, yanchor="bottom", font={"color": VERMILION, "size": 15})
