"""How far a run has come, for a progress bar in this process or a page in another."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from brainviz.runs.run import MANIFEST, UNFINISHED

#: Called with the step's name, the work done and the step's total.
Reporter = Callable[[str, float, float], None]


class Progress(BaseModel):
    step: str
    done: float
    total: float
    #: Whether a live process holds the run.
    running: bool = True


def progress_file(folder: Path) -> Path:
    return folder / UNFINISHED / "progress.json"


def run_lock(folder: Path) -> FileLock:
    """The lock that a training process holds. The system frees it however that process ends."""
    return FileLock(folder / UNFINISHED / "lock")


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
    except FileNotFoundError:
        return None
