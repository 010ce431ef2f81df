"""The manifold paper's experiments on one cohort: tasks, ablations, manifolds, controls and the permutation test."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.errors import InputError
from brainviz.manifold.comparison_tables import held_out_separation, picture_tables, score_tables
from brainviz.manifold.experiments import Experiment, Results, Study
from brainviz.manifold.fold import EVERYONE
from brainviz.manifold.model import MOST_DENSITY
from brainviz.manifold.network import Variant
from brainviz.manifold.scans import cohort_tables, density_notes, label_scans, one_scan_each, scan_pairs, staged_scans
from brainviz.manifold.separation import permutation_tables, separation, shuffled_separations
from brainviz.runs.devices import one_thread, resolve_device
from brainviz.runs.progress import Reporter
from brainviz.runs.run import Run
from brainviz.runs.settings import Device, Preset, Settings
from brainviz.runs.writer import Contents, begin_run

#: Up to this many people, the tasks default to leave-one-out.
_SMALL_COHORT = 100
_FOLDS, _LOO_REPEATS, _REPEATS = 5, 10, 3
_PERMUTATIONS = {"default": 99, "paper": 9999}


@one_thread()
def compare_manifold(
    cohort: Cohort,
    out: Path | str,
    *,
    stages: Sequence[str] | None = None,
    preset: Preset = "default",
    folds: int | Literal["loo"] | None = None,
    repeats: int | None = None,
    permutations: int | None = None,
    epochs: int = 100,
    seed: int = 0,
    device: Device = "auto",
    jobs: int | None = None,
    progress: Reporter | None = None,
) -> Run:
    """Run the comparison on a structural cohort and save its tables in ``out``, resuming an unfinished one.

    Parameters
    ----------
    preset
        Of the tasks and the permutation test. Ablations, manifolds and controls are run in both.
    folds
        By default, leave-one-out up to 100 people and five beyond. Only the tasks ever leave one out: everything else
        then takes five folds.
    repeats
        By default, ten of leave-one-out and three of k-fold.
    permutations
        By default 99, each of which trains the fold models again, or the paper preset's 9,999, which train nothing.
    """
    sizes = {"folds": _FOLDS if folds is None else folds, "repeats": repeats, "permutations": permutations}
    settings = Settings.checked(stages=stages, preset=preset, epochs=epochs, seed=seed, **sizes)
    stages, scans = staged_scans(cohort, settings.stages)
    small = len(one_scan_each(scans, stages)) <= _SMALL_COHORT
    folds = "loo" if folds is None and small else settings.folds
    task_repeats = settings.repeats or (_LOO_REPEATS if folds == "loo" else _REPEATS)
    ablation_repeats = settings.repeats or _REPEATS
    permutations = _PERMUTATIONS[preset] if settings.permutations is None else settings.permutations
    chosen = {"stages": stages, "folds": folds, "repeats": task_repeats, "permutations": permutations}
    settings = settings.model_copy(update=chosen)

    k_folds, notes = _plan_tasks(scans, stages, folds, preset)
    main = k_folds[0]
    tasks = [replace(task, folds=folds, repeat=repeat) for task in k_folds for repeat in range(task_repeats)]
    ablations = [
        replace(task, preset=either, variant=variant, repeat=repeat)
        for task in k_folds
        for either in get_args(Preset)
        for variant in get_args(Variant)
        if variant == "full" or stages[-1] in task.classes
        for repeat in range(ablation_repeats)
    ]
    drawn = [task for task in k_folds if stages[-1] in task.classes]
    drawn += [replace(main, control="random_graphs"), replace(main, control="shuffled_labels", shuffle=1)]
    pictures = [replace(picture, preset=either) for picture in drawn for either in get_args(Preset)]

    with begin_run(out, "manifold_comparison", cohort, settings, resolve_device(device), jobs, progress) as writer:
        study = Study(scans.reset_index(drop=True), scan_pairs(cohort, scans), stages, settings)
        results = Results(study, writer)
        results.run("Tasks", tasks)
        results.run("Ablations", ablations)
        results.run("Manifolds and controls", pictures, everyone=True)
        tables = _permutation_test(results, main, permutations)
        tables |= score_tables(results, tasks, ablations) | picture_tables(results, pictures)
        if folds == "loo":
            notes.append("The tasks left one person out. Ablations, manifolds, controls and permutations used k folds.")
        notes += [note for either in get_args(Preset) for note in density_notes(study.pairs, either)]
        tables |= cohort_tables(cohort, scans, stages)
        return writer.finish(Contents(main.classes, tables, {}, {"most_density": MOST_DENSITY}, notes))


def _plan_tasks(
    scans: pd.DataFrame, stages: Sequence[str], folds: int | Literal["loo"], preset: Preset
) -> tuple[list[Experiment], list[str]]:
    """Each task in k folds, the two ends first, and a note for each that a middle stage is too small for."""
    first, *middle, last = stages
    tasks: list[Experiment] = []
    notes = []
    for classes in [(first, last), *((stage, last) for stage in middle), *((first, stage) for stage in middle)]:
        try:
            smaller = label_scans(scans, classes, folds, 0).query("scored").label.value_counts().min()
        except InputError as error:
            if not tasks:
                raise
            notes.append(f"The task {Experiment(classes, folds).task} was skipped. {error}")
        else:
            tasks.append(Experiment(classes, min(_FOLDS, int(smaller)) if folds == "loo" else folds, preset))
    return tasks, notes


def _permutation_test(results: Results, main: Experiment, count: int) -> dict[str, pd.DataFrame]:
    study = results.study
    if main.preset == "default":
        shuffles = [replace(main, control="shuffled_labels", shuffle=number) for number in range(count + 1)]
        results.run("Permutations", shuffles)
        observed, *null = (held_out_separation(results, shuffle) for shuffle in shuffles)
        return permutation_tables(observed, np.array(null), refitted=True)
    results.writer.report("Permutations", 0, 1)
    people = one_scan_each(study.scans, study.stages)
    picture = results[main][EVERYONE]["position"][people.index], people.diagnosis.to_numpy()
    return permutation_tables(
        separation(*picture), shuffled_separations(*picture, count, study.settings.seed), refitted=False
    )
