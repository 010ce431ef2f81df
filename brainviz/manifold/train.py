"""Training a manifold run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import torch

from brainviz.cohort.cohort import Cohort
from brainviz.learning.teaching import training_record
from brainviz.manifold.anatomy import anatomy_tables
from brainviz.manifold.deviation import deviation_tables
from brainviz.manifold.fitting import ManifoldLesson
from brainviz.manifold.fold import EVERYONE, fit_folds, job_name, stack_of
from brainviz.manifold.model import MOST_DENSITY
from brainviz.manifold.positions import coordinate_table, turn, turned_folds, variance_table
from brainviz.manifold.scans import cohort_tables, density_notes, label_scans, scan_pairs, staged_scans
from brainviz.manifold.staging import fit_stages, landing_table
from brainviz.progression.performance import subgroup_table
from brainviz.runs.devices import one_thread, resolve_device
from brainviz.runs.jobs import run_stacks
from brainviz.runs.progress import Reporter
from brainviz.runs.recognition import remember_scans
from brainviz.runs.results import held_out_probabilities, prediction_table
from brainviz.runs.run import Run
from brainviz.runs.settings import Device, Preset, Settings
from brainviz.runs.weights import pack_weights, unpack_weights
from brainviz.runs.writer import Arrays, Contents, begin_run
from brainviz.stats.metrics import metrics_table


@one_thread()
def train_manifold(
    cohort: Cohort,
    out: Path | str,
    *,
    stages: Sequence[str] | None = None,
    preset: Preset = "default",
    folds: int | Literal["loo"] = 5,
    epochs: int = 100,
    seed: int = 0,
    search: bool = False,
    device: Device = "auto",
    jobs: int | None = None,
    progress: Reporter | None = None,
) -> Run:
    """Cross-validate the manifold on a structural cohort and save the run in ``out``, resuming an unfinished one.

    Parameters
    ----------
    stages
        Diagnoses in order. The first and last train the model, and every other scan is only projected. By default,
        those of SCI (or else HC), MCI and AD that the cohort has.
    search
        Whether each fold chooses its learning rate and weight decay, among its own training people.
    """
    settings = Settings.checked(stages=stages, preset=preset, folds=folds, epochs=epochs, seed=seed, search=search)
    stages, scans = staged_scans(cohort, settings.stages)
    settings = settings.model_copy(update={"stages": stages})
    classes = (stages[0], stages[-1])
    table = label_scans(scans, classes, settings.folds, settings.seed)

    with begin_run(out, "manifold", cohort, settings, resolve_device(device), jobs, progress) as writer:
        pairs = scan_pairs(cohort, scans)
        names = {fold: job_name(fold) for fold in (EVERYONE, *range(1, table.fold.max() + 1))}
        work = partial(_jobs, table, pairs, settings, writer.device)
        results = run_stacks(work, names, writer, lambda fold: stack_of(fold, len(table)))
        by_fold = {fold: result for fold, result in results.items() if fold != EVERYONE}
        turned = turned_folds(results, table)
        coordinates = coordinate_table(table, results, stages, settings.preset)
        stage_table = fit_stages(coordinates, stages, settings.preset)
        push = np.mean([result["push"] * turn(fold, turned) for fold, result in by_fold.items()], axis=0)
        template, deviations = deviation_tables(table, pairs, stages, cohort.atlas)

        scored = table[table.scored]
        probabilities = held_out_probabilities(by_fold, scored.fold.to_numpy(), "gin_gat")
        metrics = metrics_table(scored.label.to_numpy(), probabilities)
        metrics.insert(1, "timesteps", 1)
        members, typical = remember_scans(cohort, table[table.fold > 0].groupby("participant_id").fold.first())
        tables = {
            "metrics": metrics,
            "predictions": prediction_table(scored, probabilities, 1),
            "subgroups": subgroup_table(scored, probabilities.gin_gat.to_numpy(), classes).assign(timesteps=1),
            "coordinates": coordinates.join(table[["sex", "age", "site", "mmse"]]),
            "stages": stage_table,
            "landing": landing_table(coordinates, stage_table),
            "variance": variance_table(results),
            "members": members,
            **deviations,
            **anatomy_tables(coordinates, pairs, push, cohort.atlas),
            **cohort_tables(cohort, scans, stages),
        }
        searched = ManifoldLesson.GRID if search else ()
        model = {
            "most_density": MOST_DENSITY[settings.preset],
            **training_record({names[fold]: result for fold, result in results.items()}, searched),
            "pc2_turned": turned,
        }
        weights = {names[fold]: unpack_weights(result) for fold, result in by_fold.items()}
        weights |= {"typical": typical, "template": template}
        return writer.finish(Contents(classes, tables, weights, model, density_notes(pairs, settings.preset)))


def _jobs(
    table: pd.DataFrame, pairs: np.ndarray, settings: Settings, device: str, folds: Sequence[int]
) -> list[Arrays]:
    fits = fit_folds(table, pairs, settings, device, folds)
    for fold, (model, result) in zip(folds, fits, strict=True):
        if fold != EVERYONE:
            trained = torch.tensor(pairs[(table.label >= 0) & (table.fold != fold)], device=device)
            result |= pack_weights(model) | {"push": model.push(trained)}
    return [fit.result for fit in fits]
