"""Applying a finished run to people, with the rules on what it may say."""

from pathlib import Path

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.matching import check_same_regions, check_series
from brainviz.errors import InputError
from brainviz.runs.run import Run, open_run

SIMULATED_RUN = (
    "This run learned from simulated data, so it says nothing about a real person. "
    "Train on your own cohort, or ask for a demonstration (--demo)."
)


def predict(run: Run | Path | str, cohort: Cohort, *, demo: bool = False) -> pd.DataFrame:
    """Score or place a cohort's people without retraining. They need no diagnoses.

    A run trained on simulated data gives no probability, risk or stage for a cohort that is not simulated, unless
    ``demo`` asks for a demonstration. docs/run-format.md lists the columns.
    """
    run = run if isinstance(run, Run) else open_run(run)
    check_match(run, cohort)
    if run.manifest.kind == "progression":
        from brainviz.progression.predict import predict_progression

        table = predict_progression(run, cohort, score=demo or not is_demonstration(run, cohort))
    else:
        from brainviz.manifold.predict import predict_manifold

        table = predict_manifold(run, cohort)

    not_for_them = (table.withheld == "") & is_demonstration(run, cohort)
    if demo:
        table["demonstration"] = not_for_them.astype(int)
    else:
        table.loc[not_for_them, "withheld"] = SIMULATED_RUN
    for column in table.filter(regex="^(probability$|stage$|p_|risk_)"):
        table.loc[table.withheld != "", column] = "" if column == "stage" else np.nan
    return table


def is_demonstration(run: Run, cohort: Cohort) -> bool:
    """Whether a result could only be a demonstration: the run is simulated, and the people are not known to be."""
    return run.manifest.simulated and not cohort.simulated


def doubt(run: Run) -> str:
    """A warning to go with the predictions of a run that is not shown to beat chance, or nothing."""
    aucs = run.table("metrics").query("metric == 'auc' and model in ('sde_gnn', 'gin_gat')")
    if (aucs.ci_low > 0.5).any():
        return ""
    return "This run is not shown to beat chance in held-out people, so do not rely on what it says of anyone."


def check_match(run: Run, cohort: Cohort) -> None:
    """Raise InputError unless the run has a model for this cohort's kind of scan and regions."""
    if run.manifest.kind not in ("progression", "manifold"):
        raise InputError(f"The run {run.source} keeps no model, so it cannot predict. Use one from `brainviz train`.")
    wanted = "functional" if run.manifest.kind == "progression" else "structural"
    if cohort.kind != wanted:
        raise InputError(
            f"The run {run.source} is a {run.manifest.kind} run and needs {wanted} scans, but {cohort.name} has "
            f"{cohort.kind} ones. Choose a run of the other kind."
        )
    check_same_regions(run.atlas, f"the run {run.source}", cohort)
    check_series(cohort, run.manifest.settings.preset)
