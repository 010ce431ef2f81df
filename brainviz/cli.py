"""The ``brainviz`` command. Each subcommand imports what it needs, so that help and serving start at once."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

import brainviz
from brainviz import terminal
from brainviz.errors import InputError

if TYPE_CHECKING:
    from brainviz.runs.progress import Reporter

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
Timesteps = Annotated[str | None, Option(metavar="1,2,6", help="fMRI: the numbers of scans to train a model for.")]
Contrast = Annotated[str | None, Option(metavar="A:B", help="fMRI: tell two diagnoses apart; B is positive.")]
Stages = Annotated[str | None, Option(metavar="SCI,MCI,ADD", help="Structural: in order; the first and last train.")]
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
    timesteps: Timesteps = None,
    contrast: Contrast = None,
    reconstruction: Annotated[Literal["sde", "mean", "rnn", "brainode"], Option(help="Fills censored frames.")] = "sde",
    by_group: Annotated[bool, Option(help="Also train for each sex, and each half of the cohort.")] = True,
    preset: Preset = "default",
    folds: Folds = "5",
    epochs: Epochs = 100,
    seed: Seed = 0,
    device: Device = "auto",
    jobs: Jobs = None,
) -> None:
    """Predict progression, or a diagnosis, from longitudinal fMRI."""
    task = {"timesteps": _split(timesteps), "contrast": _split(contrast, ":"), "reconstruction": reconstruction}
    choices = _checked(out, **task, by_group=by_group, preset=preset, folds=folds, epochs=epochs, seed=seed)
    with terminal.progress_bars() as report:
        people = _read(cohort, report)
        run = brainviz.train_progression(people, out, **choices, device=device, jobs=jobs, progress=report)
    terminal.show_run(run)


@train.command()
def manifold(
    cohort: CohortFolder,
    out: Out,
    stages: Stages = None,
    preset: Preset = "default",
    folds: Folds = "5",
    epochs: Epochs = 100,
    seed: Seed = 0,
    device: Device = "auto",
    jobs: Jobs = None,
) -> None:
    """Lay structural connectomes on a two-dimensional manifold."""
    choices = _checked(out, stages=_split(stages), preset=preset, folds=folds, epochs=epochs, seed=seed)
    with terminal.progress_bars() as report:
        people = _read(cohort, report)
        run = brainviz.train_manifold(people, out, **choices, device=device, jobs=jobs, progress=report)
    terminal.show_run(run)


@app.command()
def compare(
    cohort: CohortFolder,
    out: Out,
    timesteps: Timesteps = None,
    contrast: Contrast = None,
    grid: Annotated[str | None, Option(metavar="2", help="fMRI: the timesteps to try every reconstruction at.")] = None,
    test_on: Annotated[Path | None, Option(metavar="COHORT", help="fMRI: another cohort to test on as well.")] = None,
    stages: Stages = None,
    preset: Annotated[Literal["default", "paper"] | None, Option(help="Structural: for tasks and controls.")] = None,
    repeats: Annotated[int | None, Option(help="Structural: how many runs of each task.")] = None,
    permutations: Annotated[int | None, Option(help="Structural: how many label permutations.")] = None,
    folds: Annotated[
        str | None, Option(metavar="K|loo", help="By default 5; loo for a small structural cohort.")
    ] = None,
    epochs: Epochs = 100,
    seed: Seed = 0,
    device: Device = "auto",
    jobs: Jobs = None,
) -> None:
    """Set the model beside baselines, ablations and controls, on one set of folds."""
    options: dict[str, dict[str, Any]] = {
        "functional": {"timesteps": _split(timesteps), "contrast": _split(contrast, ":"), "grid": _split(grid)},
        "structural": {"stages": _split(stages), "preset": preset, "repeats": repeats, "permutations": permutations},
    }
    choices = _checked(out, **options["functional"], **options["structural"], folds=folds, epochs=epochs, seed=seed)
    options["functional"]["test-on"] = test_on
    with terminal.progress_bars() as report:
        people = _read(cohort, report)
        for kind, own in options.items():
            if kind != people.kind and (given := [name for name, value in own.items() if value is not None]):
                raise InputError(
                    f"--{given[0]} is for {kind} cohorts, and {people.name} is {people.kind}. Leave it out."
                )
        if test_on:
            choices["test_on"] = _read(test_on, report)
        work = brainviz.compare_progression if people.kind == "functional" else brainviz.compare_manifold
        run = work(people, out, **choices, device=device, jobs=jobs, progress=report)
    terminal.show_run(run)


@app.command()
def replicate(
    run_a: Annotated[Path, Argument(metavar="RUN_A", help="A finished progression run.")],
    cohort_a: Annotated[Path, Argument(metavar="COHORT_A", help="The cohort that it was trained on.")],
    run_b: Annotated[Path, Argument(metavar="RUN_B", help="A run of the same task on other people.")],
    cohort_b: Annotated[Path, Argument(metavar="COHORT_B", help="The cohort that this one was trained on.")],
    out: Out,
    permutations: Annotated[int, Option(min=1, help="How many times to shuffle the regions.")] = 10_000,
    seed: Seed = 0,
) -> None:
    """Test two runs on each other's cohort, and correlate their biomarkers."""
    choices = _checked(out, permutations=permutations, seed=seed)
    first, second = brainviz.open_run(run_a), brainviz.open_run(run_b)
    with terminal.progress_bars() as report:
        people, others = _read(cohort_a, report), _read(cohort_b, report)
        run = brainviz.replicate(first, people, second, others, out, **choices, progress=report)
    terminal.show_run(run)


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
        people = _read(cohort, report)
        table = brainviz.predict(opened, people, demo=demo)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, out)
    terminal.show_predictions(table, opened, people, out)


def _read(cohort: Path, report: "Reporter") -> "brainviz.Cohort":
    people = brainviz.read_cohort(cohort, partial(report, f"Reading {cohort.resolve().name}"))
    report("Preparing", 0, 1)
    return people


def _checked(out: Path, **options: object) -> dict[str, Any]:
    """The options that were given. A mistake in them, or in ``out``, is reported before anything slow begins."""
    from brainviz.runs.settings import Settings
    from brainviz.runs.writer import check_destination

    given = {name: value for name, value in options.items() if value is not None}
    settings = Settings.checked(**given)
    check_destination(out.expanduser())
    return {name: getattr(settings, name) for name in given}


def _check_replaceable(out: Path) -> None:
    """Earlier predictions may be replaced. Any other file could be the user's data or part of a run."""
    if out.exists():
        with out.open("rb") as file:
            start = file.read(24)
        if start and start != b"participant_id\twithheld\t":
            raise InputError(f"{out} exists and is not a table of predictions. Choose another --out.")


def _split(text: str | None, separator: str = ",") -> list[str] | None:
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
