"""Cox's model, with the joint uncertainty of its coefficients and its baseline hazard."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from statsmodels.duration.hazard_regression import PHReg

from brainviz.stats.survival import FollowUp, Steps, ratio

#: A prior this wide moves no ordinary fit, and keeps one finite when a predictor separates the events perfectly.
_PRIOR_SD = 5


class Cox(NamedTuple):
    coefficients: np.ndarray
    #: (times,): the cumulative hazard where every predictor is 0.
    hazard: np.ndarray
    #: (times, 1 + predictors, 1 + predictors): of the hazard's logarithm, then the coefficients.
    covariance: np.ndarray


def fit_cox(rows: FollowUp, predictors: np.ndarray, times: np.ndarray) -> Cox:
    """Fit on ``predictors``, (rows, columns), of which there may be none. Tied times follow Efron.

    statsmodels gives no variance for the baseline, so the covariance is a sandwich of each person's influence on both.
    """
    coefficients, bread = _maximise(rows, predictors) if predictors.shape[1] else (np.zeros(0), np.zeros((0, 0)))
    steps, relative = Steps(rows.time), np.exp(predictors @ coefficients)
    events, at_risk = steps.at(rows.event), steps.remaining(relative)
    mean = steps.remaining(relative[:, None] * predictors) / at_risk[:, None]
    rate = events / at_risk
    drift = rate[:, None] * mean
    expected = steps.total(rate, rows.time)[:, None] * predictors - steps.total(drift, rows.time)
    on_coefficients = (rows.event[:, None] * (predictors - mean[steps.of_row]) - relative[:, None] * expected) @ bread
    on_hazard = (
        (rows.event / at_risk[steps.of_row])[:, None] * (rows.time[:, None] <= times)
        - relative[:, None] * steps.total(rate / at_risk, np.minimum(rows.time[:, None], times))
        - on_coefficients @ steps.total(drift, times).T
    )

    on_log_hazard, shared = ratio(rows.by_person(on_hazard), steps.total(rate, times)), rows.by_person(on_coefficients)
    influences = [np.column_stack([column, shared]) for column in on_log_hazard.T]
    hazard = steps.total(_efron_rates(events, at_risk, steps.at(relative * rows.event)), times)
    return Cox(coefficients, hazard, np.array([influence.T @ influence for influence in influences]))


def _maximise(rows: FollowUp, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, and the inverse of their information."""
    model = PHReg(rows.time, predictors, rows.event.astype(int), ties="efron")
    ridge = np.eye(predictors.shape[1]) / _PRIOR_SD**2
    best = minimize(
        lambda beta: beta @ ridge @ beta / 2 - model.loglike(beta),
        np.zeros(len(ridge)),
        jac=lambda beta: ridge @ beta - model.score(beta),
        hess=lambda beta: ridge - model.hessian(beta),
        method="trust-exact",
    )
    return best.x, np.linalg.inv(best.hess)


def _efron_rates(events: np.ndarray, at_risk: np.ndarray, leaving: np.ndarray) -> np.ndarray:
    """Events at one time leave one after another, which matters when visits fall on whole years."""
    return np.array(
        [
            (1 / (total - np.linspace(0, gone, int(count), endpoint=False))).sum()
            for count, total, gone in zip(events, at_risk, leaving, strict=True)
        ]
    )
