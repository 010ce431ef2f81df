"""Training in a process of its own, which outlives the browser tab and the server.

Each training has a folder under the workspace's ``.training/``. A small supervisor (this module, run as a script) holds
that folder's lock while the ``brainviz`` command runs, records how it ended, and ends it when a ``stop`` file
appears. So any server can follow or stop a training, and none ever signals a process ID that may have been reused.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from brainviz import paths
from brainviz.errors import InputError
from brainviz.runs.catalog import private_folder, unused_folder
from brainviz.runs.run import MANIFEST
from brainviz.runs.settings import Device, RunKind, Settings

State = Literal["running", "finished", "stopped", "failed"]

_REQUEST, _LOCK, _STOP, _STATUS, _LOG = "request.json", "lock", "stop", "status", "errors.log"
_BAD_INPUT = 2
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

    def arguments(self) -> list[str]:
        """The arguments of the ``brainviz`` command, less the options that are at their default."""
        options = self.settings.model_dump(exclude_defaults=True)
        if self.device != "auto":
            options["device"] = self.device
        if self.kind == "manifold_comparison":  # whose default depends on the cohort
            options["folds"] = self.settings.folds
        if self.test_on:
            options["test-on"] = self.test_on
        verb = ["compare"] if self.kind.endswith("_comparison") else ["train", self.kind]
        words = [*verb, str(self.cohort), "--out", str(self.out)]
        for name, value in options.items():
            separator = ":" if name == "contrast" else ","
            words += [f"--{name}", separator.join(map(str, value)) if isinstance(value, tuple) else str(value)]
        return words

    def command(self) -> str:
        return shlex.join(["brainviz", *self.arguments()])


@dataclass(frozen=True)
class Training:
    """A request that has been started, and the folder that tracks it."""

    folder: Path
    request: Request

    def state(self) -> State:
        try:
            with FileLock(self.folder / _LOCK, timeout=0):
                if (self.request.out / MANIFEST).is_file():
                    return "finished"
                return "stopped" if (self.folder / _STOP).exists() or not self._status() else "failed"
        except Timeout:
            return "running"

    def failure(self) -> str:
        """Why it failed: the command's own message for bad input, and otherwise where the log is."""
        log = self.folder / _LOG
        if self._status() == _BAD_INPUT:
            return log.read_text(encoding="utf-8", errors="replace").rpartition("Error: ")[2].strip()
        return f"Training ended unexpectedly (status {self._status()}). Its finished folds are kept. The log is {log}."

    def resume(self) -> None:
        """Run the command, which takes up any finished folds, and return once the supervisor holds the lock."""
        if self.state() == "running":
            return
        for name in (_STOP, _STATUS):
            (self.folder / name).unlink(missing_ok=True)
        supervisor = subprocess.Popen(
            [sys.executable, "-m", "brainviz.runs.background", str(self.folder)],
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

    def stop(self) -> None:
        """Ask it to stop, and wait a few seconds for that. Its finished folds are kept."""
        (self.folder / _STOP).touch()
        with suppress(Timeout), FileLock(self.folder / _LOCK, timeout=5):
            pass

    def forget(self) -> None:
        """Drop the record of a training that has ended. The run's own folder stays."""
        if self.state() != "running":
            shutil.rmtree(self.folder, ignore_errors=True)

    def _status(self) -> int | None:
        file = self.folder / _STATUS
        return int(file.read_text() or 0) if file.is_file() else None


def start_training(request: Request) -> Training:
    if (request.out / MANIFEST).exists():
        raise InputError(
            f"{request.out} already holds a finished run, which is never overwritten. Choose another name."
        )
    for earlier in find_trainings():
        same_folder = earlier.request.out == request.out
        same_work = earlier.request.model_copy(update={"out": request.out}) == request
        if (same_folder or same_work) and earlier.state() == "running":
            raise InputError(f"{earlier.request.out.name} is being trained now. Wait for it, or stop it.")
        if same_folder:
            earlier.forget()
    private_folder(request.out.parent)
    training = Training(private_folder(unused_folder(_records(), request.out.name)), request)
    (training.folder / _REQUEST).write_text(request.model_dump_json(), encoding="utf-8")
    training.resume()
    return training


def find_trainings() -> list[Training]:
    """Those started from this workspace, the newest first."""
    found = []
    for file in _records().glob(f"*/{_REQUEST}"):
        with suppress(OSError, ValidationError):
            found.append((file.stat().st_mtime, Training(file.parent, Request.model_validate_json(file.read_bytes()))))
    return [training for _, training in sorted(found, key=lambda pair: -pair[0])]


def _records() -> Path:
    return paths.workspace() / ".training"


def _supervise(folder: Path) -> None:
    request = Request.model_validate_json((folder / _REQUEST).read_bytes())
    with FileLock(folder / _LOCK, timeout=5), (folder / _LOG).open("wb") as log:
        print("started", flush=True)
        command = subprocess.Popen(
            [sys.executable, "-m", "brainviz", *request.arguments()],
            stdout=subprocess.DEVNULL,
            stderr=log,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            start_new_session=True,
        )
        while command.poll() is None:
            if (folder / _STOP).exists():
                _end(command)
            with suppress(subprocess.TimeoutExpired):
                command.wait(0.2)
        (folder / _STATUS).write_text(str(command.returncode))


def _end(command: subprocess.Popen[bytes]) -> None:
    """End the command and its workers. A run is written so that this is safe at any moment."""
    if sys.platform == "win32":
        command.kill()
    else:
        os.killpg(command.pid, signal.SIGKILL)


if __name__ == "__main__":
    _supervise(Path(sys.argv[1]))
