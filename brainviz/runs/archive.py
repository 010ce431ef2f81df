"""A run as one zip file. Such a file may come from anyone, so it is checked in full before any of it is used."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import IO, Annotated

import pandas as pd
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load

from brainviz.errors import RunError
from brainviz.runs.disk import explain_full_disk, write_whole
from brainviz.runs.run import MANIFEST, Manifest, Run, damaged, parse_manifest

MOST_BYTES = 1024**3
_MOST_MANIFEST_BYTES = 8 * 1024**2
_MOST_FILES = 10_000
#: The columns of text, then those of numbers, without which no page could show these tables.
_COLUMNS = {
    "atlas": (["name", "hemisphere", "network"], ["region", "x", "y", "z"]),
    "metrics": (["metric"], ["timesteps", "value", "ci_low", "ci_high"]),
    "regions": (["group", "name"], ["timesteps", "region", "importance", "rank"]),
    "edges": (["group"], ["timesteps", "region_a", "region_b", "t", "q", "rank"]),
    "timesteps": (["group", "withheld"], ["timesteps", "people", "events", "auc"]),
    "stages": (["stage"], ["people", "mean", "sd"]),
}


class _Grid(BaseModel):
    #: A model is built at this size before its weights are read.
    frames: Annotated[int, Field(strict=True, ge=1, le=100_000)]
    tr: Annotated[float, Field(strict=True)] | None


class _Progression(BaseModel):
    grid: _Grid | None


class _Manifold(BaseModel):
    most_density: Annotated[float, Field(strict=True, gt=0, le=1)]
    pc2_turned: list[int]


class _Replication(BaseModel):
    cohorts: tuple[str, str]


#: What each kind of run reads from the ``model`` of its run.json.
_MODELS: dict[str, type[BaseModel]] = {"progression": _Progression, "manifold": _Manifold, "replication": _Replication}


def pack(manifest: Manifest, files: Mapping[str, bytes]) -> bytes:
    """The zip file of a run that has these ``files``. It holds no dates, so one run always gives the same bytes."""
    checksums = {name: sha256(files[name]).hexdigest() for name in sorted(files)}
    text = manifest.model_copy(update={"files": checksums}).model_dump_json(indent=2) + "\n"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in {MANIFEST: text.encode(), **files}.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unpack(source: Path | IO[bytes], folder: Path) -> None:
    """Check a run's zip file, and make it the new ``folder``. After an error there is no such folder."""
    name = source if isinstance(source, Path) else Path(getattr(source, "name", folder.name))
    with explain_full_disk(folder, "Free some space."), TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(mkdtemp(dir=scratch))
        try:
            with zipfile.ZipFile(source) as archive:
                manifest = _extract(archive, name, draft)
        except RunError:  # which is a ValueError too
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, IndexError, ValueError) as error:
            raise RunError(
                f"{name} is not a run: it cannot be read as a zip file. Name a run's folder, or a file that "
                "`brainviz export` wrote, and copy it again if it was cut short."
            ) from error
        _check_tables(Run(draft, manifest), name)
        draft.rename(folder)


def unpack_for_now(file: Path) -> Path:
    """A folder with the run in a zip file, which lasts as long as this process."""
    status = file.stat()
    return _unpacked(file, status.st_mtime_ns, status.st_size)


@cache
def _unpacked(file: Path, *stamp: int) -> Path:
    """``stamp`` is only a cache key: a file that changes is unpacked again."""
    parent = Path(mkdtemp(dir=_scratch().name))
    folder = parent / (file.stem.strip(".") or "run")
    try:
        unpack(file, folder)
    except RunError:
        shutil.rmtree(parent)
        raise
    return folder


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="brainviz-")


def _extract(archive: zipfile.ZipFile, source: Path, folder: Path) -> Manifest:
    entries = _entries(archive, source)
    text = _read(archive, entries.pop(MANIFEST))
    manifest = parse_manifest(text, source)
    if manifest.kind in _MODELS:
        try:
            _MODELS[manifest.kind].model_validate(manifest.model)
        except ValidationError as error:
            raise damaged(source, f"its model has no usable {error.errors()[0]['loc'][0]}") from error
    if unlisted := sorted(entries.keys() - manifest.files.keys()):
        raise damaged(source, f"it holds {unlisted[0]!r}, which its {MANIFEST} does not list")
    (folder / "weights").mkdir(mode=0o700)
    for name, checksum in manifest.files.items():
        if name not in entries:
            raise damaged(source, f"{name} is missing")
        data = _read(archive, entries[name])
        if sha256(data).hexdigest() != checksum:
            raise damaged(source, f"{name} has changed since it was saved")
        if name.startswith("weights/"):
            try:
                load(data)
            except (SafetensorError, KeyError, TypeError, ValueError) as error:
                raise damaged(source, f"{name} is not a safetensors file") from error
        write_whole(folder / name, data, folder)
    write_whole(folder / MANIFEST, text, folder)
    return manifest


def _entries(archive: zipfile.ZipFile, source: Path) -> dict[str, zipfile.ZipInfo]:
    """By name within the run. A run that was unzipped and zipped again has gained a folder and a desktop's litter."""
    files = [
        entry
        for entry in archive.infolist()
        if not (entry.is_dir() or entry.filename.startswith("__MACOSX/") or entry.filename.endswith(".DS_Store"))
    ]
    if len(files) > _MOST_FILES or sum(entry.file_size for entry in files) > MOST_BYTES:
        raise RunError(
            f"{source} is too large for a run: at most {_MOST_FILES:,} files and {MOST_BYTES // 1024**2:,} MB unpacked."
        )
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in files):
        raise damaged(source, "it is compressed in a way that `brainviz export` never uses")
    manifests = [entry for entry in files if entry.filename.rpartition("/")[2] == MANIFEST]
    if len(manifests) != 1:
        raise RunError(f"{source} is not a run: it must hold one {MANIFEST}. Name a file that `brainviz export` wrote.")
    if manifests[0].file_size > _MOST_MANIFEST_BYTES:
        raise damaged(source, f"{MANIFEST} is too large")
    top = manifests[0].filename.removesuffix(MANIFEST)
    return {entry.filename.removeprefix(top): entry for entry in files}


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """No more than the entry says that it holds, whatever it would inflate to."""
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _check_tables(run: Run, source: Path) -> None:
    if missing := [name for name in ("atlas", "metrics") if not run.has(name)]:
        raise damaged(source, f"{missing[0]}.tsv is missing")
    for name in (file.removesuffix(".tsv") for file in run.manifest.files if file.endswith(".tsv")):
        try:
            table = run.table(name)
        except RunError as error:
            raise damaged(source, f"{name}.tsv is not a tab-separated table") from error
        text, numbers = _COLUMNS.get(name, ([], []))
        for column in (*text, *numbers):
            if column not in table:
                raise damaged(source, f"{name}.tsv has no column {column}")
            if column in numbers and len(table) and not pd.api.types.is_numeric_dtype(table[column]):
                raise damaged(source, f"the column {column} of {name}.tsv must hold numbers")
        regions = table.filter(items=["region", "region_a", "region_b"])
        if len(table) and not (regions.isna() | regions.isin(range(1, len(run.table("atlas")) + 1))).all(axis=None):
            raise damaged(source, f"{name}.tsv names a region that atlas.tsv does not have")
