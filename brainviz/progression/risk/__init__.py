"""From the model's score to the risk of progression within 1, 3 and 5 years. docs/risk.md gives the method."""

from brainviz.progression.risk.apply import HORIZONS, horizons, main_horizon, risk_at, risk_curve

__all__ = ["HORIZONS", "horizons", "main_horizon", "risk_at", "risk_curve"]
