"""Training in a process of its own, which outlives the browser tab and the server.

Each training has a folder under the workspace's ``.training/``, which `brainviz.runs.supervisor` looks after. They run
one at a time, in the order in which they were started.
"""

import csv
import io
import shlex
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from brainviz import paths
from brainviz.errors import InputError
from brainviz.runs.catalog import private_folder, unused_folder
from brainviz.runs.disk import explain_full_disk
from brainviz.runs.estimate import Estimate
from brainviz.runs.progress import Progress
from brainviz.runs.run import MANIFEST
from brainviz.runs.settings import Device, RunKind, Settings
from brainviz.runs.supervisor import BEGAN, LOCK, LOG, STATUS, STOP, TICKET, is_alive, ticket
from brainviz.runs.writer import check_destination

State = Literal["queued", "running", "finished", "stopped", "failed"]
LIVE: tuple[State, ...] = ("queued", "running")

_REQUEST = "request.json"
_BAD_INPUT, _KILLED = 2, -9
# `python -m` finds the package from here even where it is not installed.
_IMPORT_ROOT = Path(__file__).resolve().parents[2]


class Request(BaseModel):
    """What to train, and where to put it. The paths are absolute."""

    kind: RunKind
    cohort: Path
    out: Path
    settings: Settings = Settings()
    device: Device = "auto"
    #: Another cohort for a progression comparison to be tested on.
    test_on: Path | None = None
    estimate: Estimate | None = None

    def arguments(self) -> list[str]:
        """The arguments of the ``brainviz`` command, less the options that are at their default."""
        options = self.settings.model_dump(exclude_defaults=True)
        if self.device != "auto":
            options["device"] = self.device
        if self.kind == "manifold_comparison":  # whose default depends on the cohort
            options["folds"] = self.settings.folds
        if self.test_on:
            options["test_on"] = self.test_on
        verb = ["compare"] if self.kind.endswith("_comparison") else ["train", self.kind]
        words = [word for name, value in options.items() for word in _option(name.replace("_", "-"), value)]
        return [*verb, str(self.cohort), "--out", str(self.out), *words]

    def command(self) -> str:
        return shlex.join(["brainviz", *self.arguments()])


