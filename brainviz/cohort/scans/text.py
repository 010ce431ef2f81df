"""A scan saved as delimited text."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import chain

import numpy as np

from brainviz.cohort._text import decode, is_number, parse_numbers, split_rows
from brainviz.cohort.scans.grid import Grid, check_shape
from brainviz.errors import InputError

#: A spreadsheet's #N/A or #DIV/0! is a cell, not a comment.
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")
#: The numbers, the rows of cells above them, and whether each column is blank.
_Parts = tuple[Grid, list[list[str]], list[bool]]


def read_text(data: bytes, sizes: Collection[int]) -> Grid:
    """The numbers of the file, apart from its titles, comments, header and index."""
    text = decode(data)
    lines = [line for line in text.splitlines() if line.strip(" ")]
    delimiter = _delimiter(lines)
    # A table far past the limits is refused before it is split into cells, which take many times its size.
    check_shape((len(lines), len(lines[len(lines) // 2].split(delimiter.strip() or None)) if lines else 0), margin=100)
    grid, above, blank = _read_plain(lines, delimiter) or _read_cells(text, delimiter)
    if grid.rows is None and _counts(grid.values[~np.isnan(grid.values).all(axis=1), 0]):
        grid.rows = [f"{number:g}" for number in grid.values[:, 0]]
        grid.values, blank = grid.values[:, 1:], blank[1:]
        grid.notes.append("had a first column that only counts, which was taken for an index")
    # A blank column at either edge is a missing region only if the size is then right.
    while blank and len(blank) not in sizes and (blank[-1] or blank[0]):
        kept = slice(None, -1) if blank[-1] else slice(1, None)
        grid.values, blank = grid.values[:, kept], blank[kept]

    grid.columns = _header(above, len(blank), corner=grid.rows is not None)
    if len(above) > (grid.columns is not None):
        grid.notes.append("had title or comment lines, which were skipped")
    return grid


def read_netcc(data: bytes, sizes: Collection[int]) -> Grid:
    """The block of correlations in AFNI's .netcc, under the labels that head the file."""
    head, *blocks = re.split(r"^#\s*(?:CC|FZ|PC|PCB)\s*$", decode(data), flags=re.MULTILINE)
    if not blocks:
        raise InputError("has no block headed # CC. Give the file as 3dNetCorr wrote it.")
    grid = read_text(blocks[0].encode(), sizes)
    labels = [line.split() for line in head.splitlines() if not line.startswith("#")]
    grid.columns = next((names for names in labels if len(names) == grid.values.shape[1]), None)
    grid.holds = "r"
    return grid


def _read_plain(lines: list[str], delimiter: str) -> _Parts | None:
    """As `_read_cells` but much faster, for the usual file: bare numbers, under one line of labels at most."""
    if delimiter == ";" or len(lines) < 3:
        return None
    lines = [line.replace("n/a", "nan") for line in lines]
    try:
        values = np.loadtxt(lines[1:], delimiter=delimiter.strip(" ") or None, comments=None, ndmin=2)
        top = _cells(next(split_rows(lines[0], delimiter))[1], delimiter)
        headed = not _is_data(top, values.shape[1])
        values = values if headed else np.vstack([np.array(top, float), values])
    except ValueError:
        return None
    if values.shape[1] < 3 or _counts(values[0]) or _counts(values[0, 1:]):
        return None
    return Grid(values), [top] if headed and any(top) else [], [False] * values.shape[1]


def _read_cells(text: str, delimiter: str) -> _Parts:
    above, body = _split(text, delimiter)
    first = [cells[0] for cells in body.values() if any(cells)]
    left = int(any(first) and not any(map(is_number, first)))
    values = _numbers(body, left, delimiter)
    blank = [not any(cells[column] for cells in body.values()) for column in range(left, left + values.shape[1])]
    return Grid(values, rows=[cells[0] for cells in body.values()] if left else None), above, blank


def _cells(cells: list[str], delimiter: str) -> list[str]:
    return list(filter(None, cells)) if delimiter == " " else cells


