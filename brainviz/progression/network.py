"""The SDE-guided spatio-temporal GNN with its importance probabilities (equations 3 to 8 of the fMRI paper)."""

from typing import Literal, NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from brainviz.learning.pairs import pair_ends, to_matrices
from brainviz.progression.graphs import Batch
from brainviz.progression.sde import NeuralSDE

WIDTH = 16

#: How H crosses a gap. The ablations drop the noise, or all memory of earlier visits.
Dynamics = Literal["sde", "ode", "static"]


class Output(NamedTuple):
    #: (passes, scans): log odds after each scan, from it and those before. Pass 0 is masked by P_X and P_A.
    logit: Tensor
    #: (scans, 2 * edges): P_A before its sigmoid, for each edge in one direction and then in the other.
    edge_logit: Tensor
    #: (scans, 32): the masked pass's pooled node features.
    embedding: Tensor


class _Norm(nn.BatchNorm1d):
    """Batch normalisation whose statistics start at the first batch's: the usual variance of 1 is far too large."""

    def __init__(self) -> None:
        super().__init__(2 * WIDTH, eps=1e-8, momentum=1.0, affine=False)

    def forward(self, input: Tensor) -> Tensor:
        output = super().forward(input)
        if self.training:
            self.momentum = 0.3
        return output


class SdeGnn(nn.Module):
    """A graph convolution whose weights H, (features, 16) for each person, evolve from visit to visit.

    Pooled sigmoids hardly differ between people, so as printed the classifier sits on a plateau for longer than early
    stopping waits. ``mended`` standardises them, and starts the cell remembering and the output quiet.
    """

    def __init__(self, regions: int, features: int, dynamics: Dynamics = "sde", *, mended: bool = False) -> None:
        super().__init__()
        self.dynamics = dynamics
        self.feature_logit = nn.Parameter(torch.zeros(regions, features))  # P_X before its sigmoid
        self.edge_scorer = nn.Parameter(torch.randn(features, 2) / features**0.5)  # v, one half for each end
        self.start = nn.Parameter(torch.empty(features, WIDTH).uniform_(-1, 1))
        self.summary = nn.Parameter(torch.randn(regions, WIDTH))  # pools the nodes into the cell's input
        self.sde = NeuralSDE(WIDTH, noisy=dynamics == "sde")
        self.cell = nn.GRUCell(WIDTH, WIDTH)
        self.classifier = nn.Sequential(
            nn.Linear(2 * WIDTH, 64), nn.ReLU(), nn.Linear(64, 16), nn.ReLU(), nn.Dropout(0.5), nn.Linear(16, 1)
        )
        self.norms = nn.ModuleList(_Norm() if mended else nn.Identity() for _ in range(2))  # one for each pass
        if mended:
            with torch.no_grad():
                self.cell.bias_hh[WIDTH : 2 * WIDTH] = 3  # the update gate
                self.output.weight *= 0.2
                self.output.bias.zero_()

    @property
    def output(self) -> nn.Linear:
        return cast(nn.Linear, self.classifier[-1])

    def forward(self, batch: Batch, *, unmasked_too: bool = False) -> Output:
        regions, features = self.feature_logit.shape
        x = to_matrices(batch.features) if batch.features.dim() == 2 else batch.features
        ends = pair_ends(regions, x.device)[:, batch.edges]
        target, source = torch.cat([ends, ends.flip(0)], dim=-1)
        weights = batch.weights.repeat(1, 2)

        masked = x * torch.sigmoid(self.feature_logit)
        halves = masked @ self.edge_scorer
        edge_logit = halves[..., 0].gather(1, target) + halves[..., 1].gather(1, source)
        passes = [(masked, weights * torch.sigmoid(edge_logit))] + [(x, weights)] * unmasked_too

        inputs = torch.stack([(self.summary.T @ nodes).mT for nodes, _ in passes]) / regions**0.5
        filters = self._evolve(inputs, batch) / features**0.5
        embeddings = [
            _convolve(nodes @ filter_, values, target, source)
            for (nodes, values), filter_ in zip(passes, filters, strict=True)
        ]
        z = torch.sigmoid(torch.stack(embeddings))
        pooled = torch.cat([z.max(-2).values, z.mean(-2)], dim=-1)
        pooled = torch.stack([norm(one) for norm, one in zip(self.norms, pooled, strict=False)])
        return Output(self.classifier(pooled).squeeze(-1), edge_logit, pooled[0])

    def _evolve(self, inputs: Tensor, batch: Batch) -> Tensor:
        """H at every scan, (passes, scans, features, 16): the SDE over the gap, then the recurrent cell."""
        states: list[Tensor] = []
        for visit, gap in zip(inputs.split(batch.sizes, dim=1), batch.gap.split(batch.sizes), strict=True):
            carried = states and self.dynamics != "static"
            state = self.sde(states[-1][:, : len(gap)], gap) if carried else self.start.expand_as(visit)
            states.append(self.cell(visit.reshape(-1, WIDTH), state.reshape(-1, WIDTH)).view(visit.shape))
        return torch.cat(states, dim=1)

    def penalties(self, output: Output) -> tuple[Tensor, Tensor]:
        """The sparsity and entropy losses, each the mean over P_X plus the mean over P_A."""
        sparsity = entropy = output.logit.new_zeros(())
        for logit in (self.feature_logit, output.edge_logit):
            probability = torch.sigmoid(logit)
            sparsity = sparsity + probability.mean()
            entropy = entropy + (softplus(logit) - probability * logit).mean()
        return sparsity, entropy


def _convolve(nodes: Tensor, values: Tensor, target: Tensor, source: Tensor) -> Tensor:
    """D^-1/2 (A + I) D^-1/2 times ``nodes`` (scans, regions, width), where A holds ``values`` at its edges."""
    scans, regions, _ = nodes.shape
    scale = values.new_ones(scans, regions).scatter_add(1, target, values).rsqrt().unsqueeze(-1)
    adjacency = values.new_zeros(scans, regions * regions).scatter_(1, target * regions + source, values)
    nodes = scale * nodes
    return scale * torch.baddbmm(nodes, adjacency.view(scans, regions, regions), nodes)
