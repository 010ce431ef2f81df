"""The Data page's form: the outcome rules, what each column means, and how to read the scans."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from brainviz.cohort.choices import chosen
from brainviz.cohort.clinical import FIELDS, TableOptions, TableReport
from brainviz.cohort.clinical.options import parse_values
from brainviz.cohort.importing import DryRun
from brainviz.cohort.rules import OutcomeRules
from brainviz.cohort.scans import ScanOptions
from brainviz.errors import InputError
from brainviz.ui.import_source import Import
from brainviz.ui.text import aside, problem, say

_WORDS = {"mci": "MCI", "dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}


def edit_settings(state: Import, dry_run: DryRun) -> None:
    """Everything that `brainviz import` takes as an option. Applying it makes the dry run again."""
    before: TableOptions = state.choices.get("tables", TableOptions())
    with st.form(f"import-settings-{state.turn}", border=False):
        st.subheader("Outcome rules", anchor=False)
        rules = _fields(dry_run.rules, state.turn, 4)
        st.subheader("Clinical tables", anchor=False)
        columns = dict(before.columns)
        for number, table in enumerate(dry_run.tables):
            columns |= _columns(table, f"{state.turn}-{number}")
        codes, dates, sheets = st.columns((2, 1, 1))
        values = codes.text_area(
            "What codes mean, one a line (`--value`)",
            "\n".join(
                f"{name}:{cell}={to}" for name, meanings in before.values.items() for cell, to in meanings.items()
            ),
            placeholder="sex:1=M\ndiagnosis:Control=HC\nmmse:999=",
        )
        orders = ("dmy", "mdy", "ymd")
        tables = {
            "date_order": dates.selectbox(
                "Dates (`--date-order`)",
                orders,
                orders.index(before.date_order) if before.date_order else None,
                format_func=lambda order: _WORDS[order],
                placeholder="From the files",
            ),
            "sheets": sheets.text_area("Sheets, one a line (`--sheet`)", "\n".join(before.sheets)).splitlines(),
        }
        st.subheader("Scans", anchor=False)
        aside("Leave these blank unless a message asks for one.")
        scans = _fields(dry_run.options, state.turn, 5)
        if st.form_submit_button("Apply and check again", type="primary", icon=":material/refresh:"):
            try:
                tables |= {"columns": columns, "values": parse_values(filter(str.strip, values.splitlines()))}
                options = chosen(ScanOptions, scans)
                state.choices = {
                    "rules": chosen(OutcomeRules, rules),
                    "tables": chosen(TableOptions, tables),
                    "scans": ScanOptions(**options.model_dump()),  # so that a blank one overrules cohort.json too
                }
            except InputError as error:
                problem(str(error))
            else:
                state.dry_run = None
                st.rerun()


def _columns(table: TableReport, key: str) -> dict[str, str]:
    """The fields of one table that the user has just given another column, or none."""
    say(f"{table.name}: {table.layout}, {table.rows:,} rows. Choose the column for each meaning.")
    changed = {}
    for (name, label), place in zip(FIELDS.items(), _places(6, len(FIELDS)), strict=True):
        titles: Sequence[str] = ("", *table.titles)
        current = table.columns.get(name, "")
        title = place.selectbox(
            label, titles, titles.index(current), format_func=lambda title: title or "–", key=f"column-{key}-{name}"
        )
        if title != current:
            changed[f"{table.name}:{name}"] = title
    return changed


def _fields(settings: BaseModel, turn: int, across: int) -> dict[str, Any]:
    fields = type(settings).model_fields
    return {
        name: _widget(place, name, field, getattr(settings, name), f"setting-{turn}-{name}")
        for (name, field), place in zip(fields.items(), _places(across, len(fields)), strict=True)
    }


def _places(across: int, count: int) -> Iterator[Any]:
    for at, column in zip(range(count), cycle(range(across))):
        if at % across == 0:
            row = st.columns(across, gap="xsmall", vertical_alignment="bottom")
        yield row[column]


def _widget(place: Any, name: str, field: FieldInfo, value: Any, key: str) -> Any:
    """The input that suits a field's type. One without a title goes by its option, as messages name it."""
    label, common = field.title or f"`--{name.replace('_', '-')}`", {"help": field.description, "key": key}
    kind = next((part for part in get_args(field.annotation) if get_origin(part) or part in (int, float, str)), None)
    kind = kind or field.annotation
    if get_origin(kind) is Literal:
        options = get_args(kind)
        index = options.index(value) if value else None
        return place.selectbox(label, options, index, lambda word: _WORDS.get(word, word), placeholder="", **common)
    if kind is str:
        return place.text_input(label, value or "", **common).strip() or None
    number = float if kind is float else int
    style = "%g" if kind is float else "%d"
    return place.number_input(
        label, value=value if value is None else number(value), step=number(1), format=style, **common
    )
