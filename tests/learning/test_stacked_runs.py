"""Whole runs with their folds grouped as on a GPU, and with the nested search."""

import numpy as np

import brainviz
from brainviz.manifold import fold as manifold
from brainviz.manifold.fitting import ManifoldLesson
from brainviz.manifold.scans import label_scans, scan_pairs, staged_scans
from brainviz.progression.fitting import ProgressionLesson
from brainviz.progression.fold import Job
from brainviz.runs.settings import Settings


def test_stacked_manifold_folds_place_people_where_single_folds_do(structural_cohort):
    stages, scans = staged_scans(structural_cohort, None)
    table, pairs = label_scans(scans, (stages[0], stages[-1]), 2, 0), scan_pairs(structural_cohort, scans)
    settings, folds = Settings(epochs=2), [manifold.EVERYONE, 1, 2]
    stacked = manifold.fit_folds(table, pairs, settings, "cpu", folds, baselines=False)
    (alone,) = manifold.fit_folds(table, pairs, settings, "cpu", [2], baselines=False)
    np.testing.assert_allclose(stacked[2].result["position"], alone.result["position"], atol=2e-3)


def test_a_stack_is_one_models_folds_and_no_more_than_fit_in_memory():
    jobs = [Job(step, "all", fold, "sde") for step in (1, 2) for fold in range(1, 8)]
    assert [sum(other.alike() == job.alike() for other in jobs) for job in jobs] == 2 * ([5] * 5 + [2] * 2)
    assert len({manifold.stack_of(fold, 42) for fold in range(-1, 43)}) == 1
    assert len({manifold.stack_of(fold, 5000) for fold in range(1, 6)}) == 5


def test_a_search_records_each_folds_own_choice(functional_cohort, structural_cohort, tmp_path):
    options = {"folds": 2, "epochs": 1, "search": True, "device": "cpu", "jobs": 1}
    task = {"timesteps": [1], "by_group": False, "reconstruction": "mean"}
    runs = {
        ProgressionLesson: brainviz.train_progression(functional_cohort, tmp_path / "a", **task, **options),
        ManifoldLesson: brainviz.train_manifold(structural_cohort, tmp_path / "b", **options),
    }
    for lesson, run in runs.items():
        model = run.manifest.model
        assert model["chosen"].keys() == model["epochs_kept"].keys()
        assert all(choice in lesson.GRID for choice in model["chosen"].values())
