"""A grid as a structural matrix or a correlation matrix, and the series that stands in for the latter."""

from functools import cache

import numpy as np

from brainviz.cohort.scans.content import without_blank_rows, wrong_shape
from brainviz.cohort.scans.grid import Grid
from brainviz.cohort.scans.options import MatrixValues
from brainviz.cohort.scans.order import RegionOrder, are_names
from brainviz.errors import InputError

#: A stand-in has this many frames, as a usual scan does, or twice as many as it has regions.
_FRAMES = 200
#: Rounding, averaging in Fisher's z or dropping negative values leaves a matrix that no series has exactly. The root
#: mean square change in r that it takes to mend it is reported above the first of these, and refused above the second.
_NOTED_CHANGE, _REFUSED_CHANGE = 0.001, 0.03


def as_structural(grid: Grid, order: RegionOrder) -> np.ndarray:
    """(regions, regions), symmetric with a zero diagonal. Conversions are added to ``grid.notes``."""
    values = _in_order(grid, order, "a structural matrix", absent=0)
    for refused, cause, fix in (
        (~np.isfinite(grid.values), "missing or infinite", "Write 0 where two regions are not connected."),
        (grid.values < 0, "negative", "Give streamline counts or weights, not their logarithms or correlations."),
    ):
        if refused.any():
            row, column = np.argwhere(refused)[0] + 1
            raise InputError(f"has {refused.sum()} {cause} value(s), the first at row {row}, column {column}. {fix}")
    if values.diagonal().any():
        np.fill_diagonal(values, 0)
        grid.notes.append("had self-connections, which were set to zero")
    if not values.any():
        raise InputError("has no connections: every value off the diagonal is zero. Export it again, or leave it out.")
    return _symmetric(values, grid.notes)


def as_correlation(grid: Grid, order: RegionOrder, stated: MatrixValues | None) -> np.ndarray:
    """(regions, regions) Pearson's r, with NaN for a missing region. Conversions are added to ``grid.notes``."""
    values = _in_order(grid, order, "a correlation matrix", absent=np.nan).astype(float)
    diagonal = values.diagonal().copy()
    np.fill_diagonal(values, 0)
    if np.isinf(values).any():
        raise InputError("has infinite values off its diagonal, so two regions are the same. Export it again.")
    blank = np.isnan(values) & ((np.nan_to_num(values.T) == 0) | np.isnan(values.T))
    values = _symmetric(np.nan_to_num(values), grid.notes)
    live = np.count_nonzero(values, axis=0) > 0
    if live.sum() <= len(live) / 2:
        raise InputError(f"only {live.sum()} of its {len(live)} regions have values. Export it again, or leave it out.")
    within = np.ix_(live, live)
    if blank[within].any():
        raise InputError("lacks the correlation of some pairs of regions. Give the whole matrix, or the time series.")
    pairs, diagonal = values[within], diagonal[live]
    match (grid.holds if grid.holds != "weights" else None) or stated or _meaning(pairs, diagonal):
        case "z":
            if np.allclose(diagonal, 1, atol=1e-3) and np.abs(pairs).max() <= 1 and not grid.holds:
                raise InputError("has 1 on its diagonal, so it holds r, not Fisher's z. Correct --matrix-values.")
            pairs = np.tanh(pairs)
            grid.notes.append("held Fisher's z, which was turned into r")
        case "covariance":
            if not ((diagonal > 0) & np.isfinite(diagonal)).all():
                raise InputError(
                    "has no variances on its diagonal, so it holds no covariances. Correct --matrix-values."
                )
            pairs /= np.sqrt(np.outer(diagonal, diagonal))
            grid.notes.append("held covariances, which were turned into r")
    if np.abs(pairs).max() > 1.001:
        raise InputError("has values beyond ±1, so they are not correlations. Say what they are with --matrix-values.")
    if pairs.min() == 0 and (pairs == 0).sum() > len(pairs):
        grid.notes.append("had no negative correlations but some zeros, as after a threshold, which cannot be undone")
    if not live.all():
        grid.notes.append("had regions that are constant or blank, which count as missing")
    np.fill_diagonal(pairs, 1)
    matrix = np.full(values.shape, np.nan, np.float32)
    matrix[within] = pairs.clip(-1, 1)
    return matrix


