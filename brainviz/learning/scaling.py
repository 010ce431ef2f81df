"""Standardising connectivity with statistics from the training scans."""

import torch
from torch import Tensor, nn

_LIMIT = 6.0
#: Fitting copies its input several times over, so it takes this many pairs at a time.
_PAIRS_AT_ONCE = 512


class Standardise(nn.Module):
    """Centre each pair, hold it within six deviations, and scale it. What is missing or never varied stands at 0.

    With ``jointly``, one scale serves all pairs. That suits tangent values, which already share a unit.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, pairs: int, *, jointly: bool) -> None:
        super().__init__()
        self.jointly = jointly
        self.register_buffer("mean", torch.zeros(pairs))
        self.register_buffer("deviation", torch.ones(pairs))

    def fit(self, x: Tensor) -> None:
        parts = x.split(_PAIRS_AT_ONCE, dim=1)
        means = [part.nanmean(0).nan_to_num() for part in parts]
        variances = [(part - mean).square_().nanmean(0) for part, mean in zip(parts, means, strict=True)]
        self.mean, deviation = torch.cat(means), torch.cat(variances).sqrt()
        self.deviation = torch.where(deviation > 1e-5, deviation, 0)

    def forward(self, x: Tensor) -> Tensor:
        scale = self.deviation.square().mean().sqrt() if self.jointly else self.deviation
        limit = _LIMIT * self.deviation
        return (x - self.mean).nan_to_num_().clamp_(-limit, limit).div_(scale.clamp_min(1e-5))
