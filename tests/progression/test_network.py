from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from nilearn.connectome import ConnectivityMeasure
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.metrics import roc_auc_score
from torch_geometric.nn import GCNConv

from brainviz.cohort.outcomes import number_scans
from brainviz.learning.examples import Examples
from brainviz.learning.pairs import pair_ends, to_matrices, upper_triangle
from brainviz.learning.teaching import teach
from brainviz.progression.connectivity import describe_scans
from brainviz.progression.fitting import ProgressionLesson
from brainviz.progression.model import ProgressionModel
from brainviz.progression.tangent import TangentSpace
from brainviz.progression.weighting import follow_up_weights

REGIONS, FRAMES = 12, 60
MONTHS = {"a": [0, 14], "b": [0], "c": [0, 6, 40], "d": [0, 30, 35]}


@pytest.fixture
def series():
    rng = np.random.default_rng(0)
    mixing = np.eye(REGIONS) + 0.3 * rng.random((REGIONS, REGIONS))
    return [(rng.normal(size=(FRAMES, REGIONS)) @ mixing).astype(np.float32) for _ in range(9)]


def scans_of(series, months=MONTHS):
    visits = pd.DataFrame(
        [(p, float(m)) for p, own in months.items() for m in own], columns=["participant_id", "months"]
    )
    return describe_scans(number_scans(visits), series, series)


@pytest.fixture(params=["default", "paper"])
def model(request, series):
    torch.manual_seed(0)
    model = ProgressionModel(REGIONS, FRAMES if request.param == "paper" else 0).eval()
    torch.nn.init.normal_(model.network.feature_logit)
    model.train().network(next(model.graphs(scans_of(series)).batches(np.arange(4))))  # sets the norm's statistics
    return model.eval()


def network_scores(model, scans):
    return model.score(model.graphs(scans)).network


def test_censored_frames_and_units_do_not_change_connectivity(series):
    gappy = np.insert(1000 + 7 * series[0], [3, 3, 20], np.nan, axis=0)
    scans = scans_of([gappy], {"a": [0]})
    np.testing.assert_allclose(scans.correlation[0], upper_triangle(np.corrcoef(series[0].T)), atol=1e-4)
    z = (series[0] - series[0].mean(0)) / series[0].std(0)
    assert scans.shrinkage[0] == pytest.approx(ledoit_wolf_shrinkage(z), rel=1e-3)


def test_tangent_values_match_nilearn(series):
    scans, space = scans_of(series), TangentSpace(REGIONS)
    space.fit(scans, np.arange(9))
    expected = ConnectivityMeasure(kind="tangent").fit_transform([(s - s.mean(0)) / s.std(0) for s in series])
    np.testing.assert_allclose(space(scans), [upper_triangle(matrix) for matrix in expected], atol=2e-3)


def test_a_missing_region_leaves_the_score_finite(model, series):
    series[0][:, 4] = np.nan
    assert np.isfinite(network_scores(model, scans_of(series))).all()


def test_graphs_hold_the_top_tenth_of_correlations(model, series):
    scans = scans_of(series)
    np.testing.assert_allclose(np.sort(model.graphs(scans).weights), np.sort(scans.correlation)[:, -7:])


def test_the_batched_network_equals_sparse_pyg_one_person_at_a_time(model, series):
    graphs, net = model.graphs(scans_of(series)), model.network
    convolution, state, expected = GCNConv(16, 16, bias=False), net.start, []
    convolution.lin.weight.data = torch.eye(16)
    for row in range(9):
        x = graphs.features[row] if model.trajectory is None else to_matrices(graphs.features[row][None])[0]
        x = x * torch.sigmoid(net.feature_logit)
        state = net.start if row in graphs.first else net.sde(state.T[None, None], graphs.gap[row][None])[0, 0].T
        state = torch.nn.GRUCell.forward(net.cell, x.T @ net.summary / REGIONS**0.5, state)
        ends = pair_ends(REGIONS)[:, graphs.edges[row]]
        source, target = edges = torch.cat([ends, ends.flip(0)], dim=1)
        p_a = torch.sigmoid(torch.cat([x[target], x[source]], dim=1) @ net.edge_scorer.T.flatten())
        z = torch.sigmoid(convolution(x @ state / x.shape[1] ** 0.5, edges, graphs.weights[row].repeat(2) * p_a))
        pooled = torch.cat([z.max(0).values, z.mean(0)])
        expected.append(net.classifier(net.norms[0](pooled, None) if net.norms else pooled).item())
    np.testing.assert_allclose(model.score(graphs).network, expected, atol=1e-5)


