"""The commands that make and check cohorts."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import brainviz
from brainviz import terminal
from brainviz.commands.options import CohortFolder, Seed
from brainviz.errors import InputError

app = typer.Typer()


@app.command()
def simulate(
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder for the cohort.")],
    kind: Annotated[Literal["functional", "structural"], Option(help="fMRI time series, or streamline counts.")],
    subjects: Annotated[int | None, Option(help="By default, as many as in the bundled cohort.")] = None,
    effect: Annotated[float, Option(help="The strength of the planted effect; 0 plants nothing.")] = 1.0,
    seed: Seed = 0,
) -> None:
    """Write a simulated cohort, with the truth that was planted in it."""
    from pydantic import ValidationError

    try:
        simulation = brainviz.Simulation(kind=kind, subjects=subjects, effect=effect, seed=seed)
    except ValidationError as error:
        raise InputError("\n".join(f"--{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())) from error
    with terminal.progress_bars() as report:
        brainviz.write_simulation(simulation, out, partial(report, "Simulating"))
    terminal.say(f"Wrote a simulated {kind} cohort to {out}.")


@app.command()
def check(cohort: CohortFolder) -> None:
    """Read a cohort, and list what it holds or everything that is wrong with it."""
    with terminal.progress_bars() as report:
        checked = brainviz.read_cohort(cohort, partial(report, "Reading scans"))
    terminal.show_cohort(checked)
