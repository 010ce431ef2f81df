"""regions.tsv: the user's own parcellation."""

from pathlib import Path

from brainviz.atlas import Atlas
from brainviz.cohort._findings import Findings
from brainviz.cohort._limits import MAX_REGIONS, MIN_REGIONS
from brainviz.cohort._table import read_table
from brainviz.cohort._text import find_table, read_bytes
from brainviz.errors import InputError

_AXES = ("x", "y", "z")


def find_regions(folder: Path, findings: Findings) -> Atlas | None:
    """The atlas in a folder's regions.tsv; None if there is no such file, or a problem was recorded."""
    if path := find_table(folder, "regions"):
        with findings.about(path.name):
            return read_regions(path.name, read_bytes(path), findings)
    return None


def read_regions(file: str, data: bytes, findings: Findings) -> Atlas | None:
    """The atlas that the file describes, in the order of its rows; None if a problem was recorded."""
    before = len(findings.problems)
    table = read_table(file, data, ("name", *_AXES), ("network", "index"), findings)
    cells = table.cells
    if not MIN_REGIONS <= len(cells) <= MAX_REGIONS:
        raise InputError(f"lists {len(cells)} regions. Use a parcellation with {MIN_REGIONS} to {MAX_REGIONS}.")
    regions = table.numbers(_AXES, findings)
    for column in ("name", *_AXES):
        for line in cells.index[table.text(column) == ""]:
            findings.problem(table.where(line, column), "is blank. Every region needs a name and MNI coordinates.")
    if "index" in cells and not table.numbers(["index"], findings)["index"].dropna().is_monotonic_increasing:
        findings.problem(
            file, "its rows are not in the order of its index column. Sort them as the scans' regions are."
        )
    if len(findings.problems) > before:
        return None
    regions.insert(0, "name", cells["name"])
    regions["network"] = table.labels("network", str.casefold, findings)
    return Atlas.from_table(regions.reset_index(drop=True))
