"""What the two baselines share: their interface, and dense graphs."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from brainviz.learning.pairs import pair_ends
from brainviz.progression.graphs import Graphs

WIDTH = 32


class Output(NamedTuple):
    #: (scans,)
    logit: Tensor
    #: (scans, width)
    embedding: Tensor
    #: BrainGNN's pooling scores, (scans, nodes) for each block.
    scores: tuple[Tensor, ...] = ()


class Baseline(nn.Module, ABC):
    """A network for a given number of regions, with the settings that it is trained by."""

    learning_rate: ClassVar[float]
    weight_decay: ClassVar[float] = 0.0
    #: The learning rate is multiplied by this every 20 epochs.
    rate_decay: ClassVar[float] = 1.0
    patience: ClassVar[int]

    @abstractmethod
    def visits(self, graphs: Graphs, rows: np.ndarray) -> np.ndarray:
        """How many scans the network reads to score each of ``rows``."""

    @abstractmethod
    def forward(self, graphs: Graphs, rows: np.ndarray) -> Output:
        """Score the scans in ``rows``, which have the same number of `visits`."""

    def penalty(self, output: Output, label: Tensor) -> Tensor | float:
        """What training adds to the class loss."""
        return 0.0


def with_self_loops(edges: Tensor, values: Tensor, regions: int) -> Tensor:
    """A + I, (scans, regions, regions), where A holds ``values`` at ``edges``, both (scans, edges)."""
    a, b = pair_ends(regions, edges.device)
    adjacency = torch.eye(regions, device=edges.device).flatten().repeat(len(edges), 1)
    for cell in (a * regions + b, b * regions + a):
        adjacency.scatter_(1, cell.take(edges), values)
    return adjacency.unflatten(1, (regions, regions))


def pick(nodes: Tensor, index: Tensor) -> Tensor:
    """The rows ``index`` (scans, kept) of each scan's ``nodes`` (scans, nodes, width)."""
    start = nodes.shape[1] * torch.arange(len(nodes), device=nodes.device)
    return nodes.flatten(0, 1).index_select(0, (index + start[:, None]).flatten()).unflatten(0, index.shape)


class TopK(nn.Module):
    """Score nodes along a learned direction, keep the best, and scale them by their scores."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.direction = nn.Parameter(torch.randn(width) / width**0.5)

    def forward(self, nodes: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """The kept nodes, best first, their positions, and every node's score before its sigmoid."""
        score = nodes @ (self.direction / self.direction.norm())
        best, index = score.topk(min(count, score.shape[1]))
        return pick(nodes, index) * torch.sigmoid(best).unsqueeze(-1), index, score
