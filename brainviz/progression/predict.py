"""Scoring people with a finished progression run."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.outcomes import number_scans, scans_before_progression
from brainviz.progression.connectivity import Scans, describe_scans
from brainviz.progression.fold import Job
from brainviz.progression.model import ProgressionModel
from brainviz.runs.devices import one_thread
from brainviz.runs.ensemble import over_folds
from brainviz.runs.recognition import recognise_scans
from brainviz.runs.run import Run
from brainviz.runs.weights import load_model


@one_thread()
def predict_progression(run: Run, cohort: Cohort) -> pd.DataFrame:
    """One row a person, from their first scans: as many as the run's longest model takes."""
    settings = run.manifest.settings
    steps = np.array(settings.timesteps)
    scanned = cohort.visits[cohort.visits.index.isin(cohort.scans)]
    usable = number_scans(scanned if settings.contrast else scans_before_progression(cohort))
    usable = usable[usable.timestep <= steps.max()]

    table = pd.DataFrame(index=pd.Index(cohort.visits.participant_id.unique(), name="participant_id"))
    table = table.assign(withheld="No scan.", probability=np.nan, timesteps=0, member=0)
    table.loc[scanned.participant_id, "withheld"] = "No scan from before progression or dementia."
    if usable.empty:
        return table.reset_index()

    known = recognise_scans(run, cohort, usable.index).groupby(usable.participant_id, sort=False)
    people = known.max().assign(count=known.size())
    table.loc[people.index, "withheld"] = people.unlike
    table.loc[people.index, "timesteps"] = people["count"]
    table.loc[people.index, "member"] = (people.fold > 0).astype(int)

    scans = describe_scans(cohort, usable, run.manifest.model["frames"])
    people, folds = people[people.unlike == ""], np.unique(run.table("members").fold)
    for step, some in people.groupby(steps[np.searchsorted(steps, people["count"])]):
        theirs = scans.where(scans.table.participant_id.isin(some.index))
        probability = over_folds(folds, some.fold.to_numpy(), partial(_probability, run, theirs, step))
        table.loc[some.index, "probability"] = probability
    return table.reset_index()


def _probability(run: Run, scans: Scans, timesteps: int, fold: int, people: np.ndarray) -> np.ndarray:
    model = ProgressionModel(len(run.atlas), run.manifest.model["frames"])
    load_model(model, run, Job(timesteps, "all", fold).name)
    scans = scans.where(people[np.cumsum(scans.table.timestep == 1) - 1])
    network, linear = model.score(model.graphs(scans))
    return expit((network + linear)[scans.latest].astype(float))
