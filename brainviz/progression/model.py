"""One fold's whole progression model: its features, its linear path and its network."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from brainviz.learning.pairs import sum_by_region
from brainviz.learning.scaling import Standardise
from brainviz.progression.connectivity import Scans
from brainviz.progression.graphs import Batch, Graphs, build_graphs
from brainviz.progression.network import WIDTH, Dynamics, SdeGnn
from brainviz.progression.tangent import TangentSpace
from brainviz.progression.trajectory import Trajectory


class Scores(NamedTuple):
    """What the model makes of each scan and those before it. Its log odds are ``network + linear``."""

    network: np.ndarray
    linear: np.ndarray
    embedding: np.ndarray


class ProgressionModel(nn.Module):
    """With ``frames``, the paper's model on that many frames of raw signal; without, the default."""

    def __init__(self, regions: int, frames: int, dynamics: Dynamics = "sde") -> None:
        super().__init__()
        pairs = regions * (regions - 1) // 2
        self.tangent = TangentSpace(regions)
        self.standardise = Standardise(pairs, jointly=True)
        self.trajectory = None if frames else Trajectory(pairs, with_change=dynamics != "static")
        self.network = SdeGnn(regions, frames or regions, dynamics, mended=not frames)

    def graphs(self, scans: Scans, connectivity: Tensor | None = None) -> Graphs:
        """The model's view of ``scans``. Pass their standardised ``connectivity`` if it is already at hand."""
        device = self.network.start.device
        if self.trajectory is None:
            return build_graphs(scans, torch.from_numpy(scans.signal), device)
        if connectivity is None:
            connectivity = self.standardise(self.tangent(scans).to(device))
        return build_graphs(scans, connectivity, device)

    def forward(self, batch: Batch) -> Tensor:
        """(scans, 34): the network's log odds, the linear path's, and the embedding."""
        output = self.network(batch)
        linear = torch.zeros_like(batch.gap) if self.trajectory is None else self.trajectory(batch)
        return torch.column_stack([output.logit[0], linear, output.embedding])

    @torch.no_grad()
    def score(self, graphs: Graphs) -> Scores:
        scores = graphs.gap.new_empty(len(graphs.gap), 2 + 2 * WIDTH)
        for batch in graphs.batches(np.arange(len(graphs.first))):
            scores[batch.rows] = self(batch)
        columns = scores.cpu().numpy()
        return Scores(columns[:, 0], columns[:, 1], columns[:, 2:])

    def contributions(self, graphs: Graphs, people: np.ndarray) -> np.ndarray:
        """How far each region moves each person's final log odds, (people, regions).

        This is gradient times input, summed over a person's scans. It is exact for the linear path, where an input
        of 0 is the training scans' mean.
        """
        latest = torch.zeros_like(graphs.gap)
        latest[graphs.first + graphs.count - 1] = 1
        by_scan = latest.new_zeros(len(latest), len(self.network.feature_logit))
        for batch in graphs.batches(people):
            batch.features.requires_grad_()
            (gradient,) = torch.autograd.grad(self(batch)[:, :2].sum(1) @ latest[batch.rows], batch.features)
            product = gradient * batch.features.detach()
            by_scan[batch.rows] = sum_by_region(product) if product.dim() == 2 else product.sum(-1)
        return np.add.reduceat(by_scan.cpu().numpy(), graphs.first)[people]

    @torch.no_grad()
    def masked_weights(self, graphs: Graphs, people: np.ndarray) -> Tensor:
        """A ⊙ P_A on each scan's edges, averaged over the two directions; 0 for the scans of other people."""
        weights = torch.zeros_like(graphs.weights)
        for batch in graphs.batches(people):
            probability = torch.sigmoid(self.network(batch).edge_logit)
            weights[batch.rows] = batch.weights * probability.unflatten(1, (2, -1)).mean(1)
        return weights
