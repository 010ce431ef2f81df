"""A column of dates, read only where its meaning is certain."""

from typing import Literal

import pandas as pd

from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._table import Table

DateOrder = Literal["dmy", "mdy", "ymd"]

_CERTAIN = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%d%b%Y")
_ORDERS = {"%d %m %Y": "dmy", "%m %d %Y": "mdy", "%d %m %y": "dmy", "%m %d %y": "mdy", "%y %m %d": "ymd"}
_WORDS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
_FIX = "Write dates as year-month-day, such as 2024-03-31"


def read_days(table: Table, findings: Findings, order: DateOrder | None = None) -> pd.Series:
    """The ``date`` column as days since 1970, NaN where it is blank or refused. Times of day are dropped."""
    cells = table.text("date")
    words = _words(cells[cells != ""])
    days = certain_days(cells[cells != ""])
    rest = words[days.isna()]
    if len(rest):
        readings = {form: _days(rest, form) for form, name in _ORDERS.items() if order in (None, name)}
        best = max(readings, key=lambda form: readings[form].count())
        days = days.fillna(readings[best])
        for line in days.index[days.isna()]:
            others = f"--date-order {order}" if order else "the others"
            message = f"{quoted(cells[line])} is not a date, or is not in the order of {others}. {_FIX}."
            findings.problem(table.where(line, "date"), message)
        for form, rival in readings.items():
            differs = rival.notna() & (rival != readings[best])
            if rival.count() == readings[best].count() and differs.any():
                line, one, other = differs.idxmax(), _ORDERS[best], _ORDERS[form]
                findings.problem(
                    table.where(line, "date"),
                    f"{quoted(cells[line])} could be {_WORDS[one]} or {_WORDS[other]}. {_FIX}, "
                    f"or import with --date-order {one} or --date-order {other}.",
                )
                break
        else:
            why = "as asked" if order else "the only order that fits them all"
            findings.note(f"Dates in {table.file} were read as {_WORDS[_ORDERS[best]]}, {why}.")
    return days.reindex(cells.index)


def certain_days(cells: pd.Series) -> pd.Series:
    """Days since 1970 for the dates that can be read in only one way, and NaN for anything else."""
    words = _words(cells)
    return pd.concat([_days(words, form) for form in _CERTAIN], axis=1).max(axis=1)


def _words(cells: pd.Series) -> pd.Series:
    return (
        cells.str.replace(r",?[T ]\d{1,2}:\d\d.*", "", regex=True)
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
        .str.replace(r"(?<=\d)(?:st|nd|rd|th)\b", "", regex=True)
        .str.replace(r"(?i)\bsept\b", "Sep", regex=True)
        .str.replace(r"[-/.,\s]+", " ", regex=True)
        .str.strip()
    )


def _days(words: pd.Series, form: str) -> pd.Series:
    return (pd.to_datetime(words, format=form, errors="coerce") - pd.Timestamp(0).as_unit("s")).dt.days.astype(float)
