"""The loss curves of the jobs that are training now: a file a job, with a line an epoch."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from math import nan
from pathlib import Path

import pandas as pd

from brainviz.runs.run import UNFINISHED

_SUFFIX = ".curve"
_files: ContextVar[Sequence[Path]] = ContextVar("files", default=())


def report_epoch(place: int, epoch: int, loss: float, validation: float | None) -> None:
    """Record an epoch of the model at ``place`` in the stack of jobs that this worker is doing.

    Outside a job this does nothing, and so it does on a full disk or a machine that lacks the run's folder.
    """
    files = _files.get()
    if place < len(files):
        with suppress(OSError), open(files[place], "a", opener=lambda path, how: os.open(path, how, 0o600)) as file:
            file.write(f"{epoch} {loss:.6g} {nan if validation is None else validation:.6g}\n")


@contextmanager
def recording(folder: Path, jobs: Sequence[str]) -> Iterator[None]:
    """Send `report_epoch` to the files of these jobs of the run in ``folder``."""
    token = _files.set([folder / UNFINISHED / f"{job}{_SUFFIX}" for job in jobs])
    try:
        yield
    finally:
        _files.reset(token)


def read_curves(folder: Path, most: int = 6) -> pd.DataFrame:
    """``job``, ``epoch``, ``loss`` and ``validation`` of an unfinished run's latest jobs, the newest last."""
    rows: list[tuple[str, float, float, float]] = []
    with suppress(OSError):  # the files go when the run is finished
        for file in sorted((folder / UNFINISHED).glob(f"*{_SUFFIX}"), key=lambda file: file.stat().st_mtime)[-most:]:
            rows += [(file.stem, *epoch) for epoch in _latest_fit(file.read_bytes())]
    return pd.DataFrame(rows, columns=["job", "epoch", "loss", "validation"])


def _latest_fit(text: bytes) -> list[tuple[float, float, float]]:
    """A job starts its epochs again when it resumes, and for each setting of a search."""
    epochs: list[tuple[float, float, float]] = []
    for line in text.split(b"\n")[:-1]:
        with suppress(ValueError):  # a line that a kill cut short
            epoch, loss, validation = map(float, line.split())
            if epochs and epoch <= epochs[-1][0]:
                epochs = []
            epochs.append((epoch, loss, validation))
    return epochs if len(epochs) > 1 else []  # a reconstruction has only one, which is no curve
