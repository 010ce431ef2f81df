"""The Bayes factor of a correlation."""

import numpy as np
from scipy.special import hyp2f1, logsumexp

_GRID = (np.arange(4000) + 0.5) / 4000


def log10_bayes_factor(r: float, people: int) -> float:
    """The evidence for a positive correlation against none, from Pearson's ``r`` of independent people.

    This is Jeffreys's test: the exact likelihood of ``r``, averaged over a true correlation uniform on 0 to 1. It is
    one-sided because a prediction that runs against the truth is no evidence for the model.
    """

    def log_likelihood(rho: np.ndarray) -> np.ndarray:
        series = np.log(hyp2f1(0.5, 0.5, people - 0.5, (1 + rho * r) / 2))
        return (people - 1) / 2 * np.log1p(-(rho**2)) - (people - 1.5) * np.log1p(-rho * r) + series

    return float((logsumexp(log_likelihood(_GRID)) - np.log(len(_GRID)) - log_likelihood(np.zeros(1))[0]) / np.log(10))
