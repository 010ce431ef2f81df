"""The CUDA path. `python benchmarks/speed.py gpu` runs these and then times it."""

import numpy as np
import pytest
import torch

import brainviz
from brainviz.learning.stack import _Stack
from brainviz.learning.teaching import teach
from brainviz.manifold.model import ManifoldModel
from brainviz.progression.connectivity import describe_scans
from brainviz.progression.fold import Job
from brainviz.progression.model import ProgressionModel
from brainviz.progression.study import prepare_study
from brainviz.runs.weights import load_model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_the_captured_stack_learns_what_the_cpu_learns(lessons):
    on_cpu, on_gpu = lessons(), lessons("cuda")
    assert teach(on_cpu, 8) == teach(on_gpu, 8)
    for one, other in zip(on_cpu, on_gpu, strict=True):
        assert one.mean_loss(one.items) == pytest.approx(other.mean_loss(other.items), abs=1e-3)


def test_each_replay_draws_new_noise(lessons):
    stack = _Stack(lessons("cuda", noisy=True))
    if stack.lessons[0].FULL_BATCH:
        pytest.skip("the manifold draws none")
    items = [lesson.fitted for lesson in stack.lessons]
    losses = [tuple(stack._sweep(items, [stack.learn])) for _ in range(6)]
    del stack.learn, stack.judge, stack.update
    assert len(set(losses)) == len(losses)


def test_a_search_and_the_baselines_run_in_two_workers(functional_cohort, tmp_path):
    options = {"timesteps": [2], "folds": 2, "epochs": 5, "device": "cuda", "jobs": 2}
    searched = brainviz.train_progression(functional_cohort, tmp_path / "a", search=True, by_group=False, **options)
    for run in (searched, brainviz.compare_progression(functional_cohort, tmp_path / "b", **options)):
        assert run.table("predictions").probability.between(0, 1).all()


@pytest.mark.parametrize("trained_on", ["cpu", "cuda"])
def test_progression_weights_score_alike_on_either_device(functional_cohort, tmp_path, trained_on):
    options = {"timesteps": [2], "folds": 2, "epochs": 6, "by_group": False, "device": trained_on}
    run = brainviz.train_progression(functional_cohort, tmp_path / "run", **options)
    table = prepare_study(functional_cohort, run.manifest.settings).table
    scans = describe_scans(table, [functional_cohort.scans[row] for row in table.index])
    model = load_model(ProgressionModel(len(run.atlas), 0), run, Job(2, "all", 1, "sde").name)
    on_cpu, on_gpu = (model.to(device).score(model.graphs(scans)) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_cpu.network + on_cpu.linear, on_gpu.network + on_gpu.linear, atol=1e-4)


@pytest.mark.parametrize("trained_on", ["cpu", "cuda"])
def test_manifold_weights_score_alike_on_either_device(structural_cohort, tmp_path, trained_on):
    run = brainviz.train_manifold(structural_cohort, tmp_path / "run", folds=3, epochs=6, device=trained_on)
    regions = len(run.atlas)
    model = load_model(ManifoldModel(regions, run.manifest.model["most_density"]), run, "fold1")
    pairs = torch.tensor(np.array([scan[np.triu_indices(regions, 1)] for scan in structural_cohort.scans.values()]))
    on_cpu, on_gpu = (model.to(device).read(pairs.to(device)).point for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_cpu, on_gpu, atol=1e-4)
