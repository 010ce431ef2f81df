"""The neural SDE that carries the convolution's weights across the gap between two visits."""

import torch
from torch import Tensor, nn

MONTHS_IN_UNIT = 24.0
EULER_STEPS = 3
_MOST_DIFFUSION = 0.2


class NeuralSDE(nn.Module):
    """dH = f(H) dt + g(H) dW with diagonal noise, where one small network gives f and g for each row of H."""

    def __init__(self, width: int, *, noisy: bool = True) -> None:
        super().__init__()
        self.noisy = noisy
        self.field = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 2 * width))

    def drift_and_diffusion(self, state: Tensor) -> tuple[Tensor, Tensor]:
        drift, diffusion = self.field(state).chunk(2, dim=-1)
        return drift, _MOST_DIFFUSION * torch.sigmoid(diffusion)

    def forward(self, state: Tensor, months: Tensor) -> Tensor:
        """Take Euler-Maruyama steps through each person's own gap.

        ``state`` is (passes, people, features, width) and ``months`` (people,). The passes share their noise. Out of
        training there is none, so a person's score is the same every time and in any company.
        """
        step = (months / (MONTHS_IN_UNIT * EULER_STEPS))[:, None, None]
        for _ in range(EULER_STEPS):
            drift, diffusion = self.drift_and_diffusion(state)
            state = torch.addcmul(state, drift, step)
            if self.training and self.noisy:
                state = torch.addcmul(state, diffusion, torch.randn_like(state[0]) * step.sqrt())
        return state
