"""A latent state: drawing its start, and carrying it through time with torchsde."""

from collections.abc import Callable
from itertools import pairwise
from types import SimpleNamespace

import torch
import torchsde
from torch import Tensor, nn

#: The frame and the state (rows, width) to the drift and the diagonal diffusion, both per frame.
Field = Callable[[int, Tensor], tuple[Tensor, Tensor]]


def perceptron(*widths: int) -> nn.Sequential:
    """Linear layers with tanh between them."""
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.Tanh())]
    return nn.Sequential(*layers[:-1])


def draw_start(posterior: Tensor, noisy: bool) -> tuple[Tensor, Tensor]:
    """A start state from means and deviations side by side, and its KL divergence from N(0, 1) for each value."""
    mean, raw = posterior.chunk(2, dim=-1)
    sd = nn.functional.softplus(raw - 2) + 1e-4
    divergence = ((mean.square() + sd.square() - 1) / 2 - sd.log()).mean()
    return (mean + sd * torch.randn_like(mean) if noisy else mean), divergence


def solve(field: Field, start: Tensor, frames: int, noisy: bool) -> Tensor:
    """The state at each frame, (frames, rows, width), by one Euler-Maruyama step a frame. Without noise, the drift."""
    sde = SimpleNamespace(noise_type="diagonal", sde_type="ito", f_and_g=lambda time, state: field(int(time), state))
    times = torch.arange(frames, dtype=start.dtype, device=start.device)
    return torchsde.sdeint(sde, start, times, bm=_Increments(start, noisy), method="euler", dt=1.0)


class _Increments:
    """Brownian increments over unit steps from torch's own generator, which torchsde's Brownian motion does not use.

    Euler asks for each step once, so nothing has to be remembered.
    """

    levy_area_approximation = "none"

    def __init__(self, state: Tensor, noisy: bool) -> None:
        self.shape, self._state = state.shape, state
        self._draw = torch.randn_like if noisy else torch.zeros_like

    def __call__(self, *_: Tensor) -> Tensor:
        return self._draw(self._state)
