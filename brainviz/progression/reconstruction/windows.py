"""Networks that work only on short windows around the gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from brainviz.progression.reconstruction.base import Estimate, Reconstructor, count_steps, draw_trials
from brainviz.progression.reconstruction.gaps import Signal, run_lengths

#: The frames that one window fills. A longer gap takes several windows.
SPAN = 6
_KL_WEIGHT = 1e-3
_MOST_TRIALS = 256


@dataclass(frozen=True)
class Channels:
    """A scan as the channels that a network reads: its regions, or mixtures of them.

    Attributes
    ----------
    values
        What is known of the frames, as one or more (frames, channels) arrays.
    doubt
        (frames,): how little that is, from 0 (observed) to 1.
    loadings
        (channels, regions): orthogonal rows that take channels back to regions.
    traits
        (channels, any): what else the network is told of each channel.
    rest
        The estimate of what the channels leave out of the missing frames.
    """

    values: tuple[np.ndarray, ...]
    doubt: np.ndarray
    loadings: np.ndarray
    traits: np.ndarray
    rest: Estimate


class WindowNetwork(Reconstructor):
    """``forward`` gives the channels' values (windows, channels, frames) and a KL divergence.

    It takes the values and then the doubt (windows, channels, frames, any), and the traits (windows, channels, any).
    A window holds ``before`` frames, then the `SPAN` that it fills, then ``after`` more.
    """

    before: ClassVar[int]
    after: ClassVar[int]
    batch: ClassVar[int]
    most_steps: ClassVar[int]
    rate: ClassVar[float] = 0.01
    #: The weight of the frames that the network was shown, beside the hidden ones.
    visible_weight: ClassVar[float] = 0.0

    def channels(self, signal: Signal) -> Channels:
        """By default, the regions as they are."""
        loadings = np.diag(signal.varying.astype(float))
        return Channels((signal.scores,), signal.missing, loadings, loadings[:, :0], Estimate(np.zeros(1)))

    def learn(self, series: Sequence[np.ndarray], tr: Sequence[float], rng: np.random.Generator) -> None:
        steps = count_steps(len(series), self.most_steps)
        parts = []
        for trial in draw_trials(series, tr, min(2 * len(series), _MOST_TRIALS), rng):
            signal = trial.signal
            channels, starts = self.channels(signal), _starts(signal.missing)
            power = np.square(channels.loadings).sum(axis=1)
            target = np.nan_to_num(trial.truth) @ channels.loadings.T / np.maximum(power, 1e-9)
            weight = np.outer(trial.hidden + self.visible_weight * ~signal.missing, power / power.mean())
            parts.append((*self._inputs(channels, starts), self._cut(target, starts), self._cut(weight, starts)))
        if not parts:
            return
        inputs, traits, targets, weights = (torch.cat(part) for part in zip(*parts, strict=True))
        if not self.visible_weight:
            weights[..., : self.before] = weights[..., self.before + SPAN :] = 0
        weights /= weights.mean()

        def loss() -> Tensor:
            rows = torch.as_tensor(rng.permutation(len(inputs))[: self.batch])
            values, divergence = self(inputs[rows], traits[rows])
            error = (weights[rows] * (values - targets[rows]).square()).mean()
            return error + _KL_WEIGHT * divergence

        self._descend(loss, steps, self.rate)

    def estimate(self, signals: Sequence[Signal]) -> list[Estimate]:
        views = [(self.channels(signal), _starts(signal.missing)) for signal in signals]
        inputs, traits = (torch.cat(part) for part in zip(*(self._inputs(*view) for view in views), strict=True))
        size = max(2048 // inputs.shape[1], 1)
        outputs = torch.cat([self(*part)[0] for part in zip(inputs.split(size), traits.split(size), strict=True)])
        by_scan = outputs.cpu().split([len(starts) for _, starts in views])
        estimates = []
        for signal, (channels, starts), windows in zip(signals, views, by_scan, strict=True):
            frames = np.flatnonzero(signal.missing)
            window = np.searchsorted(starts, frames, side="right") - 1
            values = windows.numpy()[window, :, self.before + frames - starts[window]]
            estimates.append(Estimate(values @ channels.loadings + channels.rest.mean, channels.rest.sd))
        return estimates

    def _inputs(self, channels: Channels, starts: np.ndarray) -> tuple[Tensor, Tensor]:
        values = [self._cut(array, starts) for array in channels.values]
        doubt = self._cut(channels.doubt[:, None], starts, outside=1)
        traits = self._tensor(channels.traits).expand(len(starts), -1, -1)
        return torch.stack([*values, doubt.expand_as(values[0])], dim=-1), traits

    def _cut(self, values: np.ndarray, starts: np.ndarray, outside: float = 0) -> Tensor:
        """(frames, channels) to (windows, channels, frames), with ``outside`` past the scan's ends."""
        frames = starts[:, None] + np.arange(-self.before, SPAN + self.after)
        inside = (frames >= 0) & (frames < len(values))
        return self._tensor(np.where(inside[..., None], values.take(frames, axis=0, mode="clip"), outside)).mT


def _starts(missing: np.ndarray) -> np.ndarray:
    """The first frame that each window fills."""
    return np.flatnonzero(run_lengths(missing) % SPAN == 1)
