"""Tables as tab-separated text that a spreadsheet opens safely."""

from pathlib import Path

import pandas as pd

_TEXT = (
    *("participant_id", "diagnosis", "stage", "sex", "site", "group", "model", "metric", "withheld", "reason"),
    *("name", "hemisphere", "network", "atlas_label", "measure", "summary", "test"),
    *("task", "variant", "preset", "control", "manifold", "axis", "reconstruction", "against", "transition"),
    *("trained_on", "tested_on", "by", "subgroup", "of", "level"),
)
# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"


def table_to_text(table: pd.DataFrame) -> str:
    """The table as TSV, with six significant digits and no text that a spreadsheet would run."""
    text = {
        column: table[column].astype("str").str.replace(f"^({_FORMULA})", r"'\1", regex=True).mask(table[column].isna())
        for column in table.columns
        if not pd.api.types.is_numeric_dtype(table[column])
    }
    safe = table.assign(**text).rename(columns=lambda name: f"'{name}" if str(name).startswith(tuple("=+-@")) else name)
    return safe.to_csv(sep="\t", index=False, float_format="%.6g", lineterminator="\n")


def write_table(table: pd.DataFrame, file: Path) -> None:
    file.write_bytes(table_to_text(table).encode())


def read_table(file: Path) -> pd.DataFrame:
    """Undo `write_table`. Text columns hold ``""`` where empty, so an ID such as ``007`` or ``NA`` survives."""
    table = pd.read_csv(file, sep="\t", dtype=dict.fromkeys(_TEXT, "str"), keep_default_na=False, na_values=[""])
    for column in table.columns.intersection(_TEXT):
        table[column] = table[column].fillna("").str.replace(f"^'({_FORMULA})", r"\1", regex=True)
    return table
