"""Models against each other: their ranking, each reconstruction, and what each part of the network adds."""

import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.forest import forest
from brainviz.figures.performance import by_model, metric_panels, model_name
from brainviz.figures.reconstruction import FILLS
from brainviz.figures.theme import GREEN, MUTED, VERMILION, p_text

MAIN = "sde_gnn"
SIGNIFICANT = 0.05
NETWORKS = (MAIN, "braingnn", "brain_tokengt")
#: Each ablation, and the part of the network that it lacks.
ABLATED = {"linear_path": "graph network", "static_gnn": "time model", "ode_gnn": "noise term"}
#: The models whose input depends on the reconstruction.
ON_SIGNALS = (MAIN, "sde_gnn_paper", *NETWORKS[1:], "linear_path", "logistic")
_Z_95 = 1.959964


def ranked(metrics: pd.DataFrame, delong: pd.DataFrame) -> pd.DataFrame:
    """One timestep's and reconstruction's AUCs, the highest first, each with its test against the main model."""
    tests = delong[["against", "difference", "z", "p"]].rename(columns={"against": "model"})
    aucs = by_model(metrics[metrics["metric"] == "auc"]).drop(columns=["label", "colour"])
    return aucs.merge(tests, on="model", how="left").sort_values("value", ascending=False, kind="stable")


def ranking(table: pd.DataFrame, title: str) -> go.Figure:
    """Draw `ranked`, with each AUC and p in the margin."""
    rows = by_model(table).loc[table.index]
    notes = [f"{row.value:.3f}" + (f"  ·  {p_text(row.p)}" if pd.notna(row.p) else "") for row in rows.itertuples()]
    rows = rows.assign(note=notes, bold=rows["model"] == MAIN, versus=0.5)
    return forest(title, rows, "AUC, with its 95% interval", digits=3, limits=(0, 1))


def reconstruction_grid(metrics: pd.DataFrame, title: str) -> go.Figure:
    """Each model under each reconstruction, from one timestep's metrics."""
    rows = by_model(metrics[metrics["model"].isin(ON_SIGNALS)])
    fills = pd.DataFrame(FILLS.values(), index=list(FILLS)).rename(columns={"name": "series"})
    return metric_panels(title, rows.drop(columns="colour").join(fills, on="reconstruction"))


def gains(delong: pd.DataFrame) -> pd.DataFrame:
    """The DeLong tests of the ablations, with the 95% interval of each difference in AUC."""
    rows = pd.concat(delong[delong["against"] == model] for model in ABLATED)
    half = _Z_95 * (rows["difference"] / rows["z"].where(rows["z"] != 0)).abs()
    return rows.assign(ci_low=rows["difference"] - half, ci_high=rows["difference"] + half)


def ablation_gains(table: pd.DataFrame) -> go.Figure:
    """Draw `gains`: a panel for each part of the network, and a row for each timestep."""
    significant = table["p"] < SIGNIFICANT
    outcome = (significant & (table["difference"] > 0)).astype(int) - (significant & (table["difference"] < 0))
    rows = table.assign(
        label=[f"Timestep {step}" for step in table["timesteps"]],
        panel=[f"The {ABLATED[model]}" for model in table["against"]],
        value=table["difference"],
        series=outcome.map({1: "Significant gain", 0: "Not significant", -1: "Significant loss"}),
        colour=outcome.map({1: GREEN, 0: MUTED, -1: VERMILION}),
        bold=True,
        versus=0,
    )
    figure = forest("What each part adds to the held-out AUC, with 95% intervals", rows, digits=3)
    for index, model in enumerate(table["against"].unique()):
        figure.layout[f"xaxis{index + 1 if index else ''}"].title = f"SDE-GNN − {model_name(model)}"
    return figure
