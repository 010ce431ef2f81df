"""What an import would do: one object, which the command prints, the Data page shows, and `save` carries out."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from brainviz.cohort._description import Description
from brainviz.cohort._findings import Findings
from brainviz.cohort._folder import finish_cohort, new_cohort_folder
from brainviz.cohort.clinical import TableReport
from brainviz.cohort.cohort import Cohort
from brainviz.cohort.rules import OutcomeRules
from brainviz.cohort.scans import ScanOptions
from brainviz.cohort.summary import describe, describe_quality

REPORT = "import-report.txt"
NO_RECORD, NO_SCAN = "Has scans, but is in no table", "Is in a table, but has no scan"


@dataclass(frozen=True)
class DryRun:
    """Everything that was read, converted and left out. Nothing has been written.

    Attributes
    ----------
    cohort
        What `save` writes; None while there are ``problems``.
    rules, options
        As used: the source's cohort.json, overruled by the caller.
    scans
        A row for each visit's scan that was found: ``participant_id``, ``session``, ``file``, ``conversions``, why it
        is ``left_out`` (or ``""``), and the columns of `scan_quality`.
    skipped
        ``file`` and ``reason``, for the files that are not scans of this cohort.
    unmatched
        ``participant_id`` and ``reason``, for IDs that only the scans or only the tables have.
    flow
        ``step``, ``people`` and ``scans``, from those found to those that a model can learn from.
    outcomes
        For each person in the cohort, ``participant_id``, ``outcome``, and the ``reason`` where there is none.
    matrices, regions
        For `save`: the correlations of scans that came as such, by row, and the user's own table of regions.
    """

    rules: OutcomeRules
    options: ScanOptions
    simulated: bool = False
    cohort: Cohort | None = None
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    tables: tuple[TableReport, ...] = ()
    scans: pd.DataFrame = field(default_factory=pd.DataFrame)
    skipped: pd.DataFrame = field(default_factory=pd.DataFrame)
    unmatched: pd.DataFrame = field(default_factory=pd.DataFrame)
    flow: pd.DataFrame = field(default_factory=pd.DataFrame)
    outcomes: pd.DataFrame = field(default_factory=pd.DataFrame)
    matrices: Mapping[int, np.ndarray] = field(default_factory=dict, repr=False)
    regions: bytes | None = field(default=None, repr=False)

    @property
    def left_out(self) -> pd.DataFrame:
        """``file`` and ``reason``, for the scans that the cohort goes without."""
        scans = self.scans.reindex(columns=["file", "left_out"])
        return scans[scans.left_out != ""].rename(columns={"left_out": "reason"})

    def ready(self) -> Cohort:
        """The cohort. Raises InputError with all of the problems, if there are any."""
        if self.cohort is None:
            findings = Findings()
            findings.problems += self.problems
            raise findings.error()
        return self.cohort

    def save(self, out: str | PathLike[str], progress: Callable[[int, int], None] | None = None) -> Path:
        """Write the cohort and this report into a new or empty folder, which only its owner can read."""
        cohort = self.ready()
        reading = ScanOptions(rows="frames") if cohort.kind == "functional" else ScanOptions()
        about = Description(
            name=cohort.name,
            kind=cohort.kind,
            simulated=cohort.simulated,
            simulation=cohort.simulation,
            rules=OutcomeRules(**cohort.rules.model_dump()),
            scans=reading,
        )
        with new_cohort_folder(Path(out)) as folder:
            for done, (row, scan) in enumerate(cohort.scans.items(), start=1):
                np.save(folder / cohort.visits.file[row], self.matrices.get(row, scan))
                if progress:
                    progress(done, len(cohort.scans))
            if self.regions:
                (folder / "regions.tsv").write_bytes(self.regions)
            (folder / REPORT).write_text(self.report() + "\n", encoding="utf-8")
            finish_cohort(folder, about, cohort.visits)
        return folder

    def report(self, most: int | None = None) -> str:
        """The dry run as text, less its ``problems``. Each list is cut at ``most`` entries."""
        sections = {
            "Tables": [
                f"{table.name}: {table.layout}, {table.rows:,} rows. "
                + ", ".join(f"{name}={title}" for name, title in table.columns.items())
                for table in self.tables
            ],
            "Outcome rules": [
                f"{about.title}: {getattr(self.rules, name)}" for name, about in OutcomeRules.model_fields.items()
            ]
            * bool(self.cohort),
            "Assumed or converted": self.notes,
            "Scans left out": _cut([f"{row.file} {row.reason}" for row in self.left_out.itertuples()], most),
            "Files that are not scans of this cohort": list(_grouped(self.skipped, "file", 3)),
            "Unmatched IDs": list(_grouped(self.unmatched, "participant_id", most)),
            "No outcome": list(_grouped(self.outcomes, "participant_id", most)),
            "Participant flow": [
                f"{row.step:<26}{row.people:>7,} people{row.scans:>8,} scans" for row in self.flow.itertuples()
            ],
        }
        blocks = ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
        if self.cohort:
            blocks.append("\n".join([describe(self.cohort), *describe_quality(self.cohort)]))
        return re.sub(r"[^\S\n ]|[\x00-\x08\x1b]", " ", "\n\n".join(blocks))


def _cut(entries: list[str], most: int | None) -> list[str]:
    return entries if most is None or len(entries) <= most else [*entries[:most], f"and {len(entries) - most:,} more"]


def _grouped(table: pd.DataFrame, column: str, most: int | None) -> Iterator[str]:
    for reason, rows in table.groupby("reason", sort=False) if len(table) else ():
        if reason:
            names = ", ".join(_cut(list(rows[column]), most))
            yield f"{reason[0].upper()}{reason[1:].rstrip('.')} ({len(rows):,}): {names}"
