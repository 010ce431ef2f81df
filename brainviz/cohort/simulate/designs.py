"""The two longitudinal studies. Sizes and baseline measures follow Tables S1 and S2 of the SDE-GNN paper."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Spread(NamedTuple):
    """A mean and a standard deviation."""

    mean: float
    sd: float


@dataclass(frozen=True)
class Group:
    """The stable or the progressive people of a study, at their first visit. ``female`` and ``mci`` are shares."""

    people: int
    female: float
    mci: float
    age: Spread
    mmse: Spread
    amyloid: Spread


@dataclass(frozen=True)
class Design:
    """A longitudinal study.

    Attributes
    ----------
    months, gap
        The longest follow-up, and the mean time between visits.
    at_risk
        The share of people who convert at some time, seen or not. It is set so that the share seen to convert is that
        of the progressive group, which makes the end of follow-up independent of the disease.
    scanner_effect
        How far the scanner moves each connection from the population's, in tangent space.
    """

    stable: Group
    progressive: Group
    amyloid: Literal["centiloid", "csf_abeta"]
    months: float
    gap: float
    at_risk: float
    sites: tuple[str, ...]
    tr: float
    frames: int
    scanner_effect: float


DESIGNS = {
    "discovery": Design(
        stable=Group(554, 323 / 554, 0.12, Spread(72.3, 8.2), Spread(29.1, 1.2), Spread(25.6, 31.2)),
        progressive=Group(193, 87 / 193, 0.35, Spread(74.5, 9.1), Spread(27.2, 2.5), Spread(63.3, 40.1)),
        amyloid="centiloid",
        months=105,
        gap=12,
        at_risk=0.385,
        sites=("A", "B", "C"),
        tr=2.2,
        frames=164,
        scanner_effect=0.0,
    ),
    "replication": Design(
        stable=Group(261, 143 / 261, 0.35, Spread(71.5, 7.1), Spread(27.7, 2.8), Spread(875.7, 318.8)),
        progressive=Group(33, 11 / 33, 0.60, Spread(72.9, 7.6), Spread(26.5, 2.6), Spread(725.2, 325.2)),
        amyloid="csf_abeta",
        months=54,
        gap=7,
        at_risk=0.167,
        sites=("D", "E"),
        tr=3.0,
        frames=140,
        scanner_effect=0.02,
    ),
}
