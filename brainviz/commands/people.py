"""The commands that apply a run to people."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import brainviz
from brainviz import terminal
from brainviz.commands.options import CohortFolder, load_cohort
from brainviz.errors import InputError
from brainviz.outputs import Output

if TYPE_CHECKING:
    from brainviz.person.assessment import Assessment

app = typer.Typer()

_PREDICTIONS = Output("a table of predictions", b"participant_id\twithheld\t")

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A finished run of either kind.")]
Demo = Annotated[bool, Option("--demo", help="Let a simulated run score real people, as a demonstration.")]


@app.command()
def predict(
    run: RunFolder,
    cohort: CohortFolder,
    out: Annotated[Path, Option(metavar="FILE.tsv", help="The table to write.")],
    demo: Demo = False,
) -> None:
    """Give people's risks, or place them on the manifold, without retraining."""
    from brainviz.prediction import doubt
    from brainviz.runs.tables import table_to_text

    opened = brainviz.open_run(run)
    _PREDICTIONS.check(out)
    with terminal.progress_bars() as progress:
        people = load_cohort(cohort, progress)
        progress("Scoring", 0, 1)
        table = brainviz.predict(opened, people, demo=demo)
    _PREDICTIONS.write(out, table_to_text(table))

    notes = [*people.notes, doubt(opened)]
    notes += [f"{count:,} withheld. {why}" for why, count in table.withheld.value_counts().items() if why]
    if opened.manifest.kind == "progression":
        from brainviz.progression.risk import horizons

        notes += horizons(opened).withheld.unique().tolist()
        scored = table[table.withheld == ""]
        if count := scored.progressed.sum():
            notes.append(f"{count:,} have progressed since their scan, so their risk is past; see progressed.")
        if count := (scored.left_out > 0).sum():
            notes.append(f"{count:,} scored without an earlier scan that failed the screening; see left_out.")
    if "demonstration" in table and table.demonstration.any():
        notes.append("These are demonstration scores from a simulated run. They say nothing about these people.")
    _say_notes(notes)
    terminal.say(f"Wrote {len(table):,} rows to {out}.")


@app.command()
def report(
    run: RunFolder,
    cohort: CohortFolder,
    subject: Annotated[str, Argument(metavar="SUBJECT", help="A participant_id of the cohort.")],
    out: Annotated[Path, Option(metavar="FILE.html", help="The report to write.")],
    demo: Demo = False,
    manifold: Annotated[Path | None, Option(metavar="RUN", help="A manifold run to place --connectome on.")] = None,
    connectome: Annotated[
        Path | None, Option(metavar="PATH", help="The person's structural matrix, or a structural cohort with them.")
    ] = None,
) -> None:
    """Write one person's printable report."""
    from brainviz.person.assess import assess
    from brainviz.person.placement import place, read_connectome
    from brainviz.person.report import REPORT, write_report

    opened, person, placement = brainviz.open_run(run), None, None
    REPORT.check(out)
    if (manifold is None) != (connectome is None):
        raise InputError("--manifold and --connectome go together. Give both, or neither.")
    if manifold and connectome:
        if opened.manifest.kind == "manifold":
            raise InputError(f"The run {opened.path} is a manifold run already. Leave out --manifold and --connectome.")
        structural = brainviz.open_run(manifold)
        placement = place(structural, read_connectome(structural, connectome, subject), subject, demo=demo)
    with terminal.progress_bars() as progress:
        people = load_cohort(cohort, progress)
        if opened.manifest.kind == "manifold":
            placement = place(opened, people, subject, demo=demo)
        else:
            person = assess(opened, people, subject, demo=demo)
    write_report(out, person, placement)

    _say_notes(list(people.notes))
    if person:
        _say_result(person)
    if placement:
        terminal.say(placement.scan.withheld or placement.headline)
        _say_notes(placement.cautions)
    terminal.say(f"Wrote {out}.")


def _say_result(person: "Assessment") -> None:
    from brainviz.person import words

    terminal.say(words.who(person, person.latest) + ".")
    terminal.say(person.scans.withheld[person.latest] or words.headline(person, person.latest))
    _say_notes(words.cautions(person, person.latest))


def _say_notes(notes: list[str]) -> None:
    for note in filter(None, notes):
        terminal.say(f"Note: {note}")
