"""A column of dates, read only where its meaning is certain."""

import pandas as pd

from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._table import Table

_CERTAIN = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%d%b%Y")
_ORDERS = {
    "%d %m %Y": "day, month, year",
    "%m %d %Y": "month, day, year",
    "%d %m %y": "day, month, year",
    "%m %d %y": "month, day, year",
    "%y %m %d": "year, month, day",
}
_FIX = "Write dates as year-month-day, such as 2024-03-31."


def read_days(table: Table, findings: Findings) -> pd.Series:
    """The ``date`` column as days since 1970, NaN where it is blank or refused. Times of day are dropped."""
    cells = table.text("date")
    words = (
        cells[cells != ""]
        .str.replace(r"[T ]\d{1,2}:\d\d.*", "", regex=True)
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
        .str.replace(r"[-/.,\s]+", " ", regex=True)
    )
    days = pd.concat([_days(words, form) for form in _CERTAIN], axis=1).max(axis=1)
    rest = words[days.isna()]
    if len(rest):
        readings = {form: _days(rest, form) for form in _ORDERS}
        best = max(readings, key=lambda form: readings[form].count())
        days = days.fillna(readings[best])
        for line in days.index[days.isna()]:
            message = f"{quoted(cells[line])} is not a date, or is not in the order of the others. {_FIX}"
            findings.problem(table.where(line, "date"), message)
        for form, rival in readings.items():
            differs = rival.notna() & (rival != readings[best])
            if rival.count() == readings[best].count() and differs.any():
                line = differs.idxmax()
                message = f"{quoted(cells[line])} could be {_ORDERS[best]} or {_ORDERS[form]}. {_FIX}"
                findings.problem(table.where(line, "date"), message)
                break
        findings.note(f"Dates were read as {_ORDERS[best]}, the only order that fits them all.")
    return days.reindex(cells.index)


def _days(words: pd.Series, form: str) -> pd.Series:
    return (pd.to_datetime(words, format=form, errors="coerce") - pd.Timestamp(0).as_unit("s")).dt.days.astype(float)
