"""Where the atlas's regions lie in a file, from its labels, its size and its name."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brainviz.atlas import Atlas
from brainviz.atlas.releases import schaefer_releases
from brainviz.cohort._findings import quoted
from brainviz.cohort.scans.options import ScanOptions
from brainviz.cohort.scans.producers import schaefer_release
from brainviz.errors import InputError

_SCHAEFER = re.compile(r"[lr]_(vis|sommot|dorsattn|salventattn|limbic|cont|default|temppar)[a-z]*_(\w+_)?\d+$")
_DESTRIEUX = re.compile(r"[lr]_[gs]_")
#: The rows of Destrieux's 148 regions in matrices of other sizes, and whose numbering that is.
_DESTRIEUX_WITHIN = {
    150: (np.delete(np.arange(150), [41, 116]), "FreeSurfer's 150 labels"),
    164: (np.r_[0:74, 89:163], "MRtrix's 164 nodes"),
    165: (np.r_[1:75, 90:164], "MRtrix's 164 nodes and a row for unassigned streamlines"),
    198: (np.delete(np.arange(198), [*range(48), 89, 164]), "micapipe's 198 nodes"),
}
#: A header may lack this share of the atlas's labels, as when an image does not cover them.
_ABSENT = 0.1


class Placement(NamedTuple):
    """The position in the file of each of the atlas's regions (-1 if it is absent), and what to say of that."""

    positions: np.ndarray
    notes: tuple[str, ...] = ()

    def take(self, values: np.ndarray, axis: int, absent: float) -> np.ndarray:
        taken = values.take(self.positions, axis)
        taken.swapaxes(0, axis)[self.positions < 0] = absent
        return taken


