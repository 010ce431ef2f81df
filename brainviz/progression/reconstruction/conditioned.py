"""The default: a latent SDE that is conditioned on the frames either side of a gap."""

import numpy as np
import torch
from scipy.linalg import eigh
from torch import Tensor, nn

from brainviz.progression.reconstruction.base import Estimate
from brainviz.progression.reconstruction.gaps import Signal
from brainviz.progression.reconstruction.latent import draw_start, perceptron, solve
from brainviz.progression.reconstruction.linear import condition
from brainviz.progression.reconstruction.windows import SPAN, Channels, WindowNetwork

MODES = 16
_LAGS = 3
_WIDTH = 16
_MOST_DIFFUSION = 0.1


class ConditionedSDE(WindowNetwork):
    """Regions move together, as the scan's leading principal components; each has a latent state across each gap.

    The scan's own autoregression, and the lagged coupling of its components, give a first guess. A bidirectional GRU
    reads it with the frames around it, sets the state's start and steers its drift. The decoder corrects the guess, in
    units of the guess's own deviation.
    """

    before, after, batch, most_steps = 3, 3, 12, 540
    rate = 0.02

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.GRU(3 + 2 * _LAGS, _WIDTH, bidirectional=True)
        self.posterior = nn.Linear(2 * _WIDTH, 2 * _WIDTH)
        self.field = perceptron(3 * _WIDTH, _WIDTH, 2 * _WIDTH)
        self.decoder = nn.Linear(_WIDTH, 1, bias=False)
        self.gain = nn.Parameter(torch.tensor(0.8))
        nn.init.zeros_(self.decoder.weight)

    def channels(self, signal: Signal) -> Channels:
        scores, missing = signal.scores, signal.missing
        regions, visible = scores.shape[1], max((~missing).sum(), 1)
        power, axes = eigh(scores.T @ scores / visible, subset_by_index=(max(regions - MODES, 0), regions - 1))
        axes *= np.where(axes.sum(axis=0) < 0, -1, 1)
        size = np.sqrt(np.maximum(power, 1e-9))
        modes, loadings = scores @ axes, (axes * size).T
        remainder = scores - modes @ axes.T
        guess, rest = condition(modes, missing), condition(remainder, missing)
        coupling = np.zeros_like(modes)
        coupling[missing] = guess.coupling()
        sd = np.sqrt(
            np.outer(guess.variance[missing], np.square(loadings).sum(axis=0))
            + np.outer(rest.variance[missing], np.square(remainder).sum(axis=0) / visible)
        )
        values, traits = (guess.values / size, coupling / size), _autocorrelations(guess.values)
        return Channels(values, np.sqrt(guess.variance), loadings, traits, Estimate(rest.values[missing], sd))

    def forward(self, inputs: Tensor, traits: Tensor) -> tuple[Tensor, Tensor]:
        features = torch.cat([inputs, traits[:, :, None].expand(-1, -1, inputs.shape[2], -1)], dim=-1)
        context = self.encoder(features.flatten(0, 1).transpose(0, 1))[0][self.before - 1 :].unbind()
        start, divergence = draw_start(self.posterior(context[0]), self.training)

        def field(frame: int, state: Tensor) -> tuple[Tensor, Tensor]:
            target, diffusion = self.field(torch.cat([state, context[frame + 1]], dim=-1)).chunk(2, dim=-1)
            return target - state / 2, _MOST_DIFFUSION * diffusion.sigmoid()

        path = solve(field, start, SPAN + 1, self.training)[1:]
        correction = nn.functional.pad(self.decoder(path)[..., 0].T, (self.before, self.after))
        guess, coupling, doubt = inputs.unbind(-1)
        return guess + self.gain * coupling + doubt * correction.reshape_as(guess), divergence


def _autocorrelations(modes: np.ndarray) -> np.ndarray:
    """(modes, 2 × lags): each mode's own, and how far they are from the pooled ones that the guess assumed."""
    lagged = np.stack([(modes[lag:] * modes[:-lag]).sum(axis=0) for lag in range(1, _LAGS + 1)], axis=1)
    energy = np.square(modes).sum(axis=0)[:, None] + 1e-9
    own = lagged / energy
    return np.hstack([own, 3 * (own - lagged.sum(axis=0) / energy.sum())])
