"""Two runs on two cohorts: each tested on the other's people, and their biomarkers set side by side."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.diagnoses import canonical
from brainviz.cohort.matching import check_disjoint, check_same_regions
from brainviz.errors import InputError
from brainviz.learning.pairs import to_matrices
from brainviz.progression.performance import is_scored, model_metrics
from brainviz.progression.predict import history_of
from brainviz.progression.scoring import Window, score_histories
from brainviz.progression.study import task_outcomes, too_few
from brainviz.runs.devices import one_thread
from brainviz.runs.progress import Reporter
from brainviz.runs.recognition import recognise_scans
from brainviz.runs.results import Tables
from brainviz.runs.run import Run
from brainviz.runs.settings import Settings
from brainviz.runs.weights import read_weights
from brainviz.runs.writer import Contents, begin_run
from brainviz.stats.agreement import agreement

_NULL_BINS = 60


@one_thread()
def replicate(
    run_a: Run,
    cohort_a: Cohort,
    run_b: Run,
    cohort_b: Cohort,
    out: Path | str,
    *,
    permutations: int = 10_000,
    seed: int = 0,
    progress: Reporter | None = None,
) -> Run:
    """Test each progression run on the other's cohort, correlate their biomarkers, and save the result in ``out``."""
    for run, cohort in ((run_a, cohort_a), (run_b, cohort_b)):
        _check_pair(run, cohort)
    check_same_regions(run_a.atlas, f"the run {run_a.path}", cohort_b)
    check_disjoint(cohort_a, cohort_b)
    first, second = run_a.manifest, run_b.manifest
    if list(map(canonical, first.classes)) != list(map(canonical, second.classes)):
        tasks = " and ".join(" against ".join(manifest.classes) for manifest in (first, second))
        raise InputError(f"The two runs learned different tasks: {tasks}. Train both with the same --contrast.")
    steps = sorted(set(first.settings.timesteps or ()) & set(second.settings.timesteps or ()))
    if not steps:
        raise InputError("The two runs have no timestep in common. Train both with the same --timesteps.")
    settings = Settings.checked(timesteps=steps, contrast=first.settings.contrast, permutations=permutations, seed=seed)
    names = (
        (cohort_a.name, cohort_b.name)
        if cohort_a.name != cohort_b.name
        else (f"{cohort_a.name} A", f"{cohort_b.name} B")
    )
    simulated = first.simulated or second.simulated
    both = replace(cohort_a, name=" and ".join(names), simulated=simulated, simulation=None, notes=())

    with begin_run(out, "replication", both, settings, "cpu", 1, progress) as writer:
        tables, notes = Tables(), []
        for done, (run, cohort, (trained_on, tested_on)) in enumerate(
            [(run_a, cohort_b, names), (run_b, cohort_a, names[::-1])]
        ):
            writer.report("Testing each run on the other cohort", done, 2)
            within = run.table("metrics").query("model == 'sde_gnn' and timesteps in @steps")
            tables.add("metrics", within, trained_on=trained_on, tested_on=trained_on)
            notes += _add_transfer(tables, run, cohort, steps, trained_on, tested_on)
        rng = np.random.default_rng(seed)
        for done, step in enumerate(steps):
            writer.report("Permuting regions", done, len(steps))
            _add_agreement(tables, run_a, run_b, step, permutations, rng)
        return writer.finish(Contents(first.classes, tables.joined(), {}, {"cohorts": list(names)}, notes))


def _check_pair(run: Run, cohort: Cohort) -> None:
    if run.manifest.kind != "progression" or cohort.kind != "functional":
        raise InputError(
            f"Replication takes progression runs and their fMRI cohorts, unlike {run.source} with {cohort.name}."
        )
    check_same_regions(run.atlas, f"the run {run.source}", cohort)
    if not recognise_scans(run, cohort, pd.Index(cohort.scans)).fold.any():
        raise InputError(
            f"The run {run.source} was not trained on {cohort.name}. Name each run and then its own cohort."
        )


def _add_transfer(
    tables: Tables, run: Run, cohort: Cohort, steps: list[int], trained_on: str, tested_on: str
) -> list[str]:
    """Add the run's metrics on another cohort, whose people are picked as its own were, and return any notes."""
    settings, classes = run.manifest.settings, run.manifest.classes
    scans = task_outcomes(cohort, settings).scans
    scans = scans[scans.timestep <= steps[-1]]
    known = recognise_scans(run, cohort, scans.index).assign(label=scans.label, timesteps=scans.timestep)
    people = known.groupby(scans.participant_id, sort=False).max()
    notes = [
        f"{count} people of {tested_on} were left out. {why}"
        for why, count in people.unlike.value_counts().items()
        if why
    ]
    if shared := int((people.fold > 0).sum()):
        notes.append(f"{shared} people of {tested_on} are also in {trained_on}, so the two runs are not independent.")
    people = people[people.unlike == ""].reset_index()
    histories = pd.concat(people.assign(timestep=people.timesteps.clip(upper=step), timesteps=step) for step in steps)
    histories = histories[is_scored(histories, histories.timesteps, settings.preset)].sort_values("participant_id")
    by_person = scans.join(people.set_index("participant_id").fold, on="participant_id").groupby("participant_id")
    wanted = [
        history_of(cohort, by_person.get_group(person), steps[-1])._replace(
            windows=[Window(0, stop, step) for stop, step in zip(own.timestep, own.timesteps, strict=True)]
        )
        for person, own in histories.groupby("participant_id", sort=False)
    ]
    histories["sde_gnn"] = score_histories(run, wanted)
    for step in steps:
        scored = histories[histories.timesteps == step]
        metrics = model_metrics(scored.label.to_numpy(), scored[["sde_gnn"]], classes)
        tables.add("metrics", metrics, trained_on=trained_on, tested_on=tested_on, timesteps=step)
        if why := too_few(scored.label, classes):
            notes.append(f"No metrics on {tested_on} at timestep {step}. {why}")
    return notes


def _add_agreement(
    tables: Tables, run_a: Run, run_b: Run, step: int, permutations: int, rng: np.random.Generator
) -> None:
    runs = (run_a, run_b)
    regions = [
        run.table("regions").query(f"group == 'all' and timesteps == {step}").sort_values("region") for run in runs
    ]
    importance = [table.importance.to_numpy() for table in regions]
    edges = to_matrices(torch.tensor(np.stack([read_weights(run, "edge_t")[str(step)] for run in runs]))).numpy()
    side_by_side = regions[0][["region", "name"]].assign(importance_a=importance[0], importance_b=importance[1])
    tables.add("importance", side_by_side, timesteps=step)
    for of, (a, b) in {"regions": importance, "edges": list(edges)}.items():
        r, p, null = agreement(a, b, permutations, rng)
        tables.add("agreement", pd.DataFrame([{"r": r, "p": p, "permutations": permutations}]), timesteps=step, of=of)
        count, ends = np.histogram(null, _NULL_BINS)
        tables.add("null", pd.DataFrame({"r": (ends[:-1] + ends[1:]) / 2, "count": count}), timesteps=step, of=of)