def _option(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [f"--{name}" if value else f"--no-{name}"]
    if isinstance(value, tuple):
        text = io.StringIO()
        csv.writer(text, delimiter=":" if name == "contrast" else ",", lineterminator="").writerow(value)
        value = text.getvalue()
    return [f"--{name}", str(value)]


@dataclass(frozen=True)
class Training:
    """A request that has been started, and the folder that tracks it."""

    folder: Path
    request: Request

    def state(self) -> State:
        if is_alive(self.folder):
            return "running" if (self.folder / BEGAN).exists() else "queued"
        if (self.request.out / MANIFEST).is_file():
            return "finished"
        return "stopped" if (self.folder / STOP).exists() or not self._status() else "failed"

    def seconds_spent(self) -> float:
        """Since its turn came."""
        with suppress(FileNotFoundError):
            return time.time() - (self.folder / BEGAN).stat().st_mtime
        return 0

    def seconds_left(self, progress: Progress | None) -> float | None:
        """By the pace of its folds once there is one, and until then by the estimate. None when that has run out."""
        estimate, by_pace = self.request.estimate, progress.seconds_left() if progress else None
        if not estimate:
            return None
        if progress and by_pace is not None and progress.step.startswith("Training"):
            return by_pace + estimate.finishing
        if progress and not progress.folds:
            return None
        left = estimate.seconds - self.seconds_spent()
        return left if left > 0 else None

    def failure(self) -> str:
        """Why it failed: the command's own message for bad input, and otherwise where the log is."""
        log, status = self.folder / LOG, self._status()
        if status == _BAD_INPUT:
            message = log.read_text(encoding="utf-8", errors="replace").rpartition("Error: ")[2].strip()
            return message or "Training ended and could not record why. Check the free space on the disk."
        if status == _KILLED:
            return (
                "Training was killed, most likely because memory ran out. Its finished folds are kept. Close other "
                "programs and try again, or run its command with --jobs 1."
            )
        return f"Training ended unexpectedly (status {status}). Its finished folds are kept. The log is {log}."

    def resume(self) -> None:
        """Join the end of the queue. The command takes up any finished folds."""
        with _starting():
            if self in find_trainings():  # another tab may have dismissed it, or put another in its place
                self._launch()

    def stop(self) -> None:
        """Ask it to stop, and wait a few seconds for that. Its finished folds are kept."""
        with suppress(FileNotFoundError, Timeout):  # another tab may have dismissed it
            (self.folder / STOP).touch()
            with FileLock(self.folder / LOCK, timeout=5):
                pass

    def forget(self) -> None:
        """Drop the record of a training that has ended. The run's own folder stays."""
        with _starting():
            self._forget()

    def _forget(self) -> None:
        if self.state() not in LIVE:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _launch(self) -> None:
        """Return once the supervisor holds the lock, so that the training's state is then true."""
        if self.state() in LIVE:
            return
        (self.folder / TICKET).write_text(str(1 + max(map(ticket, self.folder.parent.glob("*/")))))
        for name in (BEGAN, STOP, STATUS):
            (self.folder / name).unlink(missing_ok=True)
        supervisor = subprocess.Popen(
            [sys.executable, "-m", "brainviz.runs.supervisor", str(self.folder), *self.request.arguments()],
            cwd=_IMPORT_ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            umask=0o077,
        )
        assert supervisor.stdout is not None
        with supervisor.stdout:
            supervisor.stdout.readline()
        threading.Thread(target=supervisor.wait, daemon=True).start()

    def _status(self) -> int | None:
        file = self.folder / STATUS
        return int(file.read_text() or 0) if file.is_file() else None


def start_training(request: Request) -> Training:
    """Start at once, or queue behind the trainings that are under way."""
    if (request.out / MANIFEST).exists():
        raise InputError(
            f"{request.out} already holds a finished run, which is never overwritten. Choose another name."
        )
    check_destination(request.out)
    with explain_full_disk(paths.workspace(), "Free some space."), _starting():
        for earlier in find_trainings():
            same_folder = earlier.request.out == request.out
            same_work = earlier.request.model_copy(update={"out": request.out, "estimate": request.estimate}) == request
            if (same_folder or same_work) and earlier.state() in LIVE:
                raise InputError(f"{earlier.request.out.name} is being trained now. Wait for it, or cancel it.")
            if same_folder:
                earlier._forget()
        private_folder(request.out.parent)
        training = Training(private_folder(unused_folder(_records(), request.out.name)), request)
        (training.folder / _REQUEST).write_text(request.model_dump_json(), encoding="utf-8")
        training._launch()
    return training


def find_trainings() -> list[Training]:
    """Those started from this workspace, the newest first."""
    found = []
    for file in _records().glob(f"*/{_REQUEST}"):
        with suppress(OSError, ValidationError):
            found.append(Training(file.parent, Request.model_validate_json(file.read_bytes())))
    return sorted(found, key=lambda training: -ticket(training.folder))


def unused_run_folder(name: str) -> Path:
    """A place for a new run in the workspace. A training that waits has no folder yet, but its name is taken."""
    taken = {training.request.out for training in find_trainings() if training.state() in LIVE}
    folder, number = paths.workspace() / "runs" / name, 1
    while folder in taken or folder.exists():
        number += 1
        folder = folder.with_name(f"{name}-{number}")
    return folder


def _records() -> Path:
    return paths.workspace() / ".training"


def _starting() -> FileLock:
    """Held while a training starts or is dropped, so that two tabs never take one place in the queue."""
    return FileLock(private_folder(_records()) / ".lock", mode=0o600)
