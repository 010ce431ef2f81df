"""Doing work in other processes on this machine. Nothing here imports torch."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from pickle import PicklingError
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

from brainviz.errors import RunError

Task = TypeVar("Task")
Result = TypeVar("Result")

#: Each worker holds its own copy of torch and of a fold's features, so more are started only on request.
_MOST_WORKERS = 8

# joblib replaces a worker whose memory has grown, which a large job after a small one causes. No job is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)


def usual_workers() -> int:
    return min(cpu_count(), _MOST_WORKERS)


def on_cores(work: Callable[[Task], Result], tasks: Sequence[Task], workers: int) -> Iterator[Result]:
    """Each task's result as it arrives. One worker is this process itself."""
    workers = max(1, min(workers, len(tasks)))
    pool = Parallel(
        n_jobs=workers, batch_size=1, return_as="generator_unordered", initializer=_end_with, initargs=(os.getpid(),)
    )
    try:
        yield from pool(delayed(work)(task) for task in tasks)
    except BrokenProcessPool as error:
        raise RunError(
            "A worker was killed, most likely because memory ran out. Finished folds are kept: "
            f"repeat the command with --jobs {workers // 2}, which needs less."
        ) from error
    except PicklingError as error:
        if "No space left" not in str(error.__cause__):
            raise
        raise RunError(
            "There is no room for the temporary copy of the scans that workers share. Finished folds are kept: "
            "repeat the command with --jobs 1, or set JOBLIB_TEMP_FOLDER to a folder with more space."
        ) from error


def _end_with(parent: int) -> None:
    """End this worker once its parent is gone. It would otherwise keep its core and memory for minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
