"""One fold of a manifold: fit on the end stages outside a fold, then place every scan."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from brainviz.learning.examples import Examples, balance
from brainviz.learning.loop import class_loss, train_network
from brainviz.learning.pairs import count_regions
from brainviz.learning.simple_models import schedule_scores, simple_scores
from brainviz.manifold.model import CHUNK, MOST_DENSITY, ManifoldModel, adjacency, binarise, principal_components
from brainviz.manifold.network import GinGat, Variant
from brainviz.runs.folds import inner_folds
from brainviz.runs.settings import Settings
from brainviz.runs.writer import Arrays

#: The job that holds nobody out, and draws the paper's picture.
EVERYONE = -1

_LEARNING_RATE = _WEIGHT_DECAY = 1e-3
_PATIENCE = 10


def job_name(fold: int) -> str:
    return "everyone" if fold == EVERYONE else f"fold{fold}"


class Fit(NamedTuple):
    """One fold's model, and what it gives."""

    model: ManifoldModel
    #: ``epochs``, every scan's ``position``, the shares of ``variance`` and ``embedding_variance``, and each model's
    #: ``logit/`` for the fold's own scans that are scored.
    result: Arrays


def fit_fold(
    table: pd.DataFrame,
    pairs: np.ndarray,
    settings: Settings,
    device: str,
    fold: int,
    variant: Variant = "full",
    *,
    baselines: bool = True,
) -> Fit:
    """Train one model on ``pairs`` (scans, pairs), whose rows are those of ``table`` from `label_scans`."""
    torch.manual_seed(settings.seed)  # one start for all folds, so that their second axes agree
    default = settings.preset == "default"
    plain = _examples(table, fold, np.random.default_rng([settings.seed, fold + 1]))
    balanced = replace(plain, weight=balance(table.iloc[plain.row], plain.weight))
    examples = balanced if default else plain
    weights = torch.tensor(pairs, device=device)
    model = ManifoldModel(count_regions(pairs.shape[1]), MOST_DENSITY[settings.preset], variant).to(device)
    model.fit_features(weights[examples.row])
    features = model.features(weights)
    cross_fitted = model.fit_linear_path(features[examples.row], examples) if default else np.zeros(len(examples.row))
    edges = binarise(weights[examples.row], model.most_density)
    epochs = _train(model.network, edges, examples, cross_fitted, settings)

    reading = model.read(weights)
    if fold != EVERYONE:
        reading.linear[examples.row] = cross_fitted
    variance = model.fit_frame(reading.point[examples.row], examples, settings.preset)
    scores = {"gin_gat": reading.network + reading.linear}
    if baselines and fold != EVERYONE:
        scores |= {"linear_path": reading.linear} if default else {}
        scores |= simple_scores(table, features.cpu().numpy(), scores["gin_gat"], balanced, diagnosis=False)
        scores["schedule"] = schedule_scores(table, balanced)
    scored = (table.scored & (table.fold == fold)).to_numpy()
    result = {
        "epochs": np.array([epochs]),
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


def _train(network: GinGat, edges: Tensor, examples: Examples, offset: np.ndarray, settings: Settings) -> int:
    """Train the network to add to ``offset``, one step an epoch. The default stops by one inner fold."""
    targets = np.stack([offset, examples.label, examples.weight / examples.weight.mean()])
    offsets, labels, weights = torch.tensor(targets, dtype=torch.float32, device=edges.device)
    validating = torch.tensor((examples.inner == 0) & (settings.preset == "default"), device=edges.device)
    fitted, validated = (torch.where(rows)[0] for rows in (~validating, validating))

    graphs = torch.cat([adjacency(chunk).to(torch.uint8) for chunk in edges.split(CHUNK)])

    def parts(rows: Tensor) -> Iterator[Tensor]:
        for chunk in rows.split(CHUNK):
            logit = network(graphs[chunk].float()) + offsets[chunk]
            yield class_loss(logit, labels[chunk], weights[chunk]) * len(chunk) / len(rows)

    optimizer = torch.optim.Adam(network.parameters(), lr=_LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    validation_loss = (lambda: float(sum(parts(validated)))) if len(validated) else None
    return train_network(network, optimizer, lambda: [parts(fitted)], settings.epochs, validation_loss, _PATIENCE)
