"""nilearn's glass-brain outlines as polylines in MNI millimetres, read without importing nilearn."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from math import comb
from pathlib import Path
from typing import Any, Literal

import numpy as np

Drawing = Literal["side", "top"]

# Scale and offset from each drawing to MNI space. They are not public API: see nilearn.plotting.glass_brain.
_TO_MNI = {"side": ((0.38, 0.38), (-108, -70)), "top": ((0.36, 0.37), (-71, -107))}
_CURVE_STEPS = np.linspace(0, 1, 4)[:, None]
_BREAK = np.full((1, 2), np.nan)
#: How far a simplified stroke may stray, in millimetres.
_TOLERANCE = 0.25


@dataclass(frozen=True)
class Outline:
    """Each part is (points, 2), with a row of NaN after each stroke. Side: y and z. Top: x and y."""

    silhouette: np.ndarray
    folds: np.ndarray


@cache
def outline(drawing: Drawing) -> Outline:
    spec = find_spec("nilearn")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("The glass brains need nilearn's outline files. Install nilearn.")
    file = Path(spec.origin).parent / "plotting" / "glass_brain_files" / f"brain_schematics_{drawing}.json"
    scale, offset = _TO_MNI[drawing]
    strokes = [_stroke(path["items"], scale) + offset for path in json.loads(file.read_text())["paths"]]
    strokes.sort(key=lambda stroke: np.prod(np.nanmax(stroke, axis=0) - np.nanmin(stroke, axis=0)))
    return Outline(silhouette=strokes[-1], folds=np.concatenate(strokes[:-1]))


def _stroke(pieces: list[dict[str, Any]], scale: tuple[float, float]) -> np.ndarray:
    """Join the pieces that touch, and drop the points that add nothing, which keeps the browser's work small."""
    lines: list[list[np.ndarray]] = []
    for piece in pieces:
        points = _bezier(np.array(piece["pts"]))
        if lines and np.abs(lines[-1][-1][-1] - points[0]).max() <= 0.5:
            lines[-1].append(points[1:])
        else:
            lines.append([points])
    return np.concatenate([part for line in lines for part in (_simplified(np.concatenate(line) * scale), _BREAK)])


def _simplified(points: np.ndarray) -> np.ndarray:
    """Douglas and Peucker's algorithm."""
    spokes = (points - points[0]) @ (1, 1j)
    chord = spokes[-1]
    distances = np.abs(spokes - chord * (spokes / chord).real.clip(0, 1) if chord else spokes)
    if distances[farthest := distances.argmax()] <= _TOLERANCE:
        return points[[0, -1]]
    return np.concatenate([_simplified(points[: farthest + 1]), _simplified(points[farthest:])[1:]])


def _bezier(controls: np.ndarray) -> np.ndarray:
    degree = len(controls) - 1
    if degree == 1:
        return controls
    order = np.arange(degree + 1)
    weights = [comb(degree, k) for k in order] * _CURVE_STEPS**order * (1 - _CURVE_STEPS) ** (degree - order)
    return weights @ controls
