"""Training a progression run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.outcomes import contrast_outcomes, progression_outcomes
from brainviz.cohort.summary import group_table
from brainviz.errors import InputError
from brainviz.progression.connectivity import describe_scans
from brainviz.progression.fold import GROUPS, Job, fit_fold, in_scope
from brainviz.progression.results import FEWEST_EVENTS, result_tables, too_few
from brainviz.runs.devices import one_thread, resolve_device
from brainviz.runs.folds import assign_folds
from brainviz.runs.jobs import run_jobs
from brainviz.runs.progress import Reporter
from brainviz.runs.recognition import remember_scans
from brainviz.runs.results import visit_table
from brainviz.runs.run import Run
from brainviz.runs.settings import MAX_TIMESTEPS, Device, Preset, Settings
from brainviz.runs.weights import unpack_weights
from brainviz.runs.writer import Contents, begin_run

_SEXES = {"F": "Females", "M": "Males"}


@one_thread()
def train_progression(
    cohort: Cohort,
    out: Path | str,
    *,
    timesteps: Sequence[int] | None = None,
    contrast: Sequence[str] | None = None,
    preset: Preset = "default",
    folds: int | Literal["loo"] = 5,
    epochs: int = 100,
    seed: int = 0,
    device: Device = "auto",
    jobs: int | None = None,
    progress: Reporter | None = None,
) -> Run:
    """Cross-validate the SDE-GNN on a functional cohort and save the run in ``out``, resuming an unfinished one.

    Parameters
    ----------
    timesteps
        The numbers of scans to train a model for; by default every count that the cohort has, up to six.
    contrast
        Two diagnoses to tell apart, the positive one second; by default stable against progressive.
    """
    settings = Settings.checked(
        timesteps=timesteps, contrast=contrast, preset=preset, folds=folds, epochs=epochs, seed=seed
    )
    if cohort.kind != "functional":
        raise InputError(f"{cohort.name} holds structural matrices, not time series. Use `brainviz train manifold`.")
    outcomes = contrast_outcomes(cohort, settings.contrast) if settings.contrast else progression_outcomes(cohort)
    table = _with_folds(outcomes.scans, outcomes.classes, settings)
    steps = _timesteps(settings, int(table.timestep.max()))
    settings = settings.model_copy(update={"timesteps": steps})
    used = table[table.timestep <= max(steps)]
    thin = _thin_sexes(used, outcomes.classes)
    planned = [
        Job(step, group, int(fold))
        for group in GROUPS
        if group not in thin
        for step in reversed(steps)  # the longest first, so that no core is left with one at the end
        for fold in np.unique(used.fold[in_scope(used, step, group)])
    ]
    lengths = [len(cohort.scans[row]) for row in used.index]
    frames = int(np.median(lengths)) if settings.preset == "paper" else 0
    notes = [f"{_SEXES[sex]} were not analysed on their own. {reason}" for sex, reason in thin.items()]
    if frames and len(set(lengths)) > 1:
        notes.append(f"Scans differ in length, so node features were cut, or filled with the mean, to {frames} frames.")

    with begin_run(out, "progression", cohort, settings, resolve_device(device), jobs, progress) as writer:
        writer.report("Computing connectivity", 0, 1)
        scans = describe_scans(cohort, used, frames)
        results = run_jobs(
            partial(fit_fold, scans, settings, writer.device), {job: job.name for job in planned}, writer
        )
        writer.report("Testing connections", 0, 1)
        results = dict(sorted(results.items(), key=lambda item: (GROUPS.index(item[0].group), item[0])))
        tables = result_tables(scans, results, cohort.atlas, settings.preset, outcomes.classes)
        skipped = [{"timesteps": k, "group": sex, "withheld": reason} for sex, reason in thin.items() for k in steps]
        members, typical = remember_scans(cohort, used.groupby("participant_id").fold.first())
        tables |= {
            "timesteps": pd.DataFrame([*tables["timesteps"].to_dict("records"), *skipped]),
            "cohort": group_table(used, used.label.map(dict(enumerate(outcomes.classes))), outcomes.classes),
            "visits": visit_table(cohort, used.timestep),
            "excluded": outcomes.excluded,
            "members": members,
        }
        weights = {job.name: unpack_weights(result) for job, result in results.items() if job.group == "all"}
        model = {"frames": frames, "epochs_kept": {job.name: int(r["epochs"][0]) for job, r in results.items()}}
        return writer.finish(Contents(outcomes.classes, tables, weights | {"typical": typical}, model, notes))


def _with_folds(scans: pd.DataFrame, classes: tuple[str, str], settings: Settings) -> pd.DataFrame:
    """Give each person one fold for every timestep, even in class, sex and number of scans."""
    people = scans.drop_duplicates("participant_id", keep="last")
    strata = (pd.factorize(people.sex, sort=True)[0], people.timestep.to_numpy())
    folds = assign_folds(people.label.to_numpy(), classes, settings.folds, settings.seed, *strata)
    return scans.assign(
        fold=scans.participant_id.map(dict(zip(people.participant_id, folds, strict=True))),
        elapsed=scans.groupby("participant_id").gap.cumsum(),
    )


def _timesteps(settings: Settings, most: int) -> tuple[int, ...]:
    steps = tuple(sorted(set(settings.timesteps or range(1, min(most, MAX_TIMESTEPS) + 1))))
    if max(steps) > most:
        raise InputError(f"--timesteps asks for {max(steps)} scans, and nobody has more than {most} usable. Lower it.")
    return steps


def _thin_sexes(scans: pd.DataFrame, classes: tuple[str, str]) -> dict[str, str]:
    """The sexes that cannot be analysed on their own, each with the reason."""
    people = scans[scans.timestep == 1]
    if (people.sex == "").all():
        return dict.fromkeys(_SEXES, "The cohort's visits.tsv gives no sex.")
    sizes = {sex: np.bincount(people.label[people.sex == sex], minlength=2) for sex in _SEXES}
    return {sex: too_few(size, classes, "compared") for sex, size in sizes.items() if size.min() < FEWEST_EVENTS}
