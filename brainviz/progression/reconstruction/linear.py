"""A linear guess at missing frames, from the scan's own dynamics."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d

from brainviz.progression.reconstruction.gaps import run_lengths

HIGHEST_ORDER = 16
_LEAST_MARGIN = 8
_ORDER_PENALTY = 4.0
_NOISE_FLOOR = 1e-6
_LAG_WEIGHTS = (1.0, 0.5, 0.25, 0.15)
_RIDGE = 2.0


@dataclass(frozen=True)
class Guess:
    """One autoregression for all channels, conditioned on every observed frame.

    Attributes
    ----------
    values
        (frames, channels), filled.
    variance
        (frames,): the error variance as a share of the signal's; 0 where observed.
    innovations
        (steps, channels): what the autoregression could not predict, from just before the scan to just after it.
    response
        (missing, steps): how far each missing frame moves when an innovation is expected to be 1 rather than 0.
    """

    values: np.ndarray
    variance: np.ndarray
    innovations: np.ndarray
    response: np.ndarray

    def coupling(self) -> np.ndarray:
        """(missing, channels): the change once each channel's innovations may lead and lag the others'."""
        errors = self.innovations
        scatter = errors.T @ errors
        ridge = _RIDGE * scatter.diagonal().mean() + 1e-9
        scaled = errors @ np.linalg.inv(scatter + ridge * np.eye(len(scatter)))
        expected = np.zeros_like(errors)
        for lag, weight in enumerate(_LAG_WEIGHTS, start=1):
            lagged = weight * errors[:-lag].T @ errors[lag:]
            expected[lag:] += scaled[:-lag] @ lagged
            expected[:-lag] += scaled[lag:] @ lagged.T
        return self.response @ expected


def condition(values: np.ndarray, missing: np.ndarray) -> Guess:
    """Fill (frames, channels) values, 0 where ``missing``, so that their squared innovations are least."""
    weights, unexplained = _autoregression(values, missing)
    order = len(weights) - 1
    # The frames just outside the scan are unknown too; only beyond them is the signal taken to be 0.
    margin = max(order, _LEAST_MARGIN)
    padded = np.zeros((len(values) + 2 * margin + order, values.shape[1]))
    padded[margin : margin + len(values)] = values
    innovations = convolve1d(padded, weights, axis=0, mode="constant", origin=-(len(weights) // 2))
    unknown = np.flatnonzero(np.concatenate([np.ones(margin), missing, np.ones(margin)]))
    effect = np.zeros((len(unknown), len(innovations)))
    effect[np.arange(len(unknown))[:, None], unknown[:, None] + np.arange(order + 1)] = weights
    covariance = np.linalg.inv(effect @ effect.T)
    response = covariance @ effect
    solution = -response @ innovations
    inside = slice(margin, -margin)
    filled, variance = values.copy(), np.zeros(len(values))
    filled[missing] = solution[inside]
    variance[missing] = np.minimum(unexplained * covariance.diagonal()[inside], 1)
    return Guess(filled, variance, innovations + effect.T @ solution, response[inside])


def _autoregression(values: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, float]:
    """The filter that whitens the values, and the share of variance it leaves.

    An information criterion picks the order, among those with two gapless stretches for each coefficient.
    """
    runs = run_lengths(~missing)
    highest = next(order for order in range(HIGHEST_ORDER, -1, -1) if (runs > order).sum() >= 2 * order)
    scatter = values.T @ values
    if np.square(values[runs > highest]).sum() < 1e-9:
        return np.ones(1), 1.0
    independent_channels = scatter.trace() ** 2 / np.square(scatter).sum()
    correlation = _lagged_correlation(values, runs, highest)
    misfit = 2 * np.log(np.linalg.cholesky(correlation).diagonal()) * independent_channels * (runs > highest).sum()
    order = int(np.argmin(misfit + _ORDER_PENALTY * np.arange(highest + 1)))
    weights = np.linalg.inv(correlation if order == highest else _lagged_correlation(values, runs, order))[0]
    return weights / weights[0], 1 / weights[0]


def _lagged_correlation(values: np.ndarray, runs: np.ndarray, order: int) -> np.ndarray:
    """Between the frames of every gapless stretch of ``order`` + 1, read both ways."""
    stretches = values[np.arange(order + 1)[:, None] + np.flatnonzero(runs > order) - order].reshape(order + 1, -1)
    lagged = stretches @ stretches.T
    return (lagged + lagged[::-1, ::-1]) / (2 * lagged.diagonal().mean()) + _NOISE_FLOOR * np.eye(order + 1)
