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
        Sums to the number of people, so that repeated scans do not pass for more evidence.
    inner
        The inner fold, from 0. A person's rows share one.
    """

    row: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    inner: np.ndarray

    def where(self, keep: np.ndarray) -> Self:
        return type(self)(self.row[keep], self.label[keep], self.weight[keep], self.inner[keep])


def balance(label: np.ndarray, weight: np.ndarray, stratum: np.ndarray) -> np.ndarray:
    """Rescale ``weight`` so that the classes weigh the same within each stratum.

    A stratum then counts by the harmonic mean of its class sizes, so one that lacks a class counts for nothing.
    """
    totals = pd.Series(weight).groupby([stratum, label]).sum().unstack().reindex(columns=[0, 1]).fillna(0)
    sizes = totals.loc[stratum].to_numpy()
    return weight * sizes[np.arange(len(label)), 1 - label] / sizes.sum(axis=1)
