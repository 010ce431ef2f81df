"""A grid as the (frames, regions) series that ``Cohort`` promises."""

import re

import numpy as np

from brainviz.cohort._limits import MIN_FRAMES
from brainviz.cohort.scans.content import wrong_shape
from brainviz.cohort.scans.grid import Grid
from brainviz.cohort.scans.options import Rows
from brainviz.cohort.scans.order import RegionOrder, are_names
from brainviz.errors import InputError


def orientation(grid: Grid, count: int) -> Rows | None:
    """What the rows are, if the file's format, labels or shape show it. ``count`` is the number of regions."""
    down, across = (length == count for length in grid.values.shape)
    return _declared(grid) or (None if down == across else "regions" if down else "frames")


def _declared(grid: Grid) -> Rows | None:
    def of_regions(labels: list[str] | None) -> bool:
        return are_names(labels) or bool(labels and re.match("roi|region|parcel|node", labels[0], re.I))

    return grid.down or ("frames" if of_regions(grid.columns) else "regions" if of_regions(grid.rows) else None)


def _like_regions(values: np.ndarray) -> int:
    """2 if each column stands at a level of its own, as raw signal does; 1 if all are centred, as cleaned signal is."""
    columns = np.ma.masked_where(~np.isfinite(values) | (values == 0), values.astype(float))
    levels = columns.mean(axis=0)
    apart = np.ma.median(abs(levels - np.ma.median(levels)) / columns.std(axis=0))
    return 2 if apart > 3 else 1 if apart < 0.015 else 0


def as_series(
    grid: Grid, order: RegionOrder, stated: Rows | None, usual: Rows | None, outliers: np.ndarray | None
) -> np.ndarray:
    """(frames, regions), with censored frames and missing regions as NaN. Conversions are added to ``grid.notes``.

    What the rows are is up to the file's format and labels, then what the user ``stated``, then its shape, and last
    what is ``usual`` in the cohort. ``outliers`` flags the frames to censor.
    """
    size = min(grid.values.shape)
    corner = grid.values[:size, :size]
    if max(grid.values.shape) - size in (1, 2) and size > 2 and corner.any() and np.array_equal(corner, corner.T):
        raise InputError("is a symmetric matrix with an extra row or column, such as totals. Delete that.")
    sides = {"frames": (grid.values, grid.columns), "regions": (grid.values.T, grid.rows)}
    fitting = {
        side: placement
        for side, (values, labels) in sides.items()
        if (_declared(grid) or stated) in (None, side) and (placement := order(values.shape[1], labels, grid.atlas))
    }
    if len(fitting) > 1 and usual and len(set(grid.values.shape)) == 1:
        fitting = {usual: fitting[usual]}
    if not fitting:
        raise wrong_shape(grid.values, order.atlas, f"a time series needs {len(order.atlas)} columns")
    if len(fitting) > 1:
        raise InputError(
            f"is {' × '.join(map(str, grid.values.shape))} without region names, so its rows could be frames or "
            "regions. Say which with --rows frames or --rows regions."
        )
    ((side, placement),) = fitting.items()
    if side == "regions":
        if not (_declared(grid) or stated) and _like_regions(grid.values) > _like_regions(grid.values.T):
            rows, columns = grid.values.shape
            raise InputError(
                f"has {rows} rows, but its {columns} columns look like the regions of another atlas than "
                f"{order.atlas.name}. Describe them in regions.tsv, or give --rows regions if they are frames."
            )
        grid.notes.append("had regions in rows, so rows and columns were transposed")
    elif len(set(grid.values.shape)) == 1 and not are_names(grid.columns):
        grid.notes.append("had as many frames as regions, and rows were taken for frames")
    grid.notes += placement.notes
    values = np.ascontiguousarray(placement.take(sides[side][0], 1, np.nan))
    if np.isinf(values).any():
        frame, region = np.argwhere(np.isinf(values))[0] + 1
        raise InputError(f"frame {frame}, region {region} is infinite or too large. Extract the series again.")
    if outliers is None or not outliers.any():
        return _mark_gaps(values, grid.notes)
    return _mark_gaps(_censor(values, outliers, grid.notes), grid.notes, outliers.sum())


def join_runs(runs: list[np.ndarray]) -> np.ndarray:
    """The runs end to end, each standardised. A region that one run lacks is missing from all."""
    live = np.logical_and.reduce([~np.isnan(run).all(axis=0) for run in runs])
    if live.sum() <= len(live) / 2:
        raise InputError(f"only {live.sum()} regions have a signal in all of its runs. Leave out the worst run.")
    joined = np.full((sum(map(len, runs)), len(live)), np.nan, np.float32)
    parts = [run[:, live].astype(float) for run in runs]
    joined[:, live] = np.concatenate([(part - np.nanmean(part, axis=0)) / np.nanstd(part, axis=0) for part in parts])
    return joined


def _censor(values: np.ndarray, outliers: np.ndarray, notes: list[str]) -> np.ndarray:
    """XCP-D either interpolates the flagged frames or deletes them. Both become censored frames in their places."""
    if len(values) not in (len(outliers), (~outliers).sum()):
        raise InputError(
            f"has {len(values)} frames, but the outlier flags beside it are for {len(outliers)}, of which "
            f"{outliers.sum()} are flagged. Give the two files as the pipeline wrote them."
        )
    whole = len(values) == len(outliers)
    notes.append(f"had frames {'flagged' if whole else 'deleted'} as outliers, which count as censored")
    censored = np.full((len(outliers), values.shape[1]), np.nan, np.float32)
    censored[~outliers] = values[~outliers] if whole else values
    return censored


def _mark_gaps(values: np.ndarray, notes: list[str], flagged: int = 0) -> np.ndarray:
    count = values.shape[1]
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
        (censored.sum() > flagged, "had frames that are blank or zero in every region, which count as censored"),
        (gaps.any(), "had frames that lack a value in some regions, which were censored"),
        (not live.all(), "had regions that are constant or blank, which count as missing"),
    ):
        if happened:
            notes.append(note)
    return values
