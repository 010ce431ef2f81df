"""Whether a network's learned features track MMSE and amyloid in the people who go on to progress."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from brainviz.cohort.diagnoses import canonical
from brainviz.runs.results import Tables
from brainviz.stats.bayes import log10_bayes_factor
from brainviz.stats.mixed import fixed_effects

#: High centiloid is worse and low CSF amyloid is worse, so each has a model of its own.
_MEASURES = ("mmse", "centiloid", "csf_abeta")
_TRANSITIONS = ("HC to MCI/AD", "MCI to AD")
_FEWEST_PEOPLE = 10
_POINT_COLUMNS = ["participant_id", "timestep", "months", "actual", "predicted"]


def add_clinical(tables: Tables, scans: pd.DataFrame, model: str, features: Mapping[int, np.ndarray]) -> None:
    """Add a model's rows to clinical.tsv and clinical_fit.tsv. ``features`` has each fold's, for every scan."""
    first = scans.diagnosis.where(scans.diagnosis != "").groupby(scans.participant_id).transform("first")
    transition = np.where(first.fillna("").map(canonical) == "MCI", _TRANSITIONS[1], _TRANSITIONS[0])
    for measure in _MEASURES:
        for name in _TRANSITIONS:
            points = scans[(scans.label == 1) & (scans.fold > 0) & (transition == name) & scans[measure].notna()]
            people = points.participant_id.nunique()
            fit = {"people": people, "visits": len(points), "r": np.nan, "log10_bf": np.nan}
            withheld = _why_not(scans, points, measure)
            if withheld:
                points = pd.DataFrame(columns=_POINT_COLUMNS)
            else:
                intercept, explained = _predict(points, measure, features)
                points = points.assign(actual=points[measure], predicted=intercept + explained, explained=explained)
                # One point a person: their visits are no independent evidence. The intercept is left out, because
                # it is lowest in the folds whose held-out people score highest.
                r = float(points.groupby("participant_id")[["actual", "explained"]].mean().corr().iloc[0, 1])
                fit |= {"r": r, "log10_bf": log10_bayes_factor(r, people)}
            keys = {"model": model, "measure": measure, "transition": name}
            tables.add("clinical", points[_POINT_COLUMNS], **keys)
            tables.add("clinical_fit", pd.DataFrame([fit | {"withheld": withheld}]), **keys)


def _why_not(scans: pd.DataFrame, points: pd.DataFrame, measure: str) -> str:
    people = points.drop_duplicates("participant_id")
    if scans[measure][scans.fold > 0].isna().all():
        return f"The cohort's visits.tsv has no {measure} column, or it is empty at every scan."
    if scans.follow_up.isna().all():
        return "This follows people who progress, and the run tells two diagnoses apart. Train without --contrast."
    if len(people) < _FEWEST_PEOPLE or len(people) - people.fold.value_counts().max() < _FEWEST_PEOPLE / 2:
        return f"Only {len(people)} of these people have {measure} at a scan; it takes {_FEWEST_PEOPLE}, across folds."
    if any(points[measure][points.fold != fold].nunique() == 1 for fold in people.fold.unique()):
        return f"These people hardly differ in {measure}."
    return ""


def _predict(points: pd.DataFrame, measure: str, features: Mapping[int, np.ndarray]) -> np.ndarray:
    """Predict each fold's people from fixed effects that were fitted on that fold's training people.

    Returns (2, points): the intercept, and what the features add to it.
    """
    predicted = np.empty((2, len(points)))
    for fold in points.fold.unique():
        held_out, x = (points.fold == fold).to_numpy(), features[fold][points.index]
        x = StandardScaler().fit(x[~held_out]).transform(x)
        x = x[:, x[~held_out].std(axis=0) > 0.5]
        training = points[~held_out]
        effects = fixed_effects(x[~held_out], training[measure].to_numpy(), training.participant_id.to_numpy())
        predicted[0, held_out], predicted[1, held_out] = effects[0], x[held_out] @ effects[1:]
    return predicted
