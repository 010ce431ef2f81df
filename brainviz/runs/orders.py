"""Wrong region orders that keep enough of a scan's pattern to pass for an unusual person."""

import numpy as np

from brainviz.atlas import Atlas
from brainviz.atlas.releases import schaefer_releases


def mistaken_orders(atlas: Atlas) -> dict[str, np.ndarray]:
    """Under a description of each mistake, the region (from 0) that each column of a scan would then hold."""
    regions = np.arange(len(atlas))
    left, right = (regions[atlas.regions.hemisphere == side] for side in "LR")
    swapped = regions.copy()
    if len(left) == len(right):
        swapped[left], swapped[right] = right, left
    orders = {
        "with its hemispheres swapped": swapped,
        "sorted by name": np.argsort(atlas.regions.atlas_label.to_numpy(str)),
        "shifted one column to the right": np.roll(regions, 1),
        "shifted one column to the left": np.roll(regions, -1),
    }
    if atlas.name == "Schaefer-100":
        orders["in Schaefer's 17-network order"] = np.argsort(schaefer_releases().region_17.to_numpy())
    return orders
