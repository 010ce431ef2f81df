"""Whether two analyses single out the same regions and connections."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Agreement(NamedTuple):
    r: float
    #: One-sided, counting the observed order as one of the permutations.
    p: float
    null: np.ndarray


def agreement(a: np.ndarray, b: np.ndarray, permutations: int, rng: np.random.Generator) -> Agreement:
    """Correlate two vectors over regions, or two symmetric matrices over region pairs, against shuffled regions.

    Edges share regions, so a matrix's rows and columns are shuffled together. Shuffling edges one by one would break
    up its hubs, and make chance agreement look far rarer than it is.
    """
    first, second = _unit(a), _unit(b)

    def correlate(order: np.ndarray) -> float:
        return float(np.vdot(first, second[order] if second.ndim == 1 else second[order][:, order]))

    r = correlate(np.arange(len(a)))
    null = np.array([correlate(rng.permutation(len(a))) for _ in range(permutations)])
    return Agreement(r, (1 + int((null >= r - 1e-12).sum())) / (1 + permutations), null)


def top_overlap(a: np.ndarray, b: np.ndarray, most: int) -> pd.DataFrame:
    """For each ``top`` up to ``most``: how many of both lists' largest values are ``shared``, and ``chance``."""
    ranks = np.maximum(*(np.argsort(np.argsort(-values, kind="stable")) for values in (a, b)))
    top = np.arange(1, min(most, len(a)) + 1)
    return pd.DataFrame({"top": top, "shared": np.searchsorted(np.sort(ranks), top), "chance": top**2 / len(a)})


def _unit(values: np.ndarray) -> np.ndarray:
    """Centred and of length 1, with a matrix's diagonal left out."""
    counted = np.ones(len(values), dtype=bool) if values.ndim == 1 else ~np.eye(len(values), dtype=bool)
    centred = np.where(counted, values - values[counted].mean(dtype=float), 0.0)
    return centred / max(float(np.linalg.norm(centred)), 1e-30)
