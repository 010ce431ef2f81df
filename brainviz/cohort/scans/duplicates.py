"""Knowing one scan again in another format, precision, scale or form."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy

_PROJECTIONS = 16
#: Two scans are one when their connectivity differs by less than this share of its spread. Rounding r to two decimals
#: moves it by about 0.015.
_SAME = 0.03
#: With fewer regions than this, different scans come that near by chance, so only the last digits may differ.
_FEW_REGIONS, _SAME_IF_FEW = 10, 1e-5


def fingerprint(values: np.ndarray, series: bool) -> np.ndarray:
    """A few projections of a scan's connectivity, scaled so that those of one scan lie within 1 of each other."""
    if series:
        values = np.nan_to_num(values[~np.isnan(values).all(axis=1)].astype(float))
        values -= values.mean(axis=0)
        values /= np.maximum(np.linalg.norm(values, axis=0), 1e-300)
        values = values.T @ values
    pairs = np.nan_to_num(values.astype(float))
    few = len(pairs) < _FEW_REGIONS
    np.fill_diagonal(pairs, 0)
    if not few:
        live = pairs.any(axis=0)
        pairs -= pairs.sum() / max(live.sum() * (live.sum() - 1), 1) * np.outer(live, live)
        np.fill_diagonal(pairs, 0)
    left, right = _directions(len(pairs))
    scale = np.linalg.norm(pairs) * np.sqrt(_PROJECTIONS) * (_SAME_IF_FEW if few else _SAME)
    return np.einsum("pr,pr->p", left @ pairs, right) / max(scale, 1e-300)


def twins(fingerprints: Sequence[np.ndarray]) -> dict[int, int]:
    """For each scan that is there more than once, the position of another copy."""
    if len(fingerprints) < 2:
        return {}
    distances, nearest = scipy.spatial.KDTree(fingerprints).query(fingerprints, k=2, distance_upper_bound=1)
    return {int(at): int(nearest[at][int(nearest[at, 0] == at)]) for at in np.flatnonzero(distances[:, 1] < 1)}


def count_known(fingerprints: Sequence[np.ndarray], known: Sequence[np.ndarray]) -> int:
    """How many of the scans are among the ``known`` ones."""
    return int((scipy.spatial.KDTree(known).query(fingerprints, distance_upper_bound=1)[0] < 1).sum())


@cache
def _directions(regions: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=(2, _PROJECTIONS, regions))
