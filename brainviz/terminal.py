"""What the commands print. Users' text is never read as markup or as terminal codes."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console

if TYPE_CHECKING:
    from brainviz.cohort import Cohort
    from brainviz.runs.progress import Reporter
    from brainviz.runs.run import Run

#: The columns that tell a run's results apart, of those that its metrics.tsv has.
_RESULT_KEYS = ["trained_on", "tested_on", "analysis", "task", "preset", "variant", "reconstruction", "timesteps"]


def say(text: str, *, error: bool = False) -> None:
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text), file=sys.stderr if error else sys.stdout)


@contextmanager
def progress_bars() -> Iterator["Reporter"]:
    """A bar for each step that is reported. Starting a step completes the one before."""
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console()) as bars:

        def complete() -> None:
            for task in bars.tasks:
                bars.update(task.id, completed=task.total)

        def report(step: str, done: float, total: float) -> None:
            if not bars.tasks or bars.tasks[-1].description != step:
                complete()
                bars.add_task(step, total=total, completed=int(done))
            bars.update(bars.tasks[-1].id, completed=done, total=total)

        yield report
        complete()


def show_cohort(cohort: "Cohort") -> None:
    from brainviz.cohort.summary import describe, describe_quality, outcome_flow

    say("\n".join([describe(cohort), *describe_quality(cohort)]))
    flow, outcomes = outcome_flow(cohort)
    known, *classes = (f"{row.step}: {row.people:,}" for row in flow.itertuples())
    say(f"{known} people{' (' + ', '.join(classes) + ')' if classes else ''}.")
    _show_notes(cohort.notes)
    _show_notes(
        [f"{count:,} cannot train a model. {why}" for why, count in outcomes.reason.value_counts().items() if why]
    )


def show_run(run: "Run") -> None:
    metrics = run.table("metrics").query("metric == 'auc'")
    if len(metrics):
        keys = [*metrics.columns.intersection(_RESULT_KEYS), "people", "events"]
        table = metrics.pivot_table("value", keys, "model", sort=False)
        say(f"\nHeld-out AUC{', on simulated data' if run.manifest.simulated else ''}:")
        say(
            table.rename_axis(columns=None)
            .reset_index()
            .to_string(index=False, na_rep="", float_format="{:.3f}".format)
            + "\n"
        )
    notes = list(run.manifest.notes)
    if run.manifest.kind == "progression":
        withheld = run.table("timesteps").query("group == 'all' and withheld != ''")
        notes += [f"No metrics at timestep {row.timesteps}. {row.withheld}" for row in withheld.itertuples()]
    if "excluded.tsv" in run.manifest.files:
        notes += [f"{count:,} left out. {why}" for why, count in run.table("excluded").reason.value_counts().items()]
    _show_notes(notes)
    say(f"Open it with: brainviz --run {shlex.quote(str(run.path))}")


def _show_notes(notes: "list[str] | tuple[str, ...]") -> None:
    for note in notes:
        say(f"Note: {note}")
