import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score

from brainviz.stats.agreement import agreement, top_overlap
from brainviz.stats.bayes import log10_bayes_factor
from brainviz.stats.delong import delong_test
from brainviz.stats.differences import group_differences
from brainviz.stats.metrics import auc, metrics_table, proportion
from brainviz.stats.mixed import fixed_effects

seeds = st.integers(0, 10_000)


def scores_with_ties(seed, people=40):
    rng = np.random.default_rng(seed)
    label = np.arange(people) % 3 == 0
    return label.astype(int), *(label + rng.normal(size=(2, people))).round(1)


@given(seeds)
def test_auc_matches_scikit_learn_and_lies_in_its_interval(seed):
    label, score, _ = scores_with_ties(seed)
    value, low, high = auc(label, score)
    assert value == pytest.approx(roc_auc_score(label, score))
    assert 0 <= low < value <= high <= 1


def test_auc_interval_covers_the_truth_95_times_in_100():
    rng, label, truth = np.random.default_rng(0), np.repeat([0, 1], [60, 25]), stats.norm.cdf(1 / np.sqrt(2))
    estimates = [auc(label, label + rng.normal(size=85)) for _ in range(600)]
    assert np.mean([low < truth < high for _, low, high in estimates]) == pytest.approx(0.95, abs=0.025)


def test_a_perfect_auc_on_few_people_is_not_certain():
    assert auc(np.repeat([0, 1], 5), np.arange(10.0)).ci_low < 0.6


def test_wilson_interval_matches_newcombes_example():
    assert proportion(np.arange(263) < 81)[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_metrics_count_the_confusion_table():
    table = metrics_table(np.array([1, 1, 1, 0, 0]), pd.DataFrame({"m": [0.9, 0.8, 0.2, 0.6, 0.1]}))
    expected = {"auc": 5 / 6, "accuracy": 3 / 5, "sensitivity": 2 / 3, "specificity": 1 / 2}
    assert dict(zip(table.metric, table.value, strict=True)) == pytest.approx(expected)


@given(seeds)
def test_delong_matches_the_sum_over_all_pairs(seed):
    label, *scores = scores_with_ties(seed)
    wins = np.array([(np.sign(s[label == 1, None] - s[label == 0]) + 1) / 2 for s in scores])
    covariance = np.cov(wins.mean(2)) / wins.shape[1] + np.cov(wins.mean(1)) / wins.shape[2]
    contrast = np.array([1, -1])
    z = contrast @ wins.mean((1, 2)) / np.sqrt(contrast @ covariance @ contrast)
    assert delong_test(label, *scores)["z"] == pytest.approx(z, abs=1e-9)


def test_delong_finds_nothing_between_equal_scores():
    label, score, _ = scores_with_ties(0)
    assert delong_test(label, score, 2 * score) == {"difference": 0, "z": 0, "p": 1}


@given(seeds)
def test_group_differences_match_scipy(seed):
    label = np.arange(30) % 2
    values = np.random.default_rng(seed).normal(size=(30, 25)) + np.outer(label, np.linspace(0, 2, 25))
    expected, table = stats.ttest_ind(values[label == 1], values[label == 0]), group_differences(values, label)
    np.testing.assert_allclose(table.t, expected.statistic)
    np.testing.assert_allclose(table.q, stats.false_discovery_control(expected.pvalue))


def test_adjusted_differences_match_a_linear_model_despite_a_redundant_covariate():
    rng = np.random.default_rng(1)
    label, covariates, values = np.arange(40) % 2, rng.normal(size=(40, 2)), rng.normal(size=(40, 1))
    fit = sm.OLS(values, np.column_stack([label, np.ones(40), covariates])).fit()
    table = group_differences(values, label, np.column_stack([covariates, covariates.sum(1)]))
    assert (table.t[0], table.p[0]) == pytest.approx((fit.tvalues[0], fit.pvalues[0]))


def test_nothing_is_found_in_a_constant_or_behind_a_total_confound():
    label = np.arange(20) % 2
    assert group_differences(np.full((20, 1), 0.3), label).p[0] == 1
    assert group_differences(label[:, None] + np.arange(20)[:, None] / 50, label, label[:, None]).p[0] == 1


@pytest.mark.parametrize(("r", "people", "expected"), [(0.6, 20, 21.185), (-0.6, 20, 0.082)])
def test_bayes_factor_matches_pingouins_worked_example(r, people, expected):
    assert 10 ** log10_bayes_factor(r, people) == pytest.approx(expected, abs=1e-3)


def test_bayes_factor_stays_finite_for_overwhelming_evidence():
    assert 1000 < log10_bayes_factor(0.9, 5000) < np.inf


def test_mixed_model_matches_reml_written_out():
    rng = np.random.default_rng(2)
    person = np.repeat(np.arange(30), rng.integers(1, 6, 30))
    x = rng.normal(size=(len(person), 2))
    y = 3 + x @ [1, -2] + 2 * rng.normal(size=30)[person] + rng.normal(size=len(person))
    design = np.column_stack([np.ones(len(y)), x])

    def fit(log_ratio):
        precision = np.linalg.inv(np.eye(len(y)) + np.exp(log_ratio) * (person[:, None] == person))
        information = design.T @ precision @ design
        effects = np.linalg.solve(information, design.T @ precision @ y)
        residual = y - design @ effects
        log_determinants = np.linalg.slogdet(information)[1] - np.linalg.slogdet(precision)[1]
        return (len(y) - 3) * np.log(residual @ precision @ residual) + log_determinants, effects

    best = optimize.minimize_scalar(lambda value: fit(value)[0], bounds=(-5, 5), method="bounded").x
    np.testing.assert_allclose(fixed_effects(x, y, person), fit(best)[1], atol=1e-3)


def test_permuting_regions_keeps_false_positives_down_where_edges_share_hubs():
    rng = np.random.default_rng(3)
    hubs = rng.normal(size=(100, 2, 20))
    found = [agreement(a[:, None] + a, b[:, None] + b, 99, rng).p <= 0.05 for a, b in hubs]
    assert np.mean(found) <= 0.1


def test_agreement_is_pearsons_r_over_the_pairs():
    rng = np.random.default_rng(4)
    a, noise = (m + m.T for m in rng.normal(size=(2, 15, 15)))
    result, pairs = agreement(a, a + noise, 199, rng), np.triu_indices(15, 1)
    assert result.r == pytest.approx(np.corrcoef(a[pairs], (a + noise)[pairs])[0, 1])
    assert result.p == 1 / 200


def test_top_overlap_counts_what_both_lists_hold():
    table = top_overlap(np.array([4, 3, 2, 1]), np.array([3, 1, 4, 2]), 10)
    assert table.shared.tolist() == [0, 1, 2, 4]
    assert table.chance.tolist() == [0.25, 1, 2.25, 4]


def test_a_missing_value_leaves_its_person_out_of_that_test_alone():
    label, values = np.arange(30) % 2, np.random.default_rng(5).normal(size=(30, 3))
    values[:9, 0] = values[:, 2] = np.nan
    expected = stats.ttest_ind(values[label == 1, :2], values[label == 0, :2], nan_policy="omit").pvalue
    np.testing.assert_allclose(group_differences(values, label).p, [*expected, 1])
