"""Re-implementations of the two published networks that the SDE-GNN is compared with."""

from brainviz.progression.baselines.fit import BASELINES, Fitted, fit_baseline

__all__ = ["BASELINES", "Fitted", "fit_baseline"]
