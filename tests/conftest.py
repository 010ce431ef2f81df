"""Tiny simulated cohorts and runs that the whole suite shares, and a workspace that is not the user's."""

import pytest
from hypothesis import settings

import brainviz
from brainviz.paths import WORKSPACE_VARIABLE

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv(WORKSPACE_VARIABLE, str(tmp_path / "workspace"))
    monkeypatch.delenv("BRAINVIZ_RUNS", raising=False)


@pytest.fixture(scope="session")
def functional_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohorts") / "functional"
    brainviz.write_simulation(brainviz.Simulation(kind="functional", subjects=60, effect=4, seed=11), folder)
    return folder


@pytest.fixture(scope="session")
def structural_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohorts") / "structural"
    brainviz.write_simulation(brainviz.Simulation(kind="structural", subjects=44, effect=2, seed=11), folder)
    return folder


@pytest.fixture(scope="session")
def functional_cohort(functional_folder):
    return brainviz.read_cohort(functional_folder)


@pytest.fixture(scope="session")
def structural_cohort(structural_folder):
    return brainviz.read_cohort(structural_folder)


@pytest.fixture(scope="session")
def progression_run(functional_cohort, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "progression"
    return brainviz.train_progression(functional_cohort, out, timesteps=[1, 2], folds=2, epochs=2, device="cpu", jobs=1)


@pytest.fixture(scope="session")
def manifold_run(structural_cohort, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "manifold"
    return brainviz.train_manifold(structural_cohort, out, folds=3, epochs=2, device="cpu", jobs=1)
