"""The structural cohort."""

import numpy as np
import pytest

from brainviz.cohort.simulate import BUNDLED, Simulation, planted_truth, simulate
from brainviz.cohort.simulate.geometry import distances
from tests.simulate.measure import structural_aucs


@pytest.fixture(scope="module")
def cohort():
    return simulate(BUNDLED["structural"])


def test_stages_have_their_sizes_and_falling_mmse(cohort):
    assert cohort.visits["diagnosis"].value_counts().to_dict() == {"SCI": 24, "MCI": 46, "ADD": 18}
    assert cohort.visits.groupby("diagnosis")["mmse"].mean()[["SCI", "MCI", "ADD"]].is_monotonic_decreasing


def test_matrices_are_sparse_heavy_tailed_counts_that_differ_in_their_edges(cohort):
    counts = np.array(list(cohort.scans.values()))
    assert counts.shape == (88, 148, 148) and counts.dtype == np.float32
    assert (counts == counts.transpose(0, 2, 1)).all() and (counts == np.abs(counts.round())).all()
    assert not counts.diagonal(axis1=1, axis2=2).any()
    present = counts > 0
    assert present.mean() == pytest.approx(0.35, abs=0.02)
    assert present.any(axis=2).all()
    assert 0.6 < (present[1:] & present[:-1]).sum() / (present[1:] | present[:-1]).sum() < 0.85
    assert counts[present].mean() > 3 * np.median(counts[present])
    assert np.corrcoef(np.log(counts[0][present[0]]), distances(cohort.atlas)[present[0]])[0, 1] < -0.4


@pytest.mark.parametrize("planting", [None, 4])
def test_planted_regions_lose_weight_and_edges_stage_by_stage(planting):
    simulation = Simulation(kind="structural", planting=planting)
    cohort = simulate(simulation)
    planted = planted_truth(simulation).regions["region"].to_numpy() - 1
    counts = np.array(list(cohort.scans.values()))
    stages = [counts[cohort.visits["diagnosis"] == stage] for stage in ("SCI", "MCI", "ADD")]
    for measure in (np.log1p, np.sign):
        sci, mci, add = (measure(stage).mean(axis=(0, 2)) for stage in stages)
        assert sci[planted].mean() > mci[planted].mean() > add[planted].mean()
        assert set(np.argsort(add / sci)[:10]) == set(planted)


def test_the_ends_are_separable_only_with_an_effect():
    assert 0.85 < structural_aucs(Simulation(kind="structural", subjects=250))["ADD/SCI"] < 0.98
    assert structural_aucs(Simulation(kind="structural", subjects=250, effect=0))["ADD/SCI"] < 0.65
