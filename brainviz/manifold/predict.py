"""Placing scans on a finished run's manifold."""

import numpy as np
import pandas as pd
import torch

from brainviz.cohort.cohort import Cohort
from brainviz.learning.pairs import upper_triangle
from brainviz.manifold.fold import job_name
from brainviz.manifold.model import ManifoldModel
from brainviz.manifold.staging import stage_probabilities
from brainviz.runs.devices import one_thread
from brainviz.runs.ensemble import over_folds
from brainviz.runs.recognition import recognise_scans
from brainviz.runs.run import Run
from brainviz.runs.weights import load_model


@one_thread()
def predict_manifold(run: Run, cohort: Cohort) -> pd.DataFrame:
    """One row a scan."""
    scans = cohort.visits[cohort.visits.index.isin(cohort.scans)]
    known = recognise_scans(run, cohort, scans.index)
    # A member's new scan also goes to the model that held that member out.
    fold = known.fold.where(known.fold > 0, known.fold.groupby(scans.participant_id).transform("max")).to_numpy()
    weights = torch.from_numpy(np.stack([upper_triangle(cohort.scans[row]) for row in scans.index]))
    model = ManifoldModel(len(run.atlas), run.manifest.model["most_density"])

    def place(number: int, rows: np.ndarray) -> np.ndarray:
        return load_model(model, run, job_name(number)).place(model.read(weights[rows]).point)

    pc1, pc2 = over_folds(np.unique(run.table("members").fold), fold, place).T
    table = pd.DataFrame({"participant_id": scans.participant_id, "withheld": known.unlike, "pc1": pc1, "pc2": pc2})
    stages = stage_probabilities(pc1, run.table("stages"), run.manifest.settings.preset).set_axis(table.index)
    return table.join(stages).assign(months=scans.months, member=(fold > 0).astype(int)).reset_index(drop=True)
