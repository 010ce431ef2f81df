"""GIN, GAT, attention pooling and a classifier, as in section 3 of the manifold paper, and its ablations."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch_geometric.nn import DenseGATConv, DenseGCNConv, DenseGINConv

Variant = Literal["full", "sum_pool", "no_gat", "gcn", "no_gin"]

GIN_WIDTH, GAT_WIDTH, CLASSIFIER_WIDTH = 128, 64, 32


class OneHeadGat(DenseGATConv):
    """PyG's dense layer for one head and graphs that have their self-loops, in fewer passes over the region pairs."""

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        x = self.lin(x)
        source, target = (x @ torch.stack([self.att_src.flatten(), self.att_dst.flatten()], dim=1)).unbind(-1)
        # A pair without an edge starts so far below zero that it stays there through the leaky ReLU.
        logits = (adjacency.detach() - 1).mul_(1e30).add_(source.contiguous().unsqueeze(-2)).add_(target.unsqueeze(-1))
        logits = nn.functional.leaky_relu_(logits, self.negative_slope)
        return (logits.softmax(-1) @ x).add_(self.bias)


class GinGat(nn.Module):
    def __init__(self, regions: int, variant: Variant = "full") -> None:
        super().__init__()
        self.variant = variant
        self.width = GIN_WIDTH if variant == "no_gat" else GAT_WIDTH
        if variant == "gcn":
            self.gcn = DenseGCNConv(regions, GIN_WIDTH)
        elif variant != "no_gin":
            # Node features are one-hot, so the GIN's first linear layer is a table of one vector a region, which can
            # be applied before the sum over neighbours.
            self.regions = nn.Linear(regions, GIN_WIDTH)
            self.gin = DenseGINConv(nn.Identity())
            self.update = nn.Sequential(nn.ReLU(inplace=True), nn.Linear(GIN_WIDTH, GIN_WIDTH), nn.ReLU(inplace=True))
        if variant != "no_gat":
            self.gat = OneHeadGat(regions if variant == "no_gin" else GIN_WIDTH, GAT_WIDTH)
        if variant != "sum_pool":
            self.gate = nn.Linear(self.width, 1)
        self.classifier = nn.Sequential(
            nn.Linear(self.width, CLASSIFIER_WIDTH), nn.ReLU(), nn.Linear(CLASSIFIER_WIDTH, 1)
        )

    def embed(self, adjacency: Tensor) -> Tensor:
        """Binary graphs with self-loops, (graphs, regions, regions), to (graphs, width)."""
        nodes = self._encode(adjacency)
        if self.variant != "no_gat":
            nodes = self.gat(nodes, adjacency).relu_()
        if self.variant == "sum_pool":
            return nodes.sum(1)
        return (self.gate(nodes).mT.softmax(-1) @ nodes).squeeze(1)

    def forward(self, adjacency: Tensor) -> Tensor:
        """Each graph's log odds of the last stage."""
        return self.classifier(self.embed(adjacency)).squeeze(-1)

    def _encode(self, adjacency: Tensor) -> Tensor:
        """The node features after the first layer, or the one-hot ones where there is none."""
        if self.variant in ("gcn", "no_gin"):
            one_hot = torch.eye(adjacency.shape[-1], device=adjacency.device)
            return self.gcn(one_hot, adjacency, add_loop=False).relu() if self.variant == "gcn" else one_hot
        # All graphs share the table, so their rows stack into one product.
        sums = self.gin(self.regions.weight.T, adjacency.flatten(0, 1), add_loop=False)[0]
        return self.update(sums + self.regions.bias).unflatten(0, adjacency.shape[:2])
