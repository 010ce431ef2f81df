"""The linear path over a history of scans: where connectivity stands now, and how it has moved."""

import numpy as np
import torch
from torch import Tensor, nn

from brainviz.learning.examples import Examples
from brainviz.learning.linear_path import fit_direction, fit_scale
from brainviz.progression.graphs import Batch, Graphs

#: An earlier scan's weight in the running mean falls by a factor of e in this many months.
_MEMORY_MONTHS = 48.0
#: With fewer later scans than this in a class, change gets no direction of its own.
_FEWEST_CHANGES = 10


def change(x: Tensor, batch: Batch) -> Tensor:
    """Each scan's ``x`` (scans, …) less the running mean up to and including it. A first scan's is 0."""
    decays = torch.exp(-batch.gap / _MEMORY_MONTHS)[:, None].split(batch.sizes)
    total, weight, changes = torch.zeros_like(x[: batch.sizes[0]]), torch.zeros_like(decays[0]), []
    for visit, decay in zip(x.split(batch.sizes), decays, strict=True):
        total, weight = decay * total[: len(visit)] + visit, decay * weight[: len(visit)] + 1
        changes.append(visit - total / weight)
    return torch.cat(changes)


class Trajectory(nn.Module):
    """Log odds from one weight a pair on the latest scan, and another on its change."""

    #: (pairs, 2): the weights of the level and of the change.
    weights: Tensor
    #: (2,): added at every scan, and at every scan but the first.
    bias: Tensor

    def __init__(self, pairs: int, *, with_change: bool = True) -> None:
        super().__init__()
        self.with_change = with_change
        self.register_buffer("weights", torch.zeros(pairs, 2))
        self.register_buffer("bias", torch.zeros(2))

    def forward(self, batch: Batch) -> Tensor:
        scores = batch.features @ self.weights
        later = torch.arange(len(scores), device=scores.device) >= batch.sizes[0]
        return scores[:, 0] + change(scores[:, 1:], batch)[:, 0] + self.bias[0] + self.bias[1] * later

    def fit(self, graphs: Graphs, examples: Examples) -> np.ndarray:
        """Fit on the scans in ``examples``, and return their cross-fitted log odds."""
        moved = torch.empty_like(graphs.features)
        for batch in graphs.batches(np.arange(len(graphs.first))):
            moved[batch.rows] = change(batch.features, batch)
        moved = moved[examples.row]
        level = graphs.features[examples.row]
        later = ~np.isin(examples.row, graphs.first) & self.with_change

        main = fit_direction(level, examples)
        # One term a column: the level, the change along the level's direction, and the change along its own.
        terms = np.zeros((len(level), 3))
        directions, shifts = level.new_zeros(3, level.shape[1]), np.zeros(3)
        terms[:, 0] = main.cross_fitted(level, examples.inner)
        directions[0], shifts[0] = main.weights, main.midpoint.item()
        if examples.weight[later].any():
            along = main.cross_fitted(moved, examples.inner) + main.inner_midpoints.cpu().numpy()[examples.inner]
            shifts[1], directions[1] = np.average(along[later], weights=examples.weight[later]), main.weights
            terms[later, 1] = along[later] - shifts[1]
        if np.bincount(examples.label[later & (examples.weight > 0)], minlength=2).min() >= _FEWEST_CHANGES:
            del level
            moved = moved[torch.from_numpy(later)]
            own = fit_direction(moved, examples.where(later))
            terms[later, 2] = own.cross_fitted(moved, examples.inner[later])
            directions[2], shifts[2] = own.weights, own.midpoint.item()

        scale = fit_scale(terms, examples)
        weights = directions * directions.new_tensor(scale)[:, None]
        self.weights = torch.stack([weights[0], weights[1:].sum(0)], dim=1)
        self.bias = -directions.new_tensor([scale[0] * shifts[0], scale[1:] @ shifts[1:]])
        return terms @ scale
