"""How long a training will take: from measured costs, corrected by the runs that this machine has finished."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

from pydantic import BaseModel

from brainviz.cohort.cohort import Cohort
from brainviz.runs.run import CohortSize, Manifest
from brainviz.runs.settings import MAX_TIMESTEPS, Preset, RunKind, Settings

#: Written by benchmarks/training_costs.py.
COSTS_FILE = Path(__file__).with_name("costs.json")
#: A search trains four settings and then the chosen one.
_SEARCH = 5
#: A comparison's work, counted in trainings of the default and of the paper preset. For fMRI the first count is at
#: every timestep, and the others are at the one timestep that tries each reconstruction.
_MANIFOLD_COMPARISON = {"default": 130, "paper": 30}
_EVERY_TIMESTEP, _AT_THE_GRID = 9, {"default": 21, "paper": 4}


class ModelCosts(BaseModel):
    """Seconds on one core, for one model and preset. All but ``fill`` are for a scan of 100 regions."""

    #: Fitting one fold's signal reconstruction.
    fill: float
    #: Fitting one fold, without its epochs, and each epoch.
    fit: float
    epoch: float
    #: The epochs after which early stopping has usually ended a fit. None where there is none.
    usual_epochs: float | None
    #: The statistics and tables at the end.
    tables: float


class Costs(BaseModel):
    #: Starting a process that has torch.
    start: float
    #: Reading one scan, for each model.
    read: dict[str, float]
    models: dict[str, dict[Preset, ModelCosts]]


class Estimate(NamedTuple):
    seconds: float
    #: The part of that which comes after the last fold.
    finishing: float
    #: How many finished runs corrected it.
    runs: int


def cohort_size(cohort: Cohort) -> CohortSize:
    counts = cohort.visits.participant_id[list(cohort.scans)].value_counts()
    steps = range(1, min(int(counts.max()), MAX_TIMESTEPS) + 1)
    scans_up_to = tuple(int(counts.clip(upper=step).sum()) for step in steps)
    return CohortSize(people=len(counts), regions=len(cohort.atlas), scans_up_to=scans_up_to, scans=len(cohort.scans))


def estimate_time(
    kind: RunKind, size: CohortSize, settings: Settings, workers: int, device: str, finished: Iterable[Manifest] = ()
) -> Estimate:
    """From start to finish. The ``finished`` runs of this kind and device say how this machine differs."""
    ratios = [
        run.seconds / sum(_seconds(kind, run.size, run.settings, run.workers))
        for run in finished
        if (run.kind, run.device, run.exported) == (kind, device, False) and run.size and run.workers and run.seconds
    ]
    pace = median(ratios) if ratios else 1.0
    training, finishing = (pace * part for part in _seconds(kind, size, settings, workers))
    reading = _costs().read[kind.removesuffix("_comparison")] * size.scans
    return Estimate(_costs().start + reading + training + finishing, finishing, len(ratios))


def scans_seen(kind: RunKind, size: CohortSize, settings: Settings) -> float:
    """The scans that a run's fits take in all, weighted by their regions. An epoch's time is in proportion to it."""
    folds = size.people if settings.folds == "loo" else settings.folds
    if kind.startswith("manifold"):
        scans = size.scans * folds  # with the model that holds nobody out
    else:
        steps = [size.scans_up_to[:step][-1] for step in settings.timesteps or range(1, len(size.scans_up_to) + 1)]
        by_group = kind == "progression" and settings.by_group is not False
        scans = (2 * sum(steps) + max(steps) if by_group else sum(steps)) * (folds - 1)
    return scans * (size.regions / 100) ** 2


def duration_text(seconds: float) -> str:
    """A duration no more exact than an estimate deserves."""
    if seconds < 57.5:
        return f"{max(5, round(seconds / 5) * 5)} s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} min"
    return f"{seconds / 3600:.1f} h"


@cache
def _costs() -> Costs:
    return Costs.model_validate_json(COSTS_FILE.read_bytes())


def _seconds(kind: RunKind, size: CohortSize, settings: Settings, workers: int) -> tuple[float, float]:
    """The time of the folds and that of the tables, which together are a manifest's ``seconds``."""
    costs = _costs().models[kind.removesuffix("_comparison")]

    def fits(preset: Preset, timesteps: tuple[int, ...] | None = settings.timesteps) -> float:
        own = costs[preset]
        epochs = min(settings.epochs, own.usual_epochs or settings.epochs) * (_SEARCH if settings.search else 1)
        scans = scans_seen(kind, size, settings.model_copy(update={"timesteps": timesteps}))
        return scans * (own.fit + own.epoch * epochs)

    folds = size.people if settings.folds == "loo" else settings.folds
    fills = 0 if settings.reconstruction == "mean" else folds * costs[settings.preset].fill
    if kind == "manifold_comparison":
        work = sum(_MANIFOLD_COMPARISON[preset] * fits(preset) for preset in costs)
    elif kind == "progression_comparison":
        work = 4 * fills + _EVERY_TIMESTEP * fits("default")
        work += sum(_AT_THE_GRID[preset] * fits(preset, settings.grid or (2,)) for preset in costs)
    else:
        work = fills + fits(settings.preset)
    starting = _costs().start if workers > 1 else 0
    return starting + work / workers, costs[settings.preset].tables * size.scans * (size.regions / 100) ** 2
