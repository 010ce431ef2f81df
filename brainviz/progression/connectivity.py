"""From regional time series to the arrays that the models read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from brainviz.learning.pairs import upper_triangle


@dataclass(frozen=True)
class Scans:
    """Scans in order of person and time. Each is described on its own, with nothing fitted across them.

    Attributes
    ----------
    table
        Their rows of visits, with ``timestep`` and ``gap``, indexed 0..scans-1.
    correlation
        (scans, pairs): Pearson's r over the frames that were not censored; NaN where a region is missing.
    shrinkage
        (scans,): the Ledoit-Wolf weight of the identity, which makes a short scan's matrix invertible.
    signal
        (scans, regions, frames), z-scored, with 0 for whatever is missing. Only the paper preset has frames.
    """

    table: pd.DataFrame
    correlation: np.ndarray
    shrinkage: np.ndarray
    signal: np.ndarray

    def where(self, keep: pd.Series | np.ndarray) -> Self:
        rows = np.flatnonzero(keep)
        table = self.table.iloc[rows].reset_index(drop=True)
        return type(self)(table, *(np.array(a[rows]) for a in (self.correlation, self.shrinkage, self.signal)))

    @property
    def latest(self) -> np.ndarray:
        """Whether each scan is its person's last one here."""
        return ~self.table.participant_id.duplicated(keep="last").to_numpy()


def describe_scans(table: pd.DataFrame, series: Iterable[np.ndarray], on_grid: Sequence[np.ndarray] = ()) -> Scans:
    """The scans in ``table``, from each one's (frames, regions) series and, for the paper, its signal on one grid."""
    correlations, shrinkage = np.empty((0, 0), dtype=np.float32), np.empty(len(table), dtype=np.float32)
    for row, one in zip(range(len(table)), series, strict=True):
        pairs, shrinkage[row] = _correlate(*_standardise(one))
        if not row:
            correlations = np.empty((len(table), len(pairs)), dtype=np.float32)
        correlations[row] = pairs
    signal = np.empty((len(table), *(on_grid[0].T.shape if on_grid else (0, 0))), dtype=np.float32)
    for row, one in enumerate(on_grid):
        signal[row] = _standardise(one)[0].T
    return Scans(table.reset_index(drop=True), correlations, shrinkage, signal)


def correlation(series: np.ndarray) -> np.ndarray:
    """Pearson's r for each pair of a (frames, regions) scan."""
    return _correlate(*_standardise(series))[0]


def _standardise(series: np.ndarray) -> tuple[np.ndarray, int, np.ndarray]:
    """Z-scores with 0 for missing values, the number of observed frames, and which regions are present."""
    known = ~np.isnan(series)
    count = np.maximum(known.sum(axis=0), 1)
    values = np.where(known, series, 0).astype(np.float64)
    values = (values - values.sum(axis=0) / count) * known
    deviation = np.sqrt(np.einsum("fr,fr->r", values, values) / count)
    present = deviation > 0
    return values / np.where(present, deviation, 1), int(known.any(axis=1).sum()), present


def _correlate(scores: np.ndarray, frames: int, present: np.ndarray) -> tuple[np.ndarray, float]:
    """Each pair's r, and Ledoit and Wolf's shrinkage, which is three sums once the matrix is at hand."""
    matrix = scores.T @ scores / frames
    size = np.vdot(matrix, matrix)
    noise = (np.square(np.einsum("fr,fr->f", scores, scores)).sum() / frames - size) / frames
    shrinkage = float(np.clip(noise / max(size - present.sum(), 1e-12), 1e-3, 1))
    matrix[~present] = matrix[:, ~present] = np.nan
    return upper_triangle(matrix).astype(np.float32), shrinkage
