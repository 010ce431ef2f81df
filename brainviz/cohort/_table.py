"""A table with named columns, such as visits.tsv, as people save it."""

import io
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Self
from unicodedata import normalize

import numpy as np
import pandas as pd

from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._text import MISSING, decode, parse_numbers, split_rows
from brainviz.errors import InputError
from brainviz.runs.tables import unescaped

_DELIMITERS = "\t;,| "
_MAX_TITLE_LINES = 50
#: Columns whose values may be given as a bound: an assay's limit (``>1700``) or a capped age (``89+``).
_BOUNDED = ("age", "baseline_age", "centiloid", "csf_abeta")


@dataclass(frozen=True)
class Table:
    """Columns of a file as text, indexed by line number.

    ``titles`` spells columns as the file does. ``places`` says where each row is, in a table joined from several files.
    """

    file: str
    cells: pd.DataFrame
    delimiter: str
    titles: Mapping[str, str] = field(default_factory=dict)
    places: Mapping[int, str] = field(default_factory=dict)

    def where(self, line: int, column: str) -> str:
        return f"{self.places.get(line) or f'{self.file}, line {line}'}, column {self.titles.get(column, column)}"

    def select(self, columns: Mapping[str, str]) -> Self:
        """The columns that are the mapping's values, under its keys."""
        cells = self.cells[list(columns.values())].set_axis(list(columns), axis="columns")
        return replace(self, cells=cells, titles={name: self.titles.get(old, old) for name, old in columns.items()})

    def text(self, column: str) -> pd.Series:
        """A column with ``""`` for every way to write a missing value, and throughout if it is absent."""
        cells = self.cells.reindex(columns=[column], fill_value="")[column]
        return cells.mask(cells.str.lower().isin(MISSING), "")

    def labels(self, column: str, key: Callable[[str], str], findings: Findings) -> pd.Series:
        """A column of categories, where all spellings with one ``key`` become the commonest of them."""
        return one_spelling(self.text(column), column, key, findings)

    def numbers(self, columns: Sequence[str], findings: Findings, fix: str = "") -> pd.DataFrame:
        """The columns as floats. A cell that is refused is NaN, and a problem is recorded, ending in ``fix``."""
        cells = self.cells.reindex(columns=columns, fill_value="")
        for column in self.cells.columns.intersection(_BOUNDED).intersection(columns):
            bare = cells[column].str.replace(r"^(?:[<>]=?|[≤≥])\s*(?=[-\d])|(?<=\d)\+$", "", regex=True)
            if len(bounds := cells[column][bare != cells[column]]):
                findings.note(
                    f"{len(bounds)} value(s) of {self.titles.get(column, column)} in {self.file} give only a bound, "
                    f"such as {quoted(bounds.iloc[0])}, and were read as that bound."
                )
            cells[column] = bare
        values, refused = parse_numbers(cells.to_numpy().ravel().tolist(), self.delimiter)
        for position in np.flatnonzero(np.isinf(values)).tolist():
            refused[position], values[position] = "is infinite. Correct it, or leave it blank.", np.nan
        said = set()
        for position, reason in refused.items():
            row, column = divmod(position, len(columns))
            if (column, reason) not in said:
                said.add((column, reason))
                hint = fix.format(field=columns[column], value=cells.iloc[row, column])
                findings.problem(self.where(cells.index[row], columns[column]), f"{reason} {hint}".strip())
        return pd.DataFrame(values.reshape(cells.shape), index=cells.index, columns=columns)


class Header(NamedTuple):
    line: int
    delimiter: str
    titles: list[str]


def one_spelling(cells: pd.Series, what: str, key: Callable[[str], str], findings: Findings) -> pd.Series:
    """Categories, where all spellings with one ``key`` become the commonest of them."""
    labels = cells.map(lambda label: " ".join(normalize("NFKC", label).split()))
    commonest: dict[str, str] = {}
    spelling = {}
    for label, _ in sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0])):
        spelling[label] = commonest.setdefault(key(label.rstrip(".")), label)
        if spelling[label] != label:
            findings.note(f"The {what} {quoted(label)} was read as {quoted(spelling[label])}.")
    return labels.map(spelling)


