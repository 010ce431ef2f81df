"""What every reconstruction offers, given its estimate of the missing frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from torch import Tensor, nn

from brainviz.learning.loop import train_network
from brainviz.progression.reconstruction.gaps import Signal, Trial, censored, hide_bursts, standardise

_SCANS_AT_ONCE = 32
_CALIBRATION_SCANS = 24


@dataclass(frozen=True)
class Grid:
    """A number of frames and the seconds between them."""

    frames: int
    tr: float


@dataclass(frozen=True)
class Estimate:
    """A scan's missing frames as z-scores: ``mean`` is (missing, regions), and ``sd`` broadcasts to that."""

    mean: np.ndarray
    sd: np.ndarray | float = 1.0


class Reconstructor(nn.Module):
    """Fills censored frames with each region's mean. The other methods override `learn` and `estimate`.

    A series is (frames, regions) in any units, where a censored frame is a row of NaN and a missing region a column
    of NaN. A TR is in seconds, or NaN when unknown.
    """

    #: The factor on a method's own deviation at which ±1.96 of them held 95% of hidden training values.
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("spread", torch.ones(()))

    def learn(self, series: Sequence[np.ndarray], tr: Sequence[float], rng: np.random.Generator) -> None:
        """Train the weights."""

    def estimate(self, signals: Sequence[Signal]) -> list[Estimate]:
        """The missing frames of scans that each have some."""
        return [Estimate(signal.scores[signal.missing]) for signal in signals]

    def fit(self, series: Sequence[np.ndarray], tr: Sequence[float], rng: np.random.Generator) -> None:
        """Learn from these scans, which need no gaps of their own. The work grows with their number, up to a cap."""
        self.learn(series, tr, rng)
        if trials := draw_trials(series, tr, min(len(series), _CALIBRATION_SCANS), rng):
            misses = []
            for trial, estimate in zip(trials, self._infer([trial.signal for trial in trials]), strict=True):
                missing = trial.signal.missing
                misses.append((np.abs(trial.truth[missing] - estimate.mean) / estimate.sd)[trial.known[missing]])
            self.spread.fill_(np.quantile(np.concatenate(misses), 0.95) / 1.96)

    def fill(self, series: Sequence[np.ndarray], tr: Sequence[float]) -> list[np.ndarray]:
        """The scans with their censored frames filled. Nothing else changes, and one with no gap is not copied."""
        return list(self.fill_each(series, tr))

    def fill_each(self, series: Sequence[np.ndarray], tr: Sequence[float]) -> Iterator[np.ndarray]:
        """`fill`, holding only a few filled scans at a time."""
        gapped = {row: seconds for row, seconds in enumerate(tr) if _fillable(series[row])}

        def filled() -> Iterator[np.ndarray]:
            rows = list(gapped)
            for start in range(0, len(rows), _SCANS_AT_ONCE):
                some = rows[start : start + _SCANS_AT_ONCE]
                signals = [standardise(series[row], gapped[row]) for row in some]
                yield from map(_insert, (series[row] for row in some), signals, self._infer(signals))

        made = filled()
        return (next(made) if row in gapped else scan for row, scan in enumerate(series))

    def resample(self, series: Sequence[np.ndarray], tr: Sequence[float], grid: Grid) -> list[np.ndarray]:
        """The filled scans at the grid's times, each (grid.frames, regions).

        Time past a scan's end is filled like any gap, and a cubic spline reads between frames. A scan whose TR is the
        grid's, or unknown, keeps its frames.
        """
        strides = np.nan_to_num(grid.tr / np.asarray(tr, dtype=float), nan=1.0)
        strides[np.isclose(strides, 1)] = 1
        extended = []
        for scan, stride in zip(series, strides, strict=True):
            lacking = max(ceil((grid.frames - 1) * stride) + 1 - len(scan), 0)
            extended.append(np.pad(scan, ((0, lacking), (0, 0)), constant_values=np.nan) if lacking else scan)
        return [
            scan[: grid.frames] if stride == 1 else _read_at(scan, np.arange(grid.frames) * stride)
            for scan, stride in zip(self.fill(extended, tr), strides, strict=True)
        ]

    def band(self, series: np.ndarray, tr: float) -> tuple[np.ndarray, np.ndarray]:
        """One filled scan and its standard deviation, in the scan's units. The deviation is 0 where it was observed."""
        signal = standardise(series, tr)
        sd = series * 0
        if not _fillable(series):
            return series, np.abs(sd)
        [estimate] = self._infer([signal])
        sd[signal.missing] = self.spread.item() * estimate.sd * signal.scale
        return _insert(series, signal, estimate), np.abs(sd)

    def _infer(self, signals: Sequence[Signal]) -> list[Estimate]:
        self.eval()
        with torch.no_grad():
            return self.estimate(signals)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.spread.device)

    def _descend(self, loss: Callable[[], Tensor], steps: int, rate: float) -> None:
        """Take AdamW steps, each on a fresh ``loss``, at a rate that falls to zero."""
        optimizer = torch.optim.AdamW(self.parameters(), lr=rate, fused=True)
        optimizer.register_step_pre_hook(self._clip)

        def epoch() -> Iterator[list[Tensor]]:
            for step in range(steps):
                optimizer.param_groups[0]["lr"] = rate * min(1, 2 * (1 - step / steps))
                yield [loss()]

        train_network(self, optimizer, epoch, epochs=1)

    def _clip(self, *_: object) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)


def count_steps(scans: int, most: float) -> int:
    """The training steps that a cohort is worth: a tenth of the most at 60 scans, and all of them from 190."""
    return ceil(most * min(scans / 600 * max(scans / 60, 1), 1))


def draw_trials(series: Sequence[np.ndarray], tr: Sequence[float], count: int, rng: np.random.Generator) -> list[Trial]:
    """Hide bursts in ``count`` scans, taken in turn in random order, less any with nothing to hide."""
    rows = np.resize(rng.permutation(len(series)), count).tolist()
    trials = (hide_bursts(series[row], tr[row], rng) for row in rows)
    return [trial for trial in trials if trial.known.any()]


def _fillable(series: np.ndarray) -> bool:
    return 0 < censored(series).sum() < len(series)


def _insert(series: np.ndarray, signal: Signal, estimate: Estimate) -> np.ndarray:
    filled = np.array(series)
    filled[signal.missing] = signal.centre + signal.scale * estimate.mean
    return filled


def _read_at(series: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """A filled scan at fractional frames."""
    signal = standardise(series, np.nan)
    scores = CubicSpline(np.arange(len(series)), signal.scores)(frames)
    return (signal.centre + signal.scale * scores).astype(series.dtype)
