"""What a grid of numbers is, and its conversion to the arrays that ``Cohort`` promises."""

from typing import Literal

import numpy as np

from brainviz.atlas import ATLASES, Atlas
from brainviz.cohort._grid import Grid
from brainviz.cohort._labels import RegionOrder, are_names
from brainviz.cohort._limits import MIN_FRAMES
from brainviz.errors import InputError

Content = Literal["functional", "structural", "correlation", "correlation-like", "unclear"]


def classify(grid: Grid) -> Content:
    """What the numbers show themselves to be. A square of positive numbers with no symmetry is unclear."""
    values = _without_blank_rows(grid)[0]
    if values.shape[0] != values.shape[1] or len(values) < 3:
        return "functional"
    finite = np.nan_to_num(values.astype(float), posinf=0, neginf=0)
    apart = ~np.eye(len(values), dtype=bool)
    one, other = (np.sign(side) * np.sqrt(np.abs(side)) for side in (finite[apart], finite.T[apart]))
    triangular = not np.logical_and(one, other).any()
    mirrored = triangular or np.allclose(one, other) or np.corrcoef(one, other)[0, 1] > 0.7
    signed = (one < 0).sum() > max(2, 0.005 * one.size)
    diagonal = values.diagonal()
    if mirrored:
        return "correlation" if signed or np.isinf(diagonal).all() else _classify_unsigned(finite)
    if signed:
        return "functional"
    return "unclear" if diagonal.any() else "structural"


def _classify_unsigned(values: np.ndarray) -> Content:
    """A matrix without negative values may still hold correlations or covariances."""
    present = values.any(axis=0) | values.any(axis=1)
    values = values[np.ix_(present, present)]
    pairs = np.maximum(values, values.T)
    if len(values) < 3 or np.isin(values, (0, 1)).all():
        return "structural"
    if np.allclose(values.diagonal(), 1, atol=1e-3) and values.max() < 1.001:
        return "correlation"
    # With its diagonal blanked or scaled, what is left to know it by is that it is full and positive semi-definite.
    scale = np.sqrt(np.where(values.diagonal() > 0, values.diagonal(), 1))
    pairs /= np.outer(scale, scale)
    np.fill_diagonal(pairs, 1)
    if np.median(pairs) < 0.05 or pairs.max() > 4:
        return "structural"
    lowest, *_, second, _ = np.linalg.eigvalsh(pairs)
    if pairs.all() and lowest > -0.05:
        return "correlation"
    # Fisher's z, or setting negative values to zero, leaves it only nearly so.
    return "correlation-like" if second > -4 * lowest and len(pairs) > 20 else "structural"


def as_series(grid: Grid, atlas: Atlas, order: RegionOrder) -> np.ndarray:
    """(frames, regions), with censored frames and missing regions as NaN. Conversions are added to ``grid.notes``."""
    values, labels, count = grid.values, grid.columns, len(atlas)
    square = values.shape == (count, count)
    if len(values) == count and not are_names(grid.columns) and (not square or are_names(grid.rows)):
        values, labels = values.T, grid.rows
        grid.notes.append("had regions in rows, so rows and columns were transposed")
    elif square and not are_names(labels):
        grid.notes.append("had as many frames as regions, so rows were taken for frames")
    if values.shape[1] != count:
        raise InputError(_wrong_shape(values, atlas, f"a time series needs {count} columns"))
    if np.isinf(values).any():
        frame, region = np.argwhere(np.isinf(values))[0] + 1
        raise InputError(f"frame {frame}, region {region} is infinite or too large. Extract the series again.")
    positions, note = order(labels)
    grid.notes.append(note)
    values = np.ascontiguousarray(values[:, positions])

    # A frame of zeros must not make a constant region look alive, nor a constant region hide a frame of zeros.
    empty = np.isnan(values)
    filled = ~(empty | (values == 0)).all(axis=1)
    live = np.fmax.reduce(values[filled], initial=-np.inf) > np.fmin.reduce(values[filled], initial=np.inf)
    if filled.sum() >= MIN_FRAMES and live.sum() <= count / 2:
        raise InputError(f"only {live.sum()} of its {count} regions have a signal. Extract it again, or leave it out.")
    censored = (empty | (values == 0))[:, live].all(axis=1) if live.any() else ~filled
    gaps = empty[:, live].any(axis=1) & ~censored
    usable = (~censored & ~gaps).sum()
    if usable < MIN_FRAMES:
        cause = f" ({gaps.sum()} lack a value in some regions)" if gaps.any() else ""
        raise InputError(
            f"has {usable} usable frames of {len(values)}{cause}, and a scan needs {MIN_FRAMES}. "
            "Extract it again, or leave it out."
        )
    values[censored | gaps] = np.nan
    values[:, ~live] = np.nan
    for happened, note in (
        (censored.any(), "had frames that are blank or zero in every region, which count as censored"),
        (gaps.any(), "had frames that lack a value in some regions, which were censored"),
        (not live.all(), "had regions that are constant or blank, which count as missing"),
    ):
        if happened:
            grid.notes.append(note)
    return values


def as_matrix(grid: Grid, atlas: Atlas, order: RegionOrder) -> np.ndarray:
    """(regions, regions), symmetric with a zero diagonal. Conversions are added to ``grid.notes``."""
    values, rows = _without_blank_rows(grid)
    count = len(atlas)
    if values.shape != (count, count):
        raise InputError(_wrong_shape(values, atlas, f"a structural matrix needs {count} × {count}"))
    for refused, cause, fix in (
        (~np.isfinite(values), "missing or infinite", "Write 0 where two regions are not connected."),
        (values < 0, "negative", "Give streamline counts or weights, not their logarithms or correlations."),
    ):
        if refused.any():
            row, column = np.argwhere(refused)[0] + 1
            raise InputError(f"has {refused.sum()} {cause} value(s), the first at row {row}, column {column}. {fix}")
    # One side's labels serve for both, and names outrank a plain count.
    sides = [side for side in (rows, grid.columns) if are_names(side)] or [s for s in (rows, grid.columns) if s]
    down, across = (order(sides[end] if sides else None) for end in (0, -1))
    grid.notes.append(across[1] or down[1])
    values = values[np.ix_(down[0], across[0])]
    if values.diagonal().any():
        np.fill_diagonal(values, 0)
        grid.notes.append("had self-connections, which were set to zero")
    if not values.any():
        raise InputError("has no connections: every value off the diagonal is zero. Export it again, or leave it out.")
    if not np.logical_and(values, values.T).any():
        values = values + values.T
        grid.notes.append("held one triangle, which was mirrored")
    elif not np.array_equal(values, values.T):
        values = values / 2 + values.T / 2
        grid.notes.append("had asymmetric weights, which were averaged over both directions")
    return values


def _without_blank_rows(grid: Grid) -> tuple[np.ndarray, list[str] | None]:
    """The values and row labels, less the empty rows that keep a matrix from being square."""
    kept = ~np.isnan(grid.values).all(axis=1)
    if kept.sum() != grid.values.shape[1]:
        return grid.values, grid.rows
    return grid.values[kept], grid.rows and [grid.rows[row] for row in np.flatnonzero(kept)]


def _wrong_shape(values: np.ndarray, atlas: Atlas, needed: str) -> str:
    fix = "Give a scan made with that atlas."
    if atlas.name in ATLASES:
        fix += " Any parcellation but Schaefer-100 (series) or Destrieux-148 (matrices) needs a regions.tsv."
    return (
        f"has {values.shape[0]} rows and {values.shape[1]} columns, which does not match the atlas ({atlas.name}): "
        f"{needed}. {fix}"
    )
