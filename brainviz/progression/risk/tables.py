"""A run's risk tables, from the held-out score of each scan."""

import pandas as pd

from brainviz.progression.risk.apply import HORIZONS, risk_table, supported_years
from brainviz.progression.risk.fit import follow_up_of, horizon_table, model_table

_POINTS = ["participant_id", "timesteps", "fold", "follow_up", "label", "probability"]


def risk_tables(scans: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """``scans`` has the columns of `_POINTS`, and ``sex`` and ``site``."""
    points = scans[scans.follow_up > 0].reset_index(drop=True)
    tables = {"risk_horizons": horizon_table(follow_up_of(points))}
    supported = supported_years(tables["risk_horizons"])
    if not supported:
        return tables
    model = model_table(points, scans.fold.to_numpy())
    risks = risk_table(model, supported, points.probability, points.timesteps, points.fold)
    risks = risks[[f"risk_{years}y" for years in HORIZONS]]
    return tables | {"risk_model": model, "risk_points": points[_POINTS].join(risks)}
