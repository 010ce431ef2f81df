import stat
import time
from pathlib import Path

import pytest

from brainviz.errors import InputError
from brainviz.runs.background import Request, find_trainings, start_training
from brainviz.runs.run import open_run
from brainviz.runs.settings import Settings


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("BRAINVIZ_WORKSPACE", str(tmp_path / "workspace"))
    yield tmp_path / "workspace"
    for training in find_trainings():
        training.stop()


def final_state(training):
    deadline = time.monotonic() + 180
    while training.state() == "running" and time.monotonic() < deadline:
        time.sleep(0.2)
    return training.state()


def test_the_command_names_only_what_differs_from_the_defaults():
    settings = Settings(epochs=3, timesteps=(1, 2), contrast=("HC", "AD"))
    request = Request(kind="progression", cohort=Path("/my data"), out=Path("/run"), settings=settings, device="cpu")
    assert request.command() == (
        "brainviz train progression '/my data' --out /run --epochs 3 --timesteps 1,2 --contrast HC:AD --device cpu"
    )


def test_a_comparison_is_the_compare_command():
    places = {"cohort": Path("/a"), "out": Path("/run")}
    functional = Request(kind="progression_comparison", test_on=Path("/b"), **places)
    assert functional.command() == "brainviz compare /a --out /run --test-on /b"
    assert Request(kind="manifold_comparison", **places).command() == "brainviz compare /a --out /run --folds 5"


def test_a_training_stops_resumes_and_is_never_overwritten(workspace, structural_folder):
    settings = Settings(folds=2, epochs=1)
    request = Request(kind="manifold", cohort=structural_folder, out=workspace / "runs" / "a", settings=settings)
    assert start_training(request).state() == "running"
    for again in (request, request.model_copy(update={"out": workspace / "runs" / "a-2"})):
        with pytest.raises(InputError, match="being trained now"):
            start_training(again)

    (training,) = find_trainings()  # as another server would find it
    training.stop()
    assert training.state() == "stopped"
    training.resume()
    assert final_state(training) == "finished"
    assert open_run(request.out).manifest.settings.epochs == 1
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in workspace.rglob("*") if path.is_dir())
    with pytest.raises(InputError, match="never overwritten"):
        start_training(request)

    training.forget()
    assert find_trainings() == [] and (request.out / "run.json").is_file()


def test_bad_input_fails_with_the_commands_message(workspace, tmp_path):
    training = start_training(Request(kind="manifold", cohort=tmp_path / "nowhere", out=workspace / "run"))
    assert final_state(training) == "failed"
    assert "nowhere" in training.failure() and "Traceback" not in training.failure()
