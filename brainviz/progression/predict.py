"""Scoring people with a finished progression run."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.outcomes import number_scans, scans_before_progression
from brainviz.progression.connectivity import describe_scans
from brainviz.progression.fold import Job
from brainviz.progression.model import ProgressionModel
from brainviz.progression.reconstruction import Grid
from brainviz.progression.signals import Fill, describe_on_grid
from brainviz.runs.devices import one_thread
from brainviz.runs.ensemble import over_folds
from brainviz.runs.recognition import recognise_scans
from brainviz.runs.run import Run
from brainviz.runs.weights import load_model


@one_thread()
def predict_progression(run: Run, cohort: Cohort) -> pd.DataFrame:
    """One row a person, from their first scans: as many as the run's longest model takes."""
    settings = run.manifest.settings
    scanned = cohort.visits[cohort.visits.index.isin(cohort.scans)]
    usable = number_scans(scanned if settings.contrast else scans_before_progression(cohort))
    usable = usable[usable.timestep <= max(settings.timesteps or ())]

    table = pd.DataFrame(index=pd.Index(cohort.visits.participant_id.unique(), name="participant_id"))
    table = table.assign(withheld="No scan.", probability=np.nan, timesteps=0, member=0)
    table.loc[scanned.participant_id, "withheld"] = "No scan from before progression or dementia."
    if len(usable):
        people = recognise_people(run, cohort, usable)
        table.loc[people.index, "withheld"] = people.unlike
        table.loc[people.index, "timesteps"] = people.timesteps
        table.loc[people.index, "member"] = (people.fold > 0).astype(int)
        people = people[people.unlike == ""]
        table.loc[people.index, "probability"] = score_histories(run, cohort, usable, people.reset_index())
    return table.reset_index()


def recognise_people(run: Run, cohort: Cohort, scans: pd.DataFrame) -> pd.DataFrame:
    """By ID: the ``fold`` that held a person out (or 0), why a scan is ``unlike`` the run's, and ``timesteps``."""
    known = recognise_scans(run, cohort, scans.index).groupby(scans.participant_id, sort=False)
    return known.max().assign(timesteps=known.size())


def score_histories(run: Run, cohort: Cohort, scans: pd.DataFrame, histories: pd.DataFrame) -> np.ndarray:
    """A probability for each row of ``histories``: up to ``timesteps`` of the first ``scans`` of ``participant_id``."""
    if histories.empty:
        return np.empty(0)
    apply = partial(_score, run, cohort, scans, histories)
    return over_folds(np.unique(run.table("members").fold), histories.fold.to_numpy(), apply)


def _score(
    run: Run, cohort: Cohort, table: pd.DataFrame, histories: pd.DataFrame, fold: int, rows: np.ndarray
) -> np.ndarray:
    settings, regions, stored = run.manifest.settings, len(run.atlas), run.manifest.model["grid"]
    frames = stored["frames"] if stored else 0
    histories, method = histories[rows], settings.reconstruction or "sde"
    table = table[table.participant_id.isin(histories.participant_id)]
    fill = Fill.of(method, settings.preset, fold)
    filler = load_model(fill.build(regions), run, fill.name)
    series = filler.fill([cohort.scans[row] for row in table.index], table.tr.tolist())
    if frames:
        scans = describe_on_grid(table, series, filler, Grid(frames, stored["tr"] or np.nan))
    else:
        scans = describe_scans(table, series)

    steps = np.array(settings.timesteps)
    probability = np.empty(len(histories))
    for count, places in histories.groupby("timesteps").indices.items():
        # The shortest model that takes that many scans; each has learned from shorter histories too.
        job = Job(int(steps[np.searchsorted(steps, count)]), "all", fold, method)
        model = load_model(ProgressionModel(regions, frames), run, job.name)
        people = histories.participant_id.iloc[places]
        theirs = scans.where(scans.table.participant_id.isin(people) & (scans.table.timestep <= count))
        network, linear, _ = model.score(model.graphs(theirs))
        logit = pd.Series(network + linear, index=theirs.table.participant_id, dtype=float)[theirs.latest]
        probability[places] = expit(logit[people])
    return probability
