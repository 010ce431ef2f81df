"""Estimates from censored follow-up, where one person may give several rows."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri


class FollowUp(NamedTuple):
    """For each row, the time to its event or to the end of observation, which of the two it was, and whose it is."""

    time: np.ndarray
    event: np.ndarray
    person: np.ndarray

    def where(self, rows: np.ndarray) -> Self:
        return self._replace(time=self.time[rows], event=self.event[rows], person=self.person[rows])

    def until(self, end: float) -> Self:
        """As if observation had stopped at ``end``."""
        return self._replace(time=np.minimum(self.time, end), event=self.event & (self.time <= end))

    def by_person(self, values: np.ndarray) -> np.ndarray:
        """Each person's sum of ``values``, (rows, columns)."""
        return pd.DataFrame(values).groupby(self.person).sum().to_numpy()

    def people(self, rows: np.ndarray) -> int:
        return len(set(self.person[rows]))


class Steps:
    """The distinct times of some rows, which is where every estimate here changes."""

    def __init__(self, time: np.ndarray) -> None:
        self.times, self.of_row = np.unique(time, return_inverse=True)

    def at(self, values: np.ndarray) -> np.ndarray:
        """The sum of ``values`` over the rows that end at each time."""
        sums = np.zeros((len(self.times), *values.shape[1:]))
        np.add.at(sums, self.of_row, values.astype(float))
        return sums

    def remaining(self, values: np.ndarray) -> np.ndarray:
        """The sum of ``values`` over the rows still observed at each time."""
        return self.at(values)[::-1].cumsum(0)[::-1]

    def total(self, increments: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The sum of ``increments``, one for each step, up to and including each of ``times``."""
        sums = np.concatenate([np.zeros((1, *increments.shape[1:])), increments.cumsum(0)])
        return sums[np.searchsorted(self.times, times, side="right")]


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """``top / bottom``, and 0 where ``bottom`` is."""
    return top / np.where(bottom == 0, np.inf, bottom)


def risk_interval(hazard: np.ndarray, log_variance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The risk that a cumulative hazard implies, and its 95% interval from the variance of the hazard's logarithm."""
    margin = np.exp(ndtri(0.975) * np.sqrt(np.maximum(log_variance, 0)))
    return -np.expm1(-hazard), -np.expm1(-hazard / margin), -np.expm1(-hazard * margin)


def kaplan_meier(rows: FollowUp, times: np.ndarray) -> pd.DataFrame:
    """The ``risk`` of the event by each of ``times``, its 95% interval, and the rows still ``at_risk``.

    The variance sums each person's influence, which is Greenwood's formula when everyone has one row. With no event
    yet, the upper end is the exact binomial one for the people still observed.
    """
    steps = Steps(rows.time)
    events, at_risk = steps.at(rows.event), steps.remaining(np.ones(len(rows.time)))
    hazard = steps.total(-np.log(np.maximum(1 - events / at_risk, 1e-12)), times)
    jump = ratio(np.ones(len(events)), at_risk - events)
    own = (rows.event * jump[steps.of_row])[:, None] * (rows.time[:, None] <= times)
    influence = own - steps.total(jump * events / at_risk, np.minimum(rows.time[:, None], times))
    risk, low, high = risk_interval(hazard, ratio((rows.by_person(influence) ** 2).sum(0), hazard**2))
    observed = rows.time[:, None] >= times
    exact = 1 - 0.025 ** (1 / np.maximum((rows.by_person(observed) > 0).sum(0), 1))
    high = np.where(hazard == 0, exact, high)
    return pd.DataFrame({"risk": risk, "ci_low": low, "ci_high": high, "at_risk": observed.sum(0)})


def censoring_weights(rows: FollowUp, horizon: float, count: np.ndarray | None = None) -> np.ndarray:
    """How many rows each one stands for at ``horizon``: none if it was lost before, and more than itself otherwise.

    The weighted share of events equals the Kaplan-Meier risk. ``count``, (rows, samples), is how often each row
    occurs in each sample, and the result has its shape. By default there is one sample, of every row.
    """
    time, event, _ = rows.until(horizon)
    steps, count = Steps(time), np.ones((len(time), 1)) if count is None else count
    lost = (~event & (time < horizon))[:, None]
    kept = np.cumprod(1 - ratio(steps.at(count * lost), steps.remaining(count) - steps.at(count * event[:, None])), 0)
    return ratio(count * ~lost, np.vstack([np.ones_like(kept[:1]), kept])[steps.of_row])
