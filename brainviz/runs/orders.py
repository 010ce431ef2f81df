"""Wrong region orders that keep enough of a scan's pattern to pass for an unusual person."""

import numpy as np

from brainviz.atlas import Atlas

#: Each Schaefer-100 parcel's number in the 17-network release.
_SEVENTEEN = (
    "49 1 5 2 3 6 15 4 7 10 11 12 13 8 9 14 17 16 18 36 19 33 20 21 22 23 26 27 24 25 28 29 30 31 32 35 37 41 42 50 "
    "43 46 47 40 34 44 45 38 48 39 97 51 65 52 54 55 53 56 61 62 63 64 57 58 59 60 66 68 80 67 69 82 70 100 71 72 73 "
    "74 78 79 75 84 86 81 76 85 87 77 88 89 83 98 99 94 95 92 93 90 96 91"
)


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
        orders["in Schaefer's 17-network order"] = np.argsort(np.array(_SEVENTEEN.split(), dtype=int))
    return orders
