"""Whole runs on a tiny simulated cohort with a strong planted effect."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

import brainviz
from brainviz.cohort.simulate import planted_truth
from brainviz.runs.weights import read_weights

QUICK = {"timesteps": [2], "reconstruction": "mean", "folds": 2, "epochs": 1, "device": "cpu", "jobs": 1}


@pytest.fixture(scope="module")
def others(functional_cohort):
    return brainviz.simulate(brainviz.Simulation(**functional_cohort.simulation | {"seed": 12, "name": "Others"}))


@pytest.fixture(scope="module")
def paper_run(others, tmp_path_factory):
    return brainviz.train_progression(others, tmp_path_factory.mktemp("paper"), **QUICK | {"epochs": 2}, preset="paper")


def only(cohort, people):
    visits = cohort.visits[cohort.visits.participant_id.isin(people)]
    scans = {new: cohort.scans[old] for new, old in enumerate(visits.index) if old in cohort.scans}
    return replace(cohort, visits=visits.reset_index(drop=True), scans=scans)


def test_metrics_are_those_of_the_held_out_predictions(progression_run):
    predictions = progression_run.table("predictions").query("timesteps == 1")
    aucs = progression_run.table("metrics").query("timesteps == 1 and metric == 'auc'").set_index("model").value
    assert set(aucs.index) == {"sde_gnn", "linear_path", "logistic", "clinical", "schedule", "combined"}
    assert aucs["sde_gnn"] == pytest.approx(roc_auc_score(predictions.label, predictions.probability), abs=1e-5)
    assert aucs["sde_gnn"] > 0.8


def test_a_timestep_scores_only_people_with_that_many_scans_in_their_one_fold(progression_run):
    predictions, visits = progression_run.table("predictions"), progression_run.table("visits")
    for step in (1, 2):
        scored = predictions.participant_id[predictions.timesteps == step]
        assert scored.tolist() == visits.participant_id[visits.timestep == step].tolist()
    assert predictions.groupby("participant_id").fold.nunique().max() == 1


def test_the_planted_regions_and_edges_come_first(progression_run, functional_cohort):
    truth = planted_truth(brainviz.Simulation(**functional_cohort.simulation))
    regions = progression_run.table("regions").query("timesteps == 2 and group == 'all' and rank <= 20")
    edges = progression_run.table("edges").query("timesteps == 2 and group == 'all' and rank <= 10")
    assert len(set(regions.region) & set(truth.regions.region)) >= 10
    assert len(edges.merge(truth.edges, on=["region_a", "region_b"])) >= 9


def test_a_thin_sex_is_skipped_with_a_note(progression_run):
    rows = progression_run.table("timesteps").query("group == 'F'")
    assert rows.withheld.str.contains("each class needs 10").all()
    assert "F" not in set(progression_run.table("regions").group)
    assert any("Females" in note for note in progression_run.manifest.notes)


def test_a_missing_measure_is_named(progression_run):
    assert (
        progression_run.table("clinical_fit").query("measure == 'csf_abeta'").withheld.str.contains("csf_abeta").all()
    )


def test_nothing_in_a_fold_is_fitted_on_its_held_out_people(progression_run, functional_cohort, others, tmp_path):
    held_out = progression_run.table("predictions").query("fold == 1").participant_id
    rows = [row for row in functional_cohort.scans if functional_cohort.visits.participant_id[row] in set(held_out)]
    changed = replace(
        functional_cohort, scans={**functional_cohort.scans, **dict(zip(rows, others.scans.values(), strict=False))}
    )
    run = brainviz.train_progression(changed, tmp_path / "run", **QUICK | {"reconstruction": "sde", "epochs": 2})
    for name in ("signal-sde-fold1", "sde_gnn-sde-t2-all-fold1"):
        np.testing.assert_equal(read_weights(run, name), read_weights(progression_run, name))


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_members_get_their_held_out_probability_under_any_id(preset, request):
    names = ("progression_run", "functional_cohort") if preset == "default" else ("paper_run", "others")
    run, cohort = map(request.getfixturevalue, names)
    expected = run.table("predictions").groupby("participant_id").probability.last().iloc[:15]
    some = only(cohort, expected.index)
    first = some.visits[some.visits.index.isin(some.scans)].groupby("participant_id").head(2).index
    some = replace(some, scans={row: some.scans[row] for row in first})
    table = brainviz.predict(
        run, replace(some, visits=some.visits.assign(participant_id="x" + some.visits.participant_id))
    )
    assert table.member.all()
    np.testing.assert_allclose(table.probability, expected, atol=1e-4)


def test_a_simulated_run_scores_real_people_only_as_a_demonstration(progression_run, others):
    real = replace(only(others, ["sub-0001"]), simulated=False)
    refused, demonstration = (brainviz.predict(progression_run, real, demo=demo).iloc[0] for demo in (False, True))
    assert np.isnan(refused.probability)
    assert "simulated" in refused.withheld
    assert demonstration.demonstration == 1
    assert 0 < demonstration.probability < 1


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda scan: scan[:, np.random.default_rng(0).permutation(100)], "region order"),
        (lambda scan: scan[:40], "fewer usable frames"),
        (lambda scan: np.where(np.arange(100) < 30, np.nan, scan), "missing"),
    ],
)
def test_a_scan_unlike_the_training_data_gets_no_score(progression_run, others, spoil, reason):
    person = only(others, ["sub-0001"])
    row = brainviz.predict(progression_run, replace(person, scans={k: spoil(s) for k, s in person.scans.items()})).iloc[
        0
    ]
    assert np.isnan(row.probability)
    assert reason in row.withheld


def test_the_paper_preset_scores_everyone_after_exactly_its_epochs(paper_run):
    assert len(paper_run.table("predictions")) == 60
    assert set(paper_run.manifest.model["epochs_kept"].values()) == {2}
    assert paper_run.table("regions").query("group == 'all'").p_x.is_monotonic_decreasing


def test_a_comparison_repeats_the_runs_own_model_on_the_same_folds(
    progression_run, functional_cohort, others, tmp_path
):
    choices = {"timesteps": [1], "folds": 2, "epochs": 2, "device": "cpu", "jobs": 1}
    run = brainviz.compare_progression(functional_cohort, tmp_path / "run", test_on=others, **choices)
    expected = progression_run.table("predictions").query("timesteps == 1")
    predictions = run.table("predictions").query("reconstruction == 'sde'")
    assert predictions.fold.tolist() == expected.fold.tolist()
    assert np.corrcoef(predictions.probability, expected.probability)[0, 1] > 0.99
    for name in ("metrics", "external"):
        grid = run.table(name).query("metric == 'auc'").pivot(index="reconstruction", columns="model", values="value")
        assert grid[["sde_gnn", "sde_gnn_paper", "braingnn", "brain_tokengt", "logistic"]].notna().sum().eq(4).all()
        assert grid.sde_gnn.min() > 0.8
    assert {"ode_gnn", "static_gnn", "linear_path", "braingnn"} <= set(run.table("delong").against)
    with pytest.raises(brainviz.InputError, match="also in"):
        brainviz.compare_progression(others, tmp_path / "leaky", test_on=others, **choices)


def test_replication_tests_each_run_on_the_other_cohort(progression_run, functional_cohort, others, tmp_path):
    second = brainviz.train_progression(others, tmp_path / "second", **QUICK | {"timesteps": [1]})
    run = brainviz.replicate(progression_run, functional_cohort, second, others, tmp_path / "both", permutations=199)
    aucs = run.table("metrics").query("metric == 'auc'").set_index(["trained_on", "tested_on"]).value
    first_scans = replace(
        others, scans={row: others.scans[row] for row in others.visits.drop_duplicates("participant_id").index}
    )
    people = second.table("predictions")[["participant_id", "label"]].merge(
        brainviz.predict(progression_run, first_scans)
    )
    assert len(aucs) == 4
    assert aucs[functional_cohort.name, "Others"] == pytest.approx(
        roc_auc_score(people.label, people.probability), abs=1e-5
    )
    assert run.table("agreement").p.tolist() == [0.005, 0.005]
    with pytest.raises(brainviz.InputError, match="was not trained on"):
        brainviz.replicate(progression_run, others, second, functional_cohort, tmp_path / "swapped")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_run_trained_on_the_gpu_predicts_alike_on_the_cpu(functional_cohort, tmp_path):
    run = brainviz.train_progression(functional_cohort, tmp_path / "run", **QUICK | {"device": "auto"})
    both = pd.merge(run.table("predictions"), brainviz.predict(run, functional_cohort), on="participant_id")
    assert run.manifest.device == "cuda"
    np.testing.assert_allclose(both.probability_x, both.probability_y, atol=1e-4)
