"""Which figures a run's book holds: those of its pages at their default settings, as far as it has their tables."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go

from brainviz.figures import clinical, comparison, manifold_comparison, replication, risk, selection
from brainviz.figures.edges import edge_brains
from brainviz.figures.forest import forest
from brainviz.figures.manifold import manifold_map, manifold_row, picture_name
from brainviz.figures.manifold_anatomy import MEASURES, axis_edges, deviation_scale, share_scale
from brainviz.figures.manifold_stages import landing_matrix, variance_bars
from brainviz.figures.networks import network_matrices
from brainviz.figures.panels import Panel, interaction_panel, make_panels
from brainviz.figures.performance import MAIN_MODELS, metric_by_timestep, roc_curves
from brainviz.figures.reconstruction import error_bars_by_fill
from brainviz.figures.region_maps import region_maps
from brainviz.figures.regions import region_brains, region_heatmap
from brainviz.figures.space import brain_in_space, has_surface
from brainviz.figures.subgroups import subgroup_aucs
from brainviz.figures.theme import plain, stage_colours
from brainviz.progression.risk import wording
from brainviz.runs.run import Run
from brainviz.runs.settings import RunKind
from brainviz.ui import findings, manifold_findings, verdicts
from brainviz.ui.controls import DEFAULT_FDR, DEFAULT_TOP_EDGES, DEFAULT_TOP_REGIONS


class Plate(NamedTuple):
    """A figure over plain text."""

    figure: go.Figure
    caption: str = ""
    height: int = 460


def performance(run: Run) -> Iterator[Plate]:
    metrics, main = run.table("metrics"), MAIN_MODELS[run.manifest.kind]
    if metrics.empty:
        return
    steps, delong = sorted(metrics["timesteps"].unique()), run.table("delong") if run.has("delong") else None
    headline = findings.headline(metrics, main, run.manifest.classes, delong)
    yield Plate(metric_by_timestep(metrics, "auc", main, steps), headline)
    if run.has("predictions"):
        scored, aucs = (_at(table, steps[0]) for table in (run.table("predictions"), metrics.query("metric == 'auc'")))
        title = f"ROC and AUC at timestep {steps[0]}, {len(scored):,} people"
        yield Plate(roc_curves(scored, aucs, main, title), "A curve nearer the top left ranks people better.")
    if run.has("subgroups") and len(groups := _at(run.table("subgroups"), steps[0])):
        yield Plate(subgroup_aucs(groups), "The model for everyone, within each subgroup.", 140 + 30 * len(groups))


def risks(run: Run) -> Iterator[Plate]:
    if run.has("risk_calibration"):
        for years, bins in run.table("risk_calibration").groupby("years"):
            yield Plate(risk.calibration_plot(bins, int(years)), wording.verdict(run, int(years))[1])
            yield Plate(risk.risk_group_curves(run.table("risk_groups").query(f"years == {years}"), int(years)))


def regions(run: Run) -> Iterator[Plate]:
    panels = _panels(run)
    top = selection.top_regions(run.table("regions"), run.atlas.regions, panels, DEFAULT_TOP_REGIONS)
    if top.empty:
        return
    yield Plate(region_brains(top, panels), findings.ranking_caveat(panels), 620)
    yield Plate(region_heatmap(top, panels), f"A cell is blank outside the first {DEFAULT_TOP_REGIONS}.", 560)
    last = [panel for panel in panels if panel.analysed][-1]
    rows, edges = last.rows(run.table("regions")), selection.top_edges(_significant(run, [last]), DEFAULT_TOP_EDGES)
    for layer in ("cortex", "connectome") if has_surface(run.atlas) else ("connectome",):
        figure = brain_in_space(last.title(), run.atlas, rows, edges, run.manifest.classes, layer)
        yield Plate(figure, "Drag to turn it.", 560)


def connections(run: Run) -> Iterator[Plate]:
    panels, networks = _panels(run), list(run.atlas.networks)
    edges = _significant(run, panels)
    yield Plate(_edge_figure(run, edges, panels), findings.shared_data(run.table("timesteps")), 560)
    if networks and len(edges):
        title = f"Mean |t| of significant edges (FDR < {DEFAULT_FDR:g})"
        yield Plate(network_matrices(selection.network_means(edges, networks), networks, panels, title), height=600)
    for _, rows in run.table("stability").groupby("of", sort=False):
        figure = replication.stability_curve(rows, min(rows["top"].max(), DEFAULT_TOP_REGIONS))
        yield Plate(figure, "Two halves of the cohort that share nobody, each analysed alone.", 360)


def sexes(run: Run) -> Iterator[Plate]:
    tests = run.table("sex_differences")
    for step in tests["timesteps"].unique():
        panels = [panel for panel in _panels(run, ("F", "M")) if panel.timesteps == step]
        panels.append(interaction_panel(panels))
        edges = pd.concat([run.table("edges"), tests.assign(group=panels[-1].group)], ignore_index=True)
        edges = selection.significant_edges(edges, run.atlas.regions, panels, DEFAULT_FDR)
        yield Plate(_edge_figure(run, edges, panels), verdicts.sexes_differ(tests, [step], DEFAULT_FDR))


def measures(run: Run) -> Iterator[Plate]:
    if len(fits := run.table("clinical_fit").query("withheld == ''")):
        meaning = "Evidence that the predicted and actual values rise together, in held-out people who progress."
        yield Plate(clinical.bayes_factors(fits), meaning, 130 + max(26 * len(fits), 170))
    errors = run.table("reconstruction")
    if errors["error"].notna().any():
        own = errors["reconstruction"].iloc[0]
        figure = error_bars_by_fill(errors, "error", "Error on hidden frames", own)
        yield Plate(figure, verdicts.filling(errors, own), 90 + 30 * len(errors))


def models(run: Run) -> Iterator[Plate]:
    every = run.table("metrics")
    metrics, delong = (table.query("reconstruction == 'sde'") for table in (every, run.table("delong")))
    for step, rows in metrics.groupby("timesteps"):
        table = comparison.ranked(rows, _at(delong, step))
        yield Plate(comparison.ranking(table, f"Every model, timestep {step}, held out"), verdicts.winner(table))
    for step, rows in every[every["timesteps"].isin(run.manifest.settings.grid or ())].groupby("timesteps"):
        figure = comparison.reconstruction_grid(rows, f"Models by reconstruction, timestep {step}, held out")
        yield Plate(figure, verdicts.best_reconstruction(rows), 560)
    if len(gains := comparison.gains(delong)):
        yield Plate(comparison.ablation_gains(gains), verdicts.what_parts_add(gains))


def replicated(run: Run) -> Iterator[Plate]:
    for step, agreement in run.table("agreement").groupby("timesteps"):
        metrics, importance, null = (_at(run.table(name), step) for name in ("metrics", "importance", "null"))
        at = f"Timestep {step}."
        if len(metrics):
            yield Plate(replication.transfer(metrics, "auc"), f"{at} {verdicts.replicated(metrics, agreement)}", 340)
        yield Plate(replication.importance_scatter(importance, run.atlas.regions, run.manifest.model["cohorts"]), at)
        for _, observed in agreement.iterrows():
            yield Plate(replication.null_histogram(null[null["of"] == observed["of"]], observed), at, 300)


def positions(run: Run) -> Iterator[Plate]:
    stages, landing = run.table("stages"), run.table("landing")
    names, order = list(stages["stage"]), manifold_findings.order_of_stages(stages)
    if run.has("coordinates"):
        yield Plate(manifold_map(run.table("coordinates"), names), order, 540)
    rows = stages.assign(label=names, value=stages["mean"], ci_low=stages["low"], ci_high=stages["high"], bold=True)
    rows = rows.assign(colour=rows["stage"].map(stage_colours(names)), note=rows["people"].map("n = {:,}".format))
    yield Plate(forest("Each stage on the manifold, held out", rows, "PC1, mean ± SD"), order, 140 + 45 * len(rows))
    yield Plate(landing_matrix(landing), manifold_findings.agreement(landing), 380)
    shares = {"Graph embedding": run.table("variance")["embedding_share"]}
    yield Plate(variance_bars("Variance of the graph embedding", shares), height=340)


def anatomy(run: Run) -> Iterator[Plate]:
    deviations, first, last = run.table("deviations"), *run.manifest.classes
    maps = {f"<b>{plain(stage)}</b>": rows for stage, rows in deviations.dropna().groupby("stage", sort=False)}
    height = 110 + 235 * min(len(maps), 3)
    for measure in MEASURES:
        scale = deviation_scale(measure, deviations, deviations, one_scan=False)
        figure = region_maps(f"Each stage against the {first} template", maps, run.atlas, scale)
        yield Plate(figure, "A stage's mean connectome, adjusted for neither age nor sex. This is no test.", height)
    shares, edges = (run.table(name).query("axis == 'pc1'") for name in ("axis_regions", "axis_edges"))
    figure = region_maps("Regions behind PC1", {"": shares}, run.atlas, share_scale(shares))
    yield Plate(figure, manifold_findings.behind_axis(shares, "PC1", last), 560)
    yield Plate(axis_edges(edges.head(DEFAULT_TOP_EDGES), run.atlas.regions, "Connections behind PC1", last))


def controls(run: Run) -> Iterator[Plate]:
    metrics, null = run.table("metrics"), run.table("permutations")["separation"]
    if run.has("manifolds"):
        scans = run.table("manifolds").groupby("preset").get_group(run.manifest.settings.preset)
        scans = scans[scans["manifold"] == scans["manifold"].iloc[0]]
        panels = {manifold_comparison.CONTROLS[str(name)]: rows for name, rows in scans.groupby("control", sort=False)}
        figure = manifold_row(picture_name(False), panels, list(run.table("stages")["stage"].unique()), False)
        yield Plate(figure, "The colours should come apart for the real connectomes only.")
    if len(null):
        test = run.table("permutation_test").iloc[0]
        yield Plate(
            manifold_comparison.permutation_histogram(null, test), manifold_findings.permutation_outcome(test, null)
        )
    if len(tasks := manifold_comparison.aucs(metrics, "tasks")):
        yield Plate(manifold_comparison.task_intervals(tasks), manifold_findings.tasks_outcome(tasks))
    if len(rows := manifold_comparison.ablation_rows(metrics)):
        winners = (manifold_findings.ablation_winner(own) for _, own in rows.groupby("task", sort=False))
        yield Plate(manifold_comparison.ablation_panels(rows), " ".join(winners), 520)


CHAPTERS: dict[RunKind, dict[str, Callable[[Run], Iterator[Plate]]]] = {
    "progression": {
        "Performance": performance,
        "Risk": risks,
        "Regions": regions,
        "Connections": connections,
        "Sex differences": sexes,
        "Clinical measures and signals": measures,
    },
    "progression_comparison": {"Models": models, "Clinical measures and signals": measures},
    "replication": {"Replication": replicated},
    "manifold": {"Positions": positions, "Performance": performance, "Anatomy": anatomy},
    "manifold_comparison": {"Controls, tasks and ablations": controls},
}


def _at(table: pd.DataFrame, step: object) -> pd.DataFrame:
    return table[table["timesteps"] == step]


def _panels(run: Run, groups: tuple[str, ...] = ("all",)) -> list[Panel]:
    return make_panels(run.table("timesteps"), run.table("regions"), groups)


def _significant(run: Run, panels: list[Panel]) -> pd.DataFrame:
    return selection.significant_edges(run.table("edges"), run.atlas.regions, panels, DEFAULT_FDR)


def _edge_figure(run: Run, edges: pd.DataFrame, panels: list[Panel]) -> go.Figure:
    classes = run.manifest.classes
    title = f"Strongest edges, {classes[1]} against {classes[0]} (FDR < {DEFAULT_FDR:g})"
    return edge_brains(edges, run.atlas, panels, classes, top=DEFAULT_TOP_EDGES, title=title)
