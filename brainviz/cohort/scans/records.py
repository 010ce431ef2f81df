"""What finding and reading scans return."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brainviz.atlas import Atlas
from brainviz.cohort.cohort import Kind


@dataclass(frozen=True)
class ScanGroup:
    """The runs of one visit.

    ``participant`` is spelt as in the path (``sub-01``, ``OAS30001``, ``002_S_0295``). ``session`` has no ``ses-``
    (``M012``, ``d0129``, ``2011-06-02``), and is empty where the path gives none. ``atlas`` is the one that the files'
    names or folders give.
    """

    participant: str
    session: str
    files: tuple[Path, ...]
    producer: str = ""
    atlas: str = ""


@dataclass(frozen=True)
class Found:
    """The visits in a folder, each table that was passed over with the reason, and sentences on what was chosen."""

    visits: list[ScanGroup]
    skipped: list[tuple[Path, str]]
    notes: list[str]


@dataclass(frozen=True)
class Scan:
    """One visit's scan, or the ``problem`` that left it without ``values``.

    Attributes
    ----------
    name
        Its first file, relative to the root.
    values
        As in ``Cohort.scans``.
    matrix
        The correlations, where a functional scan came as a matrix. Save these: ``values`` only stand in for them.
    tr, mean_fd
        Seconds and mm; NaN if unknown.
    conversions
        What was done to it, each in the past tense, so that it can follow the name or "12 scans".
    problem
        The cause and the fix, to follow the name.
    """

    group: ScanGroup
    name: str
    values: np.ndarray | None = None
    matrix: np.ndarray | None = None
    tr: float = np.nan
    mean_fd: float = np.nan
    conversions: tuple[str, ...] = ()
    problem: str = ""

    @property
    def is_matrix(self) -> bool:
        return self.matrix is not None


@dataclass(frozen=True)
class ScanSet:
    """A scan for each group, in their order, and sentences on what was assumed of them all."""

    kind: Kind
    atlas: Atlas
    scans: list[Scan]
    notes: list[str]
