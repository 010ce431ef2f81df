"""The commands that write runs."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import brainviz
from brainviz import terminal
from brainviz.commands.options import CohortFolder, Seed, load_cohort, split
from brainviz.errors import InputError

app = typer.Typer()
train = typer.Typer(help="Train a model with cross-validation. Repeat an interrupted command to resume it.")
app.add_typer(train, name="train", no_args_is_help=True)

Out = Annotated[Path, Option(metavar="RUN", help="A new folder for the run, or an unfinished run to resume.")]
Timesteps = Annotated[str | None, Option(metavar="1,2,6", help="fMRI: the numbers of scans to train a model for.")]
Contrast = Annotated[str | None, Option(metavar="A:B", help="fMRI: tell two diagnoses apart; B is positive.")]
Stages = Annotated[str | None, Option(metavar="SCI,MCI,ADD", help="Structural: in order; the first and last train.")]
Preset = Annotated[Literal["default", "paper"], Option(help="paper is the method as printed.")]
Folds = Annotated[str, Option(metavar="K|loo", help="The number of folds, or loo to leave one person out.")]
Epochs = Annotated[int, Option(help="Exactly this many for the paper preset; at most this many for the default.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="auto takes a CUDA GPU where there is one.")]
Jobs = Annotated[int | None, Option(help="Folds to train at once; by default one a core, up to 8.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Train on this Dask cluster, which gets the scans.")]
Search = Annotated[bool, Option(help="Each fold tries four settings on its own training people. Slower.")]


@train.command()
def progression(
    cohort: CohortFolder,
    out: Out,
    timesteps: Timesteps = None,
    contrast: Contrast = None,
    reconstruction: Annotated[Literal["sde", "mean", "rnn", "brainode"], Option(help="Fills censored frames.")] = "sde",
    by_group: Annotated[bool, Option(help="Also train for each sex, and each half of the cohort.")] = True,
    preset: Preset = "default",
    search: Search = False,
    folds: Folds = "5",
    epochs: Epochs = 100,
    seed: Seed = 0,
    device: Device = "auto",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Predict progression, or a diagnosis, from longitudinal fMRI."""
    task = {"timesteps": split(timesteps), "contrast": split(contrast, ":"), "reconstruction": reconstruction}
    method = {"preset": preset, "search": search or None, "folds": folds, "epochs": epochs, "seed": seed}
    choices = checked_options(out, **task, **method, by_group=by_group)
    with _hardware(device, scheduler) as device, terminal.progress_bars() as report:
        people = load_cohort(cohort, report)
        run = brainviz.train_progression(people, out, **choices, device=device, jobs=jobs, progress=report)
    terminal.show_run(run)


@train.command()
def manifold(
    cohort: CohortFolder,
    out: Out,
    stages: Stages = None,
    preset: Preset = "default",
    search: Search = False,
    folds: Folds = "5",
    epochs: Epochs = 100,
    seed: Seed = 0,
    device: Device = "auto",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Lay structural connectomes on a two-dimensional manifold."""
    method = {"preset": preset, "search": search or None, "folds": folds, "epochs": epochs, "seed": seed}
    choices = checked_options(out, stages=split(stages), **method)
    with _hardware(device, scheduler) as device, terminal.progress_bars() as report:
        people = load_cohort(cohort, report)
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
    scheduler: Scheduler = None,
) -> None:
    """Set the model beside baselines, ablations and controls, on one set of folds."""
    options: dict[str, dict[str, Any]] = {
        "functional": {"timesteps": split(timesteps), "contrast": split(contrast, ":"), "grid": split(grid)},
        "structural": {"stages": split(stages), "preset": preset, "repeats": repeats, "permutations": permutations},
    }
    choices = checked_options(
        out, **options["functional"], **options["structural"], folds=folds, epochs=epochs, seed=seed
    )
    options["functional"]["test-on"] = test_on
    with _hardware(device, scheduler) as device, terminal.progress_bars() as report:
        people = load_cohort(cohort, report)
        for kind, own in options.items():
            if kind != people.kind and (given := [name for name, value in own.items() if value is not None]):
                raise InputError(
                    f"--{given[0]} is for {kind} cohorts, and {people.name} is {people.kind}. Leave it out."
                )
        if test_on:
            choices["test_on"] = load_cohort(test_on, report)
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
    choices = checked_options(out, permutations=permutations, seed=seed)
    first, second = brainviz.open_run(run_a), brainviz.open_run(run_b)
    with terminal.progress_bars() as report:
        people, others = load_cohort(cohort_a, report), load_cohort(cohort_b, report)
        run = brainviz.replicate(first, people, second, others, out, **choices, progress=report)
    terminal.show_run(run)


@app.command()
def export(
    run: Annotated[Path, Argument(metavar="RUN", help="A finished run.")],
    out: Annotated[Path, Option(metavar="FILE.zip", help="The file to write.")],
    name: Annotated[str | None, Option(help="What the export calls the cohort; by default the file's name.")] = None,
    weights: Annotated[bool, Option(help="Without them it shows its results, but cannot predict.")] = True,
) -> None:
    """Make a run fit to share, with no participant's rows, IDs or scans."""
    from brainviz.runs.export import export_run

    for note in export_run(run, out, name=name, weights=weights).notes:
        terminal.say(f"Note: {note}")
    terminal.say(f"Wrote {out}. Open it with: brainviz --run {shlex.quote(str(out))}")


@app.command()
def card(
    run: Annotated[Path, Argument(metavar="RUN", help="A finished run of any kind.")],
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")],
) -> None:
    """Write a run's model card."""
    brainviz.write_model_card(brainviz.open_run(run), out)
    terminal.say(f"Wrote {out}.")


@contextmanager
def _hardware(device: Device, scheduler: str | None) -> Iterator[Device]:
    """Connect to any cluster, and say where training will run, before the cohort is read."""
    from brainviz.runs.cluster import on_cluster
    from brainviz.runs.devices import resolve_device

    with nullcontext() if scheduler is None else on_cluster(scheduler):
        if scheduler:
            device = "cpu" if device == "auto" else device  # this machine's GPU says nothing of the workers'
            terminal.say(f"Training on the cluster at {scheduler}. Jobs wait there until a worker joins.")
        elif resolve_device(device) == "cuda":
            terminal.say("Training on the GPU.")
        else:
            terminal.say(
                "No CUDA GPU was found, so training uses the CPU." if device == "auto" else "Training on the CPU."
            )
        yield device


def checked_options(out: Path, **options: object) -> dict[str, Any]:
    """The options that were given. A mistake in them, or in ``out``, is reported before anything slow begins."""
    from brainviz.runs.settings import Settings
    from brainviz.runs.writer import check_destination

    given = {name: value for name, value in options.items() if value is not None}
    settings = Settings.checked(**given)
    check_destination(out.expanduser())
    return {name: getattr(settings, name) for name in given}
