"""BrainGNN (Li et al. 2021): region-aware convolutions and top-k pooling on one scan."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

from brainviz.learning.pairs import to_matrices
from brainviz.progression.baselines.base import WIDTH, Baseline, Output, TopK, pick, with_self_loops
from brainviz.progression.graphs import Graphs

_BASES = 8
_POOLING_WEIGHT = _CONSISTENCY_WEIGHT = 0.1


class BrainGnn(Baseline):
    learning_rate = 0.01
    weight_decay = 0.005
    rate_decay = 0.5
    patience = 15

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(_RegionConvolution(regions, features) for features in (regions, WIDTH))
        self.pools = nn.ModuleList(TopK(WIDTH) for _ in range(2))
        self.classifier = nn.Sequential(*_dense(4 * WIDTH, 32), *_dense(32, 512), nn.Linear(512, 1))

    def visits(self, graphs: Graphs, rows: np.ndarray) -> np.ndarray:
        return np.ones_like(rows)

    def forward(self, graphs: Graphs, rows: np.ndarray) -> Output:
        nodes = to_matrices(graphs.features[rows])
        adjacency = with_self_loops(graphs.edges[rows], graphs.weights[rows], nodes.shape[1])
        region: Tensor | None = None
        pooled, scores = [], []
        for convolve, pool in zip(self.convolutions, self.pools, strict=True):
            if region is not None:
                adjacency = _two_steps(adjacency, region)
            nodes, region, score = pool(convolve(nodes, adjacency, region), _half(nodes.shape[1]))
            pooled += [nodes.amax(1), nodes.mean(1)]
            scores.append(score)
        embedding = torch.cat(pooled, dim=1)
        return Output(self.classifier(embedding).squeeze(1), embedding, tuple(scores))

    def penalty(self, output: Output, label: Tensor) -> Tensor:
        """Push kept scores to 1 and dropped ones to 0, and make the first block's scores alike within a class."""
        pooling = label.new_zeros(())
        for score in output.scores:
            ranked, kept = score.sort(descending=True).values, _half(score.shape[1])
            pooling = pooling + 2 * softplus(torch.cat([-ranked[:, :kept], ranked[:, kept:]], dim=1)).mean()
        member = torch.stack([1 - label, label])
        share = member / member.sum(1, keepdim=True).clamp_min(1)
        first = torch.sigmoid(output.scores[0])
        variance = share @ first**2 - (share @ first) ** 2
        return _POOLING_WEIGHT * pooling + _CONSISTENCY_WEIGHT * variance.sum()


class _RegionConvolution(nn.Module):
    """Each region has its own weight matrix, a non-negative mix of shared bases, plus one that all have in full."""

    def __init__(self, regions: int, features: int) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.empty(regions, _BASES).uniform_(-1, 1) / regions**0.5)
        self.bases = nn.Parameter(torch.empty(_BASES + 1, features * WIDTH).uniform_(-1, 1) / _BASES**0.5)
        self.bias = nn.Parameter(torch.zeros(WIDTH))

    def forward(self, nodes: Tensor, adjacency: Tensor, region: Tensor | None) -> Tensor:
        """``region`` (scans, nodes) says which region each node is, once pooling has dropped some."""
        weights = (pad(self.mix.relu(), (0, 1), value=1) @ self.bases).unflatten(1, (-1, WIDTH))
        if region is not None:
            spread = nodes.new_zeros(len(nodes), len(weights), nodes.shape[2])
            nodes = spread.scatter(1, region.unsqueeze(-1).expand_as(nodes), nodes)
        messages = (nodes.transpose(0, 1) @ weights).transpose(0, 1)
        if region is not None:
            messages = pick(messages, region)
        attention = adjacency.clamp_max(80).exp_().mul_(adjacency.sign())  # a softmax over the edges that exist
        return attention @ messages / attention.sum(-1, keepdim=True) + self.bias


def _two_steps(adjacency: Tensor, kept: Tensor) -> Tensor:
    """Square A + I among the ``kept`` nodes, and put self-loops of 1 in place of its diagonal."""
    adjacency = pick(pick(adjacency, kept).mT, kept)
    squared = adjacency @ adjacency
    squared.diagonal(dim1=1, dim2=2).fill_(1)
    return squared


def _half(nodes: int) -> int:
    return -(-nodes // 2)


def _dense(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs), nn.ReLU(), nn.BatchNorm1d(outputs), nn.Dropout(0.5)]
