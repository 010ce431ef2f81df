"""Reading a finished run. Nothing here imports torch."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import BaseModel, StringConstraints, ValidationError

from brainviz.atlas import Atlas
from brainviz.cohort.rules import OutcomeRules
from brainviz.errors import RunError
from brainviz.runs.settings import RunKind, Settings
from brainviz.runs.tables import read_table

FORMAT_VERSION = 1
MANIFEST = "run.json"
#: Holds a run's finished folds until the run itself is finished.
UNFINISHED = ".unfinished"

#: A table beside run.json, or arrays under weights/. No such name leads out of the run's folder.
FileName = Annotated[
    str, StringConstraints(pattern=r"^([A-Za-z0-9_-]+\.tsv|weights/[A-Za-z0-9_-]+\.safetensors)$", max_length=100)
]


class Version(BaseModel):
    """The one field that every format has, read before the rest."""

    format_version: int


class CohortSize(BaseModel):
    """What the time to train depends on."""

    people: int
    regions: int
    #: How many scans are among everyone's first one, first two, and so on, up to the most that a model takes.
    scans_up_to: tuple[int, ...]
    scans: int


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
    #: The tables that an export left out.
    left_out: list[str] = []
    seed: int
    classes: tuple[str, str]
    device: str
    seconds: float
    size: CohortSize | None = None
    #: The jobs that ran at once. None if the run was resumed or went to a cluster, so that ``seconds`` is no guide.
    workers: int | None = None
    versions: dict[str, str]
    notes: list[str]
    #: What a model needs to be rebuilt, beyond its weights.
    model: dict[str, Any]
    #: Every other file of the run, with its SHA-256.
    files: dict[FileName, str]


@dataclass(frozen=True)
class Run:
    """A finished run, whose tables are read when first asked for."""

    path: Path
    manifest: Manifest
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False, compare=False)
    #: The zip file that was unpacked to ``path``, if any.
    archive: Path | None = field(default=None, compare=False)

    @property
    def source(self) -> Path:
        """What the user opened, for messages."""
        return self.archive or self.path

    def has(self, name: str) -> bool:
        """Whether the run has this table. An export has none with participants' rows."""
        return f"{name}.tsv" in self.manifest.files

    def table(self, name: str) -> pd.DataFrame:
        """A table by its file's stem, such as ``"metrics"``. docs/run-format.md lists them."""
        if name not in self._tables:
            if name in self.manifest.left_out:
                raise RunError(
                    f"This view needs participants' rows ({name}.tsv), which an export leaves out. "
                    "It can be seen in the original run."
                )
            if not self.has(name):
                raise RunError(f"The run {self.source} is a {self.manifest.kind} run and has no table {name}.tsv.")
            try:
                self._tables[name] = read_table(self.path / f"{name}.tsv")
            except ValueError as error:
                raise damaged(self.source, f"{name}.tsv is not a tab-separated table") from error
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
    return parse_manifest(file.read_bytes(), folder)


def parse_manifest(text: bytes, source: Path) -> Manifest:
    """The contents of a run.json. ``source`` is the folder or zip file that messages name."""
    try:
        version = Version.model_validate_json(text).format_version
        if version > FORMAT_VERSION:
            raise RunError(
                f"The run {source} has format version {version}, and this brainviz reads up to {FORMAT_VERSION}. "
                "Upgrade brainviz."
            )
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "string_pattern_mismatch":
            raise damaged(source, f"{MANIFEST} lists {problem['input']!r}, which is no file of a run") from error
        raise damaged(source, f"{MANIFEST} cannot be read ({problem['msg']}{_where(problem['loc'])})") from error


def open_run(folder: Path | str) -> Run:
    """Open a finished run or an exported zip file, after checking each file against the checksum it was saved with."""
    folder = Path(folder).expanduser().resolve()
    archive = folder if folder.is_file() else None
    if archive:
        from brainviz.runs.archive import unpack_for_now

        folder = unpack_for_now(archive)
    manifest = read_manifest(folder)
    for name, checksum in manifest.files.items():
        file = folder / name
        if not file.is_file():
            raise damaged(folder, f"{name} is missing")
        if not file.resolve().is_relative_to(folder):
            raise damaged(folder, f"{name} is a link to a file outside it")
        if file_checksum(file) != checksum:
            raise damaged(folder, f"{name} has changed since it was saved")
    return Run(folder, manifest, archive=archive)


def file_checksum(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest()


def _where(location: tuple[int | str, ...]) -> str:
    return f": {'.'.join(map(str, location))}" if location else ""


def damaged(folder: Path, cause: str) -> RunError:
    return RunError(f"The run {folder} is damaged: {cause}. Restore it from a copy, or train again into a new folder.")
