from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from brainviz.learning.examples import Examples
from brainviz.learning.pairs import pair_ends
from brainviz.progression.baselines import BASELINES, fit_baseline
from brainviz.progression.graphs import Graphs

REGIONS, PEOPLE, TRAINING_PEOPLE = 13, 90, 60
COUNT = 1 + np.arange(PEOPLE) % 3
PERSON = np.repeat(np.arange(PEOPLE), COUNT)
LABEL = PERSON % 2
TRAINING, HELD_OUT = np.flatnonzero(PERSON < TRAINING_PEOPLE), np.flatnonzero(PERSON >= TRAINING_PEOPLE)
EXAMPLES = Examples(TRAINING, LABEL[TRAINING], np.ones(len(TRAINING)), PERSON[TRAINING] % 5)

each_baseline = pytest.mark.parametrize("name", BASELINES)


@pytest.fixture
def graphs():
    """Noise, with the connections of three regions stronger in class 1."""
    torch.manual_seed(0)
    planted = pair_ends(REGIONS)[0] < 3
    features = torch.randn(len(PERSON), len(planted)) + torch.tensor(LABEL - 0.5).float()[:, None] * planted * 2
    weights, edges = torch.rand_like(features).topk(8)
    return Graphs(features, edges, weights, torch.zeros(len(PERSON)), np.cumsum(COUNT) - COUNT, COUNT)


def fit(name, graphs, rows=HELD_OUT, examples=EXAMPLES, epochs=1):
    torch.manual_seed(0)
    return fit_baseline(name, graphs, examples, epochs, np.random.default_rng(0), rows)


@each_baseline
def test_learns_a_planted_effect(name, graphs):
    fitted = fit(name, graphs, epochs=15)
    assert roc_auc_score(LABEL[HELD_OUT], fitted.logit) > 0.9
    assert 1 <= fitted.epochs <= 15
    assert fitted.embedding.shape == (len(HELD_OUT), {"braingnn": 128, "brain_tokengt": 32}[name])


@each_baseline
def test_scores_follow_the_rows_whatever_their_batch_mates(name, graphs):
    some = np.array([17, 2, 40, 2, 5])
    everyone, few = fit(name, graphs), fit(name, graphs, HELD_OUT[some])
    np.testing.assert_allclose(few.logit, everyone.logit[some], atol=1e-5)
    np.testing.assert_allclose(few.embedding, everyone.embedding[some], atol=1e-5)


@pytest.mark.parametrize(("name", "moved"), [("braingnn", [1]), ("brain_tokengt", [1, 2])])
def test_a_scan_moves_only_the_scores_that_may_read_it(name, moved, graphs):
    before = fit(name, graphs)
    first = graphs.first[-1]
    graphs.features[first + 1] *= -1
    assert list(HELD_OUT[fit(name, graphs).logit != before.logit] - first) == moved


@each_baseline
def test_examples_without_weight_teach_nothing(name, graphs):
    ignored = TRAINING % 4 == 0
    examples = replace(EXAMPLES, weight=1.0 - ignored)
    flipped = replace(examples, label=examples.label ^ ignored)
    np.testing.assert_array_equal(fit(name, graphs, examples=examples).logit, fit(name, graphs, examples=flipped).logit)


@each_baseline
def test_four_people_and_no_positive_edge_give_finite_scores(name, graphs):
    graphs.weights.zero_()
    rows = graphs.first[:4]
    fitted = fit(name, graphs, examples=Examples(rows, LABEL[rows], np.ones(4), np.array([0, 0, 1, 1])))
    assert np.isfinite(fitted.logit).all()
    assert np.isfinite(fitted.embedding).all()