def _delimiter(lines: list[str]) -> str:
    """The separator in a line that is rich in digits. Decimal commas defeat ``csv.Sniffer``."""
    lines = [line for line in lines[-20:] if not _COMMENT.match(line.lstrip())]
    line = max(lines, key=lambda line: sum(map(line.count, "0123456789")), default="").strip()
    spaced = re.search(r"\d +[-.\d]", line)
    return next((mark for mark in "\t;|" if mark in line), "," if "," in line and not spaced else " ")


def _split(text: str, delimiter: str) -> tuple[list[list[str]], dict[int, list[str]]]:
    """The rows above the numbers, and the rows of numbers by line, all of one length."""
    rows = [(line, _cells(cells, delimiter)) for line, cells in split_rows(text, delimiter)]
    widths = Counter(len(cells) for _, cells in rows if any(cells) and not _COMMENT.match(cells[0]))
    width = widths.most_common(1)[0][0] if widths else 0
    start = next((row for row, (_, cells) in enumerate(rows) if _is_data(cells, width)), None)
    if start is None:
        raise InputError("holds no table of numbers. Give a time series or a square matrix as delimited text.")

    # Between rows of numbers, a full row of blanks is how pandas writes a censored frame.
    body = {
        line: cells
        for line, cells in rows[start:]
        if (any(cells) or len(cells) == width) and not _COMMENT.match(cells[0])
    }
    while not any(body[last := next(reversed(body))]):
        del body[last]
    for line, cells in body.items():
        if len(cells) != width:
            if any(cells[width:]) or any(any(other[len(cells) : width]) for other in body.values()):
                raise InputError(f"line {line} has {len(cells)} cell(s) where the others have {width}. Mend that line.")
            body[line] = (cells + [""] * width)[:width]
    return [cells for _, cells in rows[:start] if any(cells)], body


def _is_data(cells: list[str], width: int) -> bool:
    """Whether a row is mostly numbers that do more than count. One slip of the keyboard does not make it a header."""
    filled = list(filter(None, cells))
    if len(filled) <= min(2, width // 2) or _COMMENT.match(filled[0]):
        return False
    try:
        numbers = np.array(filled, float)
    except ValueError:
        if sum(map(is_number, filled)) <= len(filled) / 2:
            return False
        numbers, _ = parse_numbers(filled, ",")
    return not (_counts(numbers) or _counts(numbers[1:]))


def _numbers(body: dict[int, list[str]], left: int, delimiter: str) -> np.ndarray:
    cells = list(chain.from_iterable(row[left:] for row in body.values()))
    if delimiter != ";":
        try:
            return np.fromiter((float(cell or "nan") for cell in cells), float, len(cells)).reshape(len(body), -1)
        except ValueError:
            pass
    values, refused = parse_numbers(cells, delimiter)
    if refused:
        row, column = divmod(min(refused), len(cells) // len(body))
        others = f" The file has {len(refused) - 1} more such cell(s)." if len(refused) > 1 else ""
        raise InputError(f"line {list(body)[row]}, column {left + column + 1}: {refused[min(refused)]}{others}")
    return values.reshape(len(body), -1)


def _header(above: list[list[str]], count: int, corner: bool) -> list[str] | None:
    """The first of the fullest lines that label each column. The corner over an index may be named or not."""
    lines = [[name for cell in cells if (name := cell.lstrip("# "))] for cells in above]
    if headers := [names[-count:] for names in lines if count <= len(names) <= count + corner]:
        return max(headers, key=lambda names: len(set(names)))
    for cells, names in zip(above, lines, strict=True):
        if len(names) > max(12, count / 2) and not _COMMENT.match(cells[0]):
            raise InputError(f"its header has {len(names)} names for {count} columns. Give each column one name.")
    return None


def _counts(values: np.ndarray) -> bool:
    """0 to n - 1 or 1 to n in any order, or a long rise in whole or equal steps: labels or times, never a signal."""
    if len(values) < 3 or not np.isfinite(values).all():
        return False
    if values.min() in (0, 1) and (np.diff(np.sort(values)) == 1).all():
        return True
    steps = np.diff(values)
    return bool(len(values) >= 12 and (steps > 0).all() and (not (steps % 1).any() or np.allclose(steps, steps[0])))
