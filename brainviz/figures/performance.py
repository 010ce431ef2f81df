"""Held-out performance: ROC curves, metrics by timestep, and the network beside the simple models."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.forest import DOTTED, error_bars, forest, with_interval
from brainviz.figures.theme import (
    ACCENT,
    AMBER,
    FAINT,
    GREEN,
    MUTED,
    PINK,
    SKY,
    VERMILION,
    new_figure,
    plain,
    translucent,
)

MAIN_MODELS = {"progression": "sde_gnn", "manifold": "gin_gat"}
METRIC_NAMES = {"auc": "AUC", "accuracy": "Accuracy", "sensitivity": "Sensitivity", "specificity": "Specificity"}
_MOST_ROC_POINTS = 1000  # finer than a screen shows
_MODELS = {
    "sde_gnn": ("SDE-GNN", ACCENT),
    "gin_gat": ("GIN + GAT", ACCENT),
    "sde_gnn_paper": ("SDE-GNN as printed", "#7f92c4"),
    "braingnn": ("BrainGNN", VERMILION),
    "brain_tokengt": ("Brain-TokenGT", "#6f4e9c"),
    "ode_gnn": ("ODE-GNN", "#3d7f8f"),
    "static_gnn": ("GNN without time", "#8c613c"),
    "linear_path": ("Linear path alone", SKY),
    "logistic": ("Logistic regression", AMBER),
    "clinical": ("Clinical measures", GREEN),
    "schedule": ("Visit schedule", MUTED),
    "combined": ("Clinical + network", PINK),
}


def model_name(model: str) -> str:
    return _MODELS.get(model, (model,))[0]


def model_in_a_sentence(model: str) -> str:
    name = model_name(model)
    return name.lower() if name[1:].islower() else name


def by_model(metrics: pd.DataFrame) -> pd.DataFrame:
    """The rows in the models' usual order, with each one's name as ``label``, and its ``colour``."""
    rows = _in_order(metrics)
    return rows.assign(label=rows["model"].map(model_name), colour=rows["model"].map(_colour))


def against_chance(metrics: pd.DataFrame) -> pd.DataFrame:
    return metrics.assign(versus=np.where(metrics["metric"] == "auc", 0.5, np.nan))


def metric_panels(title: str, rows: pd.DataFrame) -> go.Figure:
    """A `forest` with a panel for each metric."""
    rows = pd.concat(rows[rows["metric"] == metric].assign(panel=name) for metric, name in METRIC_NAMES.items())
    return forest(title, against_chance(rows), limits=(0, 1))


def roc_points(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates at each distinct score. Importing scikit-learn for this would cost a second."""
    order = np.argsort(-scores, kind="stable")
    last_of_tie = np.r_[np.diff(scores[order]) != 0, True]
    hits, misses = (np.r_[0, np.cumsum(labels[order] == label)[last_of_tie]] for label in (1, 0))
    return misses / misses[-1], hits / hits[-1]


def roc_curves(predictions: pd.DataFrame, aucs: pd.DataFrame, main: str, title: str) -> go.Figure:
    """One curve for each model, from one timestep's predictions and its AUC rows of metrics.tsv."""
    unit = {"range": (-0.01, 1.01), "dtick": 0.25, "tickformat": ".0%"}
    figure = new_figure(
        title,
        xaxis=unit | {"title": "False positives (1 − specificity)"},
        yaxis=unit | {"title": "Sensitivity"},
        margin_r=20,
        legend={"orientation": "v", "x": 0.99, "xanchor": "right", "y": 0.02, "yref": "paper", "font": {"size": 13}},
    )
    figure.add_scatter(x=(0, 1), y=(0, 1), mode="lines", line=DOTTED, hoverinfo="skip", showlegend=False)
    for rank, row in reversed(list(enumerate(_in_order(aucs).itertuples()))):
        column = "probability" if row.model == main else row.model
        if column not in predictions:
            continue
        scored = predictions.dropna(subset=column)
        x, y = roc_points(scored["label"].to_numpy(), scored[column].to_numpy())
        kept = np.unique(np.linspace(0, len(x) - 1, _MOST_ROC_POINTS).astype(int))
        figure.add_scatter(
            x=x[kept].astype(np.float32),
            y=y[kept].astype(np.float32),
            mode="lines",
            name=f"{plain(model_name(row.model))}  <b>{row.value:.2f}</b>",
            legendrank=rank,
            line={"color": _colour(row.model), "width": 3.5 if row.model == main else 1.5},
            fill="tozeroy" if row.model == main else None,
            fillcolor=translucent(ACCENT, 0.05),
            hovertemplate="Sensitivity %{y:.0%}<br>False positives %{x:.0%}",
        )
    return figure


def metric_by_timestep(metrics: pd.DataFrame, metric: str, main: str, timesteps: list[int]) -> go.Figure:
    """Every model's value and 95% interval at each timestep. One with no rows is marked as withheld."""
    if len(timesteps) == 1:
        return model_comparison(metrics, metric, main)
    rows = _in_order(metrics[metrics["metric"] == metric])
    counts = rows.drop_duplicates("timesteps").set_index("timesteps")
    ticks = [
        f"<b>Timestep {step}</b><br>"
        + (f"{counts.at[step, 'events']:,} of {counts.at[step, 'people']:,}" if step in counts.index else "withheld")
        for step in timesteps
    ]
    figure = new_figure(
        f"Held-out {_in_a_sentence(metric)} by timestep, with 95% intervals",
        xaxis={
            "tickvals": list(range(len(timesteps))),
            "ticktext": ticks,
            "range": (-0.5, len(timesteps) - 0.5),
            "showgrid": False,
            "title": "Events among the people scored",
        },
        yaxis={"title": METRIC_NAMES[metric], "tickformat": ".2f"},
        showlegend=True,
    )
    if metric == "auc":
        figure.add_hline(0.5, line=DOTTED, annotation={"text": "chance", "font": {"size": 12, "color": MUTED}})
    models = rows["model"].unique()
    for index, model in enumerate(models):
        own = rows[rows["model"] == model]
        figure.add_scatter(
            x=[timesteps.index(step) + (index - (len(models) - 1) / 2) * 0.11 for step in own["timesteps"]],
            y=own["value"],
            error_y=error_bars(own, model == main),
            **_dots(own, model, main),
        )
    return figure


def model_comparison(metrics: pd.DataFrame, metric: str, main: str) -> go.Figure:
    """The models' values and 95% intervals at a single timestep."""
    rows = against_chance(by_model(metrics[metrics["metric"] == metric]))
    rows = rows.assign(bold=rows["model"] == main, note=rows["value"].map("{:.2f}".format))
    return forest(f"Held-out {_in_a_sentence(metric)}, with 95% intervals", rows, METRIC_NAMES[metric], limits=(0, 1))


def _in_order(metrics: pd.DataFrame) -> pd.DataFrame:
    place = {model: index for index, model in enumerate(_MODELS)}
    return metrics.sort_values("model", key=lambda models: models.map(place), kind="stable")


def _in_a_sentence(metric: str) -> str:
    return "AUC" if metric == "auc" else metric


def _colour(model: str) -> str:
    return _MODELS.get(model, (model, FAINT))[1]


def _dots(rows: pd.DataFrame, model: str, main: str) -> dict[str, object]:
    name = plain(model_name(model))
    return {
        "name": name,
        "mode": "markers",
        "marker": {"color": _colour(model), "size": 13 if model == main else 9},
        "hovertext": [f"<b>{name}</b><br>{with_interval(r.value, r.ci_low, r.ci_high)}" for r in rows.itertuples()],
        "hoverinfo": "text",
    }
