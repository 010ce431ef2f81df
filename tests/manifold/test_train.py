from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import brainviz
from brainviz.manifold.neighbours import nearest_people
from brainviz.manifold.positions import held_out_positions
from brainviz.manifold.staging import fit_stages, held_out_stages, stage_probabilities
from brainviz.runs.weights import read_weights

STAGES = ["SCI", "MCI", "ADD"]


def test_stages_lie_in_order_and_the_tables_add_up(small_run):
    assert small_run.table("stages")["mean"].is_monotonic_increasing
    np.testing.assert_allclose(small_run.table("coordinates").filter(regex="^p_").sum(axis=1), 1, atol=1e-5)
    assert small_run.table("landing").groupby("diagnosis").scans.sum().eq(11).all()
    variance = small_run.table("variance")
    assert variance.share.is_monotonic_decreasing and 0.9 < variance.embedding_cumulative.iloc[-1] <= 1


def test_pc1_is_made_of_the_regions_that_lose_weight(small_run):
    regions = small_run.table("axis_regions")
    np.testing.assert_allclose(regions.groupby("axis").share.sum(), 1, atol=1e-4)
    top = regions.query("axis == 'pc1' and rank <= 3")
    assert set(top.region) == {1, 2, 3} and (top.push < 0).all() and (top.r < -0.8).all()
    assert small_run.table("axis_edges").query("axis == 'pc1' and rank <= 10").region_a.le(3).all()


def test_a_persons_scans_share_a_fold_and_only_the_last_is_scored(small_run):
    path = small_run.table("coordinates").query("participant_id == 'p030'")
    assert path.fold.nunique(dropna=False) == 1 and path.pc1.is_monotonic_increasing
    assert small_run.table("predictions").query("participant_id == 'p030'").label.tolist() == [1]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_held_out_and_middle_scans_leave_a_folds_weights_unchanged(train, draw, small_cohort, preset):
    before = train(small_cohort, preset=preset)
    fold = before.table("coordinates").fold
    others = draw([["ADD"]] * len(fold), seed=9).scans
    scans = dict(small_cohort.scans) | {row: 3 * others[row] for row in fold.index[(fold == 2) | fold.isna()]}
    after = train(replace(small_cohort, scans=scans), preset=preset)
    np.testing.assert_equal(read_weights(after, "fold2"), read_weights(before, "fold2"))
    assert not np.array_equal(read_weights(after, "fold1")["axes"], read_weights(before, "fold1")["axes"])


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("middle", [0, 1])
def test_the_smallest_cohorts_are_staged_under_leave_one_out(train, draw, preset, middle):
    cohort = draw([["SCI"], ["ADD"]] * 4 + [["MCI"]] * middle + [["Other"], [""]])
    run = train(cohort, folds="loo", preset=preset, epochs=1)
    coordinates = run.table("coordinates")
    assert sorted(coordinates.fold.dropna()) == list(range(1, 9))
    assert np.isfinite(coordinates.filter(regex="^p(_|c)")).all(axis=None)
    assert len(run.table("stages")) == 2 + middle and run.table("stages").spread.gt(0).all()
    assert np.isfinite(run.table("deviations").deviation).all()


def test_nearly_full_matrices_are_thinned_by_a_rule_that_the_run_stores(train, draw):
    run = train(draw([["SCI"], ["ADD"]] * 8, density=0.98))
    assert run.manifest.model["most_density"] == 0.4 and "16 of 16 graphs were thinned" in run.manifest.notes[0]
    assert run.table("coordinates").pc2.std() > 0.01
    assert run.table("metrics").query("model == 'gin_gat' and metric == 'auc'").value.item() > 0.9


def test_time_series_are_refused(train, small_cohort):
    with pytest.raises(brainviz.InputError, match="train progression"):
        train(replace(small_cohort, kind="functional"))


def test_a_fold_whose_second_axis_is_reversed_is_turned_back():
    table = pd.DataFrame({"label": [0, 1] * 3 + [-1], "fold": [1, 1, 2, 2, 3, 3, 0]})
    position = np.random.default_rng(0).standard_normal((7, 2))
    results = {fold: {"position": position * [1, sign]} for fold, sign in {1: 1, 2: -1, 3: 1}.items()}
    np.testing.assert_allclose(held_out_positions(table, results), position)


def test_stage_probabilities_are_bayes_rule_without_the_scans_own_person():
    scans = pd.DataFrame({"participant_id": list("abcdef"), "diagnosis": np.repeat(STAGES, 2)})
    scans["pc1"] = [-3.0, -1, -1, 1, 1, 3]
    stages = fit_stages(scans, STAGES, "default")
    np.testing.assert_allclose(stages.high - stages.low, 2 * np.sqrt(2))
    middle = stage_probabilities(np.zeros(1), stages, "default")
    assert middle.p_MCI.item() == pytest.approx(1 / (1 + 2 * np.exp(-1)))
    without = stage_probabilities(np.array([1.0]), fit_stages(scans.drop(3), STAGES, "default"), "default")
    assert held_out_stages(scans, STAGES, "default").p_MCI[3] == pytest.approx(without.p_MCI.item())


def test_neighbours_are_other_people_once_each():
    scans = pd.DataFrame({"participant_id": list("abbcd"), "pc1": [0, 1, 2, 3, 9], "pc2": [0, 0, 0, 4, 0]})
    nearest = nearest_people(scans, 0, 0, count=2, exclude="a")
    assert nearest.participant_id.tolist() == ["b", "c"] and nearest.distance.tolist() == [1, 5]
