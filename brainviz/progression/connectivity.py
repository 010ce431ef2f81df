"""From regional time series to the arrays that the models read."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.covariance import ledoit_wolf_shrinkage

from brainviz.cohort.cohort import Cohort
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


def describe_scans(cohort: Cohort, table: pd.DataFrame, frames: int = 0) -> Scans:
    """The scans in ``table``, which holds rows of the cohort's visits. Signals are cut or filled to ``frames``."""
    regions = len(cohort.atlas)
    correlations = np.empty((len(table), regions * (regions - 1) // 2), dtype=np.float32)
    shrinkage = np.empty(len(table), dtype=np.float32)
    signal = np.zeros((len(table), regions, frames), dtype=np.float32)
    for row, visit in enumerate(table.index):
        series, observed, present = _standardise(cohort.scans[visit])
        correlations[row] = _correlate(series[observed], present)
        shrinkage[row] = max(ledoit_wolf_shrinkage(series[observed][:, present], assume_centered=True), 1e-3)
        signal[row, :, : len(series)] = series[:frames].T
    return Scans(table.reset_index(drop=True), correlations, shrinkage, signal)


def correlation(series: np.ndarray) -> np.ndarray:
    """Pearson's r for each pair of a (frames, regions) scan."""
    series, observed, present = _standardise(series)
    return _correlate(series[observed], present)


def _standardise(series: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Z-scores with 0 for missing values, then which frames were observed and which regions are present."""
    missing = np.isnan(series)
    observed, present = ~missing.all(axis=1), ~missing.all(axis=0)
    values = series[observed][:, present].astype(np.float64)
    scores = np.zeros(series.shape)
    scores[np.ix_(observed, present)] = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
    return scores, observed, present


def _correlate(scores: np.ndarray, present: np.ndarray) -> np.ndarray:
    return upper_triangle(np.where(np.outer(present, present), scores.T @ scores / len(scores), np.nan))
