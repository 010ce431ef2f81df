"""The simple models that every run reports beside its network, fitted on the same rows with the same weights."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from brainviz.cohort.diagnoses import canonical
from brainviz.learning.examples import Examples

#: The order in which a run lists the models after its main one.
OTHER_MODELS = ("linear_path", "logistic", "clinical", "schedule", "combined")


def simple_scores(
    scans: pd.DataFrame, connectivity: np.ndarray, network: np.ndarray, examples: Examples, *, diagnosis: bool
) -> dict[str, np.ndarray]:
    """Log odds for every row of ``scans`` from ``logistic``, ``clinical`` and ``combined``, fitted on ``examples``.

    Parameters
    ----------
    connectivity
        (scans, pairs), standardised on the training rows.
    network
        The main model's log odds for each scan.
    diagnosis
        Whether the diagnosis at the scan is a predictor. It is only when the outcome lies in the future.
    """
    by_person = scans.groupby("participant_id", sort=False)
    clinical = pd.DataFrame(
        {"age": by_person.age.ffill(), "sex": scans.sex.map({"F": 0.0, "M": 1.0}), "mmse": by_person.mmse.ffill()}
    )
    if diagnosis:
        stated = scans.diagnosis.where(scans.diagnosis != "").groupby(scans.participant_id).ffill().fillna("")
        clinical["mci"] = (stated.map(canonical) == "MCI").astype(float)
    clinical = clinical.dropna(axis="columns", how="all")
    # For tangent values of 100 regions, this is about the customary C = 1 on unscaled values.
    scores = {"logistic": _logistic(connectivity, examples, 100 / connectivity.shape[1])}
    if not clinical.empty:
        scores["clinical"] = _tabular(clinical.to_numpy(), examples)
        scores["combined"] = _tabular(np.column_stack([clinical, network]), examples)
    return scores


def schedule_scores(scans: pd.DataFrame, examples: Examples) -> np.ndarray:
    """Log odds from nothing but the count of scans so far, the last gap and the months since the first."""
    return _tabular(scans[["timestep", "gap", "elapsed"]].to_numpy(float), examples)


def _tabular(x: np.ndarray, examples: Examples) -> np.ndarray:
    """A few columns in their own units. A missing value stands at the training mean."""
    x = x[:, pd.DataFrame(x[examples.row]).nunique().to_numpy() > 1]
    if not x.size:
        return np.zeros(len(x))
    return _logistic(np.nan_to_num(StandardScaler().fit(x[examples.row]).transform(x)), examples, 1.0)


def _logistic(x: np.ndarray, examples: Examples, prior_variance: float) -> np.ndarray:
    model = LogisticRegression(C=prior_variance, max_iter=500)
    return model.fit(x[examples.row], examples.label, sample_weight=examples.weight).decision_function(x)
