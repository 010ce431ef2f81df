"""What the files beside a scan say of it: its TR, the head's motion, and which frames to censor."""

import io
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from brainviz.cohort._text import read_bytes
from brainviz.cohort.scans.names import FileName
from brainviz.errors import InputError

#: The entities that say which acquisition a file comes from.
_ACQUISITION = ("sub", "ses", "task", "acq", "ce", "rec", "dir", "run", "echo", "feature")
_DISPLACEMENT = "framewise_displacement"


@dataclass(frozen=True)
class Sidecar:
    """``outliers`` is True for each frame to censor, and ``labels`` has the atlas's number for each column."""

    tr: float = np.nan
    mean_fd: float = np.nan
    outliers: np.ndarray | None = None
    labels: list[str] | None = None


class Sidecars:
    """Finds each scan's sidecars, listing each folder once."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[tuple[str, ...], list[FileName]]] = {}

    def __call__(self, scan: Path) -> Sidecar:
        if scan.parent not in self._folders:
            self._folders[scan.parent] = defaultdict(list)
            for name in (FileName.of(path.name) for path in sorted(scan.parent.iterdir())):
                self._folders[scan.parent][_acquisition(name)].append(name)
        own = FileName.of(scan.name)
        # The files that share most of the scan's entities come last, and so have the last word.
        names = sorted(
            self._folders[scan.parent][_acquisition(own)],
            key=lambda name: (len(name.entities.items() & own.entities.items()), name.stem == own.stem),
        )
        fields: dict[str, float] = {}
        outliers = labels = None
        mean_fd = np.nan
        for name in names:
            path = scan.with_name(name.text)
            if name.extension == ".json" and (name.stem == own.stem or name.suffix in ("bold", "timeseries")):
                fields |= _numbers(path)
            elif name.text.endswith("_outliers.tsv"):
                outliers = _column(path, _DISPLACEMENT) > 0
            elif name.text.endswith(("_motion.tsv", "_desc-confounds_timeseries.tsv")):
                mean_fd = pd.Series(_column(path, _DISPLACEMENT, needed=False)).mean()
            elif name.text.startswith("ROI_OrderKey_") and name.extension == ".tsv":
                labels = [f"{label:g}" for label in _column(path, "Label in Mask", needed=False)]
        tr = fields.get("RepetitionTime") or 1 / (fields.get("SamplingFrequency") or np.nan)
        mean_fd = fields.get("MeanFramewiseDisplacement", fields.get("FDMean", mean_fd))
        return Sidecar(tr, mean_fd, outliers, labels)


def _acquisition(name: FileName) -> tuple[str, ...]:
    if "sub" in name.entities:
        return tuple(name.entities.get(key, "") for key in _ACQUISITION)
    return (name.stem.removeprefix("ROISignals_").removeprefix("ROI_OrderKey_"),)


def _numbers(path: Path) -> dict[str, float]:
    """The numeric fields of a JSON file. One that cannot be read says nothing, since a scan can do without them."""
    try:
        return {key: value for key, value in json.loads(read_bytes(path)).items() if type(value) in (int, float)}
    except (InputError, ValueError, AttributeError, RecursionError):
        return {}


def _column(path: Path, column: str, needed: bool = True) -> np.ndarray:
    try:
        return pd.read_csv(io.BytesIO(read_bytes(path)), sep="\t", usecols=[column], dtype=float)[column].to_numpy()
    except (InputError, ValueError):
        if needed:
            raise InputError(f"{path.name}, beside it, has no readable column {column}. Restore that file.") from None
        return np.empty(0)
