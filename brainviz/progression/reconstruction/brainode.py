"""A re-implementation of BrainODE (arXiv 2405.00077), on windows around the gaps."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import DenseGraphConv

from brainviz.progression.reconstruction.gaps import Signal
from brainviz.progression.reconstruction.latent import draw_start, perceptron, solve
from brainviz.progression.reconstruction.windows import SPAN, Channels, WindowNetwork

_WIDTH = 16
_NEIGHBOURS = 5
_KERNEL = 3


class BrainODE(WindowNetwork):
    """Convolution, self-attention and a graph convolution give each region a start state, which an ODE carries on."""

    before, after, batch, most_steps = 3, 3, 4, 1200
    visible_weight = 0.25

    def __init__(self) -> None:
        super().__init__()
        tokens = (self.before + SPAN + self.after) // _KERNEL
        self.convolution = nn.Conv1d(2, _WIDTH, _KERNEL, stride=_KERNEL)
        self.positions = nn.Parameter(0.1 * torch.randn(tokens, _WIDTH))
        self.attention = nn.Linear(_WIDTH, 3 * _WIDTH)
        self.summary = nn.Linear(tokens * _WIDTH, 2 * _WIDTH)
        self.posterior = DenseGraphConv(2 * _WIDTH, 2 * _WIDTH, aggr="mean")
        self.drift = perceptron(_WIDTH, 20, 20, _WIDTH)
        self.decoder = perceptron(_WIDTH, 20, 1)

    def channels(self, signal: Signal) -> Channels:
        """The traits are the numbers of each region's most similar regions."""
        similarity = signal.scores.T @ signal.scores
        return replace(super().channels(signal), traits=np.argsort(-similarity)[:, 1 : _NEIGHBOURS + 1])

    def forward(self, inputs: Tensor, traits: Tensor) -> tuple[Tensor, Tensor]:
        windows, regions, frames, _ = inputs.shape
        tokens = self.convolution(inputs.flatten(0, 1).mT).mT + self.positions
        tokens = tokens + nn.functional.scaled_dot_product_attention(*self.attention(tokens).chunk(3, dim=-1))
        nodes = self.summary(tokens.reshape(windows, regions, -1)).tanh()
        adjacency = inputs.new_zeros(windows, regions, regions).scatter_(2, traits.long(), 1.0)
        start, divergence = draw_start(self.posterior(nodes, adjacency).flatten(0, 1), self.training)
        still = torch.zeros_like(start)
        path = solve(lambda _, state: (self.drift(state), still), start, frames, noisy=False)
        return self.decoder(path)[..., 0].T.reshape(windows, regions, frames), divergence
