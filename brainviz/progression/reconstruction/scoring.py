"""Reconstructions held against real frames that were hidden from them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline

from brainviz.progression.reconstruction.base import Reconstructor
from brainviz.progression.reconstruction.gaps import Signal, Trial, censored, hide_bursts, standardise

_FILLS = ("model", "mean", "linear", "cubic")
_SCANS_AT_ONCE = 32


def evaluate(
    reconstructor: Reconstructor, series: Sequence[np.ndarray], tr: Sequence[float], rng: np.random.Generator
) -> pd.DataFrame:
    """Hide a fifth of the observed frames in bursts, and score the reconstructor beside three plain fills.

    Returns
    -------
    One row for each ``reconstruction`` (model, mean, linear, cubic), with the number of ``scans`` and the means over
    them of ``error``, the squared error in units of the visible frames' variance, and ``correlation_error``, the root
    mean square change in Pearson's r. The change is taken over the frames that the scan really has.
    """
    scores = []
    for start in range(0, len(series), _SCANS_AT_ONCE):
        trials = [hide_bursts(series[row], tr[row], rng) for row in range(len(series))[start:][:_SCANS_AT_ONCE]]
        trials = [trial for trial in trials if trial.known.any()]
        gapped = [np.where(trial.hidden[:, None], np.nan, trial.truth) for trial in trials]
        for trial, model in zip(trials, reconstructor.fill(gapped, [t.signal.tr for t in trials]), strict=True):
            fills = model, trial.signal.scores, _interpolate(trial.signal, 1), _interpolate(trial.signal, 3)
            scores.append([_score(trial, filled) for filled in fills])
    error, correlation_error = np.mean(scores, axis=0).T if scores else (np.nan, np.nan)
    columns = {"reconstruction": _FILLS, "scans": len(scores), "error": error, "correlation_error": correlation_error}
    return pd.DataFrame(columns)


def examples(
    reconstructor: Reconstructor, series: np.ndarray, tr: float, regions: Sequence[int], rng: np.random.Generator
) -> pd.DataFrame:
    """One scan's ``regions`` (counted from 1) frame by frame, with bursts hidden so that the truth can be seen.

    The columns are ``region``, ``frame`` (from 0), ``seconds``, ``signal`` (z-scored; NaN where censored), ``hidden``
    (1 where the reconstructor did not see it), ``estimate`` and ``sd``.
    """
    hidden = hide_bursts(series, tr, rng).hidden
    signal = standardise(series, tr).z_score(series)
    estimate, sd = reconstructor.band(np.where(hidden[:, None], np.nan, signal), tr)
    region, frame = (index.ravel() for index in np.meshgrid(regions, range(len(series)), indexing="ij"))
    cells = frame, region - 1
    return pd.DataFrame(
        {
            "region": region,
            "frame": frame,
            "seconds": frame * tr,
            "signal": signal[cells],
            "hidden": hidden[frame].astype(int),
            "estimate": estimate[cells],
            "sd": sd[cells],
        }
    )


def _interpolate(signal: Signal, degree: int) -> np.ndarray:
    """A spline through the visible frames, held level beyond the first and the last."""
    visible = np.flatnonzero(~signal.missing)
    spline = make_interp_spline(visible, signal.scores[visible], k=min(degree, len(visible) - 1))
    return spline(np.arange(len(signal.scores)).clip(visible[0], visible[-1]))


def _score(trial: Trial, filled: np.ndarray) -> tuple[float, float]:
    cells = np.ix_(~censored(trial.truth), trial.signal.varying)
    change = np.corrcoef(np.nan_to_num(filled[cells]).T) - np.corrcoef(np.nan_to_num(trial.truth[cells]).T)
    pairs = max(change.size - trial.signal.varying.sum(), 1)
    return np.square(filled - trial.truth)[trial.known].mean(), np.sqrt(np.square(change).sum() / pairs)
