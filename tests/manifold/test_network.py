from typing import get_args

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.nn import AttentionalAggregation, GATConv, GCNConv, GINConv

from brainviz.manifold.model import ManifoldModel, adjacency, binarise
from brainviz.manifold.network import GinGat, Variant

REGIONS = 12
PAIRS = REGIONS * (REGIONS - 1) // 2


def sparse_embedding(network, graph):
    """The same weights in PyG's sparse layers, on one-hot features and a graph without self-loops."""
    edges, nodes = (graph - torch.eye(REGIONS)).nonzero().T, torch.eye(REGIONS)
    if network.variant == "gcn":
        gcn = GCNConv(REGIONS, 128)
        gcn.lin, gcn.bias = network.gcn.lin, network.gcn.bias
        nodes = gcn(nodes, edges).relu()
    elif network.variant != "no_gin":
        gin = GINConv(nn.Identity())
        gin.nn = nn.Sequential(network.regions, network.update)
        nodes = gin(nodes, edges)
    if network.variant != "no_gat":
        gat = GATConv(nodes.shape[1], 64)
        gat.lin, gat.bias = network.gat.lin, network.gat.bias
        gat.att_src, gat.att_dst = (nn.Parameter(a.detach()[0]) for a in (network.gat.att_src, network.gat.att_dst))
        nodes = gat(nodes, edges).relu()
    if network.variant == "sum_pool":
        return nodes.sum(0)
    pool = AttentionalAggregation(nn.Identity())
    pool.gate_nn = network.gate
    return pool(nodes)[0]


@pytest.mark.parametrize("variant", get_args(Variant))
def test_dense_network_equals_the_sparse_layers(variant):
    torch.manual_seed(0)
    edges = torch.rand(3, PAIRS) < 0.3
    edges[0, : REGIONS - 1] = False  # an isolated region
    network, graphs = GinGat(REGIONS, variant), adjacency(edges)
    dense, sparse = network.embed(graphs), torch.stack([sparse_embedding(network, graph) for graph in graphs])
    torch.testing.assert_close(dense, sparse)
    first = next(weight for weight in network.parameters() if weight.dim() == 2)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), first)[0] for each in (dense, sparse)))


def test_only_dense_graphs_are_thinned_and_to_their_strongest_pairs():
    weights = torch.tensor([[1.0, 5, 2, 4, 3], [0, 7, 0, 0, 0]])
    assert binarise(weights, 0.4).int().tolist() == [[0, 1, 0, 1, 0], [0, 1, 0, 0, 0]]
    assert torch.equal(binarise(weights, 1.0), weights > 0)


def test_push_of_a_linear_model_is_its_weight_times_the_spread():
    torch.manual_seed(0)
    model, weights = ManifoldModel(REGIONS, 0.4), torch.rand(20, PAIRS) + 0.1
    model.fit_features(weights)
    model.weights = torch.randn(PAIRS)
    model.axes[0, 0] = 2.0
    nn.init.zeros_(model.network.classifier[-1].weight)
    expected = 2 * model.weights * model.features(weights).std(0, correction=0)
    np.testing.assert_allclose(model.push(weights), np.column_stack([expected, np.zeros(PAIRS)]), atol=1e-5)
