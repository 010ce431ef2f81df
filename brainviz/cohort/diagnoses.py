"""The standard diagnoses and their spellings."""

from collections.abc import Iterable
from unicodedata import normalize

_SPELLINGS = {
    "HC": ("hc", "cn", "nc", "nl", "cu", "cognitively normal", "cognitively unimpaired", "healthy control"),
    "SCI": ("sci", "scd", "smc", "subjective cognitive impairment", "subjective cognitive decline"),
    "MCI": ("mci", "emci", "lmci", "mild cognitive impairment"),
    "AD": ("ad", "add", "dementia", "ad dementia", "alzheimer's disease", "alzheimer’s disease"),
}
_STANDARD = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}

#: A move to a higher level is progression. SCI has no measurable deficit, so it shares a level with HC.
SEVERITY = {"HC": 0, "SCI": 0, "MCI": 1, "AD": 2}


def canonical(label: str) -> str:
    """The key under which two spellings of one diagnosis are equal.

    >>> canonical("Dementia"), canonical("cn"), canonical("Control")
    ('AD', 'HC', 'control')
    """
    key = " ".join(normalize("NFKC", label).casefold().split()).rstrip(".")
    return _STANDARD.get(key, key)


def standard_stages(labels: Iterable[str]) -> tuple[str, ...]:
    """Those of SCI (or else HC), MCI and AD among ``labels``, in order and as spelt there; none if fewer than two."""
    spelling = {canonical(label): label for label in labels}
    stages = tuple(spelling[key] for key in ("SCI" if "SCI" in spelling else "HC", "MCI", "AD") if key in spelling)
    return stages if len(stages) > 1 else ()
