"""What a grid of numbers is: a time series, a functional matrix or a structural one."""

from typing import Literal

import numpy as np

from brainviz.atlas import ATLASES, Atlas
from brainviz.cohort.scans.grid import Grid
from brainviz.errors import InputError

Content = Literal["series", "structural", "correlation", "correlation-like", "unclear"]


def classify(grid: Grid) -> Content:
    """What the numbers show themselves to be. A square of positive numbers with no symmetry is unclear."""
    values = without_blank_rows(grid)[0]
    if values.shape[0] != values.shape[1] or len(values) < 3:
        return "series"
    finite = np.nan_to_num(values.astype(float), posinf=0, neginf=0)
    apart = ~np.eye(len(values), dtype=bool)
    one, other = (np.sign(side) * np.sqrt(np.abs(side)) for side in (finite[apart], finite.T[apart]))
    triangular = not np.logical_and(one, other).any()
    mirrored = triangular or np.allclose(one, other) or np.corrcoef(one, other)[0, 1] > 0.7
    signed = (one < 0).sum() > max(2, 0.005 * one.size)
    diagonal = values.diagonal()
    if grid.holds == "weights" and not signed:
        return "structural"
    if grid.holds in ("r", "z") and mirrored and np.abs(finite[apart]).max() < 20:
        return "correlation"
    if mirrored:
        return "correlation" if signed or np.isinf(diagonal).all() else _classify_unsigned(finite)
    if signed:
        return "series"
    if grid.down:
        return "series"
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


def without_blank_rows(grid: Grid) -> tuple[np.ndarray, list[str] | None]:
    """The values and row labels, less the empty rows that keep a matrix from being square."""
    kept = ~np.isnan(grid.values).all(axis=1)
    if kept.sum() != grid.values.shape[1]:
        return grid.values, grid.rows
    return grid.values[kept], grid.rows and [grid.rows[row] for row in np.flatnonzero(kept)]


def wrong_shape(values: np.ndarray, atlas: Atlas, needed: str) -> InputError:
    fix = "Give a scan made with that atlas."
    if atlas.name in ATLASES:
        fix += " Any parcellation but Schaefer-100 (functional) or Destrieux-148 (structural) needs a regions.tsv."
    if len(atlas) < values.shape[1] <= len(values):
        fix += " If the atlas is there among other regions, say where it starts with --first-region."
    return InputError(
        f"has {values.shape[0]} rows and {values.shape[1]} columns, which does not match the atlas ({atlas.name}): "
        f"{needed}. {fix}"
    )
