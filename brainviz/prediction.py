"""Applying a finished run to people, with the rules on what it may say."""

from pathlib import Path

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.errors import InputError
from brainviz.runs.run import Run, open_run

SIMULATED_RUN = (
    "This run learned from simulated data, so it says nothing about a real person. "
    "Train on your own cohort, or ask for a demonstration (--demo)."
)


def predict(run: Run | Path | str, cohort: Cohort, *, demo: bool = False) -> pd.DataFrame:
    """Score or place a cohort's people without retraining. They need no diagnoses.

    A run trained on simulated data gives no probability or stage for a cohort that is not simulated, unless ``demo``
    asks for a demonstration. docs/run-format.md lists the columns.
    """
    run = run if isinstance(run, Run) else open_run(run)
    _check_match(run, cohort)
    if run.manifest.kind == "progression":
        from brainviz.progression.predict import predict_progression as apply
    else:
        from brainviz.manifold.predict import predict_manifold as apply
    table = apply(run, cohort)

    not_for_them = (table.withheld == "") & (run.manifest.simulated and not cohort.simulated)
    if demo:
        table["demonstration"] = not_for_them.astype(int)
    else:
        table.loc[not_for_them, "withheld"] = SIMULATED_RUN
    for column in table.filter(regex="^(probability$|stage$|p_)"):
        table.loc[table.withheld != "", column] = "" if column == "stage" else np.nan
    return table


def _check_match(run: Run, cohort: Cohort) -> None:
    wanted = "functional" if run.manifest.kind == "progression" else "structural"
    if cohort.kind != wanted:
        raise InputError(
            f"The run {run.path} is a {run.manifest.kind} run and needs {wanted} scans, but {cohort.name} has "
            f"{cohort.kind} ones. Choose a run of the other kind."
        )
    fix = "Parcellate the scans with the run's atlas, whose regions are in its atlas.tsv."
    if len(cohort.atlas) != len(run.atlas):
        raise InputError(
            f"{cohort.name} has {len(cohort.atlas)} regions, and the run {run.path} was trained on {len(run.atlas)} "
            f"({run.atlas.name}). {fix}"
        )
    ours, theirs = run.atlas.regions, cohort.atlas.regions
    apart = np.linalg.norm(ours[["x", "y", "z"]].to_numpy() - theirs[["x", "y", "z"]].to_numpy(), axis=1)
    # Two tables of one atlas may spell its regions differently, or centre them a few millimetres apart.
    differing = np.flatnonzero((ours.atlas_label != theirs.atlas_label) & (apart > 10) | (apart > 30))
    if len(differing):
        first = differing[0]
        raise InputError(
            f"Region {first + 1} is {theirs.name[first]} in {cohort.name}, but {ours.name[first]} in the run "
            f"{run.path}. {fix}"
        )
