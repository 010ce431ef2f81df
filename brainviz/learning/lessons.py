"""What a network is to learn, in a form that trains alone on the CPU or stacked with others on a GPU."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

#: A batch is some lists of rows. In a stack, each list is padded at its end with -1.
Rows = Sequence[Tensor]
Choice = Mapping[str, float]


class Lesson(nn.Module, ABC):
    """A network with its training data, which it holds as buffers, and its loss.

    Attributes
    ----------
    items, inner
        What batches are drawn from (people or scans), and the inner fold of each.
    choice
        The hyperparameters: one of ``GRID``, whose first is the paper's.
    """

    GRID: ClassVar[Sequence[Choice]]
    PATIENCE: ClassVar[int]
    #: Whether an epoch is a single step, whose batches only keep memory small.
    FULL_BATCH: ClassVar[bool]

    def __init__(
        self, network: nn.Module, data: Mapping[str, Tensor], items: np.ndarray, inner: np.ndarray, stops_early: bool
    ) -> None:
        super().__init__()
        self.network, self.items, self.inner, self.choice = network, items, inner, self.GRID[0]
        #: Two inner folds that are not trained on: one judges a search, and one says when to stop. -1 is none.
        self.judge, self.stopper = -1, 0 if stops_early else -1
        for name, tensor in data.items():
            self.register_buffer(name, tensor, persistent=False)

    @abstractmethod
    def forward(self, rows: Rows) -> Tensor:
        """A batch's mean loss: in training the whole of it, and otherwise the class loss of the scores as used.

        It must not read a tensor's values into Python, or make a shape depend on them.
        """

    @abstractmethod
    def optimizer(self, parameters: Sequence[Tensor], *, capturable: bool = False) -> torch.optim.Optimizer: ...

    @abstractmethod
    def batch_size(self) -> int: ...

    def rows(self, items: np.ndarray) -> list[np.ndarray]:
        """The batch that holds ``items``."""
        return [items]

    def order(self, items: np.ndarray) -> np.ndarray:
        """The order of ``items`` in the next epoch."""
        return items

    @property
    def fitted(self) -> np.ndarray:
        return self.items[~np.isin(self.inner, [self.judge, self.stopper])]

    def held_back(self, fold: int) -> np.ndarray:
        return self.items[self.inner == fold]

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def count_batches(self, items: np.ndarray) -> int:
        return -(-len(items) // self.batch_size())

    def losses(self, items: np.ndarray) -> Iterator[tuple[Tensor, float]]:
        """The loss of each batch of ``items``, with its share of them."""
        for some in np.array_split(items, self.count_batches(items)):
            yield self([torch.from_numpy(rows).to(self.device) for rows in self.rows(some)]), len(some) / len(items)

    @torch.no_grad()
    def mean_loss(self, items: np.ndarray) -> float:
        return float(sum(loss * share for loss, share in self.losses(items)))
