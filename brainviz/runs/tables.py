"""Tables as tab-separated text that a spreadsheet opens safely."""

import re
from pathlib import Path

import pandas as pd

# These columns are always text. Any other text column has its name in quotes, which is how it is known when read.
_TEXT = (
    *("participant_id", "diagnosis", "stage", "sex", "site", "group", "model", "metric", "withheld", "reason"),
    *("name", "hemisphere", "network", "atlas_label", "measure", "summary", "test"),
    *("task", "variant", "preset", "control", "manifold", "axis", "reconstruction", "against", "transition"),
    *("trained_on", "tested_on", "by", "subgroup", "of", "level"),
)
# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"


def escaped(table: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before any text that a spreadsheet would run."""
    text = {
        column: table[column].astype("str").str.replace(f"^({_FORMULA})", r"'\1", regex=True).mask(table[column].isna())
        for column in table.columns
        if not pd.api.types.is_numeric_dtype(table[column])
    }
    return table.assign(**text)


def unescaped(cells: pd.Series) -> pd.Series:
    """Undo `escaped` for a column of text."""
    return cells.str.replace(f"^'({_FORMULA})", r"\1", regex=True)


def table_to_text(table: pd.DataFrame) -> str:
    """The table as TSV, with six significant digits and no text that a spreadsheet would run."""
    header = "\t".join(_heading(str(name), column) for name, column in table.items())
    rows = escaped(table).to_csv(sep="\t", index=False, header=False, float_format="%.6g", lineterminator="\n")
    return f"{header}\n{rows}"


def _heading(name: str, column: pd.Series) -> str:
    marked = name not in _TEXT and pd.api.types.infer_dtype(column) == "string"
    name = f"'{name}" if name.startswith(tuple("=+-@")) else name
    return '"' + name.replace('"', '""') + '"' if marked or set(name) & set('"\t\r\n') else name


def write_table(table: pd.DataFrame, file: Path) -> None:
    file.write_bytes(table_to_text(table).encode())


def read_table(file: Path) -> pd.DataFrame:
    """Undo `write_table`. Text columns hold ``""`` where empty, so an ID such as ``007`` or ``NA`` survives."""
    with Path(file).open(encoding="utf-8") as lines:
        text = [*_TEXT, *re.findall(r'(?:^|\t)"([^"\t]*)"(?=\t|$)', lines.readline())]
    table = pd.read_csv(file, sep="\t", dtype=dict.fromkeys(text, "str"), keep_default_na=False, na_values=[""])
    for column in table.columns.intersection(text):
        table[column] = unescaped(table[column].fillna(""))
    return table
