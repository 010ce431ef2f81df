"""Arguments and options that several commands share."""

import csv
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import brainviz

if TYPE_CHECKING:
    from brainviz.runs.progress import Reporter

CohortFolder = Annotated[Path, Argument(metavar="COHORT", help="A folder with visits.tsv and its scans.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]


def load_cohort(cohort: Path, report: "Reporter") -> "brainviz.Cohort":
    people = brainviz.read_cohort(cohort, partial(report, f"Reading {cohort.resolve().name}"))
    report("Preparing", 0, 1)
    return people


def split(text: str | None, separator: str = ",") -> list[str] | None:
    """A part that holds the separator goes in double quotes."""
    if text is None:
        return None
    parts = next(csv.reader([text.replace("\r", " ").replace("\n", " ")], delimiter=separator, skipinitialspace=True))
    return [part.strip() for part in parts or [""]]
