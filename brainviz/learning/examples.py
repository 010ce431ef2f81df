"""The rows that a fold learns from, with their weights and the split that judges choices inside the fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Examples:
    """Training rows. Every array has one entry a row.

    Attributes
    ----------
    row
        The position of each row among the fold's scans.
    weight
        Sums to the effective number of people, so that repeated scans do not pass for more evidence.
    inner
        The inner fold, from 0. A person's rows share one.
    """

    row: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    inner: np.ndarray

    def where(self, keep: np.ndarray) -> Self:
        return type(self)(self.row[keep], self.label[keep], self.weight[keep], self.inner[keep])


def balance(rows: pd.DataFrame, weight: np.ndarray | float, stratum: np.ndarray | None = None) -> np.ndarray:
    """Rescale the ``weight`` of ``rows`` (``participant_id``, ``label``) so that the classes weigh the same.

    That holds within each stratum, and one that lacks a class counts for nothing. The total is the size of an even
    sample that would compare the classes as precisely as these people do.
    """
    label = rows.label.to_numpy()
    _, stratum = np.unique(np.zeros(len(rows)) if stratum is None else stratum, return_inverse=True)
    totals = np.zeros((stratum.max() + 1, 2))
    np.add.at(totals, (stratum, label), weight)
    balanced = weight * totals[stratum, 1 - label] / totals[stratum].sum(axis=1)
    people = rows.groupby("label").participant_id.nunique()
    return balanced * 4 * people.prod() / people.sum() / balanced.sum()
