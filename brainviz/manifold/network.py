"""GIN, GAT, attention pooling and a classifier, as in section 3 of the manifold paper."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import DenseGATConv, DenseGINConv

GIN_WIDTH, EMBEDDING_WIDTH, CLASSIFIER_WIDTH = 128, 64, 32


class GinGat(nn.Module):
    def __init__(self, regions: int) -> None:
        super().__init__()
        # Node features are one-hot, so the GIN's first linear layer is a table of one vector a region, which can be
        # applied before the sum over neighbours.
        self.regions = nn.Linear(regions, GIN_WIDTH)
        self.gin = DenseGINConv(nn.Identity())
        self.update = nn.Sequential(nn.ReLU(), nn.Linear(GIN_WIDTH, GIN_WIDTH), nn.ReLU())
        self.gat = DenseGATConv(GIN_WIDTH, EMBEDDING_WIDTH)
        self.gate = nn.Linear(EMBEDDING_WIDTH, 1)
        self.classifier = nn.Sequential(
            nn.Linear(EMBEDDING_WIDTH, CLASSIFIER_WIDTH), nn.ReLU(), nn.Linear(CLASSIFIER_WIDTH, 1)
        )

    def embed(self, adjacency: Tensor) -> Tensor:
        """Binary graphs with self-loops, (graphs, regions, regions), to (graphs, 64)."""
        nodes = self.update(self.gin(self.regions.weight.T, adjacency, add_loop=False) + self.regions.bias)
        nodes = torch.relu(self.gat(nodes, adjacency, add_loop=False))
        return (torch.softmax(self.gate(nodes), dim=1).mT @ nodes).squeeze(1)

    def forward(self, adjacency: Tensor) -> Tensor:
        """Each graph's log odds of the last stage."""
        return self.classifier(self.embed(adjacency)).squeeze(-1)
