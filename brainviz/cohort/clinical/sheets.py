"""Clinical files as tables of text: delimited text, Excel workbooks, and BIDS's one sessions file a person."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import pandas as pd

from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._table import Header, Table, check_once, column_key, find_header, read_rows, widest_line
from brainviz.cohort._text import check_size, decode
from brainviz.cohort.clinical.layouts import SPELLINGS
from brainviz.cohort.clinical.options import TableOptions
from brainviz.errors import InputError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
SESSIONS = "*_sessions.tsv"
MAX_WORKBOOK_MB = 500
MAX_CELLS = 20_000_000


class TableFile(NamedTuple):
    """``folder`` is where the file lies, if it was named and not uploaded. Only then may it point anywhere."""

    name: str
    data: bytes
    folder: Path | None = None


def open_tables(files: Sequence[TableFile], options: TableOptions, findings: Findings) -> list[Table]:
    """A table for each file or sheet that can be read, with all its columns. Sessions files are joined into one."""
    tables, sessions = [], {}
    for file in files:
        with findings.about(file.name):
            check_size(len(file.data))
            if person := re.fullmatch(r"(sub-.+)_sessions\.tsv", PurePath(file.name).name):
                text = decode(file.data)
                sessions[person[1]] = read_rows(file.name, text, widest_line(text), findings)
                continue
            for name, text in _texts(file, options).items():
                header = id_header(text, options) or widest_line(text)
                if not any(header.titles):
                    raise InputError("is empty. It needs a header, and rows under it.")
                tables.append(read_rows(name, text, header, findings))
                check_once(header.titles, [key for keys in SPELLINGS.values() for key in keys])
    return [*tables, _join(sessions)] if sessions else tables


def id_header(text: str, options: TableOptions) -> Header | None:
    """The first line that names a column of IDs, and that is no narrower than half the table, as a title would be."""
    given = [column_key(title) for name, title in options.columns.items() if name.endswith("participant_id")]
    names = {*SPELLINGS["participant_id"], *given} - {""}
    width = sum(map(bool, widest_line(text).titles))
    return find_header(text, lambda keys: not names.isdisjoint(keys) and sum(map(bool, keys)) > max(1, width / 2))


def has_people(file: TableFile, options: TableOptions) -> bool:
    """Whether a file that was found among the scans is a table of people."""
    try:
        headers = [id_header(text, options) for text in _sheets(file).values()]
    except InputError:
        return False
    known = {key for keys in SPELLINGS.values() for key in keys} | set(map(column_key, options.columns.values()))
    return any(len(known & set(map(column_key, header.titles)) - {""}) > 1 for header in headers if header)


def _texts(file: TableFile, options: TableOptions) -> dict[str, str]:
    sheets = _sheets(file)
    if len(sheets) == 1:
        return {file.name: next(iter(sheets.values()))}
    asked = [name for name in sheets if name.casefold() in map(str.casefold, options.sheets)]
    fitting = asked or [name for name, text in sheets.items() if id_header(text, options)] or list(sheets)
    if not asked and len(fitting) > 1:
        raise InputError(f"has the sheets {', '.join(map(quoted, fitting))}. Name those to read with --sheet.")
    return {f"{file.name} [{name}]": sheets[name] for name in fitting}


def _sheets(file: TableFile) -> dict[str, str]:
    if file.name.casefold().endswith((".xls", ".ods", ".sav", ".dta", ".rda", ".rds")):
        raise InputError("is in a format that is not read. Save it as .xlsx or .csv.")
    return _workbook(file.data) if file.name.casefold().endswith(".xlsx") else {"": decode(file.data)}


def _workbook(data: bytes) -> dict[str, str]:
    """Each visible sheet as tab-separated text."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_MB * 1e6:
                raise InputError(f"unpacks to over {MAX_WORKBOOK_MB} MB. Save the sheet that is needed as .csv.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {sheet.title: _sheet_text(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError("is not an Excel workbook, or is damaged or locked. Save it again as .xlsx or .csv.") from None


def _sheet_text(sheet: Any) -> str:
    text, count = io.StringIO(), 0
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    sheet.reset_dimensions()
    for row in sheet.iter_rows():
        if (count := count + len(row) + 1) > MAX_CELLS:
            raise InputError(f"has a sheet of over {MAX_CELLS:,} cells. Keep only the columns that are needed.")
        writer.writerow([*map(_cell_text, row), ""])
    return text.getvalue()


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):  # an ID shown with leading zeros
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, float) and re.fullmatch(r"-?\d+\.\d{3}", repr(value)):  # never to be taken for thousands
        return f"{value}0"
    return "" if value is None else " ".join(str(value).splitlines())


def _join(sessions: dict[str, Table]) -> Table:
    tables = sessions.values()
    cells = pd.concat([table.cells for table in tables], ignore_index=True).fillna("")
    cells["participant_id"] = [person for person, table in sessions.items() for _ in table.cells.index]
    places = [f"{table.file}, line {line}" for table in tables for line in table.cells.index]
    titles = {key: title for table in tables for key, title in table.titles.items()}
    titles.setdefault("participant_id", "participant_id")
    return replace(next(iter(tables)), file=SESSIONS, cells=cells, titles=titles, places=dict(enumerate(places)))
