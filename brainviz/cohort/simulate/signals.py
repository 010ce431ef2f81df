"""Resting signals with a given connectivity, and the frames that motion costs."""

from functools import cache

import numpy as np

from brainviz.cohort.simulate.designs import Design
from brainviz.cohort.simulate.person import DECIMALS, LARGEST

#: The time scale of the signal, and the share of its variance that is white.
_SECONDS = 4.0
_WHITE = 0.1
#: No scan loses more than this share of its frames; a worse one would have been repeated.
MOST_CENSORED = 0.35


def draw_series(rng: np.random.Generator, design: Design, mixing: np.ndarray, mean_fd: float) -> np.ndarray:
    """A float32 scan, (frames, regions), whose censored frames are NaN."""
    sources = _smoother(design.frames, design.tr) @ rng.standard_normal((design.frames, len(mixing)))
    steps = np.rint(sources @ mixing.T * 10**DECIMALS).clip(-LARGEST, LARGEST).astype(int)
    series = (steps / 10**DECIMALS).astype(np.float32)
    series[_draw_censored(rng, design.frames, mean_fd)] = np.nan
    return series


@cache
def _smoother(frames: int, tr: float) -> np.ndarray:
    """The matrix, (frames, frames), that turns white noise into a Matérn 3/2 process plus a little white noise."""
    time = np.arange(frames) * tr
    lag = np.sqrt(3) * np.abs(time[:, None] - time[None]) / _SECONDS
    return np.linalg.cholesky((1 - _WHITE) * (1 + lag) * np.exp(-lag) + _WHITE * np.eye(frames))


def _draw_censored(rng: np.random.Generator, frames: int, mean_fd: float) -> np.ndarray:
    """Which frames are lost, (frames,): bursts of two or more, whose number grows with the square of the motion."""
    censored = np.zeros(frames, dtype=bool)
    for _ in range(rng.poisson(0.3 * frames * mean_fd**2)):
        start, length = rng.integers(frames - 1), 1 + rng.geometric(1 / 3)
        if censored.sum() + length <= MOST_CENSORED * frames:
            censored[start : start + length] = True
    return censored
