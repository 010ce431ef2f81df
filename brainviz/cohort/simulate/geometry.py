"""Distances between regions."""

import numpy as np

from brainviz.atlas import Atlas


def distances(atlas: Atlas, *, mirrored: bool = False) -> np.ndarray:
    """Millimetres between centres, (regions, regions). ``mirrored`` first folds one hemisphere onto the other."""
    points = atlas.coordinates.copy()
    if mirrored:
        points[:, 0] = np.abs(points[:, 0])
    return np.linalg.norm(points[:, None] - points[None], axis=-1)
