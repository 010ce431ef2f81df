"""How the convolution's weights H move: a neural SDE across the gap between two visits, and a cell at each visit.

H is held transposed, as (people, passes, width, features). Its long axis is then the last in every product, which
makes these thin layers several times quicker than `nn.Linear` on its rows.
"""

from typing import cast

import torch
from torch import Tensor, nn

MONTHS_IN_UNIT = 24.0
EULER_STEPS = 3
_MOST_DIFFUSION = 0.2


def _layer(weight: Tensor, bias: Tensor, x: Tensor) -> Tensor:
    """A linear layer on the columns of ``x``, (matrices, inputs, columns)."""
    return torch.baddbmm(bias.unsqueeze(-1), weight.expand(len(x), -1, -1), x)


class NeuralSDE(nn.Module):
    """dH = f(H) dt + g(H) dW with diagonal noise, where one small network gives f and g for each row of H."""

    def __init__(self, width: int, *, noisy: bool = True) -> None:
        super().__init__()
        self.noisy = noisy
        self.field = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 2 * width))

    def forward(self, state: Tensor, months: Tensor) -> Tensor:
        """Take Euler-Maruyama steps through each person's own gap of ``months``, (people,).

        The passes share their noise. Out of training there is none, so a person's score is the same every time and in
        any company.
        """
        first, _, last = cast(list[nn.Linear], self.field)
        # tanh(a) is 2 sigmoid(2a) - 1, and the layers on either side absorb the constants. The sigmoid is far cheaper.
        inner = 2 * first.weight, 2 * first.bias
        drift, diffusion = zip((2 * last.weight).chunk(2), (last.bias - last.weight.sum(1)).chunk(2), strict=True)
        step = (months / (MONTHS_IN_UNIT * EULER_STEPS))[:, None, None, None]
        steps = step.expand(-1, state.shape[1], 1, 1).flatten(0, 1)
        drift = drift[0] * steps, drift[1] * steps[:, 0]
        spread = _MOST_DIFFUSION * step.sqrt()
        for _ in range(EULER_STEPS):
            hidden = _layer(*inner, state.flatten(0, 1)).sigmoid_()
            state = state + _layer(*drift, hidden).view_as(state)
            if self.training and self.noisy:
                noise = torch.randn_like(state[:, :1]).mul_(spread)
                state = torch.addcmul(state, _layer(*diffusion, hidden).sigmoid_().view_as(state), noise)
        return state


class Cell(nn.GRUCell):
    """A GRU on each row of H. A ``state`` of one person and one pass serves them all."""

    def forward(self, visit: Tensor, state: Tensor) -> Tensor:  # type: ignore[override]
        x, h = visit.flatten(0, 1), state.flatten(0, 1)
        reset, update, new = zip(
            *(tensor.chunk(3) for tensor in (self.weight_ih, self.bias_ih, self.weight_hh, self.bias_hh)), strict=True
        )

        def gate(from_x: Tensor, x_bias: Tensor, from_h: Tensor, h_bias: Tensor) -> Tensor:
            return torch.baddbmm(_layer(from_h, x_bias + h_bias, h), from_x.expand(len(x), -1, -1), x).sigmoid_()

        from_x, x_bias, from_h, h_bias = (2 * tensor for tensor in new)
        half = torch.addcmul(_layer(from_x, x_bias, x), gate(*reset), _layer(from_h, h_bias, h)).sigmoid_()
        return torch.lerp((2 * half).sub_(1), h, gate(*update)).view_as(visit)
