import stat
import time
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainviz.commands.options import split
from brainviz.errors import InputError
from brainviz.runs.background import LIVE, Request, Training, find_trainings, start_training, unused_run_folder
from brainviz.runs.estimate import Estimate
from brainviz.runs.housekeeping import why_kept
from brainviz.runs.progress import Progress
from brainviz.runs.run import open_run
from brainviz.runs.settings import Settings


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # each further worker would import torch again
    yield tmp_path / "workspace"
    for training in find_trainings():
        training.stop()


def final_state(training):
    deadline = time.monotonic() + 300
    while training.state() in LIVE and time.monotonic() < deadline:
        time.sleep(0.2)
    return training.state()


def test_the_command_names_only_what_differs_from_the_defaults():
    settings = Settings(epochs=3, timesteps=(1, 2), contrast=("HC", "AD"))
    request = Request(kind="progression", cohort=Path("/my data"), out=Path("/run"), settings=settings, device="cpu")
    assert request.command() == (
        "brainviz train progression '/my data' --out /run --epochs 3 --timesteps 1,2 --contrast HC:AD --device cpu"
    )


@given(st.lists(st.text('ab ,:"-', min_size=1).map(str.strip).filter(bool), min_size=2, max_size=2, unique=True))
def test_any_label_reaches_the_command_whole(labels):
    for option, separator in (("stages", ","), ("contrast", ":")):
        settings = Settings.model_construct(**{option: tuple(labels)})
        request = Request.model_construct(kind="manifold", cohort="/a", out="/b", settings=settings)
        assert split(request.arguments()[-1], separator) == labels


def test_a_comparison_is_the_compare_command():
    places = {"cohort": Path("/a"), "out": Path("/run")}
    functional = Request(kind="progression_comparison", test_on=Path("/b"), **places)
    assert functional.command() == "brainviz compare /a --out /run --test-on /b"
    assert Request(kind="manifold_comparison", **places).command() == "brainviz compare /a --out /run --folds 5"


def test_a_switch_is_a_flag():
    request = Request(kind="progression", cohort="/a", out="/b", settings=Settings(by_group=False, search=True))
    assert request.command() == "brainviz train progression /a --out /b --no-by-group --search"


def command_of(training):
    """The process of the ``brainviz`` command that this test's supervisor has started."""
    for _ in range(300):
        for child in psutil.Process().children():
            if child.status() != "zombie" and str(training.folder) in child.cmdline() and child.children():
                return child.children()[0]
        time.sleep(0.1)
    raise AssertionError("The command never started.")


def test_trainings_queue_stop_resume_and_are_never_overwritten(workspace, structural_folder, manifold_run, tmp_path):
    settings = Settings(folds=3, epochs=2)
    request = Request(kind="manifold", cohort=structural_folder, out=unused_run_folder("a"), settings=settings)
    first = start_training(request.model_copy(update={"device": "cpu"}))
    second = start_training(Request(kind="manifold", cohort=tmp_path / "nowhere", out=unused_run_folder("a")))
    assert command_of(first).nice() >= 10
    assert [training.state() for training in find_trainings()] == ["queued", "running"]  # as another server finds them
    for again in (first.request, first.request.model_copy(update={"out": workspace / "runs" / "b"})):
        with pytest.raises(InputError, match="being trained now"):
            start_training(again)

    second.stop()
    assert (first.state(), second.state()) == ("running", "stopped")
    command_of(first).kill()
    assert final_state(first) == "failed" and "--jobs 1" in first.failure()
    second.resume()
    first.resume()
    assert first.state() == "queued"
    (request.out / ".unfinished").mkdir(mode=0o700, parents=True, exist_ok=True)
    request.out.chmod(0o700)
    assert "A training is using it" in why_kept(request.out)
    assert final_state(second) == "failed"
    assert "nowhere" in second.failure() and "Traceback" not in second.failure()

    command = command_of(first)
    first.stop()
    assert first.state() == "stopped" and not command.is_running()
    first.resume()
    assert final_state(first) == "finished"
    assert open_run(request.out).manifest.files == manifold_run.manifest.files
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in workspace.rglob("*") if path.is_dir())
    with pytest.raises(InputError, match="never overwritten"):
        start_training(request)

    first.forget()
    first.resume()  # from a tab that still shows its card
    first.stop()
    assert find_trainings() == [second] and (request.out / "run.json").is_file()


def test_the_time_left_follows_the_estimate_and_then_the_pace(tmp_path):
    training = Training(tmp_path, Request(kind="manifold", cohort="/a", out="/b", estimate=Estimate(500, 20, 0)))
    step = Progress(step="Training", done=0, total=4, folds={"fold1": (0, 4)})
    assert training.seconds_left(None) == training.seconds_left(step) == 500
    assert training.seconds_left(step.model_copy(update={"due": 0})) == 20
