"""One scan file to a grid of numbers, before anything is known of what the numbers mean."""

import io
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath

import numpy as np

from brainviz.cohort._text import check_size, decode, is_number, parse_numbers, split_rows
from brainviz.errors import InputError


@dataclass
class Grid:
    """A file's numbers, with any labels along its top and side, and what was left out to get them."""

    values: np.ndarray
    columns: list[str] | None = None
    rows: list[str] | None = None
    notes: list[str] = field(default_factory=list)


def read_grid(file: str, data: bytes, sizes: Collection[int]) -> Grid:
    """Read a scan with the reader for its extension, as float32. ``sizes`` are the region counts that would fit."""
    check_size(len(data))
    suffix = PurePosixPath(file).suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{suffix} files are not read. Save the regions' series or matrix as .tsv, .csv or .npy.")
    grid = _READERS.get(suffix, _read_text)(data, sizes)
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


def _read_text(data: bytes, sizes: Collection[int]) -> Grid:
    text = decode(data)
    delimiter = _delimiter(text)
    rows = [(line, cells) for line, cells in split_rows(text, delimiter) if cells]
    if delimiter == " ":
        rows = [(line, list(filter(None, cells))) for line, cells in rows]
    widths = Counter(len(cells) for _, cells in rows if any(cells) and not cells[0].startswith("#"))
    width = widths.most_common(1)[0][0] if widths else 0
    start = next((row for row, (_, cells) in enumerate(rows) if _is_data(cells, width)), None)
    if start is None:
        raise InputError("holds no table of numbers. Give a time series or a square matrix as delimited text.")

    above = [cells for _, cells in rows[:start] if any(cells)]
    # Between rows of numbers, a full row of blanks is how pandas writes a censored frame.
    body = {
        line: cells
        for line, cells in rows[start:]
        if (any(cells) or len(cells) == width) and not (cells[0].startswith("#") and not is_number(cells[0]))
    }
    while not any(body[last := next(reversed(body))]):
        del body[last]
    for line, cells in body.items():
        if len(cells) < width or any(cells[width:]):
            raise InputError(f"line {line} has {len(cells)} values where the others have {width}. Export it again.")

    labels = [cells[0] for cells in body.values() if any(cells)]
    left = 0 if any(map(is_number, labels)) or not any(labels) else 1
    right = width
    while right - left not in sizes and not any(cells[right - 1] for cells in body.values()):
        right -= 1  # Separators at the ends of the lines.
    if right - left not in sizes and not any(labels):
        left = 1
    grid = Grid(_numbers(body, left, right, delimiter))
    if left and any(labels):
        grid.rows = [cells[0] for cells in body.values()]
    if above:
        grid.columns = _header(above[-1], left, right)
    if len(above) > (grid.columns is not None):
        grid.notes.append("had title or comment lines, which were skipped")
    _lift_numbering(grid, above[-1] if above else [])
    return grid


def _delimiter(text: str) -> str:
    """The separator of the longest line that has no words. A decimal comma defeats ``csv.Sniffer``."""
    lines = [line for line in text.splitlines()[-50:] if not line.lstrip().startswith("#")]
    line = max(lines, key=lambda line: sum(map(line.count, "0123456789")), default="").strip()
    spaced = re.search(r"\d +[-.\d]", line)
    return next((mark for mark in "\t;|" if mark in line), "," if "," in line and not spaced else " ")


def _is_data(cells: list[str], width: int) -> bool:
    """Whether a row is mostly numbers. One slip of the keyboard does not make it a header."""
    filled = list(filter(None, cells))
    if len(filled) <= min(2, width // 2) or (filled[0].startswith("#") and not is_number(filled[0])):
        return False
    return sum(map(is_number, filled)) > len(filled) / 2


def _numbers(body: dict[int, list[str]], left: int, right: int, delimiter: str) -> np.ndarray:
    cells = list(chain.from_iterable(row[left:right] for row in body.values()))
    shape = (len(body), right - left)
    if delimiter != ";":
        try:
            return np.fromiter(map(float, cells), float, len(cells)).reshape(shape)
        except ValueError:
            pass
    values, refused = parse_numbers(cells, delimiter)
    for position, reason in refused.items():
        row, column = divmod(position, shape[1])
        others = f" The file has {len(refused) - 1} more such cell(s)." if len(refused) > 1 else ""
        raise InputError(f"line {list(body)[row]}, column {left + column + 1}: {reason}{others}")
    return values.reshape(shape)


def _header(cells: list[str], left: int, right: int) -> list[str] | None:
    """The labels of columns ``left`` to ``right``, unless the line is a title or a comment."""
    names = [name for cell in cells if (name := cell.lstrip("# "))]
    count = right - left
    # The corner above an index column may be named, blank or left out.
    return names[-count:] if len(names) in (count, count - 1 + 2 * left) and count > 1 and len(names) >= count else None


def _lift_numbering(grid: Grid, above: list[str]) -> None:
    """Turn a first row or column that only counts into labels."""
    top = grid.values[0]
    if grid.columns is None and len(grid.values) > 1 and (_is_numbering(top) or _is_numbering(top[1:])):
        grid.columns, grid.values = [f"{number:.0f}" for number in top], grid.values[1:]
        grid.rows = grid.rows and grid.rows[1:]
        grid.notes.append("had a first row that only counts, which was taken for a header")
    if grid.rows is None and _is_numbering(grid.values[:, 0]):
        grid.rows, grid.values = [f"{number:g}" for number in grid.values[:, 0]], grid.values[:, 1:]
        grid.columns = grid.columns[1:] if grid.columns else _header(above, 1, 1 + grid.values.shape[1])
        grid.notes.append("had a first column that only counts, which was taken for an index")


def _is_numbering(values: np.ndarray) -> bool:
    """0 to n - 1 or 1 to n in any order, or a long rise in whole or equal steps: labels or times, never a signal."""
    if len(values) < 3 or not np.isfinite(values).all():
        return False
    if values.min() in (0, 1) and (np.diff(np.sort(values)) == 1).all():
        return True
    steps = np.diff(values)
    return bool(len(values) >= 12 and (steps > 0).all() and (not (steps % 1).any() or np.allclose(steps, steps[0])))


#: A new format is one more entry here. Any extension that is in neither table is read as text.
_READERS: dict[str, Callable[[bytes, Collection[int]], Grid]] = {".npy": _read_npy}
_UNREAD = (".mat", ".nii", ".gii", ".gz", ".zip", ".npz", ".pkl", ".h5", ".xls", ".xlsx")