def test_the_gap_and_an_earlier_visit_change_the_score_but_a_later_one_does_not(model, series):
    before = network_scores(model, scans_of(series))
    longer_gap = network_scores(model, scans_of(series, MONTHS | {"a": [0, 60]}))
    other_first = network_scores(model, scans_of([series[8], *series[1:]]))
    other_second = network_scores(model, scans_of([series[0], series[8], *series[2:]]))
    assert abs(longer_gap[1] - before[1]) > 1e-6
    assert abs(other_first[1] - before[1]) > 1e-6
    assert other_second[0] == pytest.approx(before[0], abs=1e-7)


def test_batch_mates_do_not_change_a_score(model, series):
    if model.trajectory:
        model.trajectory.weights.normal_()
    scans = scans_of(series)
    together = model.score(model.graphs(scans))
    for person in MONTHS:
        own = (scans.table.participant_id == person).to_numpy()
        alone = model.score(model.graphs(scans.where(own)))
        np.testing.assert_allclose(alone.network + alone.linear, (together.network + together.linear)[own], atol=1e-5)


def test_the_static_ablation_sees_only_the_latest_scan(series):
    model = ProgressionModel(REGIONS, 0, "static").eval()
    alone = network_scores(model, scans_of(series[1:2], {"a": [0]}))
    assert network_scores(model, scans_of(series))[1] == pytest.approx(alone[0], abs=1e-6)


def test_contributions_add_up_to_the_linear_paths_score(series):
    model = ProgressionModel(REGIONS, 0).eval()
    model.trajectory.weights.normal_()
    model.network.classifier[-1].weight.data.zero_()
    scans = scans_of(series)
    graphs = model.graphs(scans)
    total = model.contributions(graphs, np.arange(4)).sum(1)
    np.testing.assert_allclose(total, model.score(graphs).linear[scans.latest], atol=1e-4)


def test_penalties_are_those_of_equations_7_and_8(model, series):
    net = model.network
    output = net(next(model.graphs(scans_of(series)).batches(np.arange(4))))
    masks = [torch.distributions.Bernoulli(logits=logit) for logit in (net.feature_logit, output.edge_logit)]
    expected = sum(mask.probs.mean() for mask in masks), sum(mask.entropy().mean() for mask in masks)
    torch.testing.assert_close(net.penalties(output, torch.ones(9)), expected)


def test_the_default_network_learns_what_no_linear_path_can():
    """In class 1 some connections are either all raised or all lowered, so the classes have the same mean."""
    torch.manual_seed(0)
    rng, people = np.random.default_rng(0), np.arange(300)
    scans = scans_of(list(rng.normal(size=(300, FRAMES, REGIONS))), {f"{person:03}": [0] for person in people})
    label, features = people % 2, torch.randn(300, 66)
    features[:, :30] += torch.tensor(2.0 * label * rng.choice([-1, 1], 300), dtype=torch.float32)[:, None]
    model = ProgressionModel(REGIONS, 0)
    graphs, training = model.graphs(scans, features), people[:200]
    examples = Examples(training, label[:200], np.ones(200), training % 5)
    teach([ProgressionLesson(model, graphs, examples, np.zeros(200), rng)], 30)
    assert roc_auc_score(label[200:], model.score(graphs).network[200:]) > 0.9


def test_short_follow_up_is_weak_evidence_of_stability():
    label, follow_up = np.array([1, 1, 1, 1, 0, 0, 0]), np.array([10, 20, 30, 40, 0, 25, 99])
    assert follow_up_weights(label, follow_up).tolist() == [1, 1, 1, 1, 0.1, 0.5, 1]


def test_every_tensor_follows_the_model_to_its_device(model, series):
    graphs = model.graphs(scans_of(series))
    moved = {name: getattr(graphs, name).to("meta") for name in ("features", "edges", "weights", "gap")}
    batch = next(replace(graphs, **moved).batches(np.arange(4)))
    assert model.to("meta").train()(batch).device.type == "meta"
