"""Training the GIN and GAT, one step an epoch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from brainviz.learning.examples import Examples
from brainviz.learning.lessons import Lesson, Rows
from brainviz.learning.loop import class_loss
from brainviz.manifold.model import CHUNK, adjacency
from brainviz.manifold.network import GinGat

#: A GPU has no small cache to stay in, and gains from fewer launches.
GPU_CHUNK = 64


class ManifoldLesson(Lesson):
    """The network learns what to add to ``offset``, from the ``edges`` of the ``examples``."""

    GRID = tuple({"learning_rate": rate, "weight_decay": decay} for rate in (1e-3, 3e-3) for decay in (1e-3, 1e-2))
    PATIENCE, FULL_BATCH = 10, True

    graphs: Tensor
    #: (examples, 3): the offset, the label and the weight.
    targets: Tensor

    def __init__(
        self, network: GinGat, edges: Tensor, examples: Examples, offset: np.ndarray, *, stops_early: bool
    ) -> None:
        targets = np.column_stack([offset, examples.label, examples.weight / examples.weight.mean()])
        data = {
            "graphs": torch.cat([adjacency(chunk).to(torch.uint8) for chunk in edges.split(CHUNK)]),
            "targets": torch.tensor(targets, dtype=torch.float32, device=edges.device),
        }
        super().__init__(network, data, np.arange(len(edges)), examples.inner, stops_early)

    def forward(self, rows: Rows) -> Tensor:
        present, row = rows[0] >= 0, rows[0].clamp_min(0)
        offset, label, weight = self.targets.index_select(0, row).unbind(1)
        logit = self.network(self.graphs.index_select(0, row).float()) + offset
        return class_loss(logit, label, weight * present) * len(row) / present.sum()

    def optimizer(self, parameters: Sequence[Tensor], *, capturable: bool = False) -> torch.optim.Optimizer:
        rate, decay = self.choice["learning_rate"], self.choice["weight_decay"]
        return torch.optim.Adam(parameters, lr=rate, weight_decay=decay, fused=True, capturable=capturable)

    def batch_size(self) -> int:
        return GPU_CHUNK if self.device.type == "cuda" else CHUNK
