"""Reading risks off a run's survival model. It needs only tables that an export keeps."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from brainviz.runs.run import Run
from brainviz.stats.survival import risk_interval

#: In years.
HORIZONS = (1, 3, 5)
#: The values of ``by`` in risk_metrics.tsv that take in everyone: every scan, and first scans.
WHOLE_COHORT = ("all", "first")
TERMS = ("baseline", "score", "scans")
#: The columns of risk_model.tsv that hold the covariance of `TERMS`, and their places in that matrix.
COVARIANCES = {f"cov_{TERMS[a]}_{TERMS[b]}": (a, b) for a, b in combinations_with_replacement(range(len(TERMS)), 2)}

_MAIN_YEARS = 3
_MOST_FITS = 10
_SUREST = 1e-4
_NO_FORECAST = "This run tells diagnoses apart and does not forecast progression, so it has no risk by horizon."


def horizons(run: Run) -> pd.DataFrame:
    """For each horizon in ``years``: the cohort's ``base_rate`` with its interval, or why it is ``withheld``."""
    if run.manifest.kind != "progression" or run.manifest.settings.contrast:
        return pd.DataFrame({"years": HORIZONS}).assign(
            base_rate=np.nan, ci_low=np.nan, ci_high=np.nan, withheld=_NO_FORECAST
        )
    return run.table("risk_horizons")


def risk_at(run: Run, probability: ArrayLike, timesteps: ArrayLike, fold: ArrayLike) -> pd.DataFrame:
    """``risk_1y``, ``risk_1y_low``, ``risk_1y_high`` and so on for each input, or NaN where there is none to give.

    ``probability`` is the model's, from ``timesteps`` scans. ``fold`` held the person out, or is 0 for a new person.
    """
    supported = supported_years(horizons(run))
    return risk_table(run.table("risk_model") if supported else None, supported, probability, timesteps, fold)


def risk_curve(run: Run, probability: float, timesteps: int, fold: int) -> pd.DataFrame:
    """One person's risk month by month, beside the cohort's. It has no rows when every horizon is withheld."""
    supported = supported_years(horizons(run))
    if not supported:
        return pd.DataFrame(columns=["months", "risk", "low", "high", "base_rate"], dtype=float)
    model = run.table("risk_model")
    fit = model[(model.fold == fit_of(fold)) & (model.months <= 12 * max(supported))]
    risk, low, high = _risk(fit, predictors(probability, timesteps))
    curve = {"months": fit.months, "risk": risk, "low": low, "high": high, "base_rate": fit.base_rate}
    return pd.DataFrame(curve).reset_index(drop=True)


def supported_years(table: pd.DataFrame) -> list[int]:
    """The years of `horizons` that are not withheld."""
    return table.years[table.withheld == ""].tolist()


def main_horizon(run: Run) -> int | None:
    """The horizon to show first: three years, or the nearest that is not withheld."""
    return min(supported_years(horizons(run)), key=lambda years: abs(years - _MAIN_YEARS), default=None)


def uses_score(model: pd.DataFrame, fold: int = 0) -> bool:
    """Whether the fit without ``fold`` found the score to predict. If the fit on everyone did not, none uses it."""
    return bool(model.score[model.fold == fit_of(fold)].any())


def fit_of(fold: ArrayLike) -> np.ndarray:
    """Which fit leaves out a fold. Folds beyond the tenth share fits, so that leave-one-out stays quick."""
    fold = np.asarray(fold, dtype=int)
    return np.where(fold > 0, (fold - 1) % _MOST_FITS + 1, 0)


def predictors(probability: ArrayLike, timesteps: ArrayLike) -> np.ndarray:
    """(rows, 2): the score's log odds, and the number of scans after the first."""
    score = logit(np.clip(np.asarray(probability, dtype=float), _SUREST, 1 - _SUREST))
    return np.column_stack(np.broadcast_arrays(score, np.asarray(timesteps, dtype=float) - 1))


def risk_table(
    model: pd.DataFrame | None, supported: list[int], probability: ArrayLike, timesteps: ArrayLike, fold: ArrayLike
) -> pd.DataFrame:
    """`risk_at`, given the model's table and the horizons that it supports."""
    values = predictors(probability, timesteps)
    fits = np.broadcast_to(fit_of(fold), len(values))
    columns: dict[str, np.ndarray] = {}
    for years in HORIZONS:
        estimate = (np.full(len(values), np.nan),) * 3
        if model is not None and years in supported:
            estimate = _risk(model[model.months == 12 * years].set_index("fold").loc[fits], values)
        columns |= {f"risk_{years}y{end}": part for end, part in zip(("", "_low", "_high"), estimate, strict=True)}
    return pd.DataFrame(columns)


def _risk(fit: pd.DataFrame, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Element by element, so that a row's result never depends on the others."""
    terms = (1, np.clip(values[:, 0], fit.score_low.to_numpy(), fit.score_high.to_numpy()), values[:, 1])
    hazard = fit.hazard.to_numpy() * np.exp(fit.score.to_numpy() * terms[1] + fit.scans.to_numpy() * terms[2])
    parts = [(1 + (a != b)) * fit[name].to_numpy() * terms[a] * terms[b] for name, (a, b) in COVARIANCES.items()]
    return risk_interval(hazard, sum(parts[1:], parts[0]))
