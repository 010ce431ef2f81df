"""The Data page's form: the outcome rules, what each column means, and how to read the scans."""

from collections.abc import Iterator, Sequence
from types import NoneType
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from brainviz.cohort._dates import DateOrder
from brainviz.cohort.choices import chosen
from brainviz.cohort.clinical import FIELDS, TableOptions, TableReport
from brainviz.cohort.clinical.options import parse_values
from brainviz.cohort.importing import DryRun
from brainviz.cohort.rules import OutcomeRules
from brainviz.cohort.scans import ScanOptions
from brainviz.errors import InputError
from brainviz.ui.import_source import Import
from brainviz.ui.text import aside, problem, say

_WORDS = {"": "–", "mci": "MCI", "dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}


def edit_settings(state: Import, dry_run: DryRun) -> None:
    """Everything that `brainviz import` takes as an option. Applying it makes the dry run again."""
    before: TableOptions = state.choices.get("tables", TableOptions())
    with st.form(f"import-settings-{state.turn}", border=False):
        errors = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            applied = st.form_submit_button("Apply and check again", type="primary", icon=":material/refresh:")
            aside("Every option that a message names, such as --date-order, can be set here.")
        st.subheader("Outcome rules", anchor=False)
        rules = _fields(dry_run.rules, state.turn, 4)
        st.subheader("Clinical tables", anchor=False)
        codes, dates, sheets = st.columns((2, 1, 1), gap="xsmall")
        said = [f"{name}:{cell}={to}" for name, meanings in before.values.items() for cell, to in meanings.items()]
        values = codes.text_area(
            "What codes mean, one a line (`--value`)", "\n".join(said), placeholder="sex:1=M\ndiagnosis:Control=HC"
        )
        orders = ("", *get_args(DateOrder))
        tables: dict[str, Any] = {
            "date_order": dates.selectbox(
                "Dates (`--date-order`)", orders, orders.index(before.date_order or ""), _word
            )
            or None,
            "sheets": sheets.text_area("Sheets, one a line (`--sheet`)", "\n".join(before.sheets)).splitlines(),
        }
        columns = dict(before.columns)
        for number, table in enumerate(dry_run.tables):
            columns |= _columns(table, f"{state.turn}-{number}")
        st.subheader("Scans", anchor=False)
        aside("Leave these blank unless a message asks for one.")
        scans = _fields(dry_run.options, state.turn, 5)
        if st.form_submit_button("Apply", icon=":material/refresh:") or applied:
            try:
                tables |= {"columns": columns, "values": parse_values(filter(str.strip, values.splitlines()))}
                options = chosen(ScanOptions, scans)
                state.choices = {
                    "rules": chosen(OutcomeRules, rules),
                    "tables": chosen(TableOptions, tables),
                    "scans": ScanOptions(**options.model_dump()),  # so that a blank one overrules cohort.json too
                }
            except InputError as error:
                with errors:
                    problem(str(error))
            else:
                state.dry_run = None
                st.rerun()


def _columns(table: TableReport, key: str) -> dict[str, str]:
    """The fields of one table that the user has just given another column, or none."""
    say(f"{table.name}: {table.layout}, {table.rows:,} rows. Choose the column for each meaning (--column).")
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
    for start in range(0, count, across):
        yield from st.columns(across, gap="xsmall", vertical_alignment="bottom")[: count - start]


def _widget(place: Any, name: str, field: FieldInfo, value: Any, key: str) -> Any:
    """The input that suits a field's type. One without a title goes by its option, as messages name it."""
    label, common = field.title or f"`--{name.replace('_', '-')}`", {"help": field.description, "key": key}
    kinds = (field.annotation, *get_args(field.annotation))
    optional = NoneType in kinds
    if choices := [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]:
        options = [""] * optional + choices
        return place.selectbox(label, options, options.index(value or ""), _word, **common) or None
    if optional:  # as text, since a number input that has a value cannot be emptied
        return place.text_input(label, "" if value is None else str(value), **common).strip() or None
    number = float if float in kinds else int
    return place.number_input(
        label, number(0), value=number(value), step=number(1), format="%g" if number is float else "%d", **common
    )


def _word(option: str) -> str:
    return _WORDS.get(option, option)
