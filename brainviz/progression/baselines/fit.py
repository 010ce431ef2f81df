"""Training a baseline on one fold."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from brainviz.learning.examples import Examples
from brainviz.learning.loop import class_loss, train_network
from brainviz.learning.pairs import count_regions
from brainviz.progression.baselines.base import Baseline
from brainviz.progression.baselines.braingnn import BrainGnn
from brainviz.progression.baselines.tokengt import BrainTokenGt
from brainviz.progression.graphs import BATCH_PEOPLE, Graphs

_NETWORKS: dict[str, Callable[[int], Baseline]] = {"braingnn": BrainGnn, "brain_tokengt": BrainTokenGt}
BASELINES = tuple(_NETWORKS)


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
    """Train one of `BASELINES` on ``examples``, stopping early by inner fold 0, and score the scans in ``rows``.

    A scan's score depends on that scan and the person's earlier ones alone.
    """
    network = _NETWORKS[name](count_regions(graphs.features.shape[1])).to(graphs.features.device)
    kept = _train(network, graphs, examples.where(examples.weight > 0), epochs, rng)
    logit, embedding = _score(network, graphs, rows)
    return Fitted(logit.cpu().numpy(), embedding.cpu().numpy(), kept)


def _train(network: Baseline, graphs: Graphs, examples: Examples, epochs: int, rng: np.random.Generator) -> int:
    fitted, validated = examples.where(examples.inner != 0), examples.where(examples.inner == 0)
    people = len(np.unique(np.searchsorted(graphs.first, fitted.row, side="right")))
    optimizer = torch.optim.Adam(
        network.parameters(), lr=network.learning_rate, weight_decay=network.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 20, network.rate_decay)
    tensor = graphs.features.new_tensor

    def steps() -> Iterator[list[Tensor]]:
        drawn = _draw(fitted.weight, max(people, BATCH_PEOPLE), rng)
        batches = [drawn[batch] for batch in _batches(network.visits(graphs, fitted.row[drawn]))]
        for index in rng.permutation(len(batches)):
            batch = fitted.where(batches[index])
            output, label = network(graphs, batch.row), tensor(batch.label)
            loss = class_loss(output.logit, label, torch.ones_like(label)) + network.penalty(output, label)
            yield [loss * len(label) / BATCH_PEOPLE]
        schedule.step()

    def validation_loss() -> float:
        logit, _ = _score(network, graphs, validated.row)
        return float(class_loss(logit, tensor(validated.label), tensor(validated.weight / validated.weight.mean())))

    stop = validation_loss if len(validated.row) else None
    return train_network(network, optimizer, steps, epochs, stop, network.patience)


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
def _score(network: Baseline, graphs: Graphs, rows: np.ndarray) -> tuple[Tensor, Tensor]:
    """The log odds and the embedding of each of ``rows``."""
    batches = list(_batches(network.visits(graphs, rows)))
    logits, embeddings, _ = zip(*(network(graphs, rows[batch]) for batch in batches), strict=True)
    order = np.argsort(np.concatenate(batches))
    return torch.cat(logits)[order], torch.cat(embeddings)[order]
