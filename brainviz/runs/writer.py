"""Writing a run so that it is either finished and whole, or visibly unfinished and ready to resume."""

import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from filelock import Timeout
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from brainviz import __version__
from brainviz.cohort.cohort import Cohort
from brainviz.errors import InputError, RunError
from brainviz.runs.cluster import current_cluster
from brainviz.runs.disk import explain_full_disk, write_whole
from brainviz.runs.estimate import cohort_size
from brainviz.runs.progress import Progress, Reporter, progress_file, run_lock
from brainviz.runs.run import FORMAT_VERSION, MANIFEST, UNFINISHED, Manifest, Run, file_checksum, open_run
from brainviz.runs.settings import RunKind, Settings
from brainviz.runs.tables import table_to_text
from brainviz.runs.workers import usual_workers

Arrays = dict[str, np.ndarray]

_LIBRARIES = ("torch", "torch-geometric", "numpy", "pandas", "scipy", "scikit-learn", "statsmodels")


@dataclass(frozen=True)
class Contents:
    """Everything that training puts into a run."""

    classes: tuple[str, str]
    tables: dict[str, pd.DataFrame]
    weights: dict[str, Arrays]
    model: dict[str, Any]
    notes: list[str]


@dataclass(frozen=True)
class RunWriter:
    """An unfinished run that this process holds. Get one from `begin_run`."""

    folder: Path
    kind: RunKind
    cohort: Cohort
    settings: Settings
    device: str
    workers: int
    reporter: Reporter | None
    resumed: bool = False
    started: float = field(default_factory=time.monotonic)

    def report(self, step: str, done: float, total: float, **details: Any) -> None:
        """Tell the caller and any page how far the run is. ``details`` are further fields of `Progress`."""
        progress = Progress(
            step=step, done=done, total=total, device=self.device, simulated=self.cohort.simulated, **details
        )
        self._write(progress_file(self.folder), progress.model_dump_json().encode(), durable=False)
        if self.reporter:
            self.reporter(step, done, total)

    def finished_job(self, name: str) -> Arrays | None:
        """What a job gave before an interruption, if that was saved whole."""
        try:
            return load_file(self._job_file(name))
        except (FileNotFoundError, SafetensorError):
            return None

    def save_job(self, name: str, result: Arrays) -> None:
        self._write(self._job_file(name), arrays_to_bytes(result))

    def finish(self, contents: Contents) -> Run:
        tables = contents.tables | {"atlas": self.cohort.atlas.regions}
        files = {f"{name}.tsv": table_to_text(table).encode() for name, table in tables.items()}
        files |= {f"weights/{name}.safetensors": arrays_to_bytes(arrays) for name, arrays in contents.weights.items()}
        for name, data in files.items():
            (self.folder / name).parent.mkdir(mode=0o700, exist_ok=True)
            self._write(self.folder / name, data)
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            kind=self.kind,
            cohort=self.cohort.name,
            simulated=self.cohort.simulated,
            simulation=self.cohort.simulation,
            atlas=self.cohort.atlas.name,
            settings=self.settings,
            outcome_rules=self.cohort.rules,
            seed=self.settings.seed,
            classes=contents.classes,
            device=self.device,
            seconds=round(time.monotonic() - self.started, 1),
            size=cohort_size(self.cohort),
            workers=None if self.resumed or current_cluster() else self.workers,
            versions={"brainviz": __version__} | {library: version(library) for library in _LIBRARIES},
            notes=[*self.cohort.notes, *contents.notes],
            model=contents.model,
            files={name: file_checksum(self.folder / name) for name in sorted(files)},
        )
        self._write(self.folder / MANIFEST, manifest.model_dump_json(indent=2).encode() + b"\n")
        return open_run(self.folder)

    def _job_file(self, name: str) -> Path:
        return self.folder / UNFINISHED / f"{name}.safetensors"

    def _write(self, file: Path, data: bytes, *, durable: bool = True) -> None:
        write_whole(file, data, self.folder / UNFINISHED, durable=durable)


def check_destination(folder: Path) -> None:
    """Refuse a folder whose contents training would overwrite."""
    if (folder / MANIFEST).exists():
        raise RunError(f"{folder} already holds a finished run, which is never overwritten. Choose another --out.")
    if folder.exists() and not (folder / UNFINISHED).is_dir() and (not folder.is_dir() or any(folder.iterdir())):
        raise RunError(f"{folder} exists and is neither an empty folder nor an unfinished run. Choose another --out.")


@contextmanager
def begin_run(
    folder: Path | str,
    kind: RunKind,
    cohort: Cohort,
    settings: Settings,
    device: str,
    workers: int | None,
    reporter: Reporter | None,
    other: Cohort | None = None,
) -> Iterator[RunWriter]:
    """Start a run, or resume the unfinished one in ``folder`` if it has the same cohorts and settings."""
    if workers is not None and workers < 1:
        raise InputError(f"--jobs must be at least 1, not {workers}.")
    folder = Path(folder).expanduser().resolve()
    check_destination(folder)
    with explain_full_disk(folder, "Finished folds are kept: free some space, then repeat the command."), _hold(folder):
        resumed = _check_recipe(folder, kind, [cohort, other] if other else [cohort], settings)
        yield RunWriter(folder, kind, cohort, settings, device, workers or usual_workers(), reporter, resumed)


@contextmanager
def _hold(folder: Path) -> Iterator[None]:
    """Keep every other process out of the run, and clear its working files once it is finished."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(PermissionError):  # an empty folder that someone else made, or a disk without permissions
        folder.chmod(0o700)
    (folder / UNFINISHED).mkdir(mode=0o700, exist_ok=True)
    try:
        lock = run_lock(folder).acquire(timeout=1)  # a page that shows progress holds it for an instant
    except Timeout:
        raise RunError(f"Another process is training {folder}. Wait for it, or choose another --out.") from None
    try:
        with lock:
            check_destination(folder)
            yield
    finally:
        if (folder / MANIFEST).exists():
            shutil.rmtree(folder / UNFINISHED, ignore_errors=True)


def _check_recipe(folder: Path, kind: RunKind, cohorts: list[Cohort], settings: Settings) -> bool:
    """Whether there are finished jobs to resume from. Those of other data or settings are refused."""
    data = joblib.hash(
        [(c.visits.drop(columns="file").to_csv(), str(c.rules), *map(joblib.hash, c.scans.values())) for c in cohorts]
    )
    recipe = f"brainviz {__version__}, {kind}, {settings.model_dump_json(exclude_none=True)}, data {data}"
    file = folder / UNFINISHED / "recipe.txt"
    if not any(file.parent.glob("*.safetensors")):
        write_whole(file, recipe.encode(), file.parent)
        return False
    if not file.is_file() or file.read_bytes() != recipe.encode():
        raise RunError(
            f"{folder} holds an unfinished run of another cohort or other settings, which {file} lists. "
            "Repeat its command to resume it, choose another --out, or delete the folder."
        )
    return True


def arrays_to_bytes(arrays: Mapping[str, np.ndarray]) -> bytes:
    return save({name: np.require(array, requirements="C") for name, array in arrays.items()})
