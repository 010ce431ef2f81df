"""A cohort made ready for one task: who is in it, in which fold, and with which scans."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.matching import check_series
from brainviz.cohort.outcomes import Outcomes, contrast_outcomes, progression_outcomes
from brainviz.cohort.summary import group_table
from brainviz.errors import InputError
from brainviz.runs.folds import assign_folds, deal
from brainviz.runs.results import visit_table
from brainviz.runs.settings import MAX_TIMESTEPS, Settings

SEXES = {"F": "Females", "M": "Males"}
HALVES = ("half1", "half2")
#: Each group gets models of its own.
GROUPS = ("all", *SEXES, *HALVES)
#: Metrics, and a group's own analysis, need this many people in each class.
FEWEST_EVENTS = 10


@dataclass(frozen=True)
class Study:
    """
    Attributes
    ----------
    settings
        The user's, with the timesteps filled in.
    table
        The outcomes' scans up to the longest timestep, with each person's ``fold`` and ``half``, and whether the scan
        came as a ``matrix``.
    """

    cohort: Cohort
    settings: Settings
    outcomes: Outcomes
    table: pd.DataFrame

    @property
    def timesteps(self) -> tuple[int, ...]:
        return self.settings.timesteps or ()

    def folds(self, group: str = "all") -> list[int]:
        return np.unique(self.table.fold[in_scope(self.table, 1, group)]).tolist()

    def too_thin(self, group: str) -> str:
        """Why a group cannot be analysed on its own, or nothing."""
        if self.settings.by_group is False:
            return "The run was trained with --no-by-group."
        if group in SEXES and (self.table.sex == "").all():
            return "The cohort's visits.tsv has no sex column, or it is empty."
        return too_few(self.table.label[in_scope(self.table, 1, group)], self.outcomes.classes, "compared")

    def tables(self) -> dict[str, pd.DataFrame]:
        classes = self.outcomes.classes
        return {
            "cohort": group_table(self.table, self.table.label.map(dict(enumerate(classes))), classes),
            "visits": visit_table(self.cohort, self.table.timestep),
            "excluded": self.outcomes.excluded,
        }


def prepare_study(cohort: Cohort, settings: Settings) -> Study:
    """Each person gets one fold for every timestep and model. Folds are even in class, sex and number of scans."""
    outcomes = task_outcomes(cohort, settings)
    people = outcomes.scans.drop_duplicates("participant_id", keep="last").set_index("participant_id")
    label, sex = people.label.to_numpy(), pd.factorize(people.sex, sort=True)[0]
    people["fold"] = assign_folds(
        label, outcomes.classes, settings.folds, settings.seed, sex, people.timestep.to_numpy()
    )
    people["half"] = np.take(HALVES, deal(2, np.random.default_rng([settings.seed, 1]), label, people.fold.to_numpy()))

    most = int(people.timestep.max())
    steps = tuple(sorted(set(settings.timesteps or range(1, min(most, MAX_TIMESTEPS) + 1))))
    if steps[-1] > most:
        raise InputError(f"--timesteps asks for {steps[-1]} scans, and nobody has more than {most} usable. Lower it.")
    table = outcomes.scans[outcomes.scans.timestep <= steps[-1]].join(people[["fold", "half"]], on="participant_id")
    return Study(cohort, settings.model_copy(update={"timesteps": steps}), outcomes, table)


def task_outcomes(cohort: Cohort, settings: Settings) -> Outcomes:
    if cohort.kind != "functional":
        raise InputError(f"{cohort.name} holds structural matrices, not time series. Use `brainviz train manifold`.")
    check_series(cohort, settings.preset)
    outcomes = contrast_outcomes(cohort, settings.contrast) if settings.contrast else progression_outcomes(cohort)
    return replace(outcomes, scans=outcomes.scans.assign(matrix=outcomes.scans.index.isin(cohort.matrices)))


def in_scope(table: pd.DataFrame, timesteps: int, group: str = "all") -> pd.Series:
    """Whether each scan is among the first ``timesteps`` of a person in ``group``."""
    return (table.timestep <= timesteps) & ((group == "all") | (table.sex == group) | (table.half == group))


def latest_scans(table: pd.DataFrame, timesteps: int, group: str = "all") -> pd.DataFrame:
    """The last of the first ``timesteps`` scans of each person in ``group``."""
    return table[in_scope(table, timesteps, group)].drop_duplicates("participant_id", keep="last")


def too_few(label: pd.Series | np.ndarray, classes: tuple[str, str], what: str = "scored") -> str:
    """Why these people are too few, or nothing."""
    sizes = np.bincount(label, minlength=2)
    found = f"{sizes[0]} {classes[0]} and {sizes[1]} {classes[1]} people"
    return f"Only {found} can be {what}; each class needs {FEWEST_EVENTS}." if sizes.min() < FEWEST_EVENTS else ""
