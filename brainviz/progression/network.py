"""The SDE-guided spatio-temporal GNN with its importance probabilities (equations 3 to 8 of the fMRI paper)."""

from typing import Literal, NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from brainviz.learning.pairs import pair_ends, to_matrices
from brainviz.progression.graphs import Batch
from brainviz.progression.sde import Cell, NeuralSDE

WIDTH = 16

#: How H crosses a gap. The ablations drop the noise, or all memory of earlier visits.
Dynamics = Literal["sde", "ode", "static"]


class Output(NamedTuple):
    #: (passes, scans read): log odds after each scan, from it and those before. Pass 0 is masked by P_X and P_A.
    logit: Tensor
    #: (scans, 2 * edges): P_A before its sigmoid, for each edge in one direction and then in the other.
    edge_logit: Tensor
    #: (scans read, 32): the masked pass's pooled node features.
    embedding: Tensor


class _Norm(nn.Module):
    """Batch normalisation that skips padding. Its statistics start at the first batch's, as 1 is far too large."""

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("running_mean", torch.zeros(2 * WIDTH))
        self.register_buffer("running_var", torch.ones(2 * WIDTH))
        self.register_buffer("num_batches_tracked", torch.tensor(0))

    def forward(self, x: Tensor, share: Tensor) -> Tensor:
        mean, variance = self.running_mean, self.running_var
        if self.training:
            mean = share @ x
            variance = share @ (x - mean).square()
            momentum = torch.where(self.num_batches_tracked > 0, 0.3, 1.0)
            self.running_mean += momentum * (mean.detach() - self.running_mean)
            self.running_var.mul_(1 - momentum).add_(momentum * variance.detach())
            self.num_batches_tracked += 1
        return (x - mean) * (variance + 1e-8).rsqrt()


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
        self.cell = Cell(WIDTH, WIDTH)
        self.classifier = nn.Sequential(
            nn.Linear(2 * WIDTH, 64), nn.ReLU(), nn.Linear(64, 16), nn.ReLU(), nn.Dropout(0.5), nn.Linear(16, 1)
        )
        self.norms = nn.ModuleList(_Norm() for _ in range(2 * mended))  # one for each pass
        if mended:
            with torch.no_grad():
                self.cell.bias_hh[WIDTH : 2 * WIDTH] = 3  # the update gate
                self.output.weight *= 0.2
                self.output.bias.zero_()

    @property
    def output(self) -> nn.Linear:
        return cast(nn.Linear, self.classifier[-1])

    def forward(self, batch: Batch, *, unmasked_too: bool = False, read: Tensor | None = None) -> Output:
        """With ``read``, only the scans at those places in the batch are convolved and classified."""
        regions, features = self.feature_logit.shape
        x = to_matrices(batch.features) if batch.features.dim() == 2 else batch.features
        a, b = (end.expand(len(x), -1).gather(1, batch.edges) for end in pair_ends(regions, x.device))
        target, source = torch.cat([a, b], dim=1), torch.cat([b, a], dim=1)

        mask = torch.sigmoid(self.feature_logit)
        halves = ((self.edge_scorer.T * mask[:, None]) @ x.permute(1, 2, 0)).permute(1, 2, 0).contiguous()
        edge_logit = halves[0].gather(1, target) + halves[1].gather(1, source)
        filters, present = self._evolve(x, mask, batch, unmasked_too), batch.rows >= 0

        parts = (x, filters, batch.weights, edge_logit, target, source, present)
        x, filters, weights, logit, target, source, present = (
            parts if read is None else (part.index_select(0, read) for part in parts)
        )
        weights = weights.repeat(1, 2)
        passes = [(x * mask, weights * torch.sigmoid(logit))] + [(x, weights)] * unmasked_too
        pooled = []
        for (nodes, values), filter_ in zip(passes, filters.unbind(1), strict=True):
            z = torch.sigmoid(_convolve(nodes @ filter_.mT / features**0.5, values, target, source))
            pooled.append(torch.cat([z.max(1).values, z.mean(1)], dim=-1))
        if self.norms:
            pooled = [norm(one, present / present.sum()) for norm, one in zip(self.norms, pooled, strict=False)]
        return Output(self.classifier(torch.stack(pooled)).squeeze(-1), edge_logit, pooled[0])

    def _evolve(self, x: Tensor, mask: Tensor, batch: Batch, unmasked_too: bool) -> Tensor:
        """H at every scan, (scans, passes, 16, features): the SDE over the gap, then the recurrent cell."""
        summary = self.summary.T.contiguous() / len(mask) ** 0.5
        states: list[Tensor] = []
        for nodes, gap in zip(x.split(batch.sizes), batch.gap.split(batch.sizes), strict=True):
            passes = [nodes * mask] + [nodes] * unmasked_too
            visit = torch.stack([torch.bmm(summary.expand(len(gap), -1, -1), one) for one in passes], dim=1)
            carried = states and self.dynamics != "static"
            state = self.sde(states[-1][: len(gap)], gap) if carried else self.start.T.contiguous()[None, None]
            states.append(self.cell(visit, state))
        return torch.cat(states)

    def penalties(self, output: Output, present: Tensor) -> tuple[Tensor, Tensor]:
        """The sparsity and entropy losses, each the mean over P_X plus the mean over the ``present`` scans' P_A."""
        regions = torch.ones_like(self.feature_logit[:, 0])
        sparsity = entropy = output.logit.new_zeros(())
        for logit, counted in ((self.feature_logit, regions), (output.edge_logit, present)):
            probability, share = torch.sigmoid(logit), counted / counted.sum()
            sparsity = sparsity + probability.mean(1) @ share
            entropy = entropy + (softplus(logit) - probability * logit).mean(1) @ share
        return sparsity, entropy


def _convolve(nodes: Tensor, values: Tensor, target: Tensor, source: Tensor) -> Tensor:
    """D^-1/2 (A + I) D^-1/2 times ``nodes`` (scans, regions, width), where A holds ``values`` at its edges."""
    scans, regions, _ = nodes.shape
    scale = values.new_ones(scans, regions).scatter_add(1, target, values).rsqrt().unsqueeze(-1)
    adjacency = values.new_zeros(scans, regions * regions).scatter_add_(1, target * regions + source, values)
    nodes = scale * nodes
    return scale * torch.baddbmm(nodes, adjacency.view(scans, regions, regions), nodes)
