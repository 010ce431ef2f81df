"""Scans with gaps: z-scoring around them, and making more so that the truth is known."""

from dataclasses import dataclass

import numpy as np

HIDDEN_SHARE = 0.2
LONGEST_BURST = 6


@dataclass(frozen=True)
class Signal:
    """A scan as the models see it.

    Attributes
    ----------
    scores
        (frames, regions), z-scored over the visible frames, with 0 for whatever is missing.
    missing
        (frames,): the frames to estimate.
    centre, scale
        (regions,): back to the scan's units. NaN for a missing region.
    tr
        Seconds between frames, or NaN.
    """

    scores: np.ndarray
    missing: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    tr: float

    @property
    def varying(self) -> np.ndarray:
        """Which regions are neither missing nor flat."""
        return self.scale > 0

    def z_score(self, series: np.ndarray) -> np.ndarray:
        """Frames in the scan's units as z-scores. NaN stays, and a flat region becomes NaN."""
        return (series - self.centre) / np.where(self.varying, self.scale, np.nan)


@dataclass(frozen=True)
class Trial:
    """A scan with real frames ``hidden`` (frames,) from its ``signal``. ``truth`` has them, on the signal's scale."""

    signal: Signal
    hidden: np.ndarray
    truth: np.ndarray

    @property
    def known(self) -> np.ndarray:
        """(frames, regions): the hidden values that an estimate can be held against."""
        return self.hidden[:, None] & ~np.isnan(self.truth)


def censored(series: np.ndarray) -> np.ndarray:
    """Which frames are missing in every region."""
    return np.isnan(series).all(axis=1)


def standardise(series: np.ndarray, tr: float) -> Signal:
    absent = np.isnan(series)
    count = len(series) - absent.sum(axis=0)
    count = np.where(count > 0, count, np.nan)
    values = series.astype(np.float64)
    values[absent] = 0
    centre = values.sum(axis=0) / count
    values -= centre
    values[absent] = 0
    scale = np.sqrt(np.einsum("fr,fr->r", values, values) / count)
    return Signal(values / np.where(scale > 0, scale, 1), absent.all(axis=1), centre, scale, tr)


def hide_bursts(series: np.ndarray, tr: float, rng: np.random.Generator) -> Trial:
    """Hide a fifth of the observed frames, in bursts of 1 to 6 that may run together."""
    visible = ~censored(series)
    hidden = np.zeros_like(visible)
    wanted = round(HIDDEN_SHARE * visible.sum())
    while left := wanted - hidden.sum():
        start = rng.integers(len(series))
        hidden[start : start + min(left, rng.integers(1, LONGEST_BURST + 1))] = True
        hidden &= visible
    signal = standardise(np.where(hidden[:, None], np.nan, series), tr)
    return Trial(signal, hidden, signal.z_score(series))


def run_lengths(mask: np.ndarray) -> np.ndarray:
    """How many frames in a row are true, up to and including each one."""
    frames = np.arange(len(mask))
    return frames - np.maximum.accumulate(np.where(mask, -1, frames))
