"""regions.tsv: the user's own parcellation."""

from brainviz.atlas import Atlas
from brainviz.cohort._findings import Findings
from brainviz.cohort._table import read_table
from brainviz.cohort._text import MISSING
from brainviz.errors import InputError

MIN_REGIONS, MAX_REGIONS = 3, 1200
_AXES = ("x", "y", "z")


def read_regions(file: str, data: bytes, findings: Findings) -> Atlas | None:
    """The atlas that the file describes, in the order of its rows; None if a problem was recorded."""
    before = len(findings.problems)
    table = read_table(file, data, ("name", *_AXES), ("network", "index"), findings)
    cells = table.cells
    if not MIN_REGIONS <= len(cells) <= MAX_REGIONS:
        raise InputError(f"lists {len(cells)} regions. Use a parcellation with {MIN_REGIONS} to {MAX_REGIONS}.")
    regions = table.numbers(_AXES, findings)
    for column in ("name", *_AXES):
        for line in cells.index[cells[column].str.lower().isin([""] if column == "name" else MISSING)]:
            findings.problem(table.where(line, column), "is blank. Every region needs a name and MNI coordinates.")
    if "index" in cells and not table.numbers(["index"], findings)["index"].dropna().is_monotonic_increasing:
        findings.problem(
            file, "its rows are not in the order of its index column. Sort them as the scans' regions are."
        )
    if len(findings.problems) > before:
        return None
    regions.insert(0, "name", cells["name"])
    if "network" in cells:
        regions["network"] = cells["network"].mask(cells["network"].str.lower().isin(MISSING), "")
    return Atlas.from_table(regions.reset_index(drop=True))
