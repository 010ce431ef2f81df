"""The functional cohorts look like studies, and hide what they say they hide."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from brainviz.cohort.diagnoses import SEVERITY
from brainviz.cohort.simulate import BUNDLED, Simulation, planted_truth, simulate
from brainviz.cohort.simulate.connectivity import population
from brainviz.cohort.simulate.designs import DESIGNS
from brainviz.cohort.simulate.geometry import distances
from brainviz.cohort.simulate.history import draw_onset, draw_visits, growing_history
from tests.simulate.measure import UPPER, logistic_auc, observed, oracle, outcomes, tangent


@pytest.fixture(scope="module")
def discovery():
    return simulate(BUNDLED["discovery"])


@pytest.fixture(scope="module")
def people(discovery):
    return outcomes(discovery)


def correlations(cohort, rows):
    return np.array([np.corrcoef(observed(cohort.scans[row]).T)[UPPER] for row in rows])


def first_scans(simulation):
    cohort = simulate(simulation)
    people = outcomes(cohort)
    return people, tangent(cohort, list(people["rows"].str[0]))


def test_discovery_has_its_groups_and_enough_late_converters(people):
    assert people["progress"].value_counts().to_dict() == {False: 554, True: 193}
    six = people.loc[people["rows"].map(len) == 6, "progress"]
    assert six.sum() >= 15 and (~six).sum() >= 100


def test_visits_are_irregular_and_diagnoses_never_improve(discovery):
    visits = discovery.visits.assign(level=discovery.visits["diagnosis"].map(SEVERITY))
    by_person = visits.groupby("participant_id")
    assert by_person.size().min() >= 2
    assert 100 < visits["months"].max() <= 105
    assert by_person["months"].diff().min() > 3 and by_person["months"].diff().std() > 3
    assert by_person["level"].diff().min() == 0
    assert by_person["tr"].count().agg(["min", "max"]).tolist() == [1, 6]
    assert list(visits.index[visits["file"] != ""]) == list(discovery.scans)
    courses = set(zip(by_person["diagnosis"].first(), by_person["diagnosis"].last(), strict=True))
    assert courses == {("HC", "HC"), ("MCI", "MCI"), ("HC", "MCI"), ("HC", "AD"), ("MCI", "AD")}
    assert ((visits["diagnosis"] == "AD") & (visits["file"] != "")).sum() >= 20


@pytest.mark.parametrize(
    ("measure", "stable", "progressive", "within"),
    [("age", 72.3, 74.5, 1.5), ("mmse", 29.1, 27.2, 0.4), ("centiloid", 25.6, 63.3, 7)],
)
def test_baseline_measures_are_near_the_papers(people, measure, stable, progressive, within):
    assert list(people.groupby("progress")[measure].mean()) == pytest.approx([stable, progressive], abs=within)


def test_replication_has_another_scanner_and_csf_amyloid():
    cohort = simulate(BUNDLED["replication"])
    people = outcomes(cohort)
    assert people["progress"].value_counts().to_dict() == {False: 261, True: 33}
    assert cohort.visits["months"].max() <= 54
    assert set(people["tr"]) == {3.0} and cohort.scans[0].shape == (140, 100)
    assert people["centiloid"].isna().all()
    assert people.groupby("progress")["csf_abeta"].mean().is_monotonic_decreasing


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_the_share_of_converters_is_what_independent_follow_up_would_see(design):
    rng = np.random.default_rng(0)
    seen = np.mean([draw_onset(rng, design) <= draw_visits(rng, design)[-1] for _ in range(10_000)])
    assert seen == pytest.approx(
        design.progressive.people / (design.progressive.people + design.stable.people), abs=0.015
    )


def test_burden_grows_toward_conversion():
    rng = np.random.default_rng(0)
    assert all((np.diff(growing_history(rng, DESIGNS["discovery"], True).burden) > 0).all() for _ in range(50))


def test_connectivity_has_networks_and_lasting_individual_differences(discovery, people):
    rows = people["rows"][people["rows"].map(len) > 1][:80]
    first, second = (correlations(discovery, rows.str[k]) for k in (0, 1))
    network = discovery.atlas.regions["network"].to_numpy()
    within = network[UPPER[0]] == network[UPPER[1]]
    assert first[:, within].mean() > first[:, ~within].mean() + 0.15
    likeness = np.corrcoef(first, second)[:80, 80:]
    assert np.diag(likeness).mean() > likeness.mean() + 0.08
    assert 0.45 < np.diag(likeness).mean() < 0.75


def test_signals_are_smooth_and_motion_censors_whole_frames_in_bursts(discovery):
    series = np.array([discovery.scans[row] for row in list(discovery.scans)[:200]])
    assert series.dtype == np.float32
    assert np.nanmean(series**2) == pytest.approx(1, abs=0.05)
    assert 0.5 < np.nanmean(series[:, 1:] * series[:, :-1]) < 0.8
    censored = np.isnan(series).all(axis=2)
    assert (censored == np.isnan(series).any(axis=2)).all()
    assert censored[:, 1:][censored[:, :-1]].mean() > 0.6
    assert np.corrcoef(censored.mean(axis=1), discovery.visits["mean_fd"].dropna()[:200])[0, 1] > 0.5


def test_motion_raises_short_connections_most(discovery, people):
    edges = stats.zscore(correlations(discovery, people["rows"].str[0]))
    with_motion = stats.zscore(people["mean_fd"].to_numpy()) @ edges
    assert np.corrcoef(with_motion, distances(discovery.atlas)[UPPER])[0, 1] < -0.1


def test_mixing_gives_the_correlation_of_the_matrix_exponential():
    from scipy.linalg import expm

    shared = population(BUNDLED["discovery"].atlas)
    departure = shared.variation(np.random.default_rng(0), edges=0.06, networks=0.2, overall=0.4)
    covariance = shared.root @ expm(departure) @ shared.root
    scale = np.sqrt(np.diag(covariance))
    mixing = shared.mixing(departure)
    np.testing.assert_allclose(mixing @ mixing.T, covariance / np.outer(scale, scale), atol=2e-3)


def test_progression_is_hard_but_learnable(discovery, people):
    features = tangent(discovery, list(people["rows"].str[0]))
    assert 0.76 < roc_auc_score(people["progress"], oracle(BUNDLED["discovery"], features, people["sex"])) < 0.85
    assert 0.70 < logistic_auc(features, people["progress"]) < 0.82


def test_the_truth_is_what_differs_in_each_sex():
    simulation = Simulation(subjects=240, effect=4, planting=1)
    people, features = first_scans(simulation)
    truth = planted_truth(simulation).edges
    for sex in "FM":
        groups = (features[(people["sex"] == sex) & (people["progress"] == label)] for label in (True, False))
        t = pd.Series(stats.ttest_ind(*groups).statistic, index=zip(UPPER[0] + 1, UPPER[1] + 1, strict=True))
        signed = t[list(zip(truth["region_a"], truth["region_b"], strict=True))].to_numpy() * truth["direction"]
        own = truth["sex"].isin(["all", sex])
        assert signed[own].min() > 3
        assert abs(signed[~own].mean()) < 2


def test_without_an_effect_no_edge_differs():
    people, features = first_scans(Simulation(subjects=300, effect=0))
    p = stats.ttest_ind(features[people["progress"]], features[~people["progress"]]).pvalue
    assert stats.false_discovery_control(p).min() > 0.05
    assert np.mean(p < 0.05) == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize("confound", ["site", "motion"])
def test_a_confound_separates_the_groups_until_it_is_regressed_out(confound):
    people, features = first_scans(Simulation(subjects=400, effect=0, confound=confound))
    assert logistic_auc(features, people["progress"]) > 0.6
    covariate = people["site"] == "A" if confound == "site" else people["mean_fd"]
    design = np.column_stack([np.ones(len(people)), covariate])
    residuals = features - design @ np.linalg.lstsq(design, features)[0]
    assert logistic_auc(residuals, people["progress"]) < 0.55


def test_in_the_rate_course_change_tells_more_than_any_scan():
    simulation = Simulation(subjects=200, course="rate")
    cohort = simulate(simulation)
    people = outcomes(cohort)
    assert cohort.visits.groupby("participant_id")["months"].agg(tuple).nunique() == 1
    assert set(people["rows"].map(len)) == {4}
    first, last = (oracle(simulation, tangent(cohort, list(people["rows"].str[k])), people["sex"]) for k in (0, 3))
    assert roc_auc_score(people["progress"], last - first) > 0.8
    assert [roc_auc_score(people["progress"], scan) for scan in (first, last)] == pytest.approx([0.5, 0.5], abs=0.17)
