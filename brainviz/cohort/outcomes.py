"""From diagnoses to the label that a model learns, and the scans that it may see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.diagnoses import SEVERITY, canonical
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
    return _outcomes(cohort, ("stable", "progressive"), _progression)


def contrast_outcomes(cohort: Cohort, contrast: tuple[str, str]) -> Outcomes:
    """Two diagnoses, as they stand at each person's last scan. The second is label 1."""
    keys = match_diagnoses(cohort, contrast, "--contrast")

    def rule(history: _History) -> _Outcome | str:
        last = history.diagnosis[history.scanned][-1]
        if last not in keys:
            return f"The diagnosis at the last scan is neither {contrast[0]} nor {contrast[1]}."
        return _Outcome(keys.index(last), history.scanned, np.nan)

    return _outcomes(cohort, contrast, rule)


def scans_before_progression(cohort: Cohort) -> pd.DataFrame:
    """The visits with a scan that no diagnosis marks as too late for a forecast. People need no diagnosis at all."""
    visits = cohort.visits
    level = visits.diagnosis.map(canonical).map(SEVERITY)
    person = visits.participant_id
    worse = (level > level.groupby(person).transform("first")) | (level == SEVERITY["AD"])
    known_well = visits.months.where(level.notna() & ~worse.groupby(person).cummax()).groupby(person).transform("max")
    in_time = ~worse.groupby(person).transform("any") | (visits.months <= known_well)
    return visits[in_time & visits.index.isin(cohort.scans)]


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


def _progression(history: _History) -> _Outcome | str:
    level = np.array([SEVERITY.get(diagnosis, np.nan) for diagnosis in history.diagnosis])
    known = np.flatnonzero(~np.isnan(level))
    if not len(known):
        return "No diagnosis of HC, SCI, MCI or AD at any visit."
    if level[known[0]] == SEVERITY["AD"]:
        return "Dementia at the first diagnosis."
    worse = known[level[known] > level[known[0]]]
    # A scan after the last unchanged diagnosis is not surely from before progression.
    last_unchanged = known[known < worse[0]][-1] if len(worse) else known[-1]
    usable = history.scanned & (np.arange(len(level)) <= last_unchanged)
    if len(worse):
        return _Outcome(1, usable, history.months[worse[0]]) if usable.any() else "No scan from before progression."
    if (np.isnan(level) & (history.diagnosis != "")).any():
        return "A diagnosis other than HC, SCI, MCI or AD, so not known to be stable."
    if not usable[:last_unchanged].any():
        return "No diagnosis after the first scan, so not known to be stable."
    return _Outcome(0, usable, history.months[last_unchanged])


def _outcomes(cohort: Cohort, classes: tuple[str, str], rule: Callable[[_History], _Outcome | str]) -> Outcomes:
    visits = cohort.visits
    months, diagnosis = visits.months.to_numpy(), visits.diagnosis.map(canonical).to_numpy()
    scanned = visits.index.isin(cohort.scans)
    label, end, excluded = np.full(len(visits), -1), np.full(len(visits), np.nan), []
    for person, rows in visits.groupby("participant_id", sort=False).indices.items():
        outcome = rule(_History(months[rows], diagnosis[rows], scanned[rows])) if scanned[rows].any() else "No scan."
        if isinstance(outcome, str):
            excluded.append((person, outcome))
        else:
            label[rows[outcome.usable]], end[rows] = outcome.label, outcome.end
    scans = number_scans(visits.assign(label=label, follow_up=end - months)[label >= 0])
    return Outcomes(classes, scans, pd.DataFrame(excluded, columns=["participant_id", "reason"]))


def number_scans(scans: pd.DataFrame) -> pd.DataFrame:
    """Add a scan's ``timestep`` (from 1), its ``gap`` from the previous one and months ``elapsed`` since the first."""
    months = scans.groupby("participant_id", sort=False).months
    return scans.assign(
        timestep=months.cumcount() + 1, gap=months.diff().fillna(0.0), elapsed=scans.months - months.transform("first")
    )
