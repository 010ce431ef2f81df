"""Reading the scans of a cohort: the same steps for a pipeline's folder, a cohort's folder and uploads."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from brainviz.atlas import Atlas, load_atlas
from brainviz.cohort._findings import Findings
from brainviz.cohort._regions import find_regions
from brainviz.cohort._text import read_bytes
from brainviz.cohort.cohort import Kind
from brainviz.cohort.scans.content import classify
from brainviz.cohort.scans.duplicates import twins
from brainviz.cohort.scans.files import read_grid
from brainviz.cohort.scans.options import Rows, ScanOptions
from brainviz.cohort.scans.order import RegionOrder
from brainviz.cohort.scans.records import Scan, ScanGroup, ScanSet
from brainviz.cohort.scans.runs import Run, combine, convert
from brainviz.cohort.scans.series import orientation
from brainviz.cohort.scans.sidecars import Sidecars
from brainviz.errors import InputError

DEFAULT_ATLASES: dict[Kind, str] = {"functional": "Schaefer-100", "structural": "Destrieux-148"}


def read_scans(
    groups: Sequence[ScanGroup],
    options: ScanOptions | None = None,
    root: Path = Path(),
    progress: Callable[[int, int], None] | None = None,
    *,
    atlas: Atlas | None = None,
    contents: Mapping[Path, bytes] | None = None,
) -> ScanSet:
    """Read each group's runs into one scan. A scan that cannot be used gets a ``problem``, and the rest are read.

    Parameters
    ----------
    groups
        Their files are opened as they are given, and named in messages relative to ``root``.
    root
        The folder whose regions.tsv, if it has one, gives the atlas when ``atlas`` does not.
    progress
        Called after each file with the number read so far and the total.
    contents
        The files' bytes, to read in place of the disk.

    Raises
    ------
    InputError
        Only for a faulty regions.tsv.
    """
    options, root = options or ScanOptions(), Path(root).expanduser()
    if atlas is None and contents is None:
        findings = Findings()
        atlas = find_regions(root, findings)
        findings.raise_problems()
    sizes = [len(atlas)] if atlas else [len(load_atlas(name)) for name in DEFAULT_ATLASES.values()]
    sidecars, total = Sidecars(), sum(len(group.files) for group in groups)
    runs: list[Run] = []
    for named, file in ((group.atlas, file) for group in groups for file in group.files):
        run = Run((file.relative_to(root) if file.is_relative_to(root) else file).as_posix())
        try:
            grid = read_grid(file, read_bytes(file) if contents is None else contents[file], sizes, options)
            if not (grid.atlas or options.region_order):  # a folder's name says less than the user does
                grid.atlas = named
            if contents is None:
                run.sidecar = sidecars(file)
            run.grid, run.content = grid, classify(grid)
        except InputError as error:
            run.problem = str(error)
        runs.append(run)
        if progress:
            progress(len(runs), total)

    notes = []
    kind = _decide_kind(runs, options, atlas)
    if atlas is None:
        atlas = load_atlas(DEFAULT_ATLASES[kind or "functional"])
        notes.append(f"There is no regions.tsv, so the atlas was taken to be {atlas.name}.")
    if not options.rows:
        _mark_other_atlases(runs, len(atlas))
    order, rows = RegionOrder(atlas, options), _usual_rows(runs, len(atlas))
    waiting, scans, prints = deque(runs), [], []
    runs.clear()  # so that a large cohort is never held twice
    for position, group in enumerate(groups):
        own = [convert(waiting.popleft(), kind, order, options, rows) for _ in group.files]
        scan, used = combine(group, own)
        scans.append(scan)
        prints += [(position, run.name, run.fingerprint) for run in used]
    return ScanSet(kind or "functional", atlas, _refuse_twins(scans, prints), notes)


def _decide_kind(runs: Sequence[Run], options: ScanOptions, atlas: Atlas | None) -> Kind | None:
    """The kind of most scans. Where none is clear, only the size of Destrieux's matrices decides."""
    if options.kind:
        return options.kind
    if options.layout == "series" or options.rows or options.matrix_values:
        return "functional"
    votes = Counter(run.content for run in runs if run.grid)
    functional = votes["series"] + votes["correlation"]
    if votes["correlation-like"] > functional + votes["structural"]:
        return None
    if functional or votes["structural"]:
        return "structural" if votes["structural"] > functional else "functional"
    other_size = any(len(run.grid.values) != len(load_atlas("Schaefer-100")) for run in runs if run.grid)
    return "structural" if options.layout == "matrix" or (atlas is None and other_size) else None


def _mark_other_atlases(runs: Sequence[Run], regions: int) -> None:
    """Among series of 116 columns and many lengths, one of 100 frames is not Schaefer-100 on its side."""
    by_width = defaultdict(list)
    for run in runs:
        if run.grid and run.content == "series" and run.grid.values.shape[1] != regions:
            by_width[run.grid.values.shape[1]].append(run.grid)
    for grids in by_width.values():
        lengths = Counter(len(grid.values) for grid in grids)
        if len(lengths) > 2 and lengths[regions] < len(grids) / 2:
            for grid in grids:
                grid.down = grid.down or "frames"


def _usual_rows(runs: Sequence[Run], regions: int) -> Rows | None:
    """The way round that all other series are, which settles one that has as many frames as regions."""
    seen = {orientation(run.grid, regions) for run in runs if run.grid and run.content == "series"} - {None}
    return seen.pop() if len(seen) == 1 else None


def _refuse_twins(scans: list[Scan], prints: Sequence[tuple[int, str, np.ndarray]]) -> list[Scan]:
    """One scan under two people would leak between folds, and under two visits would pass for stability.

    Nothing shows whose it is, so neither keeps it.
    """
    for at, other in twins([fingerprint for *_, fingerprint in prints]).items():
        (position, name, _), (twin, twin_name, _) = prints[at], prints[other]
        first, second = (scans[place].group.participant for place in sorted((position, twin)))
        same = "is listed twice" if name == twin_name else f"holds the same scan as {twin_name}"
        whom = f"two visits of {first}" if first == second else f"{first} and {second}"
        problem = f"{same}, for {whom}. Give each visit its own scan, or none."
        scans[position] = replace(scans[position], name=name, values=None, matrix=None, problem=problem)
    return scans
