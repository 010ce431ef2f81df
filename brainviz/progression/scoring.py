"""A finished run's models, applied to one person at a time.

Nobody ever shares a batch, so a person's score is the same to the last bit in any company.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, cpu_count, delayed
from scipy.special import expit

from brainviz.learning.pairs import sum_by_region
from brainviz.progression.connectivity import Scans, describe_scans
from brainviz.progression.fold import Job
from brainviz.progression.graphs import Batch
from brainviz.progression.histories import model_step
from brainviz.progression.model import ProgressionModel
from brainviz.progression.reconstruction import Grid, Reconstructor
from brainviz.progression.signals import Fill, describe_on_grid
from brainviz.runs.devices import one_thread
from brainviz.runs.ensemble import fold_numbers
from brainviz.runs.run import Run
from brainviz.runs.weights import load_model

#: Fewer people than this are scored sooner than another process starts.
_PEOPLE_A_JOB = 400
_KEPT_MODELS = 256


class Window(NamedTuple):
    """The scans ``start:stop`` of a history, for the shortest model that takes ``timesteps`` or more."""

    start: int
    stop: int
    timesteps: int


class History(NamedTuple):
    """One person's scans in order, the fold that held them out (0 for all folds' mean), and the windows to score."""

    series: Sequence[np.ndarray]
    months: np.ndarray
    tr: np.ndarray
    fold: int
    windows: Sequence[Window]


class Score(NamedTuple):
    """``regions`` and ``pairs`` are gradient times input in log odds. The paper's model has no ``pairs``."""

    probability: float
    regions: np.ndarray
    pairs: np.ndarray


class Scorer:
    """Loads each of a run's models when it is first needed."""

    def __init__(self, run: Run) -> None:
        self.run, self.settings, self.folds = run, run.manifest.settings, fold_numbers(run)
        stored = run.manifest.model["grid"]
        self.grid = Grid(stored["frames"], stored["tr"] or np.nan) if stored else None
        self._filler = cache(self._load_filler)
        self._model = lru_cache(_KEPT_MODELS)(self._load_model)

    def score(self, history: History, *, explain: bool = False, neutralised: np.ndarray | None = None) -> list[Score]:
        """One score a window. The pairs in the mask ``neutralised`` are first set to the training scans' mean."""
        folds = [history.fold] if history.fold else self.folds
        gaps = np.diff(history.months, prepend=history.months[0])
        scans = self._describe(history, self._filler(folds[0]))
        scores = []
        for start, stop, timesteps in history.windows:
            table = pd.DataFrame({"timestep": np.arange(stop - start) + 1, "gap": [0.0, *gaps[start + 1 : stop]]})
            window = Scans(table, *(array[start:stop] for array in (scans.correlation, scans.shrinkage, scans.signal)))
            step, results = model_step(self.run, timesteps), []
            for fold in folds:
                model = self._model(step, fold)
                [batch] = model.graphs(window).batches(np.arange(1))
                if neutralised is not None:
                    batch.features[:, neutralised] = 0
                results.append(_apply(model, batch, explain))
            scores.append(Score(*(np.mean(part, axis=0) for part in zip(*results, strict=True))))
        return scores

    def _describe(self, history: History, filler: Reconstructor) -> Scans:
        """The scans, each filled on its own. No fold saw a new person, so one fold's filler serves all the models."""
        table = pd.DataFrame({"tr": history.tr})
        filled = [filler.fill([series], [tr])[0] for series, tr in zip(history.series, history.tr, strict=True)]
        return describe_on_grid(table, filled, filler, self.grid) if self.grid else describe_scans(table, filled)

    def _load_filler(self, fold: int) -> Reconstructor:
        fill = Fill.of(self.settings.reconstruction or "sde", self.settings.preset, fold)
        return load_model(fill.build(len(self.run.atlas)), self.run, fill.name)

    def _load_model(self, timesteps: int, fold: int) -> ProgressionModel:
        job = Job(timesteps, "all", fold, self.settings.reconstruction or "sde")
        return load_model(
            ProgressionModel(len(self.run.atlas), self.grid.frames if self.grid else 0), self.run, job.name
        )


_latest: dict[object, Scorer] = {}


def scorer_for(run: Run) -> Scorer:
    """The last run's models stay loaded. They hold nothing of the people that they score."""
    key = (run.path, *run.manifest.files.values())
    scorer = _latest.get(key) or Scorer(run)
    _latest.clear()
    return _latest.setdefault(key, scorer)


def score_histories(run: Run, histories: Sequence[History]) -> list[float]:
    """The probability for each window of each history. A large cohort is spread over the cores."""
    parts = [histories[start : start + _PEOPLE_A_JOB] for start in range(0, len(histories), _PEOPLE_A_JOB)]
    scored = Parallel(max(min(len(parts) - 1, cpu_count()), 1))(delayed(_probabilities)(run, part) for part in parts)
    return [probability for part in scored for probability in part]


def _probabilities(run: Run, histories: Sequence[History]) -> list[float]:
    scorer = scorer_for(run)
    with one_thread():
        return [score.probability for history in histories for score in scorer.score(history)]


def _apply(model: ProgressionModel, batch: Batch, explain: bool) -> Score:
    # A gradient is asked for either way, since torch may otherwise pick kernels that round differently.
    features = batch.features.requires_grad_()
    logit = model(batch)[-1, :2].sum()
    regions = pairs = torch.empty(0)
    if explain:
        product = (torch.autograd.grad(logit, features)[0] * features.detach()).sum(0)
        regions, pairs = (sum_by_region(product[None])[0], product) if product.dim() == 1 else (product.sum(1), pairs)
    return Score(expit(logit.item()), regions.numpy(), pairs.numpy())
