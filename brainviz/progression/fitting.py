"""Training the SDE-GNN on the paper's four losses (equation 9)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from brainviz.learning.examples import Examples
from brainviz.learning.lessons import Lesson, Rows
from brainviz.learning.loop import class_loss
from brainviz.progression.graphs import BATCH_PEOPLE, Batch, Graphs
from brainviz.progression.model import ProgressionModel
from brainviz.progression.network import SdeGnn


class ProgressionLesson(Lesson):
    """The network learns what to add to ``offset``. The default stops by one inner fold."""

    GRID = tuple({"learning_rate": rate, "mask_penalty": penalty} for rate in (1e-3, 3e-3) for penalty in (0.1, 1.0))
    PATIENCE, FULL_BATCH = 7, False

    network: SdeGnn
    features: Tensor
    edges: Tensor
    weights: Tensor
    gap: Tensor
    #: (scans, 3): the offset, the label and the weight.
    targets: Tensor

    def __init__(
        self, model: ProgressionModel, graphs: Graphs, examples: Examples, offset: np.ndarray, rng: np.random.Generator
    ) -> None:
        person = np.searchsorted(graphs.first, examples.row, side="right") - 1
        people, once = np.unique(person, return_index=True)
        targets = graphs.gap.new_zeros(len(graphs.gap), 3)
        weight = examples.weight / examples.weight.mean()
        targets[examples.row] = targets.new_tensor(np.column_stack([offset, examples.label, weight]))
        data = {name: getattr(graphs, name) for name in ("features", "edges", "weights", "gap")} | {"targets": targets}
        super().__init__(model.network, data, people, examples.inner[once], model.trajectory is not None)
        #: The paper learns from a person's last scan alone, so the earlier ones need no read-out.
        self.last_only = model.trajectory is None
        self.visits, self.rng = graphs.visits, rng

    def forward(self, rows: Rows) -> Tensor:
        row = torch.cat(list(rows))
        features, edges, weights, gap = (_take(own, row) for own in (self.features, self.edges, self.weights, self.gap))
        batch, present = Batch(row, features, edges, weights, gap, [len(visit) for visit in rows]), row >= 0
        targets, counted, read = _take(self.targets, row) * present[:, None], present, None
        if self.last_only:
            read = targets[:, 2].topk(len(rows[0])).indices
            targets, counted = targets.index_select(0, read), rows[0] >= 0
        offset, label, weight = targets.unbind(1)
        output = self.network(batch, unmasked_too=self.training, read=read)
        loss = class_loss(output.logit + offset, label, weight) * len(counted) / counted.sum()
        if self.training:
            sparsity, entropy = self.network.penalties(output, present)
            loss = loss + self.choice["mask_penalty"] * (sparsity + entropy)
        return loss

    def optimizer(self, parameters: Sequence[Tensor], *, capturable: bool = False) -> torch.optim.Optimizer:
        return torch.optim.AdamW(parameters, lr=self.choice["learning_rate"], fused=True, capturable=capturable)

    def batch_size(self) -> int:
        return BATCH_PEOPLE

    def rows(self, items: np.ndarray) -> list[np.ndarray]:
        return self.visits(items)

    def order(self, items: np.ndarray) -> np.ndarray:
        return self.rng.permutation(items)


def _take(tensor: Tensor, row: Tensor) -> Tensor:
    return tensor.index_select(0, row.clamp_min(0))
