"""Clinical tables of any layout as one table of records, each a row of one of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from brainviz.cohort._dates import read_days
from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._table import Table, column_key
from brainviz.cohort._visits import RANGES, read_sexes
from brainviz.cohort.clinical.keys import person_key, session_key, session_times
from brainviz.cohort.clinical.layouts import LAYOUTS, Layout, recognise, whole
from brainviz.cohort.clinical.options import FIELDS, TableOptions
from brainviz.cohort.clinical.sheets import TableFile, open_tables
from brainviz.cohort.cohort import MEASURES
from brainviz.cohort.rules import BORROWED, DAYS_PER_MONTH
from brainviz.errors import InputError

_NUMBERS = (*MEASURES, "baseline_age", "cdr")
_TEXTS = ("table", "person", "participant_id", "session", "diagnosis", "sex", "site", "file")
_CLINICAL = ("diagnosis", "cdr", "mmse", "centiloid", "csf_abeta")
_DAYS = {"days": 1, "months": DAYS_PER_MONTH, "years": 12 * DAYS_PER_MONTH}
_RANGES = {**RANGES, "baseline_age": RANGES["age"], "cdr": (0, 3, "")}


@dataclass(frozen=True)
class TableReport:
    """How one table was read: its columns' ``titles``, and the one that each field came from."""

    name: str
    layout: str
    rows: int
    titles: tuple[str, ...]
    columns: dict[str, str]


def read_records(
    files: Sequence[TableFile], options: TableOptions, findings: Findings
) -> tuple[pd.DataFrame, list[TableReport]]:
    """The rows of all tables, those to be believed first.

    A record has its ``table``, the keys of its ``person`` and ``session``, a ``date`` (days since 1970), the days
    ``elapsed`` since entry, and the other ``FIELDS``; each is missing (NaN) where unknown. Three flags describe its
    table: ``timed`` (it tells visits apart), ``clinical`` (it holds findings) and ``lists_scans`` (it names files).
    """
    tables = [(table, recognise(table.file, table.cells.columns)) for table in open_tables(files, options, findings)]
    _check_columns([table for table, _ in tables], options, findings)
    types = dict.fromkeys(_TEXTS, "str") | dict.fromkeys((*_NUMBERS, "date", "elapsed"), "float")
    types |= {"timed": "bool", "clinical": "bool", "lists_scans": "bool"}
    parts, reports = [], []
    for table, layout in sorted(tables, key=lambda pair: LAYOUTS.index(pair[1])):
        guess = layout.guess(table.cells)
        columns = _choose(table, guess, options)
        titles = {name: table.titles[key] for name, key in columns.items()}
        reports.append(TableReport(table.file, layout.name, len(table.cells), tuple(table.titles.values()), titles))
        with findings.about(table.file):
            if "participant_id" not in columns:
                listed = ", ".join(map(quoted, list(table.titles.values())[:20]))
                raise InputError(
                    f"has no column of IDs by a usual name; it has {listed}. "
                    "Say which with --column participant_id=COLUMN."
                )
            chosen = table.select(columns)
            if layout.note and columns.get("diagnosis") == guess["diagnosis"]:
                if layout.diagnose:
                    chosen.cells["diagnosis"] = layout.diagnose(table.cells)
                findings.note(f"{table.file}: {layout.note}")
            for name, days in BORROWED.items():  # An earlier import put these here; they are matched anew.
                if name in columns:
                    chosen.cells[name] = chosen.cells[name].mask(table.text(days) != "", "")
            parts.append(_records(_recoded(chosen, layout, options), options, findings))
    records = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(types))
    records = records[list(types)].astype(types)
    records[list(_TEXTS)] = records[list(_TEXTS)].replace("", np.nan).astype("str")
    return _timed_by_age(records, findings), reports


