"""Files to text, text to cells, and cells to numbers. Errors leave naming the file to the caller."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from brainviz.cohort._findings import quoted
from brainviz.cohort._limits import MAX_FILE_MB
from brainviz.errors import InputError

#: Ways to write "no value", in lower case.
MISSING = frozenset({"", "n/a", "na", "nan", "#n/a", "<na>", "null", ".", "-"})

_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    ".": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?(e[-+]?\d+)?"),
    ",": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?(e[-+]?\d+)?"),
}
_TYPOGRAPHY = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "’": "'"})


def check_size(size: int) -> None:
    if size > MAX_FILE_MB * 1e6:
        raise InputError(
            f"is {size / 1e6:.0f} MB, over the limit of {MAX_FILE_MB} MB. Check that it is the right file."
        )


def find_table(folder: Path, stem: str, suffixes: Sequence[str] = (".tsv", ".csv", ".txt")) -> Path | None:
    """The folder's table of that name, in any letter case."""
    names = {path.name.lower(): path for path in sorted(folder.glob("*"))}
    return next((names[stem + suffix] for suffix in suffixes if stem + suffix in names), None)


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError("there is no such file. Correct its name, which is relative to the cohort's folder.")
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be opened ({error.strerror}). Check its name and permissions.") from None


def decode(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:  # as nearly every scan is, and guessing an encoding is slow
        return data.decode()
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=1.0).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError("is not plain text. Save it as tab-separated text in UTF-8.")
    return text


def split_rows(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and trimmed cells. ``strict`` refuses a quote that would swallow the rows after it."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, list(map(str.strip, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line} has a stray quote, or a cell far too long. Remove it.") from None


def parse_numbers(cells: Sequence[str], delimiter: str) -> tuple[np.ndarray, dict[int, str]]:
    """The numbers in one file's cells (NaN where missing), and the reason for each cell that is refused.

    ``1,234`` is read only if the file's other numbers show which mark is the decimal one. The same goes for ``1.234``
    in a file with semicolons or with decimal commas.
    """
    readings = {cell: _readings(cell) for cell in set(cells)}
    marks = {next(iter(reading)) for reading in readings.values() if len(reading) == 1}
    values, refused = np.full(len(cells), np.nan), {}
    for position, cell in enumerate(cells):
        reading = readings[cell]
        if not reading:
            refused[position] = f"{quoted(cell)} is not a number. Correct it, or leave it blank if it is unknown."
        elif not _THOUSANDS_OR_DECIMAL.fullmatch(cell.translate(_TYPOGRAPHY)):
            values[position] = next(iter(reading.values()))
        elif len(marks) == 1:
            values[position] = reading[next(iter(marks))]
        elif "." in cell and not marks and delimiter != ";":
            values[position] = reading["."]
        else:
            refused[position] = (
                f"{quoted(cell)} could be {reading['.']:g} or {reading[',']:g}. "
                "Save the file with tabs, decimal points and no thousands separators."
            )
    return values, refused


def is_number(cell: str) -> bool:
    """Whether a cell holds a number or a mark for a missing one, as a blank does not."""
    return bool(cell and _readings(cell))


def _readings(cell: str) -> dict[str, float]:
    """A cell's value under each decimal mark that it fits."""
    cell = cell.translate(_TYPOGRAPHY).lower()
    if cell in MISSING:
        return dict.fromkeys(".,", np.nan)
    if cell.lstrip("+-") in ("inf", "infinity", "nan"):
        return dict.fromkeys(".,", float(cell.lstrip("+-")))
    return {
        mark: float(re.sub(rf"[^-+\de{mark}]", "", cell).replace(",", "."))
        for mark, pattern in _WRITTEN_WITH.items()
        if pattern.fullmatch(cell) and re.match(r"[-+]?[.,]?\d", cell)
    }
