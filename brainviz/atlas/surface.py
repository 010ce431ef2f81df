"""The bundled atlases on the fsaverage5 surface."""

from functools import cache

import numpy as np

from brainviz.atlas.bundled import ATLASES, DATA


@cache
def vertex_regions(atlas_name: str) -> np.ndarray | None:
    """The region of each fsaverage5 vertex, or None for an atlas that is not bundled.

    Returns
    -------
    A read-only (20484,) array: the left hemisphere, then the right. Regions count from 1, and 0 is the medial wall.
    """
    if atlas_name not in ATLASES:
        return None
    labels = np.load(DATA / f"{atlas_name}.fsaverage5.npy").astype(int)
    labels.flags.writeable = False
    return labels
