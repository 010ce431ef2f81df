"""One file as a run, and the runs of one visit as its scan."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from brainviz.cohort.cohort import Kind
from brainviz.cohort.scans.content import Content
from brainviz.cohort.scans.duplicates import fingerprint, twins
from brainviz.cohort.scans.grid import Grid
from brainviz.cohort.scans.matrices import as_correlation, as_structural, stand_in
from brainviz.cohort.scans.options import Rows, ScanOptions
from brainviz.cohort.scans.order import RegionOrder
from brainviz.cohort.scans.records import Scan, ScanGroup
from brainviz.cohort.scans.series import as_series, join_runs
from brainviz.cohort.scans.sidecars import Sidecar
from brainviz.errors import InputError

_AMBIGUOUS = {
    "correlation-like": "looks like a correlation matrix without its negative values, but could be a structural one.",
    "unclear": "is square, and could be a time series or an asymmetric structural matrix.",
}


@dataclass
class Run:
    """A file on its way to being a scan: first a ``grid``, then ``values``, unless it has a ``problem``."""

    name: str
    grid: Grid | None = None
    content: Content = "series"
    sidecar: Sidecar = field(default_factory=Sidecar)
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    fingerprint: np.ndarray = field(default_factory=lambda: np.empty(0))
    tr: float = np.nan
    notes: list[str] = field(default_factory=list)
    problem: str = ""


def convert(run: Run, kind: Kind | None, order: RegionOrder, options: ScanOptions, usual: Rows | None) -> Run:
    """Turn the run's grid into values of ``kind``, which is None if nothing has shown it.

    ``usual`` is what the rows of the cohort's other series are.
    """
    if run.grid is None:
        return run
    grid, run.grid = run.grid, None
    try:
        run.content = _settle(run.content, kind, options, grid)
        if run.content == "series":
            # DPABI's key numbers each atlas from 1, so its labels repeat where several were joined.
            if grid.columns is None and len(set(run.sidecar.labels or ())) == grid.values.shape[1]:
                grid.columns = run.sidecar.labels
            run.values = as_series(grid, order, options.rows, usual, run.sidecar.outliers)
        elif run.content == "correlation":
            run.values = as_correlation(grid, order, options.matrix_values)
        else:
            run.values = as_structural(grid, order)
    except InputError as error:
        run.problem = str(error)
        return run
    run.fingerprint, run.notes = fingerprint(run.values, run.content == "series"), grid.notes
    # A step of 1 in a CIFTI header is often only the default, so a sidecar outranks it.
    run.tr = next((round(tr, 4) for tr in (run.sidecar.tr, grid.tr) if 0.01 <= tr <= 30), options.tr or np.nan)
    return run


def _settle(content: Content, kind: Kind | None, options: ScanOptions, grid: Grid) -> Content:
    """What to read a grid as, given what it looks like and what the cohort holds."""
    if kind is None:
        cause = _AMBIGUOUS.get(content, "is among scans that could be functional or structural.")
        raise InputError(f"{cause} Say which with --kind functional or --kind structural.")
    if kind == "structural":
        if content == "correlation":
            raise InputError(
                "looks like a correlation matrix, where a structural one is needed. Give streamline counts or "
                "weights, none of them negative."
            )
        if content == "correlation-like":
            grid.notes.append("looked like correlations with the negative ones removed, but counted as structural")
        return "structural"
    if content == "structural":
        raise InputError(
            "looks like a structural matrix, or a heavily thresholded one, where a functional scan is needed. Give a "
            "time series, or its whole correlation matrix."
        )
    layout = "series" if content in ("series", "unclear") else "matrix"
    if options.layout not in (None, layout):
        raise InputError(f"looks like a {layout}, but --layout asks for a {options.layout}. Correct one or the other.")
    return "series" if layout == "series" else "correlation"


def combine(group: ScanGroup, runs: list[Run]) -> tuple[Scan, list[Run]]:
    """The visit's scan, and the runs that went into it. A run that cannot be used is left out if another can."""
    used = [run for run in runs if not run.problem]
    if not used:
        return Scan(group, runs[0].name, problem=runs[0].problem), []
    notes = [
        f"had a run left out ({run.name.rpartition('/')[2]}: {run.problem.rstrip('.')})" for run in runs if run.problem
    ]
    if len(used) > 1:
        used = _alike(used, notes)
    notes = [note for run in used for note in run.notes] + notes
    first, values, matrix = used[0], used[0].values, None
    try:
        if len(used) > 1 and first.content == "series":
            values = join_runs([run.values for run in used])
            notes.append("had several runs, which were standardised one by one and joined")
        elif len(used) > 1:
            values = np.mean([run.values for run in used], axis=0)
            notes.append("had several matrices, which were averaged")
        if first.content == "correlation":
            notes.append("came as correlations, without a time series")
            matrix, values = values, stand_in(values, notes)
    except InputError as error:
        return Scan(group, first.name, problem=str(error)), []
    moved = [run for run in used if 0 <= run.sidecar.mean_fd <= 50]
    mean_fd = (
        np.average([r.sidecar.mean_fd for r in moved], weights=[len(r.values) for r in moved]) if moved else np.nan
    )
    conversions = tuple(dict.fromkeys(filter(None, notes)))
    return Scan(group, first.name, values, matrix, first.tr, float(mean_fd), conversions), used


def _alike(runs: list[Run], notes: list[str]) -> list[Run]:
    """The runs that can be joined: series if there are any, each once, at the TR that has most frames."""
    if len({run.content for run in runs}) > 1:
        runs = [run for run in runs if run.content == "series"]
        notes.append("had a matrix beside a time series, and only the series was read")
    while copies := twins([run.fingerprint for run in runs]):
        runs = [run for at, run in enumerate(runs) if at != max(copies)]
        notes.append("had the same run twice, which was read once")
    frames: Counter[str] = Counter()
    for run in runs:
        frames[f"{run.tr:.2f}"] += len(run.values)
    if len(frames) > 1 and runs[0].content == "series":
        runs = [run for run in runs if f"{run.tr:.2f}" == frames.most_common(1)[0][0]]
        notes.append("had runs with different TRs, and only those at the TR with most frames were read")
    return runs
