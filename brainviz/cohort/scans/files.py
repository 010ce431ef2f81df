"""The one place that chooses a reader for a scan file."""

import re
from collections.abc import Collection
from pathlib import PurePath

import numpy as np

from brainviz.cohort._text import check_size
from brainviz.cohort.scans.binary import read_cifti, read_gifti, read_npy
from brainviz.cohort.scans.grid import Grid, check_shape
from brainviz.cohort.scans.matlab import read_mat
from brainviz.cohort.scans.names import FileName
from brainviz.cohort.scans.options import ScanOptions
from brainviz.cohort.scans.producers import recognise, why_no_scan
from brainviz.cohort.scans.text import read_netcc, read_text
from brainviz.errors import InputError

_UNREAD = (".gz", ".zip", ".npz", ".pkl", ".pickle", ".h5", ".xls", ".xlsx")
#: Columns that only a table of confounds or motion has.
_CONFOUNDS = re.compile(
    r"framewise_?displacement|global_signal|(trans|rot)_[xyz]|std_dvars|([acwt]_?comp_?cor|cosine|motion_outlier)_?\d+"
)


def read_grid(file: PurePath, data: bytes, sizes: Collection[int], options: ScanOptions) -> Grid:
    """Read a scan with the reader for its extension, as float32. ``sizes`` are the region counts that would fit."""
    check_size(len(data))
    name = FileName.of(file.name)
    if reason := why_no_scan(name):
        raise InputError(f"{reason}, going by its name. Give the regions' time series or connectivity matrix.")
    match file.suffix.lower():
        case ".npy":
            grid = read_npy(data)
        case ".mat":
            grid = read_mat(data, options)
        case ".nii":
            grid = read_cifti(data)
        case ".gii":
            grid = read_gifti(data)
        case ".netcc":
            grid = read_netcc(data, sizes)
        case suffix if suffix in _UNREAD:
            raise InputError(f"{suffix} files are not read. Save the regions' series or matrix as .tsv, .npy or .mat.")
        case _:
            grid = read_text(data, sizes)
    check_shape(grid.values.shape)
    if found := list(filter(_CONFOUNDS.fullmatch, map(str.casefold, grid.columns or ()))):
        raise InputError(f"is a table of confounds: it has a column {min(found)}. Give the regions' time series alone.")
    with np.errstate(over="ignore", invalid="ignore"):
        grid.values = grid.values.astype(np.float32)
    producer = recognise(name)
    grid.down, grid.holds = grid.down or producer.down, grid.holds or producer.holds
    if not (grid.holds or options.matrix_values) and re.search(r"fisher[_-]?z", name.stem, re.I):
        grid.holds = "z"
    grid.atlas = grid.atlas or name.atlas
    return grid
