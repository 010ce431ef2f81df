"""The views of a progression comparison, and finding the one that belongs to a run."""

from typing import Any

import pandas as pd
import streamlit as st

from brainviz.figures import comparison
from brainviz.figures.performance import by_model, metric_by_timestep, metric_panels, model_name
from brainviz.figures.theme import p_text
from brainviz.runs.catalog import cohort_key
from brainviz.runs.run import Run
from brainviz.ui import controls, findings, verdicts
from brainviz.ui.charts import chart, download, pixels, rest_of_screen, show_table, table_button
from brainviz.ui.picker import cached_run, known_runs
from brainviz.ui.text import aside, caution, note

_OWN, _EXTERNAL = "Held out", "External"
_PAIRED = "Each p is DeLong's paired test against SDE-GNN, two-sided and not corrected for the number of tests."
_HEIGHT = rest_of_screen(275)


def comparison_of(run: Run) -> Run | None:
    """A comparison of the same cohort and task as a progression run: the one in use, if it is such."""
    own, in_use = run.manifest, st.session_state.get("run-progression_comparison")
    folders = [
        entry.path
        for entry in known_runs()
        if entry.manifest
        and entry.kind == "progression_comparison"
        and entry.manifest.classes == own.classes
        and entry.cohort == cohort_key(run.path, own)
    ]
    return cached_run(min(folders, key=lambda folder: str(folder) != in_use)) if folders else None


def ranking_view(run: Run, bar: Any) -> None:
    with bar:
        metrics, where, external = _pick_scores(run, "ranking", _on_sde(run.table("metrics")))
        delong = _on_sde(run.table("delong"))
        tests = delong[delong["timesteps"].isin([] if external else metrics["timesteps"])]
        table = comparison.ranked(_on_sde(metrics), tests)
        table_button(table, run, "ranking")
    note(verdicts.winner(table))
    chart(comparison.ranking(table, f"Every model, {where}"), run, "ranking", _HEIGHT)
    aside(f"Further right ranks people better, and the dotted line is chance. {'' if external else _PAIRED}")
    aside(findings.SIMPLE_MODELS_EXPLAINED)


def reconstructions_view(run: Run, bar: Any) -> None:
    metrics = run.table("metrics")
    tried = metrics[metrics["timesteps"].isin(run.manifest.settings.grid or ())]
    if tried.empty:
        caution("The reconstructions were tried only where there are too few events to score. Choose another --grid.")
        return
    with bar:
        metrics, where, _ = _pick_scores(run, "grid", tried)
        table_button(metrics, run, "reconstructions")
    note(verdicts.best_reconstruction(metrics))
    chart(comparison.reconstruction_grid(metrics, f"Models by reconstruction, {where}"), run, "grid", _HEIGHT)
    aside(
        "Within a row, only the way of filling censored frames changes. Lines are 95% intervals. Accuracy, "
        "sensitivity and specificity count a score above 0.5 as positive."
    )


def timesteps_view(run: Run, bar: Any) -> None:
    metrics, delong = _on_sde(run.table("metrics")), _on_sde(run.table("delong"))
    models = [*comparison.NETWORKS, "logistic"]
    metrics, delong = metrics[metrics["model"].isin(models)], delong[delong["against"].isin(models)]
    with bar:
        metric = controls.metric()
        table_button(metrics, run, "timesteps")
    note(verdicts.against_networks(delong))
    steps = list(run.manifest.settings.timesteps or sorted(metrics["timesteps"].unique()))
    chart(metric_by_timestep(metrics, metric, comparison.MAIN, steps), run, "timesteps", _HEIGHT)
    aside("The people can differ from one timestep to the next, so compare models within a timestep.")
    st.header("DeLong tests", anchor=False)
    aside(f"SDE-GNN's AUC minus the other model's, on the same people. {_PAIRED}")
    cells = [f"{row.difference:+z.3f}   z = {row.z:.2f}   {p_text(row.p)}" for row in delong.itertuples()]
    wide = delong.assign(cell=cells).pivot(index="timesteps", columns="against", values="cell").reset_index()
    columns = {model: f"Against {model_name(model)}" for model in delong["against"].unique()}
    show_table(wide, {"timesteps": "Timestep"} | columns, height="content")
    download(delong, run, "delong")


def ablations_view(run: Run, bar: Any) -> None:
    gains = comparison.gains(_on_sde(run.table("delong")))
    with bar:
        table_button(gains, run, "ablations")
    note(verdicts.what_parts_add(gains))
    chart(comparison.ablation_gains(gains), run, "ablations", _HEIGHT)
    aside(
        "Right of the dotted line, the whole model beats the one that lacks the part. The time model has nothing to "
        f"do at timestep 1. {_PAIRED}"
    )
    st.header("The ablations on every metric", anchor=False)
    with controls.toolbar():
        metrics, where, _ = _pick_scores(run, "ablations", _on_sde(run.table("metrics")))
        metrics = _on_sde(metrics[metrics["model"].isin([comparison.MAIN, *comparison.ABLATED])])
        table_button(metrics, run, "ablation-metrics")
    chart(metric_panels(f"Ablations, {where}", by_model(metrics)), run, "ablation-metrics", pixels(290))
    aside("ODE-GNN drops the SDE's noise term. The linear path alone drops the graph network. Lines are 95% intervals.")


def _pick_scores(run: Run, name: str, held_out: pd.DataFrame) -> tuple[pd.DataFrame, str, bool]:
    """One timestep's metrics, words that say whose they are, and whether they are the external cohort's."""
    settings, others = run.manifest.settings, run.table("external")
    external = len(others) > 0 and controls.choice("Scored on", (_OWN, _EXTERNAL), "scored-on") == _EXTERNAL
    metrics = others if external else held_out
    steps = sorted(metrics["timesteps"].unique())
    step = controls.one_timestep(steps, name, next((step for step in settings.grid or () if step in steps), None))
    rows = metrics[metrics["timesteps"] == step]
    whose = f"tested on {settings.test_on}" if external else "held out"
    return rows, f"timestep {step}, {whose} ({rows['people'].iloc[0]:,} people)", external


def _on_sde(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["reconstruction"] == "sde"]
