"""The best linear guess at missing frames, from a scan's own autocorrelation."""

import numpy as np

from brainviz.progression.reconstruction.gaps import run_lengths

HIGHEST_ORDER = 12
_NOISE_FLOOR = 1e-6


def condition(values: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fill (frames, channels) values, 0 where ``missing``, by conditioning one autoregression on all that is observed.

    Returns the filled values, and each frame's error variance as a share of the signal's.
    """
    weights, innovation = _autoregression(values, missing)
    order = len(weights) - 1
    # The process has a banded precision matrix. The frames just outside the scan are unknown too.
    unknown = np.flatnonzero(np.concatenate([np.ones(order), missing, np.ones(order)])) - order
    band = np.append(np.correlate(weights, weights, "full")[order:], 0)

    def precision(frames: np.ndarray) -> np.ndarray:
        return band.take(np.abs(unknown[:, None] - frames), mode="clip")

    inside = slice(order, len(unknown) - order)
    covariance = np.linalg.inv(precision(unknown))[inside]
    filled, variance = values.copy(), np.zeros(len(values))
    filled[missing] = -covariance @ (precision(np.arange(len(values))) @ values)
    variance[missing] = np.minimum(innovation * covariance[:, inside].diagonal(), 1)
    return filled, variance


def _autoregression(values: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, float]:
    """The filter that whitens the values, and the share of variance it leaves, from stretches without a gap.

    The order is the highest for which there are three such stretches a coefficient.
    """
    runs = run_lengths(~missing)
    order = next(order for order in range(HIGHEST_ORDER, -1, -1) if (runs > order).sum() >= 3 * order)
    stretches = values[np.flatnonzero(runs > order)[:, None] - np.arange(order + 1)]
    lagged = (stretches @ stretches.transpose(0, 2, 1)).sum(axis=0)
    if lagged.trace() < 1e-9:
        return np.ones(1), 1.0
    lagged = (lagged + lagged[::-1, ::-1]) / (2 * lagged.diagonal().mean())
    weights = np.linalg.inv(lagged + _NOISE_FLOOR * np.eye(order + 1))[0]
    return weights / weights[0], 1 / weights[0]
