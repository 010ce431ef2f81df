"""Knowing a structural matrix that the model should not stage: empty rows, another weighting, another region order."""

import numpy as np

from brainviz.runs.writer import Arrays

#: The measures of `_weighting`, each with what a matrix outside its usual range is told.
_WEIGHTING = (
    "The weights are spread unlike the training scans', as log, binary or FA weights would be beside counts",
    "The matrix is much denser or sparser than the training scans, as after another threshold",
    "The weights are on another scale than the training scans'",
    "The weakest connections are on another scale than the training scans', as after rescaling or a threshold",
)
#: A measure may pass its usual range by that range's width, kept between these factors.
_MARGINS = np.log([1.25, 2])
#: A region may be empty by chance unless every training scan gave it this many connections.
_FEWEST_EDGES = 3


def remember_matrices(scans: list[np.ndarray]) -> Arrays:
    """What is typical of the training ``scans``."""
    rows = np.asarray(sum(_unit_rows(scan) for scan in scans), dtype=np.float32)
    # Each scan is judged by the others' rows, as a new one will be.
    misplaced = [_misplaced(scan, rows - _unit_rows(scan)) for scan in scans]
    return {
        "weighting": np.quantile([_weighting(scan) for scan in scans], [0, 0.02, 0.98, 1], axis=0),
        "degree": np.min([np.count_nonzero(scan, axis=0) for scan in scans], axis=0),
        "rows": rows,
        "misplaced": np.quantile(misplaced, [0.98]),
    }


def screen_matrix(scan: np.ndarray, typical: Arrays, *, member: bool) -> str:
    """Why ``scan`` is far outside the training range, or ``""``.

    Recognition ignores units, so a ``member`` is still checked for a weighting that no training scan had.
    """
    empty = np.flatnonzero(~scan.any(axis=0) & (typical["degree"] >= _FEWEST_EDGES)) + 1
    if len(empty):
        listed = ", ".join(map(str, empty[:5])) + (", …" if len(empty) > 5 else "")
        return f"Rows are empty that hold connections in every training scan (region {listed}); check the parcellation."
    lowest, low, high, highest = typical["weighting"]
    margin = np.clip(high - low, *_MARGINS)
    low, high = low - margin, high + margin
    if member:
        low, high = np.minimum(low, lowest - 0.01), np.maximum(high, highest + 0.01)
    measures = _weighting(scan)
    if len(outside := np.flatnonzero((measures < low) | (measures > high))):
        return f"{_WEIGHTING[outside[0]]}; use the same tractography and weighting."
    if not member and _misplaced(scan, typical["rows"]) > 2 * typical["misplaced"][0] + 0.03:
        return "Many rows connect like other regions than their own; check the matrix's atlas and region order."
    return ""


def _weighting(scan: np.ndarray) -> np.ndarray:
    """The logs of: the mean weight over the geometric mean, the density, the total, and the weakest tenth."""
    logs = np.log(np.sort(scan[scan > 0]).astype(np.float64))
    total = np.log(np.exp(logs).sum())
    return np.array(
        [total - np.log(len(logs)) - logs.mean(), np.log(len(logs)), total, logs[: 1 + len(logs) // 10].mean()]
    )


def _unit_rows(scan: np.ndarray) -> np.ndarray:
    """Root weights, with each row at unit length."""
    return np.sqrt(scan / np.maximum(scan.sum(axis=1, keepdims=True), 1e-30))


def _misplaced(scan: np.ndarray, rows: np.ndarray) -> float:
    """The share of regions whose connections are more like another region's typical ones than like their own."""
    likeness = _unit_rows(scan) @ rows.T / np.maximum(np.linalg.norm(rows, axis=1), 1e-30)
    return float((likeness.max(axis=1) > likeness.diagonal()).mean())
