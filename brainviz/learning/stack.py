"""Training several folds or seeds as one model.

These networks are so small that a GPU would spend its time on launches. So the lessons' weights and data are stacked,
`torch.vmap` runs one lesson's code over the stack, and each step is captured once as a CUDA graph and then replayed.
"""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn.utils.rnn import pad_sequence

from brainviz.learning.lessons import Lesson
from brainviz.learning.loop import run_epochs

#: Calls before a capture, in which libraries set themselves up and the optimizer makes its state.
_WARM_UP = 3

# The optimizer is captured only after those calls, and would advise the user against its own setting during them.
warnings.filterwarnings("ignore", "This instance was constructed with capturable=True", UserWarning)


def train_stack(lessons: Sequence[Lesson], epochs: int) -> list[int]:
    """Train lessons that differ only in their data and starting weights. Returns the epochs that each kept."""
    stack = _Stack(lessons)
    validate = stack.validate if all(len(lesson.held_back(lesson.stopper)) for lesson in lessons) else None
    try:
        return run_epochs(lessons, stack.train, validate, epochs, lessons[0].PATIENCE)
    finally:
        # Left to the garbage collector, these graphs could be freed in the middle of a later capture, and spoil it.
        del stack.learn, stack.judge, stack.update


class _Stack:
    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self.lessons, first = lessons, lessons[0]
        own = [dict(lesson.named_parameters()) | dict(lesson.named_buffers()) for lesson in lessons]
        self.tensors = {name: _stacked([tensors[name].detach() for tensors in own]) for name in own[0]}
        # Each network's state becomes a view of the stack's, so that it can be kept and restored on its own.
        for name in first.state_dict():
            for tensors, view in zip(own, self.tensors[name], strict=True):
                tensors[name].data = view
        parameters = [self.tensors[name].requires_grad_() for name, _ in first.named_parameters()]
        self.optimizer = first.optimizer(parameters, capturable=first.device.type == "cuda")

        # A graph reads and writes the same memory every time: the batch, each lesson's share, and the summed loss.
        self.lists = max(len(lesson.rows(lesson.items)) for lesson in lessons)
        self.width = min(first.batch_size(), max(len(lesson.items) for lesson in lessons))
        self.rows = torch.zeros(len(lessons), self.lists, self.width, dtype=torch.long, device=first.device)
        self.share, self.total = (torch.zeros(len(lessons), device=first.device) for _ in range(2))
        self.learn, self.judge, self.update = (
            _Replayed(work) if first.device.type == "cuda" else work for work in (self._pass, self._pass, self._update)
        )

    def train(self) -> list[float]:
        full_batch = self.lessons[0].FULL_BATCH
        items = [lesson.order(lesson.fitted) for lesson in self.lessons]
        losses = self._sweep(items, [self.learn] if full_batch else [self.learn, self.update])
        if full_batch:
            self.update()
        return losses

    def validate(self) -> list[float]:
        return self._sweep([lesson.held_back(lesson.stopper) for lesson in self.lessons], [self.judge])

    def _sweep(self, items: Sequence[np.ndarray], works: Sequence[Callable[[], None]]) -> list[float]:
        """Do ``works`` for each batch. The batches travel to the device together, and only the losses come back."""
        count = max(map(self.lessons[0].count_batches, items))
        rows = np.full((count, *self.rows.shape), -1)
        shares = np.zeros((count, len(items)), dtype=np.float32)
        for place, (lesson, own) in enumerate(zip(self.lessons, items, strict=True)):
            for batch, some in enumerate(np.array_split(own, count)):
                shares[batch, place] = len(some) / len(own)
                for index, listed in enumerate(lesson.rows(some if len(some) else own[:1])):
                    rows[batch, place, index, : len(listed)] = listed
        self.total.zero_()
        for own_rows, share in zip(*(torch.from_numpy(a).to(self.rows.device) for a in (rows, shares)), strict=True):
            self.rows.copy_(own_rows)
            self.share.copy_(share)
            for work in works:
                work()
        return self.total.tolist()

    def _pass(self) -> None:
        first = self.lessons[0]

        def loss(tensors: dict[str, Tensor], rows: Tensor) -> Tensor:
            return functional_call(first, tensors, (rows.unbind(),))

        losses = torch.vmap(loss, randomness="different")(self.tensors, self.rows)
        if first.training:
            (losses * self.share if first.FULL_BATCH else losses).sum().backward()
        self.total += losses.detach() * self.share

    def _update(self) -> None:
        self.optimizer.step()
        self.optimizer.zero_grad(set_to_none=False)


def _stacked(tensors: list[Tensor]) -> Tensor:
    """Folds differ in their number of rows, so the shorter are padded with zeros."""
    return pad_sequence(tensors, batch_first=True) if tensors[0].dim() else torch.stack(tensors)


class _Replayed:
    """``work``, run as it is a few times and from then on as a CUDA graph."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.work, self.calls = work, 0
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self) -> None:
        if self.calls < _WARM_UP:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.work()
            torch.cuda.current_stream().wait_stream(self.stream)
        else:
            if self.calls == _WARM_UP:
                with torch.cuda.graph(self.graph, stream=self.stream):
                    self.work()
            self.graph.replay()
        self.calls += 1