def stand_in(matrix: np.ndarray, notes: list[str]) -> np.ndarray:
    """A (frames, regions) series with these correlations: the matrix's square root, mixed by a fixed basis.

    The default models see a scan only through its correlations, so they need no other path for a matrix.
    """
    live = ~np.isnan(matrix.diagonal())
    pairs = matrix[np.ix_(live, live)].astype(float)
    values, vectors = np.linalg.eigh(pairs)
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    root /= np.linalg.norm(root, axis=0)
    change = np.sqrt(np.mean(np.square(root.T @ root - pairs)))
    if change > _REFUSED_CHANGE:
        raise InputError(
            f"is far from any correlation matrix (by {change:.2f} in r), as after a threshold, or for partial "
            "correlations. Give the whole matrix of Pearson's r, or the time series."
        )
    if change > _NOTED_CHANGE:
        notes.append("had correlations that no series has exactly, which were moved slightly to ones that do")
    basis = _basis(len(matrix))
    series = np.full(basis.shape, np.nan, np.float32)
    series[:, live] = basis[:, live] @ root
    return series


@cache
def _basis(regions: int) -> np.ndarray:
    """Uncorrelated columns of mean 0 and variance 1. NumPy never changes what its legacy generator draws."""
    noise = np.random.RandomState(0).standard_normal((max(_FRAMES, 2 * regions), regions))
    basis, triangle = np.linalg.qr(noise - noise.mean(axis=0))
    return basis * np.sign(triangle.diagonal()) * np.sqrt(len(noise))


def _meaning(pairs: np.ndarray, diagonal: np.ndarray) -> MatrixValues:
    blanked = not np.nan_to_num(diagonal).any()
    # An r of 1 gives an infinite z, or a large one if rounding or clipping kept it just below 1.
    extreme = diagonal.min() > max(3.5, 2 * np.abs(pairs).max()) and (np.isinf(diagonal).any() or not np.ptp(diagonal))
    if np.isinf(diagonal).all() or extreme or (blanked and 1.001 < np.abs(pairs).max() < 5):
        return "z"
    if np.allclose(diagonal, 1, atol=1e-3):
        return "r"
    raise InputError(
        "is a functional matrix without 1 on its diagonal, so it could hold correlations, Fisher's z or covariances. "
        "Say which with --matrix-values r, z or covariance."
    )


def _in_order(grid: Grid, order: RegionOrder, noun: str, absent: float) -> np.ndarray:
    grid.values, rows = without_blank_rows(grid)
    # One side's labels serve for both, and names outrank a plain count.
    sides = [side for side in (rows, grid.columns) if are_names(side)] or [s for s in (rows, grid.columns) if s]
    square = grid.values.shape[0] == grid.values.shape[1]
    down, across = (square and order(len(grid.values), sides[end] if sides else None, grid.atlas) for end in (0, -1))
    if not down or not across:
        raise wrong_shape(grid.values, order.atlas, f"{noun} needs {len(order.atlas)} × {len(order.atlas)}")
    grid.notes += [*down.notes, *across.notes]
    return across.take(down.take(grid.values, 0, absent), 1, absent)


def _symmetric(values: np.ndarray, notes: list[str]) -> np.ndarray:
    if not np.logical_and(values, values.T).any():
        notes.append("held one triangle, which was mirrored")
        return values + values.T
    if not np.allclose(values, values.T, rtol=1e-5, atol=0):
        notes.append("had asymmetric weights, which were averaged over both directions")
    return values / 2 + values.T / 2
