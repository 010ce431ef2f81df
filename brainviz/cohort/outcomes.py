"""From diagnoses to the label that a model learns, and the scans that it may see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.diagnoses import SEVERITY, canonical
from brainviz.cohort.rules import BORROWED, DAYS_PER_MONTH, OutcomeRules
from brainviz.errors import InputError


@dataclass(frozen=True)
class Outcomes:
    """Who is in which class.

    Attributes
    ----------
    scans
        The rows of ``Cohort.visits`` whose scans may be used, with ``label``, ``timestep`` (from 1) and ``follow_up``:
        months from the scan to progression or to the last diagnosis (NaN for a contrast).
    excluded
        ``participant_id`` and ``reason`` for everyone else.
    """

    classes: tuple[str, str]
    scans: pd.DataFrame
    excluded: pd.DataFrame


class _History(NamedTuple):
    months: np.ndarray
    diagnosis: np.ndarray
    scanned: np.ndarray
    #: Whether the diagnosis was made on another day, so that it says nothing sure of this one.
    borrowed: np.ndarray


class _Outcome(NamedTuple):
    label: int
    usable: np.ndarray
    end: float


def progression_outcomes(cohort: Cohort) -> Outcomes:
    """Stable against progressive: HC or SCI to MCI or AD, or MCI to AD."""
    if not any(canonical(label) in SEVERITY for label in cohort.visits.diagnosis.unique()):
        raise InputError(
            f"Progression needs the diagnoses HC, SCI, MCI or AD, and {cohort.name} has {_labels(cohort)}. "
            "Fill in the diagnosis column of visits.tsv, or name two of its labels with --contrast A:B."
        )
    return _outcomes(cohort, _as_known_then(cohort), ("stable", "progressive"), partial(_progression, cohort.rules))


def contrast_outcomes(cohort: Cohort, contrast: tuple[str, str]) -> Outcomes:
    """Two diagnoses, as they stand at each person's last scan. The second is label 1."""
    keys = match_diagnoses(cohort, contrast, "--contrast")

    def rule(history: _History) -> _Outcome | str:
        last = history.diagnosis[history.scanned][-1]
        if last not in keys:
            return f"The diagnosis at the last scan is neither {contrast[0]} nor {contrast[1]}."
        return _Outcome(keys.index(last), history.scanned, np.nan)

    return _outcomes(cohort, cohort.visits, contrast, rule)


def scans_before_progression(cohort: Cohort) -> pd.DataFrame:
    """The visits with a scan that no diagnosis marks as too late for a forecast. People need no diagnosis at all."""
    visits = cohort.visits
    level = visits.diagnosis.map(canonical).map(SEVERITY).mask(days_off(visits, "diagnosis") != 0)
    person = visits.participant_id
    first = level.groupby(person).transform("first")
    if cohort.rules.reverters == "stable":
        level = level.mask((level > first) & (level[::-1].groupby(person).cummin()[::-1] <= first), first)
    worse = (level > first) | (level == SEVERITY["AD"])
    known_well = visits.months.where(level.notna() & ~worse.groupby(person).cummax()).groupby(person).transform("max")
    in_time = ~worse.groupby(person).transform("any") | (visits.months <= known_well)
    return _as_known_then(cohort)[in_time & visits.index.isin(cohort.scans)]


def match_diagnoses(cohort: Cohort, labels: Sequence[str], option: str) -> list[str]:
    """The canonical form of each label, after checking that they differ and that the cohort has a scan with each."""
    keys = [canonical(label) for label in labels]
    if len(set(keys)) < len(keys):
        raise InputError(f"{option} names one diagnosis twice ({', '.join(labels)}). Name different ones.")
    present = set(cohort.visits.diagnosis[list(cohort.scans)].map(canonical)) - {""}
    missing = [repr(label) for label, key in zip(labels, keys, strict=True) if key not in present]
    if missing:
        raise InputError(
            f"No scan in {cohort.name} has the diagnosis {' or '.join(missing)}; its scans have {_labels(cohort)}. "
            f"Correct {option}, or add the missing group: training needs two."
        )
    return keys


def _labels(cohort: Cohort) -> str:
    labels = [repr(label) for label in cohort.visits.diagnosis[list(cohort.scans)].value_counts().index if label]
    return ", ".join(labels[:8]) + (", …" if len(labels) > 8 else "") if labels else "no diagnoses"


