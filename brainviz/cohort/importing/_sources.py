"""What an import reads: the clinical tables that were named or lie among the scans, and the scans' files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from os import PathLike
from os.path import isfile
from pathlib import Path, PurePosixPath

import pandas as pd

from brainviz.cohort._description import Description, read_description
from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._text import find_table, read_bytes
from brainviz.cohort.clinical import TableFile, TableOptions
from brainviz.cohort.clinical.sheets import SESSIONS, SUFFIXES, has_people
from brainviz.cohort.importing.archives import stays_inside
from brainviz.cohort.importing.dry_run import REPORT
from brainviz.cohort.scans import ScanGroup
from brainviz.errors import InputError

#: A table's path, a BIDS folder that holds participants.tsv and sessions files, or an upload.
Clinical = str | PathLike[str] | TableFile


def describe_source(root: Path, findings: Findings) -> Description:
    """The source's cohort.json. A cohort's scans/ folder is still that cohort's, and as simulated as it is."""
    for folder in (root, root.resolve().parent)[: 1 + (root.resolve().name == "scans")]:
        if path := find_table(folder, "cohort", [".json"]):
            with findings.about(path.name):
                return read_description(read_bytes(path))
    return Description()


def gather_tables(
    root: Path, clinical: Sequence[Clinical], options: TableOptions, uploaded: bool, findings: Findings
) -> tuple[list[TableFile], set[Path]]:
    """The tables to read, and the paths of all tables of people, so that none is taken for a scan.

    The source's own visits, participants and sessions tables are always read, and any other at its top only if none
    was named.
    """
    named = [Path(table).expanduser() for table in clinical if not isinstance(table, TableFile)]
    paths = [path for table in named for path in _with_sessions(table)]
    for folder in named:
        if folder.is_dir() and not _bids_tables(folder):
            findings.problem(str(folder), "has no participants.tsv or sessions files. Name the tables themselves.")
    own = [*filter(None, [find_table(root, "visits")]), *_bids_tables(root)]
    others = [path for path in sorted((*root.iterdir(), *root.glob("phenotype/*"))) if path not in (*own, *paths)]
    others = [path for path in others if _is_of_people(path, options)]
    found = own if clinical else own + others

    tables = [table for table in clinical if isinstance(table, TableFile)]
    for path in (*paths, *found):
        with findings.about(path.name):
            if not path.is_file():
                raise InputError(f"there is no such file as {path}. Correct its name.")
            tables.append(TableFile(path.name, read_bytes(path), None if uploaded and path in found else path.parent))
    distinct: dict[str, TableFile] = {}
    for table in tables:
        name, number = table.name, 1
        while name in distinct and distinct[name].data != table.data:
            name = f"{(number := number + 1)}/{table.name}"
        distinct.setdefault(name, table._replace(name=name))
    return list(distinct.values()), {path.resolve() for path in (*paths, *own, *others)}


def listed_scans(
    records: pd.DataFrame, tables: Sequence[TableFile], root: Path, findings: Findings
) -> dict[int, ScanGroup]:
    """The scans that tables name, each under its first record. Files of one person and time are runs of one visit."""
    visits: dict[object, list[tuple[int, str, Path]]] = defaultdict(list)
    rows = records[records.file.notna()].fillna({"session": ""})
    folders = {table.name: table.folder for table in tables}
    lost = {table: _lost_folders(files, root) for table, files in rows.file.groupby(rows.table)}
    for row in rows.itertuples():
        with findings.about(row.table):
            when = (row.session, str(row.date), str(row.elapsed))
            visit = (row.person, when) if when != ("", "nan", "nan") else row.Index
            beside = folders.get(row.table, folders.get(row.table.partition(" [")[0]))
            path = _locate(row.file, beside, root, lost[row.table])
            visits[visit].append((row.Index, row.participant_id, path))
    return {
        runs[0][0]: ScanGroup(runs[0][1], rows.session[runs[0][0]], tuple(dict.fromkeys(run[2] for run in runs)))
        for runs in visits.values()
    }


def _lost_folders(files: pd.Series, root: Path) -> int:
    """How many of their first folders a table's files lack in the source, as after an upload or a move.

    It is one number for all, so that a missing b/scan.csv is never answered by someone else's scan.csv.
    """
    paths = [PurePosixPath(file).parts for file in files if ".." not in file]

    def found(start: int) -> int:
        return sum(map(isfile, {root.joinpath(*parts[start:]) for parts in paths}))

    return max(range(max(map(len, paths), default=1)), key=found)


def _locate(file: str, beside: Path | None, root: Path, lost: int) -> Path:
    """Beside its table, or else in the source."""
    if beside is None and not stays_inside(file):
        raise InputError(f"{quoted(file)} points outside the scans' folder. Give a path relative to that folder.")
    places = [*([beside / file] if beside else []), root / file, root.joinpath(*PurePosixPath(file).parts[lost:])]
    return next(filter(isfile, places), root / file)


def _with_sessions(named: Path) -> list[Path]:
    """A participants table comes with the sessions files of its BIDS folder."""
    if named.is_dir():
        return _bids_tables(named)
    return _bids_tables(named.parent) if named == find_table(named.parent, "participants") else [named]


def _bids_tables(folder: Path) -> list[Path]:
    patterns = (f"sub-*/sub-{SESSIONS}", f"sub-{SESSIONS}", "sessions.tsv")
    sessions = sorted(path for pattern in patterns for path in folder.glob(pattern))
    return [*filter(None, [find_table(folder, "participants")]), *sessions]


def _is_of_people(path: Path, options: TableOptions) -> bool:
    if path.suffix.lower() not in SUFFIXES or path.name == REPORT or path.name.startswith((".", "~$", "sub-")):
        return False
    try:
        data = read_bytes(path)
    except InputError:
        return False
    # A quick look first, since the folder may hold thousands of scans.
    given = [title for name, title in options.columns.items() if name.endswith("participant_id") and title]
    hint = "|".join([r"id\b|subj|patient|participant", *map(re.escape, given)])
    likely = path.suffix.lower() == ".xlsx" or re.search(hint.encode(), data[:9000].replace(b"\0", b""), re.I)
    return bool(likely) and has_people(TableFile(path.name, data), options)
