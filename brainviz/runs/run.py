"""Reading a finished run. Nothing here imports torch."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from brainviz.atlas import Atlas
from brainviz.cohort.rules import OutcomeRules
from brainviz.errors import RunError
from brainviz.runs.settings import RunKind, Settings
from brainviz.runs.tables import read_table

FORMAT_VERSION = 1
MANIFEST = "run.json"
#: Holds a run's finished folds until the run itself is finished.
UNFINISHED = ".unfinished"


class Version(BaseModel):
    """The one field that every format has, read before the rest."""

    format_version: int


class Manifest(Version):
    """The contents of run.json. It is written last, so a folder that has it is a finished run."""

    kind: RunKind
    cohort: str
    simulated: bool
    simulation: dict[str, Any] | None
    atlas: str
    settings: Settings
    outcome_rules: OutcomeRules = OutcomeRules()
    #: Whether this is an export, which holds nothing about any one participant.
    exported: bool = False
    seed: int
    classes: tuple[str, str]
    device: str
    seconds: float
    versions: dict[str, str]
    notes: list[str]
    #: What a model needs to be rebuilt, beyond its weights.
    model: dict[str, Any]
    #: Every other file of the run, with its SHA-256.
    files: dict[str, str]


@dataclass(frozen=True)
class Run:
    """A finished run, whose tables are read when first asked for."""

    path: Path
    manifest: Manifest
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False, compare=False)

    def table(self, name: str) -> pd.DataFrame:
        """A table by its file's stem, such as ``"metrics"``. docs/run-format.md lists them."""
        if name not in self._tables:
            if f"{name}.tsv" not in self.manifest.files:
                raise RunError(f"The run {self.path} is a {self.manifest.kind} run and has no table {name}.tsv.")
            self._tables[name] = read_table(self.path / f"{name}.tsv")
        return self._tables[name].copy()

    @cached_property
    def atlas(self) -> Atlas:
        return Atlas(self.manifest.atlas, self.table("atlas"))


def read_manifest(folder: Path) -> Manifest:
    """A run's run.json, without checking its other files."""
    file = folder / MANIFEST
    if not file.is_file():
        if (folder / UNFINISHED).is_dir():
            raise RunError(f"The run {folder} is not finished. Repeat the command that started it, and it resumes.")
        raise RunError(f"{folder} is not a run: it has no {MANIFEST}. Name a folder that `brainviz train` wrote.")
    text = file.read_bytes()
    try:
        version = Version.model_validate_json(text).format_version
        if version > FORMAT_VERSION:
            raise RunError(
                f"The run {folder} has format version {version}, and this brainviz reads up to {FORMAT_VERSION}. "
                "Upgrade brainviz."
            )
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        raise _damaged(folder, f"{MANIFEST} cannot be read ({problem['msg']}{_where(problem['loc'])})") from error


def open_run(folder: Path | str) -> Run:
    """Open a finished run, after checking each of its files against the checksum it was saved with."""
    folder = Path(folder).expanduser().resolve()
    manifest = read_manifest(folder)
    for name, checksum in manifest.files.items():
        file = folder / name
        if not file.is_file():
            raise _damaged(folder, f"{name} is missing")
        if file_checksum(file) != checksum:
            raise _damaged(folder, f"{name} has changed since it was saved")
    return Run(folder, manifest)


def file_checksum(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest()


def _where(location: tuple[int | str, ...]) -> str:
    return f": {'.'.join(map(str, location))}" if location else ""


def _damaged(folder: Path, cause: str) -> RunError:
    return RunError(f"The run {folder} is damaged: {cause}. Restore it from a copy, or train again into a new folder.")
