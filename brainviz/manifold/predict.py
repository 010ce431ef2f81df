"""Placing scans on a finished run's manifold."""

import numpy as np
import pandas as pd
import torch

from brainviz.cohort.cohort import Cohort
from brainviz.learning.pairs import upper_triangle
from brainviz.manifold.fold import job_name
from brainviz.manifold.model import ManifoldModel
from brainviz.manifold.positions import turn
from brainviz.manifold.staging import stage_probabilities
from brainviz.runs.devices import one_thread
from brainviz.runs.ensemble import fold_numbers, over_folds
from brainviz.runs.recognition import recognise_scans
from brainviz.runs.run import Run
from brainviz.runs.weights import load_model

_BACKWARDS = "This run did not tell its end stages apart in held-out people, so it cannot stage. Train on more people."


@one_thread()
def predict_manifold(run: Run, cohort: Cohort) -> pd.DataFrame:
    """One row a scan. ``pc1_sd`` and ``pc2_sd`` say how much the fold models disagree about its position."""
    scans = cohort.visits[cohort.visits.index.isin(cohort.scans)]
    known = recognise_scans(run, cohort, scans.index)
    # A member's new scan also goes to the model that held that member out.
    fold = known.fold.where(known.fold > 0, known.fold.groupby(scans.participant_id).transform("max")).to_numpy()
    weights = torch.from_numpy(np.stack([upper_triangle(cohort.scans[row]) for row in scans.index]))
    model = ManifoldModel(len(run.atlas), run.manifest.model["most_density"])

    folds = fold_numbers(run)
    positions = {
        number: load_model(model, run, job_name(number)).place(model.read(weights).point)
        * turn(number, run.manifest.model["pc2_turned"])
        for number in folds
    }

    table = pd.DataFrame({"participant_id": scans.participant_id, "withheld": known.unlike})
    table[["pc1", "pc2"]] = over_folds(folds, fold, lambda number, rows: positions[number][rows])
    gaussians = run.table("stages")
    if not gaussians["mean"].iloc[-1] > gaussians["mean"].iloc[0]:
        table["withheld"] = table.withheld.replace("", _BACKWARDS)
    stages = stage_probabilities(table.pc1.to_numpy(), gaussians, run.manifest.settings.preset)
    table = table.join(stages.set_axis(table.index)).assign(months=scans.months, member=(fold > 0).astype(int))
    table[["pc1_sd", "pc2_sd"]] = np.std(list(positions.values()), axis=0, ddof=1) if len(folds) > 1 else np.nan
    return table.reset_index(drop=True)
