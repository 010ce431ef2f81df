"""The one place that chooses a reader for a scan file."""

import io
from collections.abc import Callable, Collection
from pathlib import PurePosixPath

import numpy as np

from brainviz.cohort._grid import Grid
from brainviz.cohort._limits import MAX_FRAMES, MAX_REGIONS
from brainviz.cohort._scan_text import read_text
from brainviz.cohort._text import check_size
from brainviz.errors import InputError


def read_grid(file: str, data: bytes, sizes: Collection[int]) -> Grid:
    """Read a scan with the reader for its extension, as float32. ``sizes`` are the region counts that would fit."""
    check_size(len(data))
    suffix = PurePosixPath(file).suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{suffix} files are not read. Save the regions' series or matrix as .tsv, .csv or .npy.")
    grid = _READERS.get(suffix, read_text)(data, sizes)
    if min(grid.values.shape) > MAX_REGIONS or max(grid.values.shape) > MAX_FRAMES:
        raise InputError(
            f"is {' × '.join(map(str, grid.values.shape))}, over the limit of {MAX_REGIONS} regions and {MAX_FRAMES} "
            "frames. Give one scan, averaged within regions."
        )
    with np.errstate(over="ignore"):
        grid.values = grid.values.astype(np.float32)
    return grid


def _read_npy(data: bytes, sizes: Collection[int]) -> Grid:
    try:
        values = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception:  # A damaged header fails in NumPy's parser in many ways.
        raise InputError("is damaged, or holds Python objects. Save an array of numbers with numpy.save.") from None
    if values.dtype.kind not in "biuf" or values.squeeze().ndim != 2 or not values.size:
        raise InputError(f"holds {values.dtype} of shape {values.shape}. Save one scan's 2-D array of real numbers.")
    return Grid(values.squeeze())


#: A new format is one more entry here. Any extension that is in neither table is read as text.
_READERS: dict[str, Callable[[bytes, Collection[int]], Grid]] = {".npy": _read_npy}
_UNREAD = (".mat", ".nii", ".gii", ".gz", ".zip", ".npz", ".pkl", ".h5", ".xls", ".xlsx")
