"""A cohort from a folder, or from uploaded scans."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from brainviz.atlas import Atlas, load_atlas
from brainviz.cohort._description import Description, read_description
from brainviz.cohort._findings import Findings
from brainviz.cohort._grid import Grid
from brainviz.cohort._labels import RegionOrder
from brainviz.cohort._regions import read_regions
from brainviz.cohort._scan_files import read_grid
from brainviz.cohort._scans import Content, as_matrix, as_series, classify
from brainviz.cohort._text import read_bytes
from brainviz.cohort._visits import read_visits
from brainviz.cohort.cohort import MEASURES, VISIT_COLUMNS, Cohort, Kind
from brainviz.errors import InputError

_DEFAULT_ATLASES: dict[Kind, str] = {"functional": "Schaefer-100", "structural": "Destrieux-148"}
_NOUNS = {"functional": "a time series", "structural": "a structural matrix"}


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

    sizes = [len(atlas)] if atlas else [len(load_atlas(name)) for name in _DEFAULT_ATLASES.values()]
    scanned = visits[visits["file"] != ""]
    files = scanned["file"].drop_duplicates()
    grids = {}
    for done, file in enumerate(files, start=1):
        with findings.about(file):
            grids[file] = read_grid(file, read_bytes(folder / file), sizes)
        if progress:
            progress(done, len(files))
    if not grids:
        findings.raise_problems()

    contents = {file: classify(grid) for file, grid in grids.items()}
    kind = description.kind or _decide_kind(contents, grids, atlas, findings)
    if atlas is None:
        atlas = load_atlas(_DEFAULT_ATLASES[kind])
        findings.note(f"There is no regions.tsv, so the atlas was taken to be {atlas.name}.")
    scans = _convert(grids, contents, kind, atlas, findings)
    _check_unique(scanned, scans, findings)
    findings.raise_problems()

    if unscanned := sorted(set(visits["participant_id"]) - set(scanned["participant_id"])):
        findings.note(f"{len(unscanned)} participant(s), such as {unscanned[0]}, had no scan at any visit.")
    visits = visits.reset_index(drop=True)
    return Cohort(
        name=(description.name or "").strip() or folder.resolve().name,
        kind=kind,
        atlas=atlas,
        visits=visits,
        scans={row: scans[file] for row, file in enumerate(visits["file"]) if file},
        simulated=description.simulated,
        simulation=description.simulation if description.simulated else None,
        notes=findings.notes,
    )


def cohort_from_files(files: Mapping[str, bytes], kind: Kind, atlas: Atlas) -> Cohort:
    """A cohort of one scan a person from file names and their contents, without touching the disk.

    Each person's ID is their file's name less its extension. Raises InputError as `read_cohort` does.
    """
    if not files:
        raise InputError("No scans were given. Choose at least one file.")
    findings = Findings()
    people: dict[str, str] = {}
    grids = {}
    for file, data in files.items():
        person = PurePosixPath(file.replace("\\", "/")).stem
        if people.setdefault(person, file) != file:
            findings.problem(file, f"would get the same ID, {person}, as {people[person]}. Rename one of them.")
        with findings.about(file):
            grids[file] = read_grid(file, data, [len(atlas)])
    scans = _convert(grids, {file: classify(grid) for file, grid in grids.items()}, kind, atlas, findings)
    visits = pd.DataFrame(sorted(people.items()), columns=["participant_id", "file"])
    _check_unique(visits, scans, findings)
    findings.raise_problems()
    visits = visits.assign(months=0.0, diagnosis="", sex="", site="", **dict.fromkeys(MEASURES, np.nan))
    return Cohort(
        name="Uploaded scans",
        kind=kind,
        atlas=atlas,
        visits=visits[list(VISIT_COLUMNS)],
        scans={row: scans[file] for row, file in enumerate(visits["file"])},
        notes=findings.notes,
    )


def _read_tables(folder: Path, findings: Findings) -> tuple[Description, Atlas | None, pd.DataFrame]:
    """Everything but the scans. Raises only where the scans could not be found or judged."""
    try:
        names = {path.name.lower(): path for path in sorted(folder.iterdir())}
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Name the folder that holds visits.tsv.") from None
    visits_path, regions_path = (
        next((names[stem + suffix] for suffix in (".tsv", ".csv", ".txt") if stem + suffix in names), None)
        for stem in ("visits", "regions")
    )
    if visits_path is None:
        raise InputError(f"{folder}: there is no visits.tsv. Add one, with the columns participant_id and file.")

    description, atlas, visits = Description(), None, pd.DataFrame(columns=VISIT_COLUMNS)
    if "cohort.json" in names:
        with findings.about("cohort.json"):
            description = read_description(read_bytes(names["cohort.json"]))
    with findings.about(visits_path.name):
        visits = read_visits(visits_path.name, read_bytes(visits_path), findings)
        if (visits["file"] == "").all():
            raise InputError("lists no scans. Give each scan's path in the file column.")
    if regions_path:
        with findings.about(regions_path.name):
            atlas = read_regions(regions_path.name, read_bytes(regions_path), findings)
        if atlas is None:
            findings.raise_problems()
    return description, atlas, visits


def _decide_kind(
    contents: Mapping[str, Content], grids: Mapping[str, Grid], atlas: Atlas | None, findings: Findings
) -> Kind:
    """The kind of most scans; where none is clear, the kind whose default atlas has their size."""
    votes = Counter(contents.values())
    if votes["correlation-like"] > votes["functional"] + votes["structural"]:
        findings.problem(
            next(file for file, content in contents.items() if content == "correlation-like"),
            "looks like a correlation matrix, as most scans do, and those are not read. Give the time series that they "
            'came from or, if they are structural, say so in cohort.json: {"kind": "structural"}.',
        )
        raise findings.error()
    if votes["functional"] or votes["structural"] or not votes["unclear"]:
        return "structural" if votes["structural"] > votes["functional"] else "functional"
    file = next(file for file, content in contents.items() if content == "unclear")
    for kind, name in _DEFAULT_ATLASES.items():
        if atlas is None and len(load_atlas(name)) == len(grids[file].values):
            findings.note(f"Each square table was taken for {_NOUNS[kind]}, going by its size.")
            return kind
    findings.problem(
        file,
        "is square, and could be a time series or an asymmetric structural matrix. "
        'Say which in cohort.json: {"kind": "functional"} or {"kind": "structural"}.',
    )
    raise findings.error()


def _convert(
    grids: dict[str, Grid], contents: Mapping[str, Content], kind: Kind, atlas: Atlas, findings: Findings
) -> dict[str, np.ndarray]:
    """Each file's scan. Empties ``grids`` on the way, so that a large cohort is not held twice."""
    order = RegionOrder(atlas)
    scans = {}
    for file, content in contents.items():
        grid = grids.pop(file)
        with findings.about(file):
            if content == "correlation":
                raise InputError(
                    "looks like a correlation matrix, which is not read. Give the time series that it came from, or a "
                    "structural matrix of streamline counts or weights, none of them negative."
                )
            if content == "correlation-like":
                grid.notes.append("looked like correlations with the negative ones removed, but counted as structural")
            if content in ("structural", "correlation-like") and kind == "functional":
                raise InputError("is a connectivity matrix, where a time series is needed. Give frames × regions.")
            scans[file] = (as_series if kind == "functional" else as_matrix)(grid, atlas, order)
            for note in filter(None, grid.notes):
                findings.note_scan(file, note)
    return scans


def _check_unique(scanned: pd.DataFrame, scans: Mapping[str, np.ndarray], findings: Findings) -> None:
    """One scan under two people would leak between folds, and under two visits would pass for stability."""
    owners: dict[bytes, tuple[str, str]] = {}
    for person, file in zip(scanned["participant_id"], scanned["file"], strict=True):
        if file not in scans:
            continue
        digest = hashlib.sha256(scans[file].tobytes()).digest()
        if digest in owners:
            first_person, first_file = owners[digest]
            same = "is listed twice" if file == first_file else f"holds the same scan as {first_file}"
            whom = f"two visits of {person}" if person == first_person else f"{first_person} and {person}"
            findings.problem(file, f"{same}, for {whom}. Give each visit its own scan, or none.")
        owners.setdefault(digest, (person, file))
