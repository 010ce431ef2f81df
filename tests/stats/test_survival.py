import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtri
from statsmodels.duration.survfunc import SurvfuncRight

from brainviz.stats.survival import FollowUp, censoring_weights, kaplan_meier
from brainviz.stats.survival_cox import fit_cox
from brainviz.stats.survival_metrics import accuracy, calibration_slope, decisions

# Freireich's 6-MP arm, the textbooks' example.
WEEKS = np.array([6, 6, 6, 7, 10, 13, 16, 22, 23, 6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35.0])
REMISSION = FollowUp(WEEKS, np.arange(21) < 9, np.arange(21))


def draw(people, seed, slope=1.0, step=None):
    """Exponential times at a rate of 0.1 × exp(slope × score), with independent censoring."""
    rng = np.random.default_rng(seed)
    score = rng.normal(size=people)
    onset, lost = rng.exponential(10 / np.exp(slope * score)), rng.uniform(0, 15, people)
    if step:
        onset, lost = np.ceil(onset / step) * step, np.ceil(lost / step) * step
    return FollowUp(np.minimum(onset, lost), onset <= lost, np.arange(people)), score


def true_risk(score, time):
    return -np.expm1(-0.1 * time * np.exp(score))


def twice(rows):
    return rows.where(np.tile(np.arange(len(rows.time)), 2))


def test_kaplan_meier_gives_the_textbook_curve_and_greenwoods_interval():
    curve = kaplan_meier(REMISSION, np.array([6, 10, 23]))
    assert (1 - curve.risk).tolist() == pytest.approx([0.8571, 0.7529, 0.4482], abs=1e-4)
    assert curve.at_risk.tolist() == [21, 15, 6]
    library = SurvfuncRight(WEEKS, REMISSION.event)
    survival, error = library.surv_prob[-1], library.surv_prob_se[-1]
    margin = np.exp(ndtri(0.975) * error / (survival * -np.log(survival)))
    assert curve.iloc[-1][["ci_low", "ci_high"]].tolist() == pytest.approx(
        1 - survival ** np.array([1 / margin, margin])
    )


def test_no_event_yet_is_not_certainty():
    before = kaplan_meier(REMISSION, np.array([5])).iloc[0]
    assert (before.risk, before.ci_low, before.ci_high) == (0, 0, pytest.approx(0.161, abs=1e-3))


def test_repeating_a_persons_rows_adds_no_certainty():
    rows, score = draw(200, 0)
    times = np.array([5.0])
    assert kaplan_meier(twice(rows), times).ci_high[0] == pytest.approx(kaplan_meier(rows, times).ci_high[0])
    once, double = fit_cox(rows, score[:, None], times), fit_cox(twice(rows), np.tile(score, 2)[:, None], times)
    np.testing.assert_allclose(double.covariance, once.covariance, rtol=0.05, atol=1e-4)


@given(st.integers(0, 1000), st.sampled_from([None, 1, 3]), st.sampled_from([3, 6, 7.5]))
def test_censoring_weights_reproduce_kaplan_meier_with_any_ties(seed, step, horizon):
    rows, _ = draw(150, seed, step=step)
    weight = censoring_weights(rows, horizon)[:, 0]
    assert weight.mean() == pytest.approx(1)
    assert (weight * rows.until(horizon).event).mean() == pytest.approx(kaplan_meier(rows, np.array([horizon])).risk[0])


def test_cox_recovers_the_truth_when_visits_fall_on_whole_years():
    rows, score = draw(3000, 1, step=1)
    cox = fit_cox(rows, score[:, None], np.array([0, 5]))
    assert cox.coefficients == pytest.approx([1], abs=0.08)
    assert cox.hazard == pytest.approx([0, 0.5], abs=0.04)


def test_cox_covariance_of_baseline_and_coefficient_matches_the_jackknife():
    rows, score = draw(120, 2)
    values, times = score[:, None] + 1, np.array([5.0])
    fits = [fit_cox(rows.where(rows.person != gone), values[rows.person != gone], times) for gone in range(120)]
    jackknife = 119 * np.cov([[np.log(fit.hazard[0]), *fit.coefficients] for fit in fits], rowvar=False, ddof=0)
    np.testing.assert_allclose(fit_cox(rows, values, times).covariance[0], jackknife, rtol=0.15)


def test_metrics_under_censoring_match_those_of_full_follow_up():
    rows, score = draw(2500, 3)
    risk = true_risk(score, 8)
    found = accuracy(rows, risk, 8)
    assert found["brier"].value == pytest.approx((risk * (1 - risk)).mean(), abs=0.012)
    assert found["brier_no_model"].value == pytest.approx(risk.mean() * (1 - risk.mean()), abs=0.005)
    onset = np.random.default_rng(0).exponential(10 / np.exp(score))
    first = (onset[:, None] < onset) & (onset[:, None] <= 8)
    assert found["concordance"].value == pytest.approx((score[:, None] > score)[first].mean(), abs=0.02)
    assert all(low < value < high for value, low, high in found.values())


def test_concordance_counts_pairs_and_halves_ties():
    rows = FollowUp(np.array([1, 2, 9, 9.0]), np.array([True, True, False, False]), np.arange(4))
    assert accuracy(rows, np.array([0.5, 0.6, 0.5, 0.1]), 5)["concordance"].value == pytest.approx(3.5 / 5)


@pytest.mark.parametrize(("stretch", "slope"), [(1, 1), (2, 0.5)])
def test_the_slope_shows_risks_that_are_too_extreme(stretch, slope):
    rows, score = draw(800, 4)
    found = calibration_slope(rows, true_risk(stretch * score - 3, 5), 5)
    assert found.ci_low < slope < found.ci_high < 1.4 * found.ci_low


def test_the_decision_table_by_hand():
    """The row lost at 2 passes its weight to the three that remain, so each of those stands for 4/3."""
    rows = FollowUp(np.array([1, 2, 3, 9, 9.0]), np.array([True, False, True, False, False]), np.arange(5))
    row = decisions(rows, np.array([0.9, 0.9, 0.1, 0.2, 0.1]), 5, np.array([0.2])).iloc[0]
    assert (15 * row.iloc[1:]).tolist() == pytest.approx([3, 4, 4, 4, 3 - 4 / 4, 7 - 8 / 4])
