"""Training the SDE-GNN on the paper's four losses (equation 9)."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from brainviz.learning.examples import Examples
from brainviz.learning.loop import class_loss, train_network
from brainviz.progression.graphs import Graphs
from brainviz.progression.model import ProgressionModel

_LEARNING_RATE = 1e-3
_PATIENCE = 7
_SPARSITY_WEIGHT = _ENTROPY_WEIGHT = 0.1


def fit_network(
    model: ProgressionModel,
    graphs: Graphs,
    examples: Examples,
    offset: np.ndarray,
    epochs: int,
    rng: np.random.Generator,
) -> int:
    """Train the network to add to ``offset``, and return the epochs kept. The default stops by one inner fold."""
    network = model.network
    targets = graphs.gap.new_zeros(3, len(graphs.gap))
    targets[:, examples.row] = targets.new_tensor(np.stack([offset, examples.label, examples.weight]))
    offsets, labels, weights = targets
    weights *= graphs.count[np.unique(_person(graphs, examples.row))].sum() / weights.sum()
    validating = (examples.inner == 0) & (model.trajectory is not None)
    fitted, validated = (np.unique(_person(graphs, examples.row[rows])) for rows in (~validating, validating))

    def steps() -> Iterator[list[Tensor]]:
        for batch in graphs.batches(rng.permutation(fitted)):
            output = network(batch, unmasked_too=True)
            sparsity, entropy = network.penalties(output)
            both_passes = class_loss(output.logit + offsets[batch.rows], labels[batch.rows], weights[batch.rows])
            yield [both_passes + _SPARSITY_WEIGHT * sparsity + _ENTROPY_WEIGHT * entropy]

    def validation_loss() -> float:
        logits, rows = zip(*((network(batch).logit[0], batch.rows) for batch in graphs.batches(validated)), strict=True)
        row = torch.cat(rows)
        return float(class_loss(torch.cat(logits) + offsets[row], labels[row], weights[row]))

    optimizer = torch.optim.AdamW(network.parameters(), lr=_LEARNING_RATE, fused=True)
    kept = train_network(network, optimizer, steps, epochs, validation_loss if len(validated) else None, _PATIENCE)
    if model.trajectory is not None:
        # The linear path is centred between the classes. A shift that differs by fold would only blur pooled scores.
        shift = np.average(model.score(graphs).network[examples.row], weights=examples.weight)
        network.output.bias.data -= float(shift)
    return kept


def _person(graphs: Graphs, rows: np.ndarray) -> np.ndarray:
    return np.searchsorted(graphs.first, rows, side="right") - 1
