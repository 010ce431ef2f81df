"""The folds of a manifold: fit on the end stages outside a fold, then place every scan."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from brainviz.learning.examples import Examples, balance
from brainviz.learning.pairs import count_regions
from brainviz.learning.simple_models import schedule_scores, simple_scores
from brainviz.learning.teaching import Taught, teach
from brainviz.manifold.fitting import ManifoldLesson
from brainviz.manifold.model import MOST_DENSITY, ManifoldModel, binarise, principal_components
from brainviz.manifold.network import Variant
from brainviz.runs.folds import inner_folds
from brainviz.runs.settings import Settings
from brainviz.runs.writer import Arrays

#: The job that holds nobody out, and draws the paper's picture.
EVERYONE = -1
#: A stack on a GPU holds about this many scans over all its folds: a small cohort's whole leave-one-out.
_STACKED_SCANS = 3200


def job_name(fold: int) -> str:
    return "everyone" if fold == EVERYONE else f"fold{fold}"


def stack_of(fold: int, scans: int) -> int:
    """Folds with the same number train as one stack on a GPU."""
    return max(fold - 1, 0) // max(1, _STACKED_SCANS // scans)


class Fit(NamedTuple):
    """One fold's model, and what it gives."""

    model: ManifoldModel
    #: ``epochs``, every scan's ``position``, the shares of ``variance`` and ``embedding_variance``, and each model's
    #: ``logit/`` for the fold's own scans that are scored.
    result: Arrays


class _Fold(NamedTuple):
    number: int
    model: ManifoldModel
    #: What the network learns from, and the same rows with even classes.
    examples: Examples
    balanced: Examples
    cross_fitted: np.ndarray
    lesson: ManifoldLesson


def fit_folds(
    table: pd.DataFrame,
    pairs: np.ndarray,
    settings: Settings,
    device: str,
    folds: Sequence[int],
    variant: Variant = "full",
    *,
    baselines: bool = True,
) -> list[Fit]:
    """Train a model a fold on ``pairs`` (scans, pairs), whose rows are those of ``table`` from `label_scans`."""
    weights = torch.tensor(pairs, device=device)
    prepared = [_prepare(table, weights, settings, fold, variant) for fold in folds]
    taught = teach([fold.lesson for fold in prepared], settings.epochs, search=bool(settings.search))
    return [_conclude(table, weights, settings, *parts, baselines) for parts in zip(prepared, taught, strict=True)]


def _prepare(table: pd.DataFrame, weights: Tensor, settings: Settings, fold: int, variant: Variant) -> _Fold:
    torch.manual_seed(settings.seed)  # one start for all folds, so that their second axes agree
    default = settings.preset == "default"
    plain = _examples(table, fold, np.random.default_rng([settings.seed, fold + 1]))
    balanced = replace(plain, weight=balance(table.iloc[plain.row], plain.weight))
    examples = balanced if default else plain
    model = ManifoldModel(count_regions(weights.shape[1]), MOST_DENSITY[settings.preset], variant).to(weights.device)
    own = weights[examples.row]
    model.fit_features(own)
    offset = model.fit_linear_path(model.features(own), examples) if default else np.zeros(len(own))
    lesson = ManifoldLesson(model.network, binarise(own, model.most_density), examples, offset, stops_early=default)
    return _Fold(fold, model, examples, balanced, offset, lesson)


def _conclude(
    table: pd.DataFrame, weights: Tensor, settings: Settings, fold: _Fold, taught: Taught, baselines: bool
) -> Fit:
    model, examples = fold.model, fold.examples
    reading = model.read(weights)
    if fold.number != EVERYONE:
        reading.linear[examples.row] = fold.cross_fitted
    variance = model.fit_frame(reading.point[examples.row], examples, settings.preset)
    scores = {"gin_gat": reading.network + reading.linear}
    if baselines and fold.number != EVERYONE:
        features = model.features(weights).cpu().numpy()
        scores |= {"linear_path": reading.linear} if settings.preset == "default" else {}
        scores |= simple_scores(table, features, scores["gin_gat"], fold.balanced, diagnosis=False)
        scores["schedule"] = schedule_scores(table, fold.balanced)
    scored = (table.scored & (table.fold == fold.number)).to_numpy()
    result = taught.arrays() | {
        "position": model.place(reading.point),
        "variance": variance,
        "embedding_variance": principal_components(reading.point[examples.row, 1:])[1],
    }
    return Fit(model, result | {f"logit/{name}": score[scored] for name, score in scores.items()})


def _examples(table: pd.DataFrame, fold: int, rng: np.random.Generator) -> Examples:
    rows = np.flatnonzero((table.label >= 0) & (table.fold != fold))
    person, label = table.participant_id.iloc[rows], table.label.to_numpy()[rows]
    weight = 1 / person.map(person.value_counts()).to_numpy()
    return Examples(rows, label, weight, inner_folds(person.to_numpy(), label, rng))
