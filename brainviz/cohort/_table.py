"""A table with named columns, such as visits.tsv, as people save it."""

import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from unicodedata import normalize

import numpy as np
import pandas as pd

from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._text import MISSING, decode, parse_numbers, split_rows
from brainviz.errors import InputError

_DELIMITERS = "\t;,| "
_MAX_TITLE_LINES = 50


@dataclass(frozen=True)
class Table:
    """The known columns of a file as text, indexed by line number."""

    file: str
    cells: pd.DataFrame
    delimiter: str

    def where(self, line: int, column: str) -> str:
        return f"{self.file}, line {line}, column {column}"

    def text(self, column: str) -> pd.Series:
        """A column with ``""`` for every way to write a missing value, and throughout if it is absent."""
        cells = self.cells.reindex(columns=[column], fill_value="")[column]
        return cells.mask(cells.str.lower().isin(MISSING), "")

    def labels(self, column: str, key: Callable[[str], str], findings: Findings) -> pd.Series:
        """A column of categories, where all spellings with one ``key`` become the commonest of them."""
        labels = self.text(column).map(lambda label: " ".join(normalize("NFKC", label).split()))
        commonest: dict[str, str] = {}
        spelling = {}
        for label, _ in sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0])):
            spelling[label] = commonest.setdefault(key(label.rstrip(".")), label)
            if spelling[label] != label:
                findings.note(f"The {column} {quoted(label)} was read as {quoted(spelling[label])}.")
        return labels.map(spelling)

    def numbers(self, columns: Sequence[str], findings: Findings) -> pd.DataFrame:
        """The columns as floats. A cell that is refused is NaN, and a problem is recorded."""
        cells = self.cells.reindex(columns=columns, fill_value="")
        values, refused = parse_numbers(cells.to_numpy().ravel().tolist(), self.delimiter)
        for position in np.flatnonzero(np.isinf(values)).tolist():
            refused[position], values[position] = "is infinite. Correct it, or leave it blank.", np.nan
        for position, reason in refused.items():
            row, column = divmod(position, len(columns))
            findings.problem(self.where(cells.index[row], columns[column]), reason)
        return pd.DataFrame(values.reshape(cells.shape), index=cells.index, columns=columns)


def read_table(file: str, data: bytes, required: Sequence[str], optional: Sequence[str], findings: Findings) -> Table:
    """Read the rows under the header: the first line that names the required columns, whatever separates them."""
    text = decode(data)
    header_line, delimiter, header = _find_header(text, required)
    known = {name: header.index(name) for name in (*required, *optional) if name in header}
    if repeated := [name for name in known if header.count(name) > 1]:
        raise InputError(f"has more than one column called {repeated[0]}. Keep one.")
    if unused := [name for name in header if name and name not in known]:
        findings.note(f"These columns of {file} were not used: {', '.join(unused)}.")

    rows, comments = {}, []
    for line, cells in split_rows(text, delimiter, strict=True):
        if line <= header_line or not any(cells) or _keys(cells) == header:
            continue
        if cells[0].startswith("# ") or (cells[0].startswith("#") and not any(cells[1:])):
            comments.append(line)
        elif any(cells[len(header) :]) or len(cells) == 1:
            findings.problem(
                f"{file}, line {line}",
                f"has {len(cells)} cell(s) where the header has {len(header)}. Mend its separators, or delete it.",
            )
        else:
            rows[line] = [cells[position] if position < len(cells) else "" for position in known.values()]
    if comments:
        findings.note(f"Lines of {file} that start with # were skipped, the first being line {comments[0]}.")
    if not rows:
        raise InputError("has no rows under its header. Add them.")
    return Table(file, pd.DataFrame.from_dict(rows, orient="index", columns=list(known)), delimiter)


def _keys(cells: Sequence[str]) -> list[str]:
    return [re.sub(r"[\W_]+", "_", cell.casefold()).strip("_") for cell in cells]


def _find_header(text: str, required: Sequence[str]) -> tuple[int, str, list[str]]:
    lines = [line.rstrip("\n") for line in islice(io.StringIO(text, newline=None), _MAX_TITLE_LINES)]
    if not text.strip():
        raise InputError(f"is empty. It needs a header with {', '.join(required)}, and rows under it.")
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            for _, cells in split_rows(line, delimiter):
                if set(required) <= set(header := _keys(cells)):
                    return number, delimiter, header
    nearest = max(lines, key=lambda line: sum(name in _keys(re.split(r"[\t;,|]", line)) for name in required))
    absent = [name for name in required if name not in _keys(re.split(r"[\t;,|]", nearest))] or required
    raise InputError(f"has no column {' or '.join(absent)} in its header, {quoted(nearest)}. Add or rename it.")
