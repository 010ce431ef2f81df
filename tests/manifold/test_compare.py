import numpy as np
import pandas as pd
import pytest

import brainviz
from brainviz.manifold.compare import compare_manifold
from brainviz.manifold.experiments import Study, random_graphs
from brainviz.manifold.separation import permutation_tables, separation

QUICK = {"epochs": 2, "device": "cpu", "jobs": 1}


@pytest.fixture(scope="module")
def comparison(small_cohort, tmp_path_factory):
    return compare_manifold(small_cohort, tmp_path_factory.mktemp("run"), folds=3, repeats=2, permutations=4, **QUICK)


def test_every_task_ablation_and_control_is_there_without_weights(comparison):
    aucs = comparison.table("metrics").query("metric == 'auc'")
    assert aucs.query("analysis == 'tasks'").task.unique().tolist() == ["ADD/SCI", "ADD/MCI", "MCI/SCI"]
    assert aucs.query("analysis == 'ablations'").groupby("task").size().tolist() == [12, 12, 4]
    assert len(comparison.table("separation").drop_duplicates(["manifold", "control", "preset"])) == 8
    assert not any(name.startswith("weights") for name in comparison.manifest.files)
    projected = comparison.table("stages").query("manifold == 'ADD/MCI' and trained == 0")
    assert set(projected.stage) == {"SCI"}


def test_metrics_are_the_mean_and_spread_of_the_repeats(comparison):
    aucs = comparison.table("metrics").query("metric == 'auc'")
    each = comparison.table("repeats").groupby(["analysis", "task", "preset", "variant", "model"], sort=False).auc
    np.testing.assert_allclose(aucs[["value", "sd"]], each.agg(["mean", "std"]), atol=1e-5)
    assert aucs.sd.max() > 0 and aucs.value.between(aucs.ci_low, aucs.ci_high).all()


def test_the_first_repeat_is_what_training_gives(comparison, small_run):
    manifold = comparison.table("manifolds").query(
        "manifold == 'ADD/SCI' and control == 'none' and preset == 'default'"
    )
    np.testing.assert_allclose(manifold[["pc1", "pc2"]], small_run.table("coordinates")[["pc1", "pc2"]], atol=1e-5)


def test_controls_separate_only_in_the_picture_of_training_subjects(comparison):
    pictures = (
        comparison.table("separation").query("manifold == 'ADD/SCI' and preset == 'default'").set_index("control")
    )
    assert pictures.auc["none"] > 0.95 and (pictures.auc.drop("none") < 0.8).all()
    assert (pictures.auc_training > 0.9).all()
    assert comparison.table("permutation_test").iloc[0][["p", "refitted"]].tolist() == [0.2, 1]


def test_a_small_cohort_leaves_one_out_skips_a_tiny_stage_and_resumes(draw, tmp_path, monkeypatch):
    cohort = draw([["SCI"], ["ADD"]] * 4 + [["MCI"]])
    choices = {"preset": "paper", "repeats": 1, "permutations": 19, **QUICK}

    def interrupt(step, done, total):
        if step.startswith("Manifolds"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare_manifold(cohort, tmp_path, progress=interrupt, **choices)
    fit, jobs = Study.fit, []
    monkeypatch.setattr(Study, "fit", lambda study, device, stack: jobs.extend(stack) or fit(study, device, stack))
    run = compare_manifold(cohort, tmp_path, **choices)
    assert all(experiment.control != "none" or fold == -1 for experiment, fold in jobs)
    assert run.table("metrics").groupby("analysis").folds.first().to_dict() == {"ablations": 4, "tasks": 8}
    assert sum("was skipped" in note for note in run.manifest.notes) == 2
    test = run.table("permutation_test").iloc[0]
    picture = run.table("separation").query("control == 'none' and preset == 'paper'")
    assert test.refitted == 0 and test.permutations == 19 and test.separation == picture.separation_training.item()


@pytest.mark.parametrize("choices", [{"folds": 12}, {"folds": 0}, {"repeats": 0}, {"permutations": -1}])
def test_impossible_choices_are_refused_before_anything_is_written(small_cohort, tmp_path, choices):
    with pytest.raises(brainviz.InputError, match=next(iter(choices))):
        compare_manifold(small_cohort, tmp_path / "run", **choices)
    assert not (tmp_path / "run").exists()


def test_random_graphs_keep_the_cohorts_densities_but_not_each_persons():
    pairs = np.tri(30, 60)
    random = random_graphs(pairs, np.random.default_rng(0))
    assert sorted(random.sum(axis=1)) == list(range(1, 31))
    assert not pd.Series(random.sum(axis=1)).is_monotonic_increasing and random[:, 30:].any()


def test_separation_and_its_p_value_have_known_answers():
    corners = np.repeat([[0, 0], [1, 0], [0, 1]], 4, axis=0)
    diagnosis = np.repeat(list("abc"), 4)
    assert separation(corners, diagnosis) == 1 and separation(np.ones((12, 2)), diagnosis) == 0.5
    assert permutation_tables(0.7, np.array([0.5, 0.7, 0.6]), refitted=True)["permutation_test"].p.item() == 0.5
