"""Which of a run's fold models speak for whom."""

import re
from collections.abc import Callable, Collection

import numpy as np

from brainviz.runs.run import Run


def fold_numbers(run: Run) -> list[int]:
    """The folds whose models a run keeps."""
    found = (re.search(r"fold(\d+)\.safetensors$", file) for file in run.manifest.files)
    return sorted({int(match[1]) for match in found if match})


def over_folds(folds: Collection[int], fold: np.ndarray, apply: Callable[[int, np.ndarray], np.ndarray]) -> np.ndarray:
    """A member's result from the model that held them out, and anyone else's (``fold`` 0) as the mean of all.

    ``apply`` takes one of ``folds`` and a mask of rows, and returns that fold model's result for those rows.
    """
    masks = {int(number): rows for number in folds if (rows := (fold == number) | (fold == 0)).any()}
    results = {number: apply(number, rows) for number, rows in masks.items()}
    total = np.zeros((len(fold), *next(iter(results.values())).shape[1:]))
    for number, rows in masks.items():
        total[rows] += results[number]
    total[fold == 0] /= len(folds)
    return total
