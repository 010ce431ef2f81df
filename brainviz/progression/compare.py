"""The SDE-GNN against other networks, its own ablations and the simple models, on one set of folds."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import expit

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.matching import check_disjoint, check_same_regions, check_series
from brainviz.errors import InputError
from brainviz.learning.teaching import training_record
from brainviz.progression import performance
from brainviz.progression.baselines import BASELINES
from brainviz.progression.clinical import add_clinical
from brainviz.progression.fold import ABLATIONS, MAIN_MODEL, PAPER_MODEL, Job, fit_folds
from brainviz.progression.results import by_fold
from brainviz.progression.signals import Signals, reconstruct, reconstruction_tables
from brainviz.progression.study import (
    Study,
    in_scope,
    latest_scans,
    prepare_study,
    task_outcomes,
    too_few,
)
from brainviz.runs.devices import one_thread, resolve_device
from brainviz.runs.jobs import run_stacks
from brainviz.runs.progress import Reporter
from brainviz.runs.results import Tables, held_out_probabilities, prediction_table
from brainviz.runs.run import Run
from brainviz.runs.settings import Device, Reconstruction, Settings
from brainviz.runs.writer import Arrays, Contents, begin_run

_NETWORKS = (MAIN_MODEL, *BASELINES)
_ORDER = (MAIN_MODEL, PAPER_MODEL, *BASELINES, *ABLATIONS)


@one_thread()
def compare_progression(
    cohort: Cohort,
    out: Path | str,
    *,
    timesteps: Sequence[int] | None = None,
    grid: Sequence[int] | None = None,
    contrast: Sequence[str] | None = None,
    test_on: Cohort | None = None,
    folds: int | Literal["loo"] = 5,
    epochs: int = 100,
    seed: int = 0,
    device: Device = "auto",
    jobs: int | None = None,
    progress: Reporter | None = None,
) -> Run:
    """Cross-validate every model on a functional cohort and save the comparison in ``out``. No weights are kept.

    Parameters
    ----------
    timesteps
        Where the networks and the ablations are compared, on SDE-reconstructed signals.
    grid
        Where the networks and the paper preset are also compared under every reconstruction; by default the second
        of ``timesteps``, or the only one.
    test_on
        Another cohort, on which the models at ``grid`` are also scored, as the mean over their folds.
    """
    task = {"timesteps": timesteps, "grid": grid, "contrast": contrast, "test_on": test_on and test_on.name}
    study = prepare_study(cohort, Settings.checked(**task, folds=folds, epochs=epochs, seed=seed))
    grid = tuple(sorted(set(study.settings.grid or study.timesteps[:2][-1:])))
    if not set(grid) <= set(study.timesteps):
        raise InputError(f"--grid must be among the timesteps ({', '.join(map(str, study.timesteps))}).")
    settings = study.settings.model_copy(update={"grid": grid})
    for each in filter(None, (cohort, test_on)):
        check_series(each, "paper")
    signals = _signals(study, test_on, max(grid))
    methods: tuple[Reconstruction, ...] = get_args(Reconstruction)
    planned = [
        Job(step, "all", fold, method, model)
        for step in reversed(study.timesteps)
        for method in (methods if step in grid else methods[:1])
        for model in _ORDER
        if model in _NETWORKS or (step in grid if model == PAPER_MODEL else method == "sde")
        for fold in study.folds()
    ]
    kind: Literal["progression_comparison"] = "progression_comparison"
    with begin_run(out, kind, cohort, settings, resolve_device(device), jobs, progress, test_on) as writer:
        signals = reconstruct(signals, [job.fill("default") for job in planned], writer)
        work = partial(fit_folds, signals, settings, writer.device)
        results = run_stacks(work, {job: job.name for job in planned}, writer, Job.alike)
        writer.report("Comparing", 0, 1)
        tables, notes = _tables(study, signals.table, by_fold(results), grid)
        everything = tables.joined() | study.tables() | reconstruction_tables(signals)
        model = training_record({job.name: result for job, result in results.items()})
        return writer.finish(Contents(study.outcomes.classes, everything, {}, model, notes))


def _signals(study: Study, other: Cohort | None, timesteps: int) -> Signals:
    """The study's scans and, as fold 0, those of the ``other`` cohort."""
    table, series = study.table, [study.cohort.scans[row] for row in study.table.index]
    if other:
        theirs = task_outcomes(other, study.settings).scans
        check_same_regions(study.cohort.atlas, study.cohort.name, other)
        check_disjoint(study.cohort, other)
        theirs = theirs[theirs.timestep <= timesteps]
        series += [other.scans[row] for row in theirs.index]
        # No ID holds a tab, so people of the two cohorts stay apart even where their IDs agree.
        table = pd.concat([table, theirs.assign(fold=0, half="", participant_id="\t" + theirs.participant_id)])
    return Signals.of(table, series)


def _tables(
    study: Study, table: pd.DataFrame, models: Mapping[Job, Mapping[int, Arrays]], grid: Sequence[int]
) -> tuple[Tables, list[str]]:
    tables, classes, notes = Tables(), study.outcomes.classes, []
    tables.add("external", pd.DataFrame(columns=["timesteps", "reconstruction", "model", *performance.METRIC_COLUMNS]))
    cells = sorted({(job.timesteps, get_args(Reconstruction).index(job.reconstruction)) for job in models})
    for step, index in cells:
        method = get_args(Reconstruction)[index]
        keys = {"timesteps": step, "reconstruction": method}
        own = [models[job] for model in _ORDER if (job := Job(step, "all", 0, method, model)) in models]
        merged = {fold: {k: v for folds in own for k, v in folds[fold].items()} for fold in own[0]}
        latest = latest_scans(table, step)
        # Every model is scored on the same people, the paper preset too.
        people = latest[latest.fold > 0]
        scored = performance.is_scored(people, step, "default")
        probabilities = held_out_probabilities(merged, people.fold.to_numpy(), *_ORDER)[scored]
        label = people.label.to_numpy()[scored]
        tables.add("predictions", prediction_table(people[scored], probabilities, step), reconstruction=method)
        tables.add("metrics", performance.model_metrics(label, probabilities, classes), **keys)
        tables.add("delong", performance.delong_table(label, probabilities, classes), **keys)
        if why := too_few(label, classes):
            notes.append(f"No metrics at timestep {step}. {why}")

        others = latest[latest.fold == 0]
        if len(others) and step in grid:
            mean = {m: np.mean([expit(r[f"external/{m}"]) for r in merged.values()], axis=0) for m in probabilities}
            scored = performance.is_scored(others, step, "default")
            label = others.label.to_numpy()[scored]
            tables.add("external", performance.model_metrics(label, pd.DataFrame(mean)[scored], classes), **keys)
            if why := too_few(label, classes):
                notes.append(f"No metrics on {study.settings.test_on} at timestep {step}. {why}")

    longest = study.timesteps[-1]
    scans = table[in_scope(table, longest)].reset_index(drop=True)
    for model in _NETWORKS:
        folds = models[Job(longest, "all", 0, "sde", model)]
        add_clinical(tables, scans, model, {fold: result["features"] for fold, result in folds.items()})
    return tables, list(dict.fromkeys(notes))
