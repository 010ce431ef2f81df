import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from brainviz.learning import linear_path
from brainviz.learning.examples import Examples, balance
from brainviz.learning.pairs import sum_by_region, to_matrices, to_pairs, upper_triangle
from brainviz.learning.scaling import Standardise
from brainviz.runs.folds import inner_folds

PAIRS = 435  # 30 regions


def sample(seed, sizes, effect):
    rng, label = np.random.default_rng(seed), np.repeat([0, 1], sizes)
    x = rng.normal(size=(len(label), PAIRS))
    x[:, :6] += effect * label[:, None]
    rows = np.arange(len(label))
    weight = balance(pd.DataFrame({"participant_id": rows, "label": label}), 1.0)
    return torch.tensor(x, dtype=torch.float32), Examples(rows, label, weight, inner_folds(rows, label, rng))


@given(st.integers(2, 12))
def test_pairs_and_matrices_are_two_views_of_one_thing(regions):
    pairs = torch.rand(3, regions * (regions - 1) // 2)
    matrices = to_matrices(pairs)
    assert torch.equal(to_pairs(matrices), pairs)
    assert torch.equal(matrices, matrices.mT)
    np.testing.assert_array_equal(upper_triangle(matrices[0].numpy()), pairs[0])
    torch.testing.assert_close(sum_by_region(pairs), matrices.sum(-1) / 2)


def test_with_one_diffuse_prior_the_direction_is_ridge_regression(monkeypatch):
    monkeypatch.setattr(linear_path, "_PENALTIES", (1.0,))
    monkeypatch.setattr(linear_path, "_priors", lambda z: torch.ones_like(z)[None])
    x, examples = sample(0, (50, 20), 0.5)
    expected = (
        Ridge(alpha=PAIRS).fit(x, examples.label, sample_weight=examples.weight * (examples.inner != 0) / 0.8).coef_
    )
    assert np.corrcoef(linear_path.fit_direction(x, examples).inner_weights[0], expected)[0, 1] > 0.999


def test_a_focal_effect_gets_the_largest_weights():
    x, examples = sample(1, (200, 200), 0.8)
    assert set(linear_path.fit_direction(x, examples).weights.topk(6).indices.tolist()) == set(range(6))


def test_cross_fitted_scores_of_noise_separate_nothing():
    def score(seed):
        x, examples = sample(seed, (40, 40), 0)
        return roc_auc_score(examples.label, linear_path.fit_direction(x, examples).cross_fitted(x, examples.inner))

    assert np.mean([score(seed) for seed in range(8)]) == pytest.approx(0.5, abs=0.08)


def test_unseen_people_fall_either_side_of_zero_when_classes_are_uneven():
    directions = [linear_path.fit_direction(*sample(seed, (200, 25), 0.6)) for seed in range(8)]
    x, unseen = sample(99, (300, 300), 0.6)
    positive = np.mean([(x @ d.weights > d.midpoint).numpy() for d in directions], axis=0)
    assert positive[unseen.label == 1].mean() == pytest.approx(1 - positive[unseen.label == 0].mean(), abs=0.1)


@given(st.integers(0, 1000))
def test_balanced_classes_weigh_the_same_in_every_stratum(seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"participant_id": range(30), "label": np.arange(30) % 3 // 2})
    stratum = rng.integers(0, 4, 30)
    weight = balance(rows, rng.uniform(0.1, 1, 30), stratum)
    np.testing.assert_allclose(np.bincount(stratum, weight * (2 * rows.label - 1)), 0, atol=1e-9)
    assert weight.sum() == pytest.approx(4 * 20 * 10 / 30)


def test_what_is_missing_or_never_varied_stands_at_zero():
    scaler = Standardise(2, jointly=False)
    scaler.fit(torch.tensor([[1.0, 5], [3, 5], [torch.nan, 5]]))
    assert scaler(torch.tensor([[torch.nan, 9], [100, 5], [3, 5]])).tolist() == [[0, 0], [6, 0], [1, 0]]