class RegionOrder:
    """Puts the scans of one cohort in the atlas's order."""

    def __init__(self, atlas: Atlas, options: ScanOptions) -> None:
        self.atlas, self._options = atlas, options
        self._schaefer = atlas.name == "Schaefer-100"
        spellings = [("", atlas.regions["atlas_label"]), ("", atlas.regions["name"])]
        if self._schaefer:
            releases = schaefer_releases()
            self._from_17 = releases["region_17"].to_numpy() - 1
            spellings += [
                ("had Schaefer's names from before 2019", releases["label_before_2019"]),
                ("had Schaefer's 17-network names", releases["label_17"]),
            ]
        self._spellings = [(note, [_key(name) for name in names]) for note, names in spellings]
        self._first_unknown: list[str] | None = None
        self._seen: dict[tuple[int, tuple[str, ...], str], Placement | None] = {}

    def __call__(self, count: int, labels: Sequence[str] | None, atlas: str = "") -> Placement | None:
        """Place the atlas among ``count`` rows or columns of a file that names ``atlas``; None if they do not fit."""
        key = (count, tuple(labels or ()), atlas)
        if key not in self._seen:
            self._seen[key] = self._place(count, labels or (), atlas)
        return self._seen[key]

    def _place(self, count: int, labels: Sequence[str], atlas: str) -> Placement | None:
        parcels, networks = schaefer_release(atlas) if self._schaefer else (None, None)
        if parcels not in (None, 100):
            raise InputError(
                f"is from the atlas {atlas}, whose {parcels} parcels are not those of Schaefer-100. Give scans made "
                "with Schaefer-100, or list this atlas's regions in regions.tsv."
            )
        if are_names(labels) and (placement := self._by_name(labels)):
            return placement
        placement = self._by_position(count, labels, atlas)
        if placement is None:
            return None
        stated = self._options.region_order
        named = parcels or networks or not atlas or "schaefer" in atlas.casefold()
        if self._schaefer and not (named or stated or self._options.first_region):
            raise InputError(
                f"is from the atlas {atlas}, going by its name, and not Schaefer-100. List its regions in regions.tsv, "
                "or give --region-order schaefer-7 if they are Schaefer's after all."
            )
        if self._schaefer and (stated == "schaefer-17" or (networks == 17 and not stated)):
            return Placement(
                placement.positions[self._from_17], ("had regions in 17-network order, put in 7-network order",)
            )
        return placement

    def _by_name(self, labels: Sequence[str]) -> Placement | None:
        keys = [_key(label) for label in labels]
        at = {key: position for position, key in enumerate(keys)}
        schaefer = [key for key in keys if _SCHAEFER.match(key)]
        for note, names in self._spellings:
            if keys == names:
                return Placement(np.arange(len(keys)), (note,))
            known = set(names)
            present = [at[name] for name in names if name in at]
            distinct = len(known) == len(names) and len(present) == sum(key in known for key in keys)
            # With names both absent and unknown, an absent region may only be spelt otherwise.
            whole = len(present) == len(names) or len(keys) == len(present) >= (1 - _ABSENT) * len(names)
            if distinct and whole and known.issuperset(schaefer):
                notes = (
                    note,
                    "had regions in another order, sorted by name" * (present != sorted(present)),
                    "had regions outside the atlas, which were left out" * (len(keys) > len(present)),
                    "lacked some of the atlas's regions, which count as missing" * (len(present) < len(names)),
                )
                return Placement(np.array([at.get(name, -1) for name in names]), notes)
        if self._schaefer and len(schaefer) == 100:
            # The release of 2019 renamed parcels, and kept each in its place and network.
            names = self._spellings[-1][1]
            if [_network(schaefer[place]) for place in self._from_17] == list(map(_network, names)):
                places = np.flatnonzero([bool(_SCHAEFER.match(key)) for key in keys])
                return Placement(places[self._from_17], ("had older 17-network names, put in 7-network order",))
        self._refuse_near_misses(labels, keys, len(schaefer))
        return None

    def _refuse_near_misses(self, labels: Sequence[str], keys: list[str], schaefer: int) -> None:
        names = self._spellings[0][1]
        if self._schaefer and schaefer > len(names):
            raise InputError(
                f"names {schaefer} Schaefer parcels. Its names recur in Schaefer-100, but for other parcels. Give "
                "scans made with Schaefer-100, or list this atlas's regions in regions.tsv."
            )
        known = set(names)
        misplaced = any(key != name and key in known for key, name in zip(keys, names, strict=False))
        family = any(all(any(map(kin.match, side)) for side in (keys, names)) for kin in (_SCHAEFER, _DESTRIEUX))
        if misplaced or family:
            pairs = list(zip(keys, names, strict=False))
            at = next((at for at, (a, b) in enumerate(pairs) if a != b and (misplaced or a not in known)), None)
            cause = f"it has {len(keys)}, not {len(names)}"
            if at is not None:
                cause = f"number {at + 1} is {quoted(labels[at])}, not {quoted(self.atlas.regions['atlas_label'][at])}"
            raise InputError(
                f"its region names are not those of {self.atlas.name}: {cause}. It may be another release or size of "
                "the atlas. Use the same names, or list the file's regions in regions.tsv."
            )

    def _by_position(self, count: int, labels: Sequence[str], atlas: str) -> Placement | None:
        size, first, numbers = len(self.atlas), self._options.first_region, _numbers(labels)
        assumed = "had labels that are not the atlas's" if labels else "had no region names"
        if count == size:
            positions, note = np.arange(size), f"{assumed}, so the atlas's order was assumed"
        elif first and count >= first - 1 + size:
            positions, note = (
                np.arange(size) + first - 1,
                f"had regions {first} to {first - 1 + size} taken for the atlas",
            )
        elif self._schaefer and count == 156 and atlas.casefold().startswith("4s156"):
            positions, note = np.arange(size), "had the 56 subcortical regions of 4S156, which were left out"
        elif self.atlas.name == "Destrieux-148" and count in _DESTRIEUX_WITHIN:
            positions, whose = _DESTRIEUX_WITHIN[count]
            note = f"had the size of {whose}, of which the 148 cortical regions were kept"
            if count == 150 and self._options.region_order != "destrieux-150":
                raise InputError(
                    "is 150 × 150, which could be Destrieux with its two medial walls, or micapipe's Schaefer-100. "
                    "For Destrieux give --region-order destrieux-150; any other atlas needs a regions.tsv."
                )
        elif (1 - _ABSENT) * size <= len(numbers) and max(numbers) == size and set(numbers) < set(range(1, size + 1)):
            places = [numbers.index(label) if label in numbers else -1 for label in range(1, size + 1)]
            return Placement(np.array(places), ("lacked some of the atlas's numbers, which count as missing regions",))
        else:
            return None
        if numbers and sorted(numbers) != numbers:
            return Placement(
                np.argsort(numbers)[positions], (note, "had numbered regions out of order, sorted by number")
            )
        if labels and not numbers:
            keys = [_key(label) for label in labels]
            self._first_unknown = self._first_unknown or keys
            if keys != self._first_unknown:
                raise InputError("names its regions differently from the scans before it. Give all the same header.")
        return Placement(positions, (note,))


def are_names(labels: Sequence[str] | None) -> bool:
    """Whether labels name something, where 0, 1, 2 or V1, V2, V3 only count."""
    return bool(labels) and not _numbers(labels or ())


def _numbers(labels: Sequence[str]) -> list[float]:
    """The numbers in labels that differ in nothing else; empty for any other labels."""
    parts = [re.fullmatch(r"(\D*)(\d+(?:\.\d+)?)", label) for label in labels]
    numbers = [float(part[2]) for part in parts if part]
    return numbers if len(set(numbers)) == len(labels) and len({part[1] for part in parts if part}) == 1 else []


def _key(label: str) -> str:
    """One spelling for 7Networks_LH_Vis_1 and LH_Vis_1, or for ctx_lh_G&S_subcentral and L G_and_S_subcentral."""
    key = re.sub(r"[\W_]+", "_", label.casefold().replace("&", "_and_")).strip("_")
    return re.sub(r"^(?:(?:\w*_)?x?1?7networks_|ctx_)?([lr])h?_", r"\1_", key)


def _network(key: str) -> list[str]:
    """A Schaefer parcel's side and network. The two limbic networks had one name before 2019."""
    return re.sub(r"limbic[ab]", "limbic", key).split("_")[:2]
