"""The tables of a manifold comparison, from its experiments' results."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from brainviz.manifold.experiments import Experiment, Results
from brainviz.manifold.positions import coordinate_table, held_out_positions, variance_table
from brainviz.manifold.scans import one_scan_each
from brainviz.manifold.separation import separation
from brainviz.manifold.staging import fit_stages, landing_table
from brainviz.runs.results import held_out_probabilities, prediction_table
from brainviz.stats.metrics import auc, metrics_table

_KEYS = ["analysis", "task", "preset", "variant", "model", "timesteps", "metric"]


def score_tables(
    results: Results, tasks: Sequence[Experiment], ablations: Sequence[Experiment]
) -> dict[str, pd.DataFrame]:
    """metrics.tsv, repeats.tsv and predictions.tsv."""
    parts, predictions = [], []
    for analysis, experiments in {"tasks": tasks, "ablations": ablations}.items():
        for experiment in experiments:
            scored = results.study.table(experiment).query("scored")
            probabilities = held_out_probabilities(results[experiment], scored.fold.to_numpy(), "gin_gat")
            if analysis == "ablations":
                simple = ("linear_path", "logistic") if experiment.preset == "default" else ()
                probabilities = probabilities.filter(["gin_gat", *simple])
            elif experiment.repeat == 0:
                predictions.append(prediction_table(scored, probabilities, 1).assign(task=experiment.task))
            part = metrics_table(scored.label.to_numpy(), probabilities)
            part = part.assign(analysis=analysis, task=experiment.task, preset=experiment.preset, timesteps=1)
            variant = np.where(part.model == "gin_gat", experiment.variant, "")
            parts.append(part.assign(variant=variant, folds=scored.fold.max(), repeat=experiment.repeat + 1))
    each = pd.concat(parts)
    metrics = each.groupby(_KEYS, sort=False, as_index=False).agg(
        **{column: (column, "mean") for column in ("value", "ci_low", "ci_high")},
        sd=("value", "std"),
        repeats=("value", "size"),
        **{column: (column, "first") for column in ("folds", "people", "events")},
    )
    repeats = each[each.metric == "auc"].rename(columns={"value": "auc"})[[*_KEYS[:5], "repeat", "auc"]]
    return {"metrics": metrics, "repeats": repeats, "predictions": pd.concat(predictions)}


def picture_tables(results: Results, pictures: Iterable[Experiment]) -> dict[str, pd.DataFrame]:
    """The tables with rows for each manifold and control: manifolds, variance, stages, landing and separation."""
    stages, parts = results.study.stages, {}
    for experiment in pictures:
        table = results.study.table(experiment)
        coordinates = coordinate_table(table, results[experiment], stages, experiment.preset)
        gaussians = fit_stages(coordinates, stages, experiment.preset)
        people, scored = one_scan_each(coordinates, stages), coordinates[table.scored]
        separations = {
            f"{measure}{view}": [value]
            for view in ("", "_training")
            for measure, value in {
                "auc": auc(table.label[table.scored].to_numpy(), scored[f"pc1{view}"].to_numpy()).value,
                "separation": separation(people[[f"pc1{view}", f"pc2{view}"]].to_numpy(), people.diagnosis.to_numpy()),
            }.items()
        }
        parts[experiment.task, experiment.control, experiment.preset] = {
            "manifolds": coordinates,
            "variance": variance_table(results[experiment]),
            "stages": gaussians.assign(trained=gaussians.stage.isin(experiment.classes) * 1),
            "landing": landing_table(coordinates, gaussians),
            "separation": pd.DataFrame(separations),
        }
    keys = ["manifold", "control", "preset"]
    return {
        name: pd.concat({key: tables[name] for key, tables in parts.items()}, names=keys).reset_index(keys)
        for name in next(iter(parts.values()))
    }


def held_out_separation(results: Results, experiment: Experiment) -> float:
    table = results.study.table(experiment)
    return separation(held_out_positions(table, results[experiment]), table.diagnosis.to_numpy())
