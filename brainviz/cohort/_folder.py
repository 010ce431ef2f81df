"""Writing a cohort folder: whole or not at all, over nothing, and for its owner only."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from brainviz.cohort._description import Description
from brainviz.errors import InputError
from brainviz.runs.tables import escaped


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Choose a new or empty folder.")


@contextmanager
def new_cohort_folder(folder: Path | str) -> Iterator[Path]:
    """A new or empty folder, now holding scans/. After an error or an interrupt it is left as it was found."""
    folder = Path(folder).expanduser()
    try:
        check_unused(folder)
        existed = folder.exists()
        (folder / "scans").mkdir(parents=True)  # which only one of two writers can do
        try:
            folder.chmod(0o700)
            yield folder
        except BaseException:
            for path in list(folder.iterdir()):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            if not existed:
                folder.rmdir()
            raise
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from error


def finish_cohort(folder: Path, description: Description, visits: pd.DataFrame) -> None:
    """Write cohort.json and, last of all, visits.tsv, so that a folder which has it is whole."""
    about = description.model_dump_json(indent=2, exclude_unset=True)
    (folder / "cohort.json").write_text(about + "\n", encoding="utf-8")
    unfinished = folder / "visits.tsv.unfinished"
    write_table(visits.dropna(axis="columns", how="all"), unfinished)
    unfinished.replace(folder / "visits.tsv")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Tab-separated text that reads back exactly, with no cell that a spreadsheet would run."""
    escaped(table).to_csv(path, sep="\t", index=False, na_rep="n/a", lineterminator="\n")