def days_off(visits: pd.DataFrame, column: str) -> pd.Series:
    """Days from each visit to the one that its ``column`` was borrowed from; 0 where the value is its own."""
    return visits.get(BORROWED[column], pd.Series(0.0, index=visits.index)).fillna(0.0)


def _as_known_then(cohort: Cohort) -> pd.DataFrame:
    """The visits as a forecast may see them: a value borrowed from a later day gives way to the last one before."""
    visits = cohort.visits.copy()
    for column in BORROWED:
        days = days_off(visits, column)
        if (days > 0).any():
            own = visits[[column, "months"]].where((days == 0) & visits[column].notna() & (visits[column] != ""))
            last = own.groupby(visits.participant_id).ffill()
            recent = ((visits.months - last.months) * DAYS_PER_MONTH).round() <= cohort.rules.window_days
            visits[column] = visits[column].mask(days > 0, last[column].where(recent))
    return visits.fillna({"diagnosis": ""})


def _progression(rules: OutcomeRules, history: _History) -> _Outcome | str:
    months, diagnoses = history.months, np.where(history.borrowed, "", history.diagnosis)
    level = np.array([SEVERITY.get(diagnosis, np.nan) for diagnosis in diagnoses])
    known = np.flatnonzero(~np.isnan(level))
    if not len(known):
        return "No diagnosis of HC, SCI, MCI or AD at any visit."
    first = level[known[0]]
    if first == SEVERITY["AD"]:
        return "Dementia at the first diagnosis."
    worse = known[level[known] > first]
    lasting = worse[worse > known[level[known] <= first][-1]]
    if rules.reverters == "exclude" and len(lasting) < len(worse):
        return "The diagnosis worsened and then reverted."
    if rules.reverters == "stable":
        worse = lasting
    # A scan after the last unchanged diagnosis is not surely from before progression.
    last_unchanged = known[known < worse[0]][-1] if len(worse) else known[-1]
    usable = history.scanned & (np.arange(len(level)) <= last_unchanged)
    if len(worse):
        return _Outcome(1, usable, months[worse[0]]) if usable.any() else "No scan from before progression."
    if (np.isnan(level) & (diagnoses != "")).any():
        return "A diagnosis other than HC, SCI, MCI or AD, so not known to be stable."
    if not usable[:last_unchanged].any():
        return "No diagnosis after the first scan, so not known to be stable."
    if first == SEVERITY["MCI"]:  # which may have begun after an earlier scan
        usable &= ((months[known[0]] - months) * DAYS_PER_MONTH).round() <= rules.window_days
        if not usable[:last_unchanged].any():
            return "Scanned long before a first diagnosis of MCI, so not known to be stable."
    if round(months[last_unchanged] - months[usable][0], 4) < rules.min_follow_up_months:
        return f"Followed for less than {rules.min_follow_up_months:g} months, so not known to be stable."
    return _Outcome(0, usable, months[last_unchanged])


def _outcomes(
    cohort: Cohort, shown: pd.DataFrame, classes: tuple[str, str], rule: Callable[[_History], _Outcome | str]
) -> Outcomes:
    """Apply ``rule`` to each person. ``shown`` is the cohort's visits as the model may see them."""
    visits = cohort.visits
    months, diagnosis = visits.months.to_numpy(), visits.diagnosis.map(canonical).to_numpy()
    scanned, borrowed = visits.index.isin(cohort.scans), days_off(visits, "diagnosis").to_numpy() != 0
    label, end, excluded = np.full(len(visits), -1), np.full(len(visits), np.nan), []
    for person, rows in visits.groupby("participant_id", sort=False).indices.items():
        history = _History(months[rows], diagnosis[rows], scanned[rows], borrowed[rows])
        outcome = rule(history) if history.scanned.any() else "No scan."
        if isinstance(outcome, str):
            excluded.append((person, outcome))
        else:
            label[rows[outcome.usable]], end[rows] = outcome.label, outcome.end
    scans = number_scans(shown.assign(label=label, follow_up=end - months)[label >= 0])
    return Outcomes(classes, scans, pd.DataFrame(excluded, columns=["participant_id", "reason"]))


def number_scans(scans: pd.DataFrame) -> pd.DataFrame:
    """Add a scan's ``timestep`` (from 1), its ``gap`` from the previous one and months ``elapsed`` since the first."""
    months = scans.groupby("participant_id", sort=False).months
    return scans.assign(
        timestep=months.cumcount() + 1, gap=months.diff().fillna(0.0), elapsed=scans.months - months.transform("first")
    )
