"""The ``brainviz`` command. Each subcommand imports what it needs, so that help and serving start at once."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import brainviz
from brainviz import terminal
from brainviz.errors import InputError

app = typer.Typer(
    help="Alzheimer's connectomics. With no command, opens the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
train = typer.Typer(help="Train a model with cross-validation. Repeat an interrupted command to resume it.")
app.add_typer(train, name="train", no_args_is_help=True)

Port = Annotated[int | None, Option(min=1, max=65535, help="The port on this machine; by default the first free one.")]
Workspace = Annotated[Path | None, Option(metavar="DIR", help="The folder for your cohorts and runs.")]
Runs = Annotated[list[Path] | None, Option("--run", metavar="RUN", help="A run to open, from anywhere. Repeatable.")]
CohortFolder = Annotated[Path, Argument(metavar="COHORT", help="A folder with visits.tsv and its scans.")]
Out = Annotated[Path, Option(metavar="RUN", help="A new folder for the run, or an unfinished run to resume.")]
Preset = Annotated[Literal["default", "paper"], Option(help="paper is the method as printed.")]
Folds = Annotated[str, Option(metavar="K|loo", help="The number of folds, or loo to leave one person out.")]
Epochs = Annotated[int, Option(help="Exactly this many for the paper preset; at most this many for the default.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="auto takes a CUDA GPU where there is one.")]
Jobs = Annotated[int | None, Option(help="Folds to train at once; by default one a core, up to 8.")]


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    port: Port = None,
    workspace: Workspace = None,
    runs: Runs = None,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        terminal.say(f"brainviz {brainviz.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve(port, workspace, runs)
    elif port or workspace or runs:
        raise InputError("--port, --workspace and --run go after `serve`, or stand without a command.")


@app.command()
def serve(port: Port = None, workspace: Workspace = None, runs: Runs = None) -> None:
    """Open the dashboard, for this machine only."""
    from brainviz.serve import serve

    serve(port, workspace, [brainviz.open_run(run).path for run in runs or ()])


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


@train.command()
def progression(
    cohort: CohortFolder,
    out: Out,
    timesteps: Annotated[str | None, Option(metavar="1,2,6", help="The numbers of scans to train a model for.")] = None,
    contrast: Annotated[str | None, Option(metavar="A:B", help="Tell two diagnoses apart; B is positive.")] = None,
    preset: Preset = "default",
    folds: Folds = "5",
    epochs: Epochs = 100,
    seed: Seed = 0,
    device: Device = "auto",
    jobs: Jobs = None,
) -> None:
    """Predict progression, or a diagnosis, from longitudinal fMRI."""
    task = {"timesteps": _split(timesteps, ","), "contrast": _split(contrast, ":")}
    choices = {"preset": preset, "folds": folds, "epochs": epochs, "seed": seed, **task}
    _train(lambda: brainviz.train_progression, cohort, out, choices, device, jobs)


@train.command()
def manifold(
    cohort: CohortFolder,
    out: Out,
    stages: Annotated[str | None, Option(metavar="SCI,MCI,ADD", help="In order; the first and last train.")] = None,
    preset: Preset = "default",
    folds: Folds = "5",
    epochs: Epochs = 100,
    seed: Seed = 0,
    device: Device = "auto",
    jobs: Jobs = None,
) -> None:
    """Lay structural connectomes on a two-dimensional manifold."""
    choices = {"preset": preset, "folds": folds, "epochs": epochs, "seed": seed, "stages": _split(stages, ",")}
    _train(lambda: brainviz.train_manifold, cohort, out, choices, device, jobs)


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
        people = brainviz.read_cohort(cohort, partial(report, "Reading scans"))
        report("Predicting", 0, 1)
        table = brainviz.predict(opened, people, demo=demo)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, out)
    terminal.show_predictions(table, people, out)


def _train(
    trainer: Callable[[], Callable[..., Any]],
    cohort: Path,
    out: Path,
    choices: dict[str, Any],
    device: str,
    jobs: int | None,
) -> None:
    """``trainer`` is fetched late: importing torch takes seconds, and a mistake should be reported before that."""
    from brainviz.runs.settings import Settings
    from brainviz.runs.writer import check_destination

    Settings.checked(**choices)
    check_destination(out.expanduser())
    with terminal.progress_bars() as report:
        people = brainviz.read_cohort(cohort, partial(report, "Reading scans"))
        run = trainer()(people, out, **choices, device=device, jobs=jobs, progress=report)
    terminal.show_run(run)


def _check_replaceable(out: Path) -> None:
    """Earlier predictions may be replaced. Any other file could be the user's data or part of a run."""
    if out.exists():
        with out.open("rb") as file:
            start = file.read(24)
        if start and start != b"participant_id\twithheld\t":
            raise InputError(f"{out} exists and is not a table of predictions. Choose another --out.")


def _split(text: str | None, separator: str) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(separator)]


def main() -> None:
    try:
        app(prog_name="brainviz")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error}. Check the path, its permissions and the free space on the disk.")


def _fail(message: str) -> None:
    terminal.say(f"Error: {message}", error=True)
    sys.exit(2)
