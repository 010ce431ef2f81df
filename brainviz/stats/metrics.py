"""Classification metrics with 95% intervals."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import binomtest, norm, rankdata


class Estimate(NamedTuple):
    value: float
    ci_low: float
    ci_high: float


def placements(label: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each positive, the share of negatives it beats; for each negative, the share of positives that beat it.

    Ties count half. Either array's mean is the AUC, and their variances give DeLong's standard error.
    """
    positive = label.astype(bool)
    rank = rankdata(score)
    beaten_by_positive = rank[positive] - rankdata(score[positive])
    beaten_by_negative = rank[~positive] - rankdata(score[~positive])
    return beaten_by_positive / (~positive).sum(), 1 - beaten_by_negative / positive.sum()


def auc(label: np.ndarray, score: np.ndarray) -> Estimate:
    """The area under the ROC curve, with DeLong's interval taken on the logit scale."""
    positives, negatives = placements(label, score)
    value = float(positives.mean())
    if value in (0, 1):
        # DeLong's variance is zero here. The smaller class gives that many independent pairs, all ordered one way.
        pairs = min(len(positives), len(negatives))
        return proportion(np.full(pairs, bool(value)))
    variance = positives.var(ddof=1) / len(positives) + negatives.var(ddof=1) / len(negatives)
    margin = norm.ppf(0.975) * np.sqrt(variance) / (value * (1 - value))
    return Estimate(value, float(expit(logit(value) - margin)), float(expit(logit(value) + margin)))


def proportion(hits: np.ndarray) -> Estimate:
    """The share of true values, with Wilson's interval."""
    interval = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return Estimate(float(hits.mean()), float(interval.low), float(interval.high))


def metrics_table(label: np.ndarray, probabilities: pd.DataFrame) -> pd.DataFrame:
    """AUC, and accuracy, sensitivity and specificity above a probability of 0.5, for each column's model."""
    positive = label.astype(bool)
    rows = []
    for model, probability in probabilities.items():
        right = (probability.to_numpy() > 0.5) == positive
        estimates = {
            "auc": auc(label, probability.to_numpy()),
            "accuracy": proportion(right),
            "sensitivity": proportion(right[positive]),
            "specificity": proportion(right[~positive]),
        }
        rows += [{"model": model, "metric": metric, **estimate._asdict()} for metric, estimate in estimates.items()]
    return pd.DataFrame(rows).assign(people=len(label), events=int(positive.sum()))
