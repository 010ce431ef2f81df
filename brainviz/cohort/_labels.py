"""The order of a scan's regions, from the labels in its file."""

import re
from collections.abc import Sequence

import numpy as np

from brainviz.atlas import Atlas
from brainviz.cohort._findings import quoted
from brainviz.errors import InputError

_SCHAEFER_OR_DESTRIEUX = re.compile(r"[lr]_(vis|sommot|dorsattn|salventattn|limbic|cont|default|temppar|[gs]_)")


class RegionOrder:
    """Puts the scans of one cohort in the atlas's order."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self._spellings = [[_key(name) for name in atlas.regions[column]] for column in ("atlas_label", "name")]
        self._first_unknown: list[str] | None = None
        self._seen: dict[tuple[str, ...], tuple[np.ndarray, str]] = {}

    def __call__(self, labels: Sequence[str] | None) -> tuple[np.ndarray, str]:
        """The position in the file of each of the atlas's regions, and a note on what was done, if anything."""
        if labels is None:
            return np.arange(len(self._atlas)), "had no region names, so the atlas's order was assumed"
        if (header := tuple(labels)) not in self._seen:
            self._seen[header] = self._match(header)
        return self._seen[header]

    def _match(self, labels: Sequence[str]) -> tuple[np.ndarray, str]:
        keys = [_key(label) for label in labels]
        same = np.arange(len(keys))
        for names in self._spellings:
            if keys == names:
                return same, ""
            if set(keys) == set(names) and len(set(keys)) == len(keys):
                return np.array([keys.index(name) for name in names]), "had regions in another order, sorted by name"
        names = self._spellings[0]
        misplaced = any(key != name and key in names for key, name in zip(keys, names, strict=True))
        if misplaced or all(any(map(_SCHAEFER_OR_DESTRIEUX.match, side)) for side in (keys, names)):
            at = next(at for at in range(len(keys)) if keys[at] != names[at] and (keys[at] not in names or misplaced))
            raise InputError(
                f"its region names are not those of {self._atlas.name}: number {at + 1} is {quoted(labels[at])}, not "
                f"{quoted(self._atlas.regions['atlas_label'].iloc[at])}. It may be another release, order or size of "
                "the atlas. Use the same names, or list the file's regions in regions.tsv."
            )
        if (numbers := _numbers(labels)) and sorted(numbers) != numbers:
            return np.argsort(numbers), "had numbered regions out of order, sorted by number"
        if not numbers:
            self._first_unknown = self._first_unknown or keys
            if keys != self._first_unknown:
                raise InputError("names its regions differently from the scans before it. Give all the same header.")
        return same, "had labels that are not the atlas's, so the atlas's order was assumed"


def are_names(labels: Sequence[str] | None) -> bool:
    """Whether labels name something, where 0, 1, 2 or V1, V2, V3 only count."""
    return labels is not None and not _numbers(labels)


def _numbers(labels: Sequence[str]) -> list[float]:
    """The numbers in labels that differ in nothing else; empty for any other labels."""
    parts = [re.fullmatch(r"(\D*)(\d+(?:\.\d+)?)", label) for label in labels]
    numbers = [float(part[2]) for part in parts if part]
    return numbers if len(set(numbers)) == len(labels) and len({part[1] for part in parts if part}) == 1 else []


def _key(label: str) -> str:
    """One spelling for 7Networks_LH_Vis_1 and LH_Vis_1, or for ctx_lh_G&S_subcentral and L G_and_S_subcentral."""
    key = re.sub(r"[\W_]+", "_", label.casefold().replace("&", "_and_")).strip("_")
    return re.sub(r"^(?:x?1?7networks_|ctx_)?([lr])h?_", r"\1_", key)