def _timed_by_age(records: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """Where nothing else times a person's sessions, their exact ages do. Whole years are too coarse."""
    clocked = records.person[records.date.notna() | records.elapsed.notna()]
    rows = records[records.session.notna() & records.age.notna() & ~records.person.isin(clocked)]
    rows = rows[(rows.age % 1 > 0).groupby(rows.table).transform("any")]
    people = rows.groupby("person")
    ages = people.age.transform("nunique")
    rows = rows[(ages > 1) & (ages == people.session.transform("nunique"))]
    if rows.empty:
        return records
    findings.note(f"The sessions of {rows.person.nunique():,} participant(s) were timed by their ages at each.")
    years = rows.age - rows.groupby("person").age.transform("min")
    return records.assign(elapsed=records.elapsed.fillna((years * _DAYS["years"]).round()))


def _applies(name: str, table: Table) -> bool:
    return name.rpartition(":")[0] in ("", table.file, PurePath(table.file).name)


def _check_columns(tables: list[Table], options: TableOptions, findings: Findings) -> None:
    for name, title in options.columns.items():
        if title and not any(column_key(title) in table.cells for table in tables if _applies(name, table)):
            findings.problem(f"--column {name}={title}", "no clinical table has that column. Correct its name.")


def _choose(table: Table, guess: dict[str, str], options: TableOptions) -> dict[str, str]:
    """The guesses, corrected by the user. A column that they gave a meaning loses the one guessed for it."""
    given = {
        name.rpartition(":")[2]: column_key(title)
        for name, title in sorted(options.columns.items(), key=lambda item: ":" in item[0])
        if _applies(name, table) and (not title or column_key(title) in table.cells)
    }
    columns = {name: key for name, key in guess.items() if key not in given.values()} | given
    return {name: columns[name] for name in FIELDS if columns.get(name)}


def _recoded(table: Table, layout: Layout, options: TableOptions) -> Table:
    cells = table.cells.copy()
    for name in cells.columns:
        given = [
            codes for key, codes in options.values.items() if key.rpartition(":")[2] == name and _applies(key, table)
        ]
        for codes in filter(None, (layout.codes.get(name), *given)):
            meanings = {code.casefold(): meaning for code, meaning in codes.items()}
            # Always from the file's own cells, so that the user's word replaces the layout's.
            for spelling in (whole(table.cells[name]), table.cells[name]):
                meaning = spelling.str.casefold().map(meanings)
                cells[name] = cells[name].mask(meaning.notna(), meaning)
    return replace(table, cells=cells)


def _records(table: Table, options: TableOptions, findings: Findings) -> pd.DataFrame:
    table = replace(table, cells=table.cells[_names_a_person(table, findings)])
    names = table.cells["participant_id"]
    fix = "Or say what it stands for with --value {field}:{value}=MEANING, where the meaning may be empty."
    numbers = table.numbers([*_NUMBERS, *_DAYS], findings, fix)
    _check_cdr(table, numbers.cdr, findings)
    records = _in_range(table, numbers, findings).assign(
        table=table.file,
        participant_id=names,
        person=_people(table, findings),
        session=table.text("session").map(session_key).astype("str"),
        diagnosis=table.text("diagnosis"),
        sex=read_sexes(table, findings, "Say which it is with --value sex:{value}=F or --value sex:{value}=M."),
        site=table.text("site"),
        file=table.text("file").str.replace("\\", "/"),
        lists_scans="file" in table.cells,
        clinical=any(name in table.cells for name in _CLINICAL),
    )
    told = session_times(records.session)
    elapsed = (numbers[list(_DAYS)] * pd.Series(_DAYS)).bfill(axis="columns").days
    records["elapsed"] = elapsed.fillna(told.elapsed)
    records["date"] = read_days(table, findings, options.date_order).fillna(told.date)
    if "file" in table.cells and elapsed.notna().any():
        records["date"] = np.nan  # as in a cohort's own visits.tsv, where months and days come first
    timed = any((table.text(name) != "").any() for name in ("session", "date", *_DAYS))
    if "file" not in table.cells and _never_ages(records):
        findings.note(f"Nobody's age changes in {table.file}, so it was read as the age at entry.")
        records = records.assign(baseline_age=records.baseline_age.fillna(records.age), age=np.nan)
    records = records.drop_duplicates()
    if not timed and records.person.duplicated().any():
        raise InputError(
            f"has several rows for {quoted(records.participant_id[records.person.duplicated()].iloc[0])}, but no "
            "column that tells visits apart. Name it with --column date=COLUMN, or likewise days, months or session."
        )
    return records.assign(timed=timed)


def _check_cdr(table: Table, ratings: pd.Series, findings: Findings) -> None:
    """A sum of boxes of 1 is no dementia. It shows itself by values that a global rating never has."""
    odd = ratings[ratings.between(0, 18) & (ratings % 1 > 0) & (ratings != 0.5)]
    if len(odd) and (table.text("diagnosis") == "").all():
        findings.problem(
            table.where(odd.index[0], "cdr"),
            f"{odd.iloc[0]:g} is no global CDR (0, 0.5, 1, 2 or 3), so this may be the sum of boxes. Correct it, or "
            "name the global rating with --column cdr=COLUMN, or none with --column cdr=.",
        )


def _never_ages(records: pd.DataFrame) -> bool:
    """Whether everyone followed for well over a year has one age throughout, as in an extract of ADNIMERGE."""
    people = records[records.age.notna()].groupby("person")
    times = people[["date", "elapsed"]]
    ages = people.age.nunique()
    return bool(((times.max() - times.min()).max(axis="columns") > 400).any() and (ages == 1).all())


def _names_a_person(table: Table, findings: Findings) -> pd.Series:
    names = table.cells["participant_id"]
    for line in names.index[names == ""][:1]:
        findings.problem(
            table.where(line, "participant_id"), f"is blank, in {(names == '').sum()} row(s). Give the ID on every row."
        )
    summary = names.str.casefold().isin(("total", "mean", "sum", "average"))
    if summary.any():
        findings.note(f"The row {quoted(names[summary].iloc[0])} of {table.file} was skipped as a summary.")
    return (names != "") & ~summary


def _people(table: Table, findings: Findings) -> pd.Series:
    names = table.cells["participant_id"]
    distinct = names[~names.str.casefold().duplicated()]
    keys = distinct.map(person_key)
    for line in keys.index[keys.duplicated()]:
        first = distinct[keys == keys[line]].iloc[0]
        findings.problem(
            table.where(line, "participant_id"),
            f"{quoted(distinct[line])} and {quoted(first)} may be one person or two. Spell each person's ID one way, "
            "and make two people's differ in more than punctuation or leading zeros.",
        )
    return names.map(person_key)


def _in_range(table: Table, numbers: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """Without the values that cannot be true, which are codes for unknown more often than not."""
    values = numbers[list(_NUMBERS)].copy()
    for name, (low, high, unit) in _RANGES.items():
        if len(wrong := values[name][(values[name] < low) | (values[name] > high)]):
            findings.note(
                f"{table.where(wrong.index[0], name)}: {wrong.iloc[0]:g} is outside {low} to {high}{unit}. "
                f"{len(wrong)} such value(s) were left blank."
            )
            values.loc[wrong.index, name] = np.nan
    return values
