"""A run's risk tables: the survival step, and how its cross-fitted risks bear out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from brainviz.progression.risk.apply import HORIZONS, WHOLE_COHORT, risk_table, supported_years, uses_score
from brainviz.progression.risk.fit import follow_up_of, horizon_table, model_table, support
from brainviz.progression.study import FEWEST_EVENTS
from brainviz.runs.results import Tables
from brainviz.stats.metrics import Estimate
from brainviz.stats.survival import FollowUp, kaplan_meier
from brainviz.stats.survival_metrics import accuracy, calibration_slope, decisions

_POINTS = ["participant_id", "timesteps", "fold", "follow_up", "label", "probability"]
_THRESHOLDS = np.arange(1, 81) / 100
_MOST_BINS, _RISK_GROUPS = 10, 3


def risk_tables(scans: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """``scans`` has the columns of `_POINTS`, with ``sex`` and ``site``. docs/risk.md describes the tables."""
    points = scans[scans.follow_up > 0].reset_index(drop=True)
    rows = follow_up_of(points)
    horizons = horizon_table(rows)
    supported = supported_years(horizons)
    if not supported:
        return {"risk_horizons": horizons}
    model = model_table(points, scans.fold.to_numpy())
    risks = risk_table(model, supported, points.probability, points.timesteps, points.fold)
    # Without the score, risks differ only by the fold left out, and grouping people by that would show an artefact.
    tables, ranked = Tables(), uses_score(model)
    for years in supported:
        risk = risks[f"risk_{years}y"].to_numpy()
        for by, subgroup, own in _subgroups(points):
            metrics = _metrics(rows.where(own), risk[own], years, with_slope=ranked and by in WHOLE_COHORT)
            tables.add("risk_metrics", metrics, years=years, by=by, subgroup=subgroup)
        bins = np.clip(int(support(rows, years)["events"]) // FEWEST_EVENTS, 2, _MOST_BINS) if ranked else 1
        for own in _bins(risk, bins):
            observed = _observed(rows.where(own), np.array([12 * years]))
            tables.add("risk_calibration", observed, years=years, predicted=risk[own].mean(), scans=own.sum())
        months = np.arange(12 * max(supported) + 1)
        for number, own in enumerate(_bins(risk, _RISK_GROUPS if ranked else 1), start=1):
            curve = _observed(rows.where(own), months).assign(predicted=risk[own].mean())
            tables.add("risk_groups", curve, years=years, risk_group=number, months=months)
        tables.add("risk_decisions", decisions(rows, risk, 12 * years, _THRESHOLDS), years=years)
    points = points[_POINTS].join(risks[[f"risk_{years}y" for years in HORIZONS]])
    return {"risk_horizons": horizons, "risk_model": model, "risk_points": points} | tables.joined()


def _subgroups(points: pd.DataFrame) -> Iterator[tuple[str, str, np.ndarray]]:
    yield "all", "Every scan", np.arange(len(points))
    if points.timesteps.max() > 1:
        yield "first", "First scans", np.flatnonzero(points.timesteps == 1)
    for by in ("sex", "site"):
        yield from ((by, name, own) for name, own in points.groupby(by).indices.items() if name)


def _metrics(rows: FollowUp, risk: np.ndarray, years: int, with_slope: bool) -> pd.DataFrame:
    """One row a metric, or a single row that says why they are withheld."""
    counts, estimates = support(rows, years), {"": Estimate(np.nan, np.nan, np.nan)}
    if not counts["withheld"]:
        observed = kaplan_meier(rows, np.array([12 * years])).iloc[0]
        estimates = {"observed": Estimate(*observed.iloc[:3]), **accuracy(rows, risk, 12 * years)}
        if with_slope:
            estimates["slope"] = calibration_slope(rows, risk, 12 * years)
    table = pd.DataFrame([{"metric": metric, **estimate._asdict()} for metric, estimate in estimates.items()])
    return table.assign(scans=len(risk), people=counts["people"], events=counts["events"], withheld=counts["withheld"])


def _bins(risk: np.ndarray, count: int) -> list[np.ndarray]:
    """Masks of about equal size, from the lowest risks up. Equal risks stay together."""
    place = np.searchsorted(np.quantile(risk, np.arange(1, count) / count), risk)
    return [place == number for number in np.unique(place)]


def _observed(rows: FollowUp, months: np.ndarray) -> pd.DataFrame:
    """Kaplan-Meier's estimate, left empty once the last of these rows has been lost."""
    curve = kaplan_meier(rows, months).rename(columns={"risk": "observed"})
    curve.loc[(curve.at_risk == 0) & (curve.observed < 1 - 1e-9), ["observed", "ci_low", "ci_high"]] = np.nan
    return curve
