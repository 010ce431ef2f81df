"""The commands that apply a run to people."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import brainviz
from brainviz import terminal
from brainviz.commands.options import CohortFolder, load_cohort
from brainviz.errors import InputError

app = typer.Typer()


@app.command()
def predict(
    run: Annotated[Path, Argument(metavar="RUN", help="A finished run of either kind.")],
    cohort: CohortFolder,
    out: Annotated[Path, Option(metavar="FILE.tsv", help="The table to write.")],
    demo: Annotated[bool, Option("--demo", help="Let a simulated run score real people, as a demonstration.")] = False,
) -> None:
    """Score people, or place them on the manifold, without retraining."""
    from brainviz.runs.tables import write_table

    opened = brainviz.open_run(run)
    _check_replaceable(out)
    with terminal.progress_bars() as report:
        people = load_cohort(cohort, report)
        table = brainviz.predict(opened, people, demo=demo)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, out)
    terminal.show_predictions(table, opened, people, out)


def _check_replaceable(out: Path) -> None:
    """Earlier predictions may be replaced. Any other file could be the user's data or part of a run."""
    if out.exists():
        with out.open("rb") as file:
            start = file.read(24)
        if start and start != b"participant_id\twithheld\t":
            raise InputError(f"{out} exists and is not a table of predictions. Choose another --out.")
