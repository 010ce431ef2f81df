"""visits.tsv: who was seen, when, and with which diagnosis and scan."""

import pandas as pd

from brainviz.cohort._dates import read_days
from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._table import Table, read_table
from brainviz.cohort.cohort import MEASURES, VISIT_COLUMNS
from brainviz.cohort.diagnoses import canonical
from brainviz.cohort.rules import BORROWED, DAYS_PER_MONTH

_TIMES = ("months", "days", "date")
_TEXTS = ("diagnosis", "file", "sex", "site")
_SEXES = {
    **dict.fromkeys(("f", "female", "w", "woman"), "F"),
    **dict.fromkeys(("m", "male", "man"), "M"),
    **dict.fromkeys(("", "o", "other", "u", "unknown", "x", "d", "diverse", "intersex", "non-binary"), ""),
}
#: Wide enough for any real value, and narrow enough to catch codes such as -4 or 999, and other units.
RANGES = {
    "age": (0, 125, " years"),
    "mmse": (0, 30, ""),
    "csf_abeta": (0, 100_000, ""),
    "mean_fd": (0, 50, " mm"),
    "tr": (0.01, 30, " seconds"),
}


def read_visits(file: str, data: bytes, findings: Findings) -> pd.DataFrame:
    """The visits, sorted by person and time and indexed by their line in the file.

    They have ``VISIT_COLUMNS``, then those of ``BORROWED`` that the file has.
    """
    optional = (*_TIMES, *_TEXTS, *MEASURES, *BORROWED.values())
    table = read_table(file, data, ("participant_id", "file"), optional, findings)
    visits = pd.DataFrame({"participant_id": _participants(table, findings)})
    visits["file"] = table.text("file").str.replace("\\", "/")
    visits["diagnosis"] = table.labels("diagnosis", canonical, findings)
    visits["site"] = table.labels("site", str.casefold, findings)
    visits["sex"] = _sexes(table, visits, findings)

    time = next((name for name in _TIMES if (table.text(name) != "").any()), None)
    measures = [*MEASURES, *(column for column in BORROWED.values() if column in table.cells)]
    numbers = table.numbers([*measures, time] if time in ("months", "days") else measures, findings)
    _check_ranges(table, numbers, findings)
    visits[measures] = numbers[measures]
    if time is None:
        visits["months"] = 0.0
    else:
        elapsed = read_days(table, findings) if time == "date" else numbers[time]
        visits["months"] = _months(table, time, elapsed, visits["participant_id"], findings)
    _check_duplicates(table, time, visits, findings)
    return visits.sort_values(["participant_id", "months"])[list(dict.fromkeys((*VISIT_COLUMNS, *measures)))]


def read_sexes(table: Table, findings: Findings, fix: str = "Write F or M, or leave it blank.") -> pd.Series:
    """``F``, ``M`` or ``""`` for each row."""
    cells = table.text("sex")
    sexes = cells.str.casefold().map(_SEXES)
    for line, code in cells[sexes.isna()].drop_duplicates().items():
        cause = "is a code whose meaning differs between studies" if code[0].isdigit() else "is not understood"
        findings.problem(table.where(line, "sex"), f"{quoted(code)} {cause}. {fix.format(value=code)}")
    if others := sorted(set(cells[sexes == ""]) - {""}):
        findings.note(f"Sex was left blank where it is given as {', '.join(others)}.")
    return sexes.where(sexes.notna(), "")


def _participants(table: Table, findings: Findings) -> pd.Series:
    people = table.cells["participant_id"]
    for line in people.index[people == ""]:
        findings.problem(table.where(line, "participant_id"), "is blank. Give the ID on every row.")
    for line in people.index[people.str.casefold().isin(("total", "mean")) & (table.text("file") == "")]:
        findings.problem(f"{table.file}, line {line}", "is a summary row, not a visit. Delete it.")
    distinct = people.drop_duplicates()
    for line, person in distinct[distinct.str.casefold().duplicated()].items():
        findings.problem(
            table.where(line, "participant_id"),
            f"{quoted(person)} differs from an earlier ID only in letter case. Spell each person's ID one way.",
        )
    return people


def _sexes(table: Table, visits: pd.DataFrame, findings: Findings) -> pd.Series:
    """Each person's sex, on all of their visits."""
    sexes = read_sexes(table, findings)
    known = sexes[sexes.isin(("F", "M"))].groupby(visits["participant_id"])
    for person in known.nunique().loc[lambda count: count > 1].index:
        findings.problem(f"{table.file}, participant {person}", "is F at one visit and M at another. Correct one.")
    return visits["participant_id"].map(known.first().to_dict()).map(lambda sex: sex if sex in ("F", "M") else "")


def _check_ranges(table: Table, numbers: pd.DataFrame, findings: Findings) -> None:
    for column, (low, high, unit) in RANGES.items():
        values = numbers[column]
        for line, value in values[(values < low) | (values > high)].drop_duplicates().items():
            findings.problem(
                table.where(line, column),
                f"{value:g} is outside {low} to {high}{unit}. Correct it, or leave it blank if it stands for unknown.",
            )


def _months(table: Table, time: str, elapsed: pd.Series, people: pd.Series, findings: Findings) -> pd.Series:
    """Months since each person's first visit. Only someone with a single visit may leave the time out."""
    returns = people.duplicated(keep=False)
    for line in people.index[returns & (table.text(time) == "") & (people != "")]:
        findings.problem(table.where(line, time), f"is blank, but {people[line]} has several visits. Give its time.")
    first = elapsed.groupby(people).transform("min")
    if time != "months":
        findings.note(f"The {time} column was turned into months since each person's first visit.")
    elif first.fillna(0).any():
        findings.note("Months were counted again from each person's first visit.")
    return (elapsed - first).where(returns, 0.0) / (1 if time == "months" else DAYS_PER_MONTH)


def _check_duplicates(table: Table, time: str | None, visits: pd.DataFrame, findings: Findings) -> None:
    timed = visits[visits["months"].notna() & (visits["participant_id"] != "")]
    repeated = timed[timed.duplicated(["participant_id", "months"], keep=False)]
    fix = "Keep one row a visit, or correct the time." if time else "Add a months, days or date column."
    for (person, _), rows in repeated.groupby(["participant_id", "months"]):
        lines = ", ".join(map(str, rows.index[:10]))
        findings.problem(f"{table.file}, lines {lines}", f"{person} has duplicate visits at the same time. {fix}")
