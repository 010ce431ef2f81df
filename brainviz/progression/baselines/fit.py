"""Training a baseline on one fold."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from brainviz.learning.examples import Examples
from brainviz.learning.linear_path import fit_scale
from brainviz.learning.loop import class_loss, train_network
from brainviz.learning.pairs import count_regions
from brainviz.progression.baselines.base import Baseline
from brainviz.progression.baselines.braingnn import BrainGnn
from brainviz.progression.baselines.tokengt import BrainTokenGt
from brainviz.progression.graphs import BATCH_PEOPLE, Graphs

_NETWORKS: dict[str, Callable[[int], Baseline]] = {"braingnn": BrainGnn, "brain_tokengt": BrainTokenGt}
BASELINES = tuple(_NETWORKS)
#: Each epoch is judged on at most this many scans, or on as many as there are people to judge it by.
_VALIDATION_SCANS = 160


class Fitted(NamedTuple):
    #: (rows,): log odds.
    logit: np.ndarray
    #: (rows, width): the pooled values that the classifier reads.
    embedding: np.ndarray
    #: The number of epochs that were kept.
    epochs: int


def fit_baseline(
    name: str, graphs: Graphs, examples: Examples, epochs: int, rng: np.random.Generator, rows: np.ndarray
) -> Fitted:
    """Train one of `BASELINES` on ``examples``, and score each scan in ``rows`` from it and the person's earlier ones.

    Inner fold 0 is not trained on: it picks the epoch to keep, and the centre and scale of the log odds.
    """
    network = _NETWORKS[name](count_regions(graphs.features.shape[1])).to(graphs.features.device)
    examples = examples.where(examples.weight > 0)
    fitted, validated = examples.where(examples.inner != 0), examples.where(examples.inner == 0)
    kept = _train(network, graphs, fitted, validated, epochs, rng)
    calibrate = _calibration(_score(network, graphs, validated.row)[0], validated)
    score, embedding = _score(network, graphs, rows)
    return Fitted(calibrate(score), embedding, kept)


def _train(
    network: Baseline, graphs: Graphs, fitted: Examples, validated: Examples, epochs: int, rng: np.random.Generator
) -> int:
    """An epoch draws as many examples as there are people, by weight, so that every batch has about even classes."""
    draws = max(_count_people(graphs, fitted), BATCH_PEOPLE)
    validated = _thin(validated, max(_count_people(graphs, validated), _VALIDATION_SCANS), rng)
    optimizer = torch.optim.Adam(
        network.parameters(), lr=network.learning_rate, weight_decay=network.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 20, network.rate_decay)
    tensor = graphs.features.new_tensor

    def steps() -> Iterator[list[Tensor]]:
        drawn = _draw(fitted.weight, draws, rng)
        batches = [drawn[batch] for batch in _batches(network.visits(graphs, fitted.row[drawn]))]
        for index in rng.permutation(len(batches)):
            batch = fitted.where(batches[index])
            output, label = network(graphs, batch.row), tensor(batch.label)
            loss = class_loss(output.logit, label, torch.ones_like(label)) + network.penalty(output, label)
            yield [loss * len(label) / BATCH_PEOPLE]
        schedule.step()

    def validation_loss() -> float:
        score, _ = _score(network, graphs, validated.row)
        logit = _calibration(score, validated)(score)
        return float(
            class_loss(tensor(logit), tensor(validated.label), tensor(validated.weight / validated.weight.mean()))
        )

    return train_network(network, optimizer, steps, epochs, validation_loss, network.patience)


def _calibration(score: np.ndarray, examples: Examples) -> Callable[[np.ndarray], np.ndarray]:
    """The rising line from a network's output to log odds that suits ``examples``, which it scored as ``score``.

    Both networks grow overconfident while their ranking still improves, so their raw loss would stop them too soon.
    """
    centre = np.average(score, weights=examples.weight)
    spread = max(np.average((score - centre) ** 2, weights=examples.weight) ** 0.5, 1e-6)
    slope = fit_scale((score[:, None] - centre) / spread, examples)[0] / spread
    return lambda output: slope * (output - centre)


def _count_people(graphs: Graphs, examples: Examples) -> int:
    return len(np.unique(np.searchsorted(graphs.first, examples.row, side="right")))


def _thin(examples: Examples, most: int, rng: np.random.Generator) -> Examples:
    """At most ``most`` of ``examples``, weighted to stand for them all."""
    if len(examples.row) <= most:
        return examples
    drawn, times = np.unique(_draw(examples.weight, most, rng), return_counts=True)
    return replace(examples.where(drawn), weight=times * examples.weight.sum() / most)


def _draw(weight: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """``count`` positions in random order, each drawn as nearly in proportion to its ``weight`` as can be."""
    points = (np.arange(count) + rng.random()) * weight.sum() / count
    return rng.permutation(np.searchsorted(np.cumsum(weight)[:-1], points, side="right"))


def _batches(visits: np.ndarray) -> Iterator[np.ndarray]:
    """Positions in batches of even size that share a number of ``visits``, so that nothing is padded."""
    for count in np.unique(visits):
        alike = np.flatnonzero(visits == count)
        yield from np.array_split(alike, -(-len(alike) // BATCH_PEOPLE))


@torch.no_grad()
def _score(network: Baseline, graphs: Graphs, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The network's output and the embedding of each of ``rows``."""
    batches = list(_batches(network.visits(graphs, rows)))
    logits, embeddings, _ = zip(*(network(graphs, rows[batch]) for batch in batches), strict=True)
    order = np.argsort(np.concatenate(batches))
    return torch.cat(logits).cpu().numpy()[order], torch.cat(embeddings).cpu().numpy()[order]
