"""Finding the runs and cohorts that the dashboard offers."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from brainviz import paths
from brainviz.errors import InputError, RunError
from brainviz.hosting import is_public
from brainviz.runs.run import MANIFEST, UNFINISHED, Manifest, read_manifest
from brainviz.runs.settings import RunKind
from brainviz.serve import RUNS_VARIABLE

_VISITS = "visits.tsv"
_DEPTH = 3


@dataclass(frozen=True)
class Entry:
    """A folder with a run.json. ``manifest`` is None when that cannot be read; `open_run` then says why."""

    path: Path
    label: str
    manifest: Manifest | None

    @property
    def kind(self) -> RunKind | None:
        return self.manifest.kind if self.manifest else None

    @property
    def cohort(self) -> tuple[object, ...] | None:
        return cohort_key(self.path, self.manifest) if self.manifest else None

    @property
    def contrast(self) -> tuple[str, str] | None:
        return self.manifest.settings.contrast if self.manifest else None


def cohort_key(folder: Path, manifest: Manifest) -> tuple[object, ...]:
    """What the runs of one cohort have in common: its name, its regions, its visits and, if it was simulated, how."""
    visits = _visits_digest(folder, manifest.files.get(_VISITS))
    return manifest.cohort, manifest.files.get("atlas.tsv"), visits, str(manifest.simulation)


@lru_cache(maxsize=256)
def _visits_digest(folder: Path, checksum: str | None) -> int | None:
    """Of all but the last column, ``timestep``, which depends on the task. ``checksum`` keeps the cache fresh."""
    try:
        return hash(tuple(line.rpartition(b"\t")[0] for line in (folder / _VISITS).read_bytes().splitlines()))
    except OSError:
        return None


def named_runs() -> list[Path]:
    """The folders named at start-up. A public server has none."""
    names = [] if is_public() else os.environ.get(RUNS_VARIABLE, "").split(os.pathsep)
    return [Path(name).expanduser().resolve() for name in names if name]


def find_runs(opened: Iterable[Path] = ()) -> list[Entry]:
    """The runs named at start-up, the bundled ones, the workspace's, then ``opened``, each under a label of its own.

    Unfinished runs are left out. The bundled diagnosis runs follow the other bundled ones, so none is a default.
    A public server has only those that are both bundled and simulated.
    """
    bundled = sorted(_data_folders(paths.PRETRAINED), key=lambda folder: _entry(folder).contrast is not None)
    if is_public():
        candidates = [folder for folder in bundled if (manifest := _entry(folder).manifest) and manifest.simulated]
    else:
        candidates = [*named_runs(), *bundled, *_data_folders(paths.workspace()), *opened]
    folders = dict.fromkeys(folder.expanduser().resolve() for folder in candidates)
    entries = [_entry(folder) for folder in folders if os.path.isfile(folder / MANIFEST)]  # noqa: PTH113  never raises
    uses = Counter(entry.label for entry in entries)
    return [replace(e, label=f"{e.label} in {e.path.parent}") if uses[e.label] > 1 else e for e in entries]


def find_cohorts() -> list[Path]:
    """The workspace's cohorts. A run has a visits.tsv too, and is not one."""
    if is_public():
        return []
    return [folder for folder in _data_folders(paths.workspace()) if not _is_run(_names(folder))]


def unused_folder(parent: Path, name: str) -> Path:
    """``parent / name``, numbered from 2 if that is taken."""
    folder, number = parent / name, 1
    while folder.exists():
        number += 1
        folder = parent / f"{name}-{number}"
    return folder


def private_folder(folder: Path) -> Path:
    """Create a folder, and any missing above it, for their owner only."""
    try:
        for missing in reversed([place for place in (folder, *folder.parents) if not place.exists()]):
            missing.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be created ({error.strerror}). Choose another --workspace.") from error
    return folder


def _entry(folder: Path) -> Entry:
    try:
        manifest = read_manifest(folder)
    except (RunError, OSError):
        return Entry(folder, f"{folder.name} (cannot be read)", None)
    tags = ["bundled"] * (folder.parent == paths.PRETRAINED) + ["simulated"] * manifest.simulated
    return Entry(folder, f"{folder.name} ({', '.join(tags)})" if tags else folder.name, manifest)


def _data_folders(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    """Runs and cohorts at or under ``folder``. The search enters neither, as a cohort may hold thousands of files."""
    names = _names(folder)
    if _is_run(names) or _VISITS in names:
        yield folder
    elif depth:
        for name in sorted(names):
            if not name.startswith("."):
                yield from _data_folders(folder / name, depth - 1)


def _names(folder: Path) -> set[str]:
    try:
        return {child.name for child in folder.iterdir()}
    except OSError:
        return set()


def _is_run(names: set[str]) -> bool:
    return MANIFEST in names or UNFINISHED in names