def column_key(title: str) -> str:
    """One spelling for ``Participant ID`` and ``participant_id``."""
    return re.sub(r"[\W_]+", "_", title.casefold()).strip("_")


def read_table(file: str, data: bytes, required: Sequence[str], optional: Sequence[str], findings: Findings) -> Table:
    """The known columns under the header: the first line that names the required ones, whatever separates them."""
    text = decode(data)
    header = find_header(text, lambda keys: set(required) <= set(keys))
    if header is None:
        raise _no_header(text, required)
    keys = list(map(column_key, header.titles))
    known = [name for name in dict.fromkeys((*required, *optional)) if name in keys]
    check_once(header.titles, known)
    if unused := [name for name in keys if name and name not in known]:
        findings.note(f"These columns of {file} were not used: {', '.join(unused)}.")
    return replace(read_rows(file, text, header, findings).select({name: name for name in known}), titles={})


def check_once(titles: Sequence[str], used: Sequence[str]) -> None:
    counts = Counter(map(column_key, titles))
    if repeated := [name for name in used if counts[name] > 1]:
        raise InputError(f"has more than one column called {repeated[0]}. Keep one.")


def find_header(text: str, fits: Callable[[list[str]], bool]) -> Header | None:
    """The first line whose cells' keys fit, under any separator."""
    for number, line in enumerate(_top_lines(text), start=1):
        for delimiter in _DELIMITERS:
            for _, cells in split_rows(line, delimiter):
                if fits(list(map(column_key, cells))):
                    return Header(number, delimiter, cells)
    return None


def widest_line(text: str) -> Header:
    """The first of the top lines with the most cells: the likely header, where none of its names is known."""
    lines = [
        Header(number, delimiter, cells)
        for number, line in enumerate(_top_lines(text), start=1)
        for delimiter in _DELIMITERS.strip(" ")
        for _, cells in split_rows(line, delimiter)
    ]
    return max(lines, key=lambda line: sum(map(bool, line.titles)), default=Header(1, "\t", []))


def read_rows(file: str, text: str, header: Header, findings: Findings) -> Table:
    """Every named column, by its key, from the rows under the header."""
    keys = list(map(column_key, header.titles))
    positions = {key: keys.index(key) for key in keys if key}
    rows, comments = {}, []
    for line, cells in split_rows(text, header.delimiter, strict=True):
        if line <= header.line or not any(cells):
            continue
        if column_key(cells[0]) == keys[0] and list(map(column_key, cells)) == keys:
            continue
        if cells[0].startswith("# ") or (cells[0].startswith("#") and not any(cells[1:])):
            comments.append(line)
        elif any(cells[len(keys) :]) or len(cells) == 1 < len(keys):
            findings.problem(
                f"{file}, line {line}",
                f"has {len(cells)} cell(s) where the header has {len(keys)}. Mend its separators, or delete it.",
            )
        else:
            rows[line] = [cells[at] if at < len(cells) else "" for at in positions.values()]
    if comments:
        findings.note(f"Lines of {file} that start with # were skipped, the first being line {comments[0]}.")
    if not rows:
        raise InputError("has no rows under its header. Add them.")
    cells = pd.DataFrame(list(rows.values()), index=list(rows), columns=list(positions)).apply(unescaped)
    return Table(file, cells, header.delimiter, {key: header.titles[at] for key, at in positions.items()})


def _top_lines(text: str) -> list[str]:
    return [line.rstrip("\n") for line in islice(io.StringIO(text, newline=None), _MAX_TITLE_LINES)]


def _no_header(text: str, required: Sequence[str]) -> InputError:
    if not text.strip():
        return InputError(f"is empty. It needs a header with {', '.join(required)}, and rows under it.")

    def absent(line: str) -> list[str]:
        keys = list(map(column_key, re.split(r"[\t;,|]", line)))
        return [name for name in required if name not in keys]

    nearest = min(_top_lines(text), key=lambda line: len(absent(line)))
    names = " or ".join(absent(nearest) or required)
    return InputError(f"has no column {names} in its header, {quoted(nearest)}. Add or rename it.")
