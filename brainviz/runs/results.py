"""Tables that both kinds of run build the same way."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit

from brainviz.cohort.cohort import Cohort
from brainviz.learning.simple_models import OTHER_MODELS
from brainviz.runs.writer import Arrays


def gather(by_fold: Mapping[int, Arrays], fold: np.ndarray, name: str) -> np.ndarray:
    """Put the folds' held-out rows of ``name`` back in the order of ``fold``."""
    stacked = np.concatenate([by_fold[number][name] for number in np.unique(fold)])
    return stacked[np.argsort(np.argsort(fold, kind="stable"))]


def held_out_probabilities(by_fold: Mapping[int, Arrays], fold: np.ndarray, main: str) -> pd.DataFrame:
    """One column a model, the main one first."""
    models = [model for model in (main, *OTHER_MODELS) if f"logit/{model}" in by_fold[fold[0]]]
    return pd.DataFrame({model: expit(gather(by_fold, fold, f"logit/{model}").astype(float)) for model in models})


def prediction_table(people: pd.DataFrame, probabilities: pd.DataFrame, timesteps: int) -> pd.DataFrame:
    table = people.assign(timesteps=timesteps)[["participant_id", "timesteps", "fold", "label"]]
    return table.join(probabilities.set_axis(people.index).rename(columns={probabilities.columns[0]: "probability"}))


def visit_table(cohort: Cohort, timestep: pd.Series) -> pd.DataFrame:
    """The cohort's visits without their file names. ``timestep`` numbers the scans that were used."""
    visits = cohort.visits.drop(columns="file")
    return visits.assign(scanned=visits.index.isin(cohort.scans).astype(int), timestep=timestep.astype("Int64"))
