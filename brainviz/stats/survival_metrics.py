"""How good risks at one horizon are, when some follow-up ends before it."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from brainviz.stats.metrics import Estimate
from brainviz.stats.survival import FollowUp, censoring_weights, ratio
from brainviz.stats.survival_cox import fit_cox

_RESAMPLES = 400
_EVENTS_AT_ONCE = 256


def accuracy(rows: FollowUp, risk: np.ndarray, horizon: float) -> dict[str, Estimate]:
    """The mean risk, the Brier score with and without the model, and Uno's concordance. Intervals resample people."""
    _, person = np.unique(rows.person, return_inverse=True)
    people = person.max() + 1
    draws = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), _RESAMPLES)
    count = np.vstack([np.ones(people), draws]).T[person]
    weight, event = censoring_weights(rows, horizon, count), rows.until(horizon).event
    size = count.sum(0)
    observed, brier = event @ weight / size, (event - risk) ** 2 @ weight / size
    no_model = observed * (1 - observed)
    samples = {
        "mean_risk": risk @ count / size,
        "brier": brier,
        "brier_no_model": no_model,
        "brier_gain": ratio(no_model - brier, no_model),
        "concordance": _concordance(rows.until(horizon), risk, count, weight),
    }
    return {name: Estimate(values[0], *np.quantile(values[1:], [0.025, 0.975])) for name, values in samples.items()}


def _concordance(rows: FollowUp, risk: np.ndarray, count: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Of the pairs in which one row is seen to have its event first, the share where it had the higher risk."""
    agreeing, pairs = np.zeros((2, count.shape[1]))
    events = np.flatnonzero(rows.event)
    for first in np.array_split(events, len(events) // _EVENTS_AT_ONCE + 1):
        time = rows.time[first, None]
        outlasts = (rows.time > time) | ((rows.time == time) & ~rows.event)
        both_observed = ratio(weight[first] ** 2, count[first])
        pairs += (both_observed * (outlasts @ count)).sum(0)
        agreeing += (both_observed * ((outlasts * (np.sign(risk[first, None] - risk) + 1) / 2) @ count)).sum(0)
    return ratio(agreeing, pairs)


def calibration_slope(rows: FollowUp, risk: np.ndarray, horizon: float) -> Estimate:
    """Cox's coefficient for the log hazard that the risks imply: 1 is right, and below 1 they are too extreme."""
    log_hazard = np.log(-np.log1p(-np.clip(risk, 1e-9, 1 - 1e-9)))
    cox = fit_cox(rows.until(horizon), (log_hazard - log_hazard.mean())[:, None], np.array([horizon]))
    slope, margin = cox.coefficients[0], ndtri(0.975) * np.sqrt(cox.covariance[0, 1, 1])
    return Estimate(slope, slope - margin, slope + margin)


def decisions(rows: FollowUp, risk: np.ndarray, horizon: float, thresholds: np.ndarray) -> pd.DataFrame:
    """The confusion table of acting at or above each threshold, as shares of all rows, and Vickers's net benefit."""
    weight, event = censoring_weights(rows, horizon)[:, 0] / len(risk), rows.until(horizon).event
    flagged, harm = risk >= thresholds[:, None], thresholds / (1 - thresholds)
    cases, others = weight * event, weight * ~event
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "true_positive": flagged @ cases,
            "false_positive": flagged @ others,
            "false_negative": ~flagged @ cases,
            "true_negative": ~flagged @ others,
            "net_benefit": flagged @ cases - harm * (flagged @ others),
            "net_benefit_all": cases.sum() - harm * others.sum(),
        }
    )
