"""What every scan reader returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from brainviz.cohort._limits import MAX_FRAMES, MAX_REGIONS, MAX_UNPACKED_MB
from brainviz.cohort.scans.options import MatrixValues, Rows
from brainviz.errors import InputError


@dataclass
class Grid:
    """A file's numbers before anything is known of what they mean, with any labels along their top and side.

    Attributes
    ----------
    notes
        What was done to them, each in the past tense so that it can follow "12 scans".
    down, holds, atlas
        What the format or the file's name says: what the rows of a series are, what a matrix holds, and the atlas.
    """

    values: np.ndarray
    columns: list[str] | None = None
    rows: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    down: Rows | None = None
    holds: MatrixValues | Literal["weights"] | None = None
    atlas: str = ""
    tr: float = np.nan


def check_shape(shape: Sequence[int], margin: int = 0) -> None:
    """Refuse a table past the limits. ``margin`` allows for titles and labels that have not been set apart yet."""
    if sorted([0, 0, *shape])[-2] > MAX_REGIONS + margin or max(shape, default=0) > MAX_FRAMES + margin:
        raise InputError(
            f"is {' × '.join(map(str, shape))}, over the limit of {MAX_REGIONS} regions and {MAX_FRAMES} frames. "
            "Give one scan, averaged within regions."
        )


def check_table(shape: Sequence[int], dtype: np.dtype) -> None:
    """Refuse an array that is not one table of real numbers within the limits. Axes of length 1 do not count."""
    if dtype.kind not in "biuf" or sum(length != 1 for length in shape) != 2 or min(shape) < 1:
        raise InputError(f"holds {dtype} of shape {tuple(shape)}. Save one scan's 2-D array of real numbers.")
    check_shape(shape)


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_MB * 1e6:
        raise InputError(f"unpacks to more than the limit of {MAX_UNPACKED_MB} MB. Save the scan in a file of its own.")
