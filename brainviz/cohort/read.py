"""A cohort from a folder, or from uploaded scans."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainviz.atlas import Atlas
from brainviz.cohort._description import Description, read_description
from brainviz.cohort._findings import Findings
from brainviz.cohort._regions import find_regions
from brainviz.cohort._text import find_table, read_bytes
from brainviz.cohort._visits import read_visits
from brainviz.cohort.cohort import MEASURES, VISIT_COLUMNS, Cohort, Kind
from brainviz.cohort.scans import ScanGroup, ScanOptions, ScanSet, read_scans
from brainviz.cohort.scans.names import FileName
from brainviz.errors import InputError


def read_cohort(folder: str | os.PathLike[str], progress: Callable[[int, int], None] | None = None) -> Cohort:
    """Read and validate a cohort folder, as docs/data-formats.md describes it.

    Parameters
    ----------
    folder
        Holds visits.tsv, the scans that it lists, and perhaps regions.tsv and cohort.json.
    progress
        Called after each scan with the number read so far and the total.

    Raises
    ------
    InputError
        Lists the problems of all the files at once.
    """
    folder = Path(folder).expanduser()
    findings = Findings()
    description, atlas, visits = _read_tables(folder, findings)
    visits = visits.reset_index(drop=True)
    scanned = visits[visits["file"] != ""]
    if unscanned := sorted(set(visits["participant_id"]) - set(scanned["participant_id"])):
        findings.note(f"{len(unscanned)} participant(s), such as {unscanned[0]}, had no scan at any visit.")

    options = description.scans.model_copy(update={"kind": description.scans.kind or description.kind})
    people, files = scanned["participant_id"], scanned["file"]
    groups = [ScanGroup(person, "", (folder / file,)) for person, file in zip(people, files, strict=True)]
    found = read_scans(groups, options, folder, progress, atlas=atlas)
    if option := next(filter(None, (re.search(r" --([a-z-]+)", scan.problem) for scan in found.scans)), None):
        example = json.dumps({"scans": {option[1].replace("-", "_"): "..."}})
        findings.advice = f"In a cohort's folder, such an option goes in cohort.json, as {example}."
    return _assemble(
        visits,
        scanned.index.tolist(),
        found,
        findings,
        name=(description.name or "").strip() or folder.resolve().name,
        simulated=description.simulated,
        simulation=description.simulation if description.simulated else None,
        rules=description.rules,
    )


def cohort_from_files(
    files: Mapping[str, bytes], kind: Kind, atlas: Atlas, options: ScanOptions | None = None
) -> Cohort:
    """A cohort of one scan a person from file names and their contents, without touching the disk.

    Each person's ID is their file's name less its extension. Raises InputError as `read_cohort` does.
    """
    if not files:
        raise InputError("No scans were given. Choose at least one file.")
    findings = Findings()
    people: dict[str, str] = {}
    for file in files:
        person = FileName.of(_path(file).name).stem
        if people.setdefault(person, file) != file:
            findings.problem(file, f"would get the same ID, {person}, as {people[person]}. Rename one of them.")
    visits = pd.DataFrame(sorted(people.items()), columns=["participant_id", "file"])
    visits = visits.assign(months=0.0, diagnosis="", sex="", site="", **dict.fromkeys(MEASURES, np.nan))
    found = read_scans(
        [ScanGroup(person, "", (_path(file),)) for person, file in sorted(people.items())],
        (options or ScanOptions()).model_copy(update={"kind": kind}),
        atlas=atlas,
        contents={_path(file): data for file, data in files.items()},
    )
    return _assemble(visits[list(VISIT_COLUMNS)], range(len(visits)), found, findings, name="Uploaded scans")


def _path(file: str) -> Path:
    return Path(file.replace("\\", "/"))


def _assemble(visits: pd.DataFrame, rows: Sequence[int], found: ScanSet, findings: Findings, **about: Any) -> Cohort:
    """The cohort whose ``rows`` of visits have the scans ``found``. Raises the problems of both."""
    scans = dict(zip(rows, found.scans, strict=True))
    for file, problem in dict.fromkeys((scan.name, scan.problem) for scan in found.scans if scan.problem):
        findings.problem(file, problem)
    findings.raise_problems()
    for note in found.notes:
        findings.note(note)
    for scan in found.scans:
        for conversion in scan.conversions:
            findings.note_scan(scan.name, conversion)
    beside = pd.DataFrame([(scan.tr, scan.mean_fd) for scan in found.scans], list(rows), ["tr", "mean_fd"])
    return Cohort(
        kind=found.kind,
        atlas=found.atlas,
        visits=visits.fillna(beside),
        scans={row: scan.values for row, scan in scans.items() if scan.values is not None},
        notes=findings.notes,
        matrices=frozenset(row for row, scan in scans.items() if scan.is_matrix),
        **about,
    )


def _read_tables(folder: Path, findings: Findings) -> tuple[Description, Atlas | None, pd.DataFrame]:
    """Everything but the scans. Raises only where the scans could not be found or judged."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Name the folder that holds visits.tsv.")
    visits_path = find_table(folder, "visits")
    if visits_path is None:
        raise InputError(
            f"{folder}: there is no visits.tsv. Add one, with the columns participant_id and file, "
            "or make the cohort with `brainviz import`."
        )

    description, visits = Description(), pd.DataFrame(columns=VISIT_COLUMNS)
    if path := find_table(folder, "cohort", [".json"]):
        with findings.about("cohort.json"):
            description = read_description(read_bytes(path))
    with findings.about(visits_path.name):
        visits = read_visits(visits_path.name, read_bytes(visits_path), findings)
        if (visits["file"] == "").all():
            raise InputError("lists no scans. Give each scan's path in the file column.")
    before = len(findings.problems)
    atlas = find_regions(folder, findings)
    if len(findings.problems) > before:
        raise findings.error()
    return description, atlas, visits
