"""Training lessons on their device, with the paper's hyperparameters or those that a nested search picks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from brainviz.errors import InputError
from brainviz.learning.lessons import Choice, Lesson
from brainviz.learning.loop import copy_state, train_network
from brainviz.learning.stack import train_stack

#: The inner fold that a search judges by. It is not the one that stops training.
_JUDGE = 1


class Taught(NamedTuple):
    epochs: int
    #: The place of its hyperparameters in the lesson's ``GRID``.
    choice: int

    def arrays(self) -> dict[str, np.ndarray]:
        return {"epochs": np.array([self.epochs]), "choice": np.array([self.choice])}


def training_record(
    results: Mapping[str, Mapping[str, np.ndarray]], searched: Sequence[Choice] = ()
) -> dict[str, object]:
    """For run.json: the epochs that each job kept and, if a grid was ``searched``, its choice from that."""
    record: dict[str, object] = {"epochs_kept": {name: int(result["epochs"][0]) for name, result in results.items()}}
    if searched:
        record["chosen"] = {name: searched[int(result["choice"][0])] for name, result in results.items()}
    return record


def teach(lessons: Sequence[Lesson], epochs: int, *, search: bool = False) -> list[Taught]:
    """Train each lesson's network. A search sees only that lesson's own training people."""
    grid = lessons[0].GRID
    chosen = _search(lessons, epochs) if search else np.zeros(len(lessons), dtype=int)
    kept = np.zeros_like(chosen)
    for choice in np.unique(chosen).tolist():
        places = np.flatnonzero(chosen == choice)
        kept[places] = _train([lessons[place] for place in places.tolist()], grid[choice], epochs)
    return [Taught(*pair) for pair in zip(kept.tolist(), chosen.tolist(), strict=True)]


def _search(lessons: Sequence[Lesson], epochs: int) -> np.ndarray:
    """Train every choice from the same start without one inner fold, and take the one with the least loss on it."""
    if any(lesson.inner.max() <= _JUDGE for lesson in lessons):
        raise InputError("A fold has too few people to spare some for --search. Leave it out, or use more --folds.")
    starts = [copy_state(lesson) for lesson in lessons]
    losses = []
    for choice in lessons[0].GRID:
        for lesson in lessons:
            lesson.judge = _JUDGE
        _train(lessons, choice, epochs)
        losses.append([lesson.mean_loss(lesson.held_back(_JUDGE)) for lesson in lessons])
        for lesson, start in zip(lessons, starts, strict=True):
            lesson.load_state_dict(start)
            lesson.judge = -1
    return np.argmin(losses, axis=0)


def _train(lessons: Sequence[Lesson], choice: Choice, epochs: int) -> list[int]:
    for lesson in lessons:
        lesson.choice = choice
    if len(lessons) > 1 or lessons[0].device.type == "cuda":
        return train_stack(lessons, epochs)
    return [_train_alone(lessons[0], epochs)]


def _train_alone(lesson: Lesson, epochs: int) -> int:
    def steps() -> Iterator[Iterator[Tensor] | list[Tensor]]:
        losses = lesson.losses(lesson.order(lesson.fitted))
        if lesson.FULL_BATCH:
            yield (loss * share for loss, share in losses)
        else:
            yield from ([loss] for loss, _ in losses)

    validated = lesson.held_back(lesson.stopper)
    validation_loss = (lambda: lesson.mean_loss(validated)) if len(validated) else None
    optimizer = lesson.optimizer(list(lesson.parameters()))
    return train_network(lesson, optimizer, steps, epochs, validation_loss, lesson.PATIENCE)
