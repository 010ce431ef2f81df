"""Brain-TokenGT (Dong et al. 2023): a transformer over the regions and edges of all of a person's scans."""

import numpy as np
import torch
from torch import Tensor, nn

from brainviz.learning.pairs import pair_ends, to_matrices
from brainviz.progression.baselines.base import WIDTH, Baseline, Output, TopK, pick, with_self_loops
from brainviz.progression.graphs import Graphs

_SPATIAL_TOKENS = 180
#: Attention costs the square of the tokens, so a training step sees a random sample of at most this many.
_TRAINING_TOKENS = 192


class BrainTokenGt(Baseline):
    learning_rate = 0.001
    patience = 10
    identifiers: Tensor

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.nodes = _EvolveGcn(regions)
        self.edges = nn.Linear(3, WIDTH)
        self.pool = TopK(WIDTH)
        self.register_buffer("identifiers", nn.init.orthogonal_(torch.empty(regions, regions)) * regions**0.5)
        self.identify = nn.Linear(regions, 2 * WIDTH, bias=False)
        self.types = nn.Parameter(0.02 * torch.randn(4, WIDTH))  # node, spatial, temporal, and the graph token
        self.encoder = nn.Sequential(
            *(nn.TransformerEncoderLayer(WIDTH, 1, 2 * WIDTH, 0.0, batch_first=True, norm_first=True) for _ in range(2))
        )
        self.classifier = nn.Linear(WIDTH, 1)

    def visits(self, graphs: Graphs, rows: np.ndarray) -> np.ndarray:
        return rows - np.repeat(graphs.first, graphs.count)[rows] + 1

    def forward(self, graphs: Graphs, rows: np.ndarray) -> Output:
        tokens = self._tokens(graphs, rows[:, None] + np.arange(1 - self.visits(graphs, rows)[0], 1))
        if self.training and tokens.shape[1] > _TRAINING_TOKENS:
            tokens = pick(tokens, torch.rand_like(tokens[..., 0]).topk(_TRAINING_TOKENS, sorted=False).indices)
        embedding = self.encoder(torch.cat([self.types[3].expand(len(rows), 1, -1), tokens], dim=1)).mean(1)
        return Output(self.classifier(embedding).squeeze(1), embedding)

    def _tokens(self, graphs: Graphs, history: np.ndarray) -> Tensor:
        """(people, tokens, width) for the scans in ``history`` (people, visits)."""
        regions, rows = len(self.identifiers), history.ravel()
        features, edges, weights = graphs.features[rows], graphs.edges[rows], graphs.weights[rows]
        adjacency = with_self_loops(edges, (weights > 0).float(), regions)
        nodes = self.nodes(to_matrices(features).unflatten(0, history.shape), adjacency.unflatten(0, history.shape))

        ends = torch.stack([end.take(edges).unflatten(0, history.shape) for end in pair_ends(regions, edges.device)])
        values = torch.stack([features.gather(1, edges), weights, torch.zeros_like(weights)], dim=1)
        spatial, temporal = _hypergraph_means(values.unflatten(0, history.shape), ends, regions)
        spatial, kept, _ = self.pool(self.edges(spatial.flatten(1, 2)), _SPATIAL_TOKENS)

        first, second = self.identify(self.identifiers).chunk(2, dim=1)
        a, b = (end.flatten(1).gather(1, kept) for end in ends)
        own = first + second
        kinds = (
            (nodes + own).flatten(1, 2),
            spatial + nn.functional.embedding(a, first) + nn.functional.embedding(b, second),
            (self.edges(temporal) + own).flatten(1, 2),
        )
        return torch.cat([tokens + kind for tokens, kind in zip(kinds, self.types[:3], strict=True)], dim=1)


class _EvolveGcn(nn.Module):
    """EvolveGCN-H: a graph convolution whose weight matrix a GRU updates from a summary of each visit's nodes."""

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.empty(WIDTH, regions).uniform_(-1, 1) / regions**0.5)
        self.summary = TopK(regions)
        self.cell = nn.GRUCell(regions, regions)
        # With its update gate half open, an untrained cell buries the learned start under each scan's noise.
        nn.init.constant_(self.cell.bias_hh[regions : 2 * regions], 5.0)

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        """(people, visits, regions, width), from two tensors of (people, visits, regions, regions)."""
        people, visits, regions, _ = x.shape
        summary = self.summary(x.flatten(0, 1), WIDTH)[0].unflatten(0, (people, visits))
        summary = summary[:, :, torch.arange(WIDTH, device=x.device) % regions]  # a small atlas repeats its nodes
        states = [self.start.repeat(people, 1)]
        for visit in summary.unbind(1):
            states.append(self.cell(visit.flatten(0, 1), states[-1]))
        weights = torch.stack([state.unflatten(0, (people, WIDTH)) for state in states[1:]], dim=1)
        scale = adjacency.sum(-1, keepdim=True).rsqrt()
        return (scale * (adjacency @ (scale * (x @ weights.mT)))).relu()


def _hypergraph_means(spatial: Tensor, ends: Tensor, regions: int) -> tuple[Tensor, Tensor]:
    """The averaging of a hypergraph convolution whose nodes are the edges and whose hyperedges are the regions.

    Each edge gets the mean of its own values and of the mean values of the edges at either end.

    Parameters
    ----------
    spatial
        (people, visits, 3, edges). The last of the three values is 0; a temporal edge has (0, 0, 1).
    ends
        (2, people, visits, edges)

    Returns
    -------
    The spatial edges, (people, visits, edges, 3), and the temporal ones, (people, visits - 1, regions, 3).
    """
    temporal = spatial.new_tensor([0, 0, 1])[:, None]
    total = spatial.new_zeros(*spatial.shape[:3], regions)
    degree = torch.zeros_like(total[:, :, :1])
    for side in (slice(1, None), slice(-1)):
        total[:, side] += temporal
        degree[:, side] += 1
    indices = [end.unsqueeze(2).expand_as(spatial) for end in ends]
    for index in indices:
        total.scatter_add_(3, index, spatial)
        degree.scatter_add_(3, index[:, :, :1], torch.ones_like(spatial[:, :, :1]))
    mean = total / degree.clamp_min(1)
    spatial = spatial + mean.gather(3, indices[0]) + mean.gather(3, indices[1])
    return spatial.mT / 3, (temporal + mean[:, 1:] + mean[:, :-1]).mT / 3
