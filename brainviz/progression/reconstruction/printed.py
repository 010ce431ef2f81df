"""The latent SDE as the paper prints it (equations 1 and 2)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from brainviz.progression.reconstruction.base import Estimate, Reconstructor, count_steps
from brainviz.progression.reconstruction.gaps import Signal, standardise
from brainviz.progression.reconstruction.latent import draw_start, perceptron, solve

_ENCODER_WIDTH, _WIDTH = 32, 16
_BATCH, _RATE, _KL_WEIGHT = 32, 1e-3, 1e-2
_MOST_FRAMES = 24_000  # solver steps in one fit
_SECONDS_IN_UNIT, _USUAL_TR = 60.0, 2.0


class PrintedSDE(Reconstructor):
    """A GRU reads the observed frames and gives one start state, from which the SDE draws the whole scan."""

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.encoder = nn.GRU(regions, _ENCODER_WIDTH)
        self.posterior = perceptron(_ENCODER_WIDTH, _WIDTH, 2 * _WIDTH)
        self.field = perceptron(_WIDTH, _WIDTH, 2 * _WIDTH)
        self.decoder = nn.Linear(_WIDTH, regions)
        for parameter in self.decoder.parameters():
            nn.init.zeros_(parameter)

    def forward(self, signals: Sequence[Signal]) -> tuple[list[Tensor], Tensor]:
        """Each scan's frames (frames, regions), and the KL divergence of the start states."""
        # Read backward, so that the frames nearest to the start state come last.
        observed = [self._tensor(signal.scores[~signal.missing]).flip(0) for signal in signals]
        states, _ = self.encoder(pad_sequence(observed))
        last = states[[len(frames) - 1 for frames in observed], range(len(signals))]
        start, divergence = draw_start(self.posterior(last), self.training)
        step = self._tensor(np.nan_to_num([[signal.tr] for signal in signals], nan=_USUAL_TR) / _SECONDS_IN_UNIT)
        root = step.sqrt()

        def field(_: int, state: Tensor) -> tuple[Tensor, Tensor]:
            drift, diffusion = self.field(state).chunk(2, dim=-1)
            return drift * step, diffusion.sigmoid() * root

        path = solve(field, start, max(len(signal.scores) for signal in signals), self.training)
        frames = self.decoder(path).unbind(1)
        return [scan[: len(signal.scores)] for scan, signal in zip(frames, signals, strict=True)], divergence

    def learn(self, series: Sequence[np.ndarray], tr: Sequence[float], rng: np.random.Generator) -> None:
        def loss() -> Tensor:
            signals = [standardise(series[row], tr[row]) for row in rng.permutation(len(series))[:_BATCH]]
            scans, divergence = self(signals)
            errors = [
                (scan - self._tensor(signal.scores)).square() * self._tensor(np.outer(~signal.missing, signal.varying))
                for scan, signal in zip(scans, signals, strict=True)
            ]
            return torch.cat(errors).mean() + _KL_WEIGHT * divergence

        self._descend(loss, count_steps(len(series), _MOST_FRAMES / max(map(len, series))), _RATE)

    def estimate(self, signals: Sequence[Signal]) -> list[Estimate]:
        scans, _ = self(signals)
        return [Estimate(scan.cpu().numpy()[signal.missing]) for scan, signal in zip(scans, signals, strict=True)]
