"""Kills, full disks and lack of memory lose no finished work, and say what to do."""

import errno
import itertools
import multiprocessing
import os
import signal
import stat
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
import torch

import brainviz
from brainviz.errors import InputError, RunError
from brainviz.runs import disk
from brainviz.runs.curves import read_curves, recording, report_epoch
from brainviz.runs.jobs import run_jobs, run_stacks
from brainviz.runs.progress import read_progress
from brainviz.runs.settings import Settings
from brainviz.runs.workers import on_cores
from brainviz.runs.writer import Contents, begin_run

NAMES = {1: "toy-fold1", 2: "toy-fold2"}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file modes")


@pytest.fixture
def cohort(structural_cohort):
    return replace(structural_cohort, scans={0: structural_cohort.scans[0]})


def draw(job):
    return {"value": np.random.default_rng(job).random(3)}


def toy_run(cohort, folder, work=draw):
    with begin_run(folder, "manifold", cohort, Settings(), "cpu", 1, None) as writer:
        results = run_jobs(work, NAMES, writer)
        table = pd.DataFrame({"value": np.concatenate([result["value"] for result in results.values()])})
        return writer.finish(Contents(("a", "b"), {"metrics": table}, {"fold1": results[1]}, {}, []))


def fail_at(patch, moment, fail):
    """Call ``fail`` at the given one of all the openings, flushes and renames by which files are written."""
    calls = itertools.count()

    def guarded(call):
        return lambda *arguments, **options: fail() if next(calls) == moment else call(*arguments, **options)

    for owner, name in ((disk.tempfile, "mkstemp"), (os, "fsync"), (disk.Path, "replace")):
        patch.setattr(owner, name, guarded(getattr(owner, name)))


def full_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_at_any_write_loses_nothing(cohort, tmp_path, monkeypatch):
    expected = toy_run(cohort, tmp_path / "straight").manifest.files
    for moment in itertools.count():
        folder = tmp_path / str(moment)
        with monkeypatch.context() as patch:
            fail_at(patch, moment, full_disk)
            try:
                toy_run(cohort, folder)
                break
            except RunError as error:
                assert "disk is full" in str(error)
        saved, redone = len(list(folder.glob(".unfinished/*.safetensors"))), []
        if not (folder / "run.json").exists():
            toy_run(cohort, folder, lambda job, redone=redone: redone.append(job) or draw(job))
            assert len(redone) == len(NAMES) - saved
        assert brainviz.open_run(folder).manifest.files == expected
    assert moment > 25


@posix
@pytest.mark.skipif(torch.cuda.is_available(), reason="torch cannot fork once it has a GPU")
def test_training_that_is_killed_again_and_again_gives_the_same_bytes(structural_cohort, manifold_run, tmp_path):
    def train():
        return brainviz.train_manifold(structural_cohort, tmp_path / "run", folds=3, epochs=2, device="cpu", jobs=1)

    def doomed(moment):
        fail_at(pytest.MonkeyPatch(), moment, lambda: os.kill(os.getpid(), signal.SIGKILL))
        train()

    saved = []
    for moment in (1, 13, 9, 30):  # in the recipe, in saving a fold, between folds, and among the tables
        process = multiprocessing.get_context("fork").Process(target=doomed, args=(moment,))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        with pytest.raises(RunError, match="not finished"):
            brainviz.open_run(tmp_path / "run")
        saved.append(len(list(tmp_path.glob("run/.unfinished/*.safetensors"))))
    assert saved == [0, 1, 2, 4] and list(tmp_path.glob("run/*.tsv"))
    run = train()
    assert run.manifest.files == manifold_run.manifest.files
    assert run.manifest.workers is None  # its time is no guide to another's
    assert not (run.path / ".unfinished").exists()


@posix
def test_a_run_is_for_its_owner_only(cohort, tmp_path):
    (tmp_path / "run").mkdir(mode=0o755)

    def work(job):
        report_epoch(0, 1, 0.5, None)
        assert not open_to_others()
        return draw(job)

    def open_to_others():
        return [path for path in tmp_path.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]

    toy_run(cohort, tmp_path / "run", work)
    assert not open_to_others()


@posix
def test_workers_end_when_their_parent_is_killed():
    code = (
        "import time\nfrom brainviz.runs.workers import on_cores\n"
        "for _ in on_cores(time.sleep, [0, 600, 600], 2): print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
        parent.stdout.read()  # ends once every child has let go of the pipe
    assert len(children) >= 2
    _, left = psutil.wait_procs(children, timeout=0.5)
    assert all(child.status() == "zombie" for child in left)


@posix
def test_a_killed_worker_says_to_use_fewer():
    with pytest.raises(RunError, match=r"memory ran out.*--jobs 1"):
        list(on_cores(signal.raise_signal, [signal.SIGKILL] * 2, 2))


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (torch.OutOfMemoryError("CUDA out of memory"), "GPU ran out of memory.*--device cpu"),
        (RuntimeError("CUDA error: out of memory"), "GPU ran out of memory.*--jobs 1"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"), "GPU ran out"),
        (RuntimeError("CUDA error: CUDA-capable device(s) is/are busy or unavailable"), "GPU is busy.*--jobs 1"),
        (MemoryError(), "Memory ran out.*--jobs"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "Memory ran out.*--jobs"),
    ],
)
def test_running_out_of_memory_says_what_to_change_and_keeps_the_folds(cohort, tmp_path, error, message):
    def work(job):
        if job == 2:
            raise error
        return draw(job)

    with pytest.raises(RunError, match=message):
        toy_run(cohort, tmp_path / "run", work)
    assert read_progress(tmp_path / "run").folds == {"fold1": (1, 1), "fold2": (0, 1)}


def test_divergence_is_bad_input(structural_cohort, tmp_path, monkeypatch):
    def ruinous(logit):
        return logit * torch.nan

    monkeypatch.setattr(torch.nn.functional, "softplus", ruinous)
    with pytest.raises(InputError, match=r"diverged.*--seed"):
        brainviz.train_manifold(structural_cohort, tmp_path / "run", folds=2, epochs=2, device="cpu", jobs=1)


def test_each_job_of_a_stack_has_its_latest_curve(cohort, tmp_path):
    def work(stack):
        for epoch, loss in ((1, 9), (2, 9), (3, 9), (1, 0.7), (2, 0.6)):  # a second fit, as in a search
            report_epoch(0, epoch, loss, None)
            report_epoch(1, epoch, loss + 1, loss + 2)
        return [draw(job) for job in stack]

    with begin_run(tmp_path / "run", "manifold", cohort, Settings(), "cuda", 1, None) as writer:
        run_stacks(work, NAMES, writer, lambda job: "alike")
    report_epoch(0, 3, 5, 5)  # outside a job
    with recording(tmp_path / "on another machine", ["toy-fold1"]):
        report_epoch(0, 3, 5, 5)
    with recording(tmp_path / "run", ["signal-fold1"]):
        report_epoch(0, 1, 5, None)  # one point is no curve
    curves = read_curves(tmp_path / "run").sort_values(["job", "epoch"])
    assert curves.job.tolist() == ["toy-fold1"] * 2 + ["toy-fold2"] * 2
    assert curves.loss.tolist() == [0.7, 0.6, 1.7, 1.6]
    assert curves.validation.fillna(0).tolist() == [0, 0, 2.7, 2.6]
