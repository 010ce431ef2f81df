"""What the user can say about their clinical tables where the files leave it open."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, Field, field_validator

from brainviz.cohort._dates import DateOrder
from brainviz.errors import InputError

#: What a column can mean.
FIELDS = {
    "participant_id": "Participant ID",
    "session": "Session or visit code",
    "date": "Date of the visit",
    "days": "Days from entry",
    "months": "Months from entry",
    "years": "Years from entry",
    "diagnosis": "Diagnosis at the visit",
    "cdr": "Global CDR",
    "mmse": "MMSE",
    "age": "Age at the visit",
    "baseline_age": "Age at entry",
    "sex": "Sex",
    "site": "Site",
    "centiloid": "Amyloid PET (centiloid)",
    "csf_abeta": "CSF amyloid-β",
    "mean_fd": "Head motion (mm)",
    "tr": "Repetition time (s)",
    "file": "Scan file",
}


class TableOptions(BaseModel):
    """None is needed until a message asks for it.

    Attributes
    ----------
    columns
        A field to the column that holds it, or to ``""`` for none. ``"visits.csv:age"`` applies to that table alone.
    values
        For a field, what its cells stand for, such as ``{"sex": {"1": "M", "2": "F"}, "mmse": {"999": ""}}``.
    sheets
        The sheets to read from workbooks that have several.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: dict[str, str] = Field(default_factory=dict)
    values: dict[str, dict[str, str]] = Field(default_factory=dict)
    date_order: DateOrder | None = None
    sheets: tuple[str, ...] = ()

    @field_validator("columns", "values")
    @classmethod
    def _known_fields(cls, given: dict[str, object]) -> dict[str, object]:
        if unknown := [name for name in given if name.rpartition(":")[2] not in FIELDS]:
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join(FIELDS)}")
        return given


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """
    >>> parse_columns(["diagnosis=Dx group", "old.csv:age="])
    {'diagnosis': 'Dx group', 'old.csv:age': ''}
    """
    columns = {}
    for pair in pairs:
        name, equals, column = pair.partition("=")
        if not equals:
            raise InputError(f"--column {pair!r} should be FIELD=COLUMN, such as diagnosis=DX.")
        columns[name.strip()] = column.strip()
    return columns


def parse_values(entries: Iterable[str]) -> dict[str, dict[str, str]]:
    """
    >>> parse_values(["sex:1=M", "mmse:999="])
    {'sex': {'1': 'M'}, 'mmse': {'999': ''}}
    """
    values: dict[str, dict[str, str]] = {}
    for entry in entries:
        name, _, pair = entry.partition(":")
        cell, equals, meaning = pair.rpartition("=")
        if not equals:
            raise InputError(f"--value {entry!r} should be FIELD:CELL=MEANING, such as sex:1=M.")
        values.setdefault(name.strip(), {})[cell.strip()] = meaning.strip()
    return values
