"""How far a run has come, for a progress bar in this process or a page in another."""

import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from brainviz.runs.run import MANIFEST, UNFINISHED

#: Called with the step's name, the work done and the step's total.
Reporter = Callable[[str, float, float], None]


class Progress(BaseModel):
    step: str
    done: float
    total: float
    device: str = "cpu"
    simulated: bool = False
    #: For each fold of this step, its jobs that are finished and all of its jobs.
    folds: dict[str, tuple[int, int]] = {}
    #: When the step will end at its pace so far, in seconds since the epoch; None until there is a pace.
    due: float | None = None
    #: Whether a live process holds the run.
    running: bool = True

    def seconds_left(self) -> float | None:
        return None if self.due is None else max(self.due - time.time(), 0)


def progress_file(folder: Path) -> Path:
    return folder / UNFINISHED / "progress.json"


def run_lock(folder: Path) -> FileLock:
    """The lock that a training process holds. The system frees it however that process ends."""
    return FileLock(folder / UNFINISHED / "lock", mode=0o600)


def read_progress(folder: Path) -> Progress | None:
    """The progress of an unfinished run; None before it has begun and once it is finished."""
    if (folder / MANIFEST).exists():
        return None
    try:
        progress = Progress.model_validate_json(progress_file(folder).read_bytes())
        with run_lock(folder).acquire(timeout=0):
            return progress.model_copy(update={"running": False})
    except Timeout:
        return progress
    except (OSError, ValidationError):  # the file is not flushed, so a power cut can leave it empty
        return None
