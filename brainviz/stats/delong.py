"""DeLong's test of two AUCs on the same people."""

import numpy as np
from scipy.stats import norm

from brainviz.stats.metrics import placements


def delong_test(label: np.ndarray, score: np.ndarray, other: np.ndarray) -> dict[str, float]:
    """The AUC of ``score`` minus that of ``other``, with its ``z`` and two-sided ``p``."""
    positives, negatives = (a - b for a, b in zip(placements(label, score), placements(label, other), strict=True))
    difference = float(positives.mean())
    error = np.sqrt(positives.var(ddof=1) / len(positives) + negatives.var(ddof=1) / len(negatives))
    z = difference / max(error, 1e-12)
    return {"difference": difference, "z": z, "p": float(2 * norm.sf(abs(z)))}
