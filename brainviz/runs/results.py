"""Tables that both kinds of run build the same way."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit

from brainviz.cohort.cohort import Cohort
from brainviz.learning.simple_models import OTHER_MODELS
from brainviz.runs.writer import Arrays


class Tables:
    """A run's tables, gathered a part at a time."""

    def __init__(self) -> None:
        self._parts: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def add(self, name: str, part: pd.DataFrame, **keys: object) -> None:
        """Add rows to a table, with ``keys`` as their first columns. A part with no rows still names the columns."""
        self._parts[name].append(part.assign(**keys)[[*keys, *part.columns]])

    def joined(self) -> dict[str, pd.DataFrame]:
        return {
            name: pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
            for name, parts in self._parts.items()
        }


def gather(by_fold: Mapping[int, Arrays], fold: np.ndarray, name: str) -> np.ndarray:
    """Put the folds' held-out rows of ``name`` back in the order of ``fold``."""
    stacked = np.concatenate([by_fold[number][name] for number in np.unique(fold)])
    return stacked[np.argsort(np.argsort(fold, kind="stable"))]


def held_out_probabilities(by_fold: Mapping[int, Arrays], fold: np.ndarray, *networks: str) -> pd.DataFrame:
    """One column a model, the ``networks`` first."""
    models = [model for model in (*networks, *OTHER_MODELS) if f"logit/{model}" in by_fold[fold[0]]]
    return pd.DataFrame({model: expit(gather(by_fold, fold, f"logit/{model}").astype(float)) for model in models})


def prediction_table(people: pd.DataFrame, probabilities: pd.DataFrame, timesteps: int) -> pd.DataFrame:
    table = people.assign(timesteps=timesteps)[["participant_id", "timesteps", "fold", "label"]]
    return table.join(probabilities.set_axis(people.index).rename(columns={probabilities.columns[0]: "probability"}))


def visit_table(cohort: Cohort, timestep: pd.Series) -> pd.DataFrame:
    """The cohort's visits without their file names. ``timestep`` numbers the scans that were used."""
    visits = cohort.visits.drop(columns="file")
    return visits.assign(scanned=visits.index.isin(cohort.scans).astype(int), timestep=timestep.astype("Int64"))
