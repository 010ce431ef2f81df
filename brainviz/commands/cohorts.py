"""The commands that make and check cohorts."""

import shlex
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

#: Entries of each list that an import prints. A dry run and the saved report have all.
_MOST_LISTED = 10


@app.command()
def simulate(
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder for the cohort.")],
    kind: Annotated[Literal["functional", "structural"], Option(help="fMRI time series, or streamline counts.")],
    subjects: Annotated[int | None, Option(help="By default, as many as in the bundled cohort.")] = None,
    effect: Annotated[float, Option(help="The strength of the planted effect; 0 plants nothing.")] = 1.0,
    seed: Seed = 0,
) -> None:
    """Write a simulated cohort, with the truth that was planted in it."""
    from brainviz.cohort.choices import chosen

    simulation = chosen(brainviz.Simulation, {"kind": kind, "subjects": subjects, "effect": effect, "seed": seed})
    with terminal.progress_bars() as report:
        brainviz.write_simulation(simulation, out, partial(report, "Simulating"))
    terminal.say(f"Wrote a simulated {kind} cohort to {out}.")


@app.command()
def check(cohort: CohortFolder) -> None:
    """Read a cohort, and list what it holds or everything that is wrong with it."""
    with terminal.progress_bars() as report:
        checked = brainviz.read_cohort(cohort, partial(report, "Reading scans"))
    terminal.show_cohort(checked)


@app.command("import")
def import_(
    context: typer.Context,
    source: Annotated[Path, Argument(metavar="SOURCE", help="A folder or zip of scans, as a pipeline wrote them.")],
    clinical: Annotated[
        list[Path] | None, Option(metavar="TABLE", help="A .csv, .tsv or .xlsx table, or a BIDS folder. Repeatable.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="COHORT", help="A new folder for the cohort.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List everything that would be done, and write nothing.")
    ] = False,
    name: Annotated[str | None, Option(help="The cohort's name. By default, the source's.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="FIELD=COLUMN", help="What a column means, as diagnosis=DX. Repeatable.")
    ] = None,
    value: Annotated[
        list[str] | None, Option(metavar="FIELD:CELL=MEANING", help="What a code means, as sex:1=M. Repeatable.")
    ] = None,
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Option(help="For dates like 01/02/2024.")] = None,
    sheet: Annotated[list[str] | None, Option(metavar="NAME", help="A workbook's sheet to read. Repeatable.")] = None,
    window_days: Annotated[int | None, Option(help="Days from a scan to its clinical visit, at most. [365]")] = None,
    reverters: Annotated[
        Literal["progressive", "stable", "exclude"] | None,
        Option(help="People who worsen and then return. [progressive]"),
    ] = None,
    min_follow_up_months: Annotated[float | None, Option(help="Needed to count as stable. [0]")] = None,
    cdr_proxy: Annotated[
        Literal["mci", "dementia", "off"] | None, Option(help="What CDR 0.5 is, where there are no diagnoses. [mci]")
    ] = None,
    kind: Annotated[Literal["functional", "structural"] | None, Option(help="fMRI or structural connectomes.")] = None,
    layout: Annotated[Literal["series", "matrix"] | None, Option(help="Time series or square matrices.")] = None,
    rows: Annotated[Literal["frames", "regions"] | None, Option(help="What the rows of a series are.")] = None,
    matrix_values: Annotated[
        Literal["r", "z", "covariance"] | None, Option(help="What a functional matrix holds.")
    ] = None,
    variable: Annotated[str | None, Option(help="The variable to read from .mat files.")] = None,
    conn_session: Annotated[int | None, Option(help="The session to read from CONN files; 0 is all.")] = None,
    region_order: Annotated[
        Literal["schaefer-7", "schaefer-17", "destrieux-150"] | None, Option(help="The order of unnamed regions.")
    ] = None,
    first_region: Annotated[int | None, Option(help="Where the atlas starts among other regions, from 1.")] = None,
    atlas: Annotated[str | None, Option(help="The atlas to read, as file names spell it.")] = None,
    task: Annotated[str | None, Option(help="The task to read. By default, rest.")] = None,
    strategy: Annotated[str | None, Option(help="The denoising strategy or feature to read.")] = None,
    pattern: Annotated[str | None, Option(help="Read only files that match, such as '*_count.csv'.")] = None,
    tr: Annotated[float | None, Option(help="Repetition time in seconds, where the files give none.")] = None,
) -> None:
    """Make a cohort from a pipeline's output and clinical tables. The source is never changed.

    Give the options from --column on only to change a rule or a guess, or when a message asks for one.
    """
    from brainviz.cohort._folder import check_unused
    from brainviz.cohort.choices import chosen
    from brainviz.cohort.clinical.options import TableOptions, parse_columns, parse_values
    from brainviz.cohort.importing import preview_import
    from brainviz.cohort.rules import OutcomeRules
    from brainviz.cohort.scans import ScanOptions

    if out is None and not dry_run:
        raise InputError("Name a new folder for the cohort with --out, or ask for a --dry-run.")
    if out:
        check_unused(out)
    mapping = {"columns": parse_columns(column or ()), "values": parse_values(value or ())}
    tables = chosen(TableOptions, {**mapping, "date_order": date_order, "sheets": sheet})
    rules, scans = chosen(OutcomeRules, context.params), chosen(ScanOptions, context.params)
    with terminal.progress_bars() as report:
        reading = partial(report, "Reading scans")
        found = preview_import(
            source, clinical or (), name=name, rules=rules, scans=scans, tables=tables, progress=reading
        )
    terminal.say(found.report(None if dry_run else _MOST_LISTED) + "\n")
    cohort = found.ready()
    if dry_run or out is None:
        terminal.say("This was a dry run: nothing was written.")
        return
    found.save(out)
    model = "progression" if cohort.kind == "functional" else "manifold"
    terminal.say(
        f"Wrote the cohort to {out}. Train on it with: brainviz train {model} {shlex.quote(str(out))} --out RUN"
    )
