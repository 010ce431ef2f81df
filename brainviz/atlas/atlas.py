"""A parcellation: one row for each region."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from brainviz.atlas.names import SIDES, number_repeats, side_in_name, side_of_x
from brainviz.atlas.networks import NETWORKS

COLUMNS = ("region", "name", "atlas_label", "hemisphere", "network", "x", "y", "z")


@dataclass(frozen=True, eq=False)
class Atlas:
    """The regions of a parcellation, in the order of a scan's columns.

    Attributes
    ----------
    regions
        Indexed 0..n-1, with the columns ``region`` (counting from 1), ``name`` (plain, unique, with its side),
        ``atlas_label`` (the atlas's own), ``hemisphere`` (``"L"``, ``"R"`` or ``""``), ``network`` (``""`` if none)
        and ``x``, ``y``, ``z`` (MNI mm). The bundled atlases are shared, so copy the table before changing it.
    """

    name: str
    regions: pd.DataFrame

    def __len__(self) -> int:
        return len(self.regions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atlas) and self.name == other.name and self.regions.equals(other.regions)

    def __hash__(self) -> int:
        return hash((self.name, len(self)))

    @property
    def networks(self) -> tuple[str, ...]:
        """The networks in display order: Yeo's if they are his, else that of the table. Empty if there are none."""
        present = [network for network in self.regions["network"].unique() if network]
        if set(present) <= set(NETWORKS):
            return tuple(network for network in NETWORKS if network in present)
        return tuple(present)

    @property
    def coordinates(self) -> np.ndarray:
        """The regions' centres in MNI mm, (regions, 3)."""
        return self.regions[["x", "y", "z"]].to_numpy(dtype=float)

    @classmethod
    def from_table(cls, table: pd.DataFrame, name: str = "Custom") -> Self:
        """An atlas from a validated table with ``name``, ``x``, ``y``, ``z`` and, optionally, ``network``.

        A name that gives no side gets one from x, unless the region is on the midline, and names that then repeat are
        numbered. The original is kept as ``atlas_label``.
        """
        labels = [str(label).strip() for label in table["name"]]
        x, y, z = (table[axis].to_numpy(dtype=float) for axis in "xyz")
        sides = [side_in_name(label) or side_of_x(position) for label, position in zip(labels, x, strict=True)]
        names = [
            f"{SIDES[side]} {label}" if side and not side_in_name(label) else label
            for label, side in zip(labels, sides, strict=True)
        ]
        networks = table["network"] if "network" in table else [""] * len(table)
        columns = (
            np.arange(1, len(table) + 1),
            number_repeats(names),
            labels,
            sides,
            ["" if pd.isna(network) else str(network).strip() for network in networks],
            x,
            y,
            z,
        )
        return cls(name, pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))))
