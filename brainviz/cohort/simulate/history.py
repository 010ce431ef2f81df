"""When a person is seen and scanned, and how their disease runs."""

from dataclasses import dataclass

import numpy as np

from brainviz.cohort.simulate.designs import Design

MOST_SCANS = 6
#: The share of people who stay until the study ends, and the share who agree to 1, 2, ... 6 scans.
_COMPLETERS = 0.5
_SCANS_AGREED = (0.20, 0.17, 0.11, 0.07, 0.05, 0.40)
#: The time scale of the disease's growth, in months.
_GROWTH_MONTHS = 65
#: The burden that comes with MCI at entry, whether or not it progresses.
_MCI_BURDEN = 0.25


@dataclass(frozen=True)
class History:
    """One person's visits; every array is (visits,).

    Attributes
    ----------
    burden
        The disease: 0 without it, and about 1 at conversion. ``effect`` scales its mark on the scans.
    trait
        Where the person lies along the planted pattern for other reasons, in standard deviations of the population.
    """

    months: np.ndarray
    scanned: np.ndarray
    diagnoses: list[str]
    burden: np.ndarray
    trait: np.ndarray


def growing_history(rng: np.random.Generator, design: Design, progressive: bool) -> History:
    """Irregular visits, with a burden that grows toward conversion.

    Visits and onset are drawn apart from each other until they give the wanted outcome. So some stable people are
    converters whose follow-up ended first, as in a real study.
    """
    while True:
        months = draw_visits(rng, design)
        onset = draw_onset(rng, design)
        if (onset <= months[-1]) == progressive:
            break
    converted = months >= onset
    mci = rng.random() < (design.progressive if progressive else design.stable).mci
    burden = 2 / (1 + np.exp((onset - months) / _GROWTH_MONTHS)) * rng.gamma(25, 1 / 25) + _MCI_BURDEN * mci

    # One in seven healthy converters is first seen with dementia; the rest reach it after some years of MCI.
    months_of_mci = 0.0 if mci or rng.random() < 1 / 7 else rng.uniform(18, 72)
    diagnoses = np.select([months >= onset + months_of_mci, converted | mci], ["AD", "MCI"], "HC").tolist()
    trait = np.full(len(months), rng.standard_normal())
    return History(months, _draw_scanned(rng, converted), diagnoses, burden, trait)


def rate_history(rng: np.random.Generator, progressive: bool) -> History:
    """Four yearly scans and a last visit, with a burden that averages 0 over the scans and rises in converters.

    Everyone also drifts along the pattern at a rate of their own, from levels so varied that one scan says little.
    """
    months = np.arange(5) * 12.0
    time = (months - 18) / 36
    diagnoses = ["HC"] * 4 + ["MCI" if progressive else "HC"]
    trait = rng.normal(0, 3.0) + rng.normal(0, 1.2) * time
    return History(months, months < 48, diagnoses, progressive * time, trait)


def draw_visits(rng: np.random.Generator, design: Design) -> np.ndarray:
    """The months of someone's visits: 0, and at least one more."""
    end = design.months if rng.random() < _COMPLETERS else rng.uniform(design.gap, design.months)
    gaps = design.gap * np.minimum(0.4 + rng.gamma(3, 0.2, size=int(design.months)), 3)
    months = np.concatenate([[0], np.cumsum(gaps)]).round(1)
    return months[: max(2, int(np.sum(months <= end)))]


def draw_onset(rng: np.random.Generator, design: Design) -> float:
    """The month in which someone converts, which is infinite for those who never do."""
    return design.months * (1 - rng.random()) ** 0.8 if rng.random() < design.at_risk else np.inf


def _draw_scanned(rng: np.random.Generator, converted: np.ndarray) -> np.ndarray:
    """The first visit has a scan, later ones often do, and those after conversion less often."""
    attended = rng.random(len(converted)) < np.where(converted, 0.4, 0.85)
    attended[0] = True
    return attended & (np.cumsum(attended) <= 1 + rng.choice(MOST_SCANS, p=_SCANS_AGREED))
