"""Each paper's model written the ordinary way: sparse PyG layers, and for SDE-GNN one subject at a time in torchsde.

`benchmarks/speed.py` times these, and the tests hold brainviz's outputs and gradients to theirs.
"""

import numpy as np
import torch
import torchsde
from torch import nn
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits
from torch_geometric.data import Batch, Data
from torch_geometric.nn import AttentionalAggregation, GATConv, GINConv, SimpleConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm


def structural_graph(matrix):
    return Data(x=torch.eye(len(matrix)), edge_index=torch.as_tensor(matrix).nonzero().T.contiguous())


class GinGat(nn.Module):
    def __init__(self, regions):
        super().__init__()
        self.gin = GINConv(nn.Sequential(nn.Linear(regions, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()))
        self.gat = GATConv(128, 64)
        self.pool = AttentionalAggregation(nn.Linear(64, 1))
        self.classifier = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, batch):
        nodes = self.gat(self.gin(batch.x, batch.edge_index), batch.edge_index).relu()
        return self.classifier(self.pool(nodes, batch.batch)).squeeze(-1)


def train_manifold(graphs, labels, epochs):
    """One step an epoch, on all graphs at once."""
    model, batch = GinGat(graphs[0].num_nodes), Batch.from_data_list(graphs)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3, weight_decay=1e-3)
    for _ in range(epochs):
        optimizer.zero_grad()
        binary_cross_entropy_with_logits(model(batch), labels).backward()
        optimizer.step()
    return model.eval()


def functional_graph(series, gap):
    """A scan's z-scored signal on its top 10% of correlations, ``gap`` months after the previous scan."""
    signal = np.nan_to_num((series - np.nanmean(series, axis=0)) / np.nanstd(series, axis=0)).T
    a, b = np.triu_indices(len(signal), 1)
    correlation = np.corrcoef(signal)[a, b]
    top = np.argsort(-correlation)[: round(0.1 * len(a))]
    return Data(
        x=torch.tensor(signal, dtype=torch.float32).contiguous(),
        edge_index=torch.tensor(np.array([np.r_[a[top], b[top]], np.r_[b[top], a[top]]])),
        edge_weight=torch.tensor(correlation[top], dtype=torch.float32).clamp_min(0).repeat(2),
        gap=float(gap),
    )


class Field(nn.Module):
    noise_type, sde_type = "diagonal", "ito"

    def __init__(self):
        super().__init__()
        self.field = nn.Sequential(nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 32))

    def f_and_g(self, _, state):
        drift, diffusion = self.field(state).chunk(2, dim=-1)
        return drift, 0.2 * self.training * torch.sigmoid(diffusion)


class SdeGnn(nn.Module):
    def __init__(self, regions, features):
        super().__init__()
        self.feature_logit = nn.Parameter(torch.zeros(regions, features))
        self.edge_scorer = nn.Parameter(torch.randn(features, 2) / features**0.5)
        self.start = nn.Parameter(torch.empty(features, 16).uniform_(-1, 1))
        self.summary = nn.Parameter(torch.randn(regions, 16))
        self.sde = Field()
        self.cell = nn.GRUCell(16, 16)
        self.convolve = SimpleConv()
        self.classifier = nn.Sequential(
            nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 16), nn.ReLU(), nn.Dropout(0.5), nn.Linear(16, 1)
        )

    def forward(self, scans, masked=True):
        """One subject's log odds after their last scan, and P_A on the edges of every scan."""
        state, edge_masks = self.start, []
        for visit, scan in enumerate(scans):
            x, weight = scan.x, scan.edge_weight
            if masked:
                x = x * torch.sigmoid(self.feature_logit)
                (source, target), ends = scan.edge_index, x @ self.edge_scorer
                edge_masks.append(torch.sigmoid(ends[target, 0] + ends[source, 1]))
                weight = weight * edge_masks[-1]
            if visit:
                time = scan.gap / 24
                times = torch.tensor([0, time], dtype=torch.float64)
                state = torchsde.sdeint(self.sde, state, times, method="euler", dt=time / 3 * (1 + 1e-9))[-1]
            state = self.cell(x.T @ self.summary / len(x) ** 0.5, state)
        edge_index, weight = gcn_norm(scan.edge_index, weight, len(x))
        z = torch.sigmoid(self.convolve(x @ state / len(state) ** 0.5, edge_index, weight))
        return self.classifier(torch.cat([z.max(0).values, z.mean(0)]))[0], edge_masks

    def loss(self, subjects, labels):
        masked, edge_masks = zip(*(self(scans) for scans in subjects), strict=True)
        plain = [self(scans, masked=False)[0] for scans in subjects]
        loss = sum(binary_cross_entropy_with_logits(torch.stack(logits), labels) for logits in (masked, plain))
        for mask in (torch.sigmoid(self.feature_logit), torch.cat([mask for own in edge_masks for mask in own])):
            loss = loss + 0.1 * mask.mean() + 0.1 * binary_cross_entropy(mask, mask)
        return loss


def train_progression(subjects, labels, epochs):
    model = SdeGnn(*subjects[0][0].x.shape)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for _ in range(epochs):
        for batch in torch.randperm(len(subjects)).split(32):
            optimizer.zero_grad()
            model.loss([subjects[index] for index in batch], labels[batch]).backward()
            optimizer.step()
    return model.eval()
