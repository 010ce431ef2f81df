"""Training a progression run."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Literal

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.diagnoses import canonical
from brainviz.learning.teaching import training_record
from brainviz.person.measures import reference_tables
from brainviz.progression.fitting import ProgressionLesson
from brainviz.progression.fold import Job, fit_folds
from brainviz.progression.results import result_tables
from brainviz.progression.signals import Signals, reconstruct, reconstruction_tables
from brainviz.progression.study import HALVES, SEXES, Study, prepare_study
from brainviz.runs.devices import one_thread, resolve_device
from brainviz.runs.jobs import run_stacks
from brainviz.runs.progress import Reporter
from brainviz.runs.recognition import remember_scans
from brainviz.runs.run import Run
from brainviz.runs.settings import Device, Preset, Reconstruction, Settings
from brainviz.runs.weights import unpack_weights
from brainviz.runs.writer import Contents, begin_run


@one_thread()
def train_progression(
    cohort: Cohort,
    out: Path | str,
    *,
    timesteps: Sequence[int] | None = None,
    contrast: Sequence[str] | None = None,
    reconstruction: Reconstruction = "sde",
    preset: Preset = "default",
    folds: int | Literal["loo"] = 5,
    epochs: int = 100,
    seed: int = 0,
    search: bool = False,
    by_group: bool = True,
    keep_weights: bool = True,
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
    reconstruction
        What fills censored frames.
    search
        Whether each fold chooses its learning rate and mask penalty, among its own training people.
    by_group
        Whether each sex, and each half of the cohort, gets models of its own. That about doubles the time.
    keep_weights
        Without them the run is far smaller. It can be browsed, but cannot predict.
    """
    task = {"timesteps": timesteps, "contrast": contrast, "reconstruction": reconstruction, "by_group": by_group}
    method = {"preset": preset, "folds": folds, "epochs": epochs, "seed": seed, "search": search}
    study = prepare_study(cohort, Settings.checked(**task, **method))
    settings = study.settings
    with begin_run(out, "progression", cohort, settings, resolve_device(device), jobs, progress) as writer:
        signals = Signals.of(study.table, [cohort.scans[row] for row in study.table.index])
        names = {job: job.name for job in _plan(study, reconstruction)}
        signals = reconstruct(signals, [job.fill(settings.preset) for job in names], writer)
        results = run_stacks(partial(fit_folds, signals, settings, writer.device), names, writer, Job.alike)

        writer.report("Testing regions and connections", 0, 1)
        tables, edge_t = result_tables(study, signals, results)
        members, typical = remember_scans(cohort, study.table.groupby("participant_id").fold.first())
        everything = tables.joined() | study.tables() | reconstruction_tables(signals) | {"members": members}
        everything |= reference_tables(cohort, study.table, typical)
        weights = {"edge_t": edge_t}
        if keep_weights:
            weights |= {job.name: unpack_weights(result) for job, result in results.items() if job.group == "all"}
            weights |= {fill.name: unpack_weights(result) for fill, result in signals.fills.items()}
            weights |= {"typical": typical}
        grid = signals.grid if settings.preset == "paper" else None
        searched = ProgressionLesson.GRID if search else ()
        record = training_record({job.name: result for job, result in results.items()}, searched)
        model = {"grid": grid and asdict(grid), **record}
        return writer.finish(Contents(study.outcomes.classes, everything, weights, model, _notes(study, signals)))


def _plan(study: Study, reconstruction: Reconstruction) -> list[Job]:
    """Each group's longest jobs come first, so that no core is left with one at the end."""
    steps = {"all": study.timesteps} | {sex: study.timesteps for sex in SEXES if not study.too_thin(sex)}
    if not any(map(study.too_thin, HALVES)):
        steps |= dict.fromkeys(HALVES, study.timesteps[-1:])
    return [
        Job(step, group, fold, reconstruction)
        for group, own in steps.items()
        for step in reversed(own)
        for fold in study.folds(group)
    ]


def _notes(study: Study, signals: Signals) -> list[str]:
    notes = [
        f"{name} were not analysed on their own. {why}" for sex, name in SEXES.items() if (why := study.too_thin(sex))
    ]
    if why := next(filter(None, map(study.too_thin, HALVES)), ""):
        notes.append(f"The two halves of the cohort were not compared. {why}")
    if study.settings.contrast:
        notes += _forecasts(study)
    lengths = {len(study.cohort.scans[row]) for row in study.table.index}
    if study.settings.preset == "paper" and (len(lengths) > 1 or study.table.tr.nunique() > 1):
        notes.append(
            f"Scans differ in length or TR, so their signals were brought to one grid of {signals.grid.frames} frames."
        )
    return notes


def _forecasts(study: Study) -> list[str]:
    """A contrast takes its label from the last scan, so on a first scan it is partly a forecast."""
    first, positive = study.table[(study.table.timestep == 1) & (study.table.label == 1)], study.outcomes.classes[1]
    later = int((~first.diagnosis.map(canonical).isin(["", canonical(positive)])).sum())
    if not later:
        return []
    share = f"{later} of the {len(first)} {positive} people"
    return [f"{share} had another diagnosis at their first scan, so early timesteps forecast theirs."]
