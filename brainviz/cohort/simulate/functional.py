"""A person of a functional cohort: who they are, their visits and their scans."""

from functools import lru_cache

import numpy as np

from brainviz.atlas import Atlas
from brainviz.cohort.simulate.clinical import draw_amyloid, draw_mmse
from brainviz.cohort.simulate.connectivity import population
from brainviz.cohort.simulate.designs import DESIGNS, Design
from brainviz.cohort.simulate.history import growing_history, rate_history
from brainviz.cohort.simulate.person import Visit
from brainviz.cohort.simulate.planting import planted_edges
from brainviz.cohort.simulate.seeds import stream
from brainviz.cohort.simulate.settings import Simulation
from brainviz.cohort.simulate.signals import draw_series

#: How far a planted edge moves in tangent space at a burden of 1.
EDGE_CHANGE = 0.21
#: How much everyone varies along the planted pattern, in units of burden. It sets the ceiling on any model's AUC.
TRAIT_SD = 0.48
#: An edge that only one sex has moves this much further, so that it still shows when the sexes are pooled.
ONE_SEX = 1.5

_TYPICAL_AGE = 75
_TYPICAL_FD = 0.17


def functional_visits(simulation: Simulation, outcome: str, rng: np.random.Generator) -> list[Visit]:
    """The visits of someone whose outcome is ``"stable"`` or ``"progressive"``."""
    design = DESIGNS[simulation.design]
    progressive = outcome == "progressive"
    group = design.progressive if progressive else design.stable
    # A scenario isolates one difference between the groups, so there they are alike in age and sex.
    demographics = design.stable if simulation.confound or simulation.course == "rate" else group

    rate = simulation.course == "rate"
    history = rate_history(rng, progressive) if rate else growing_history(rng, design, progressive)
    sex = "F" if rng.random() < demographics.female else "M"
    ages = np.clip(rng.normal(*demographics.age), 48, 95) + history.months / 12
    site = _draw_site(rng, design, progressive, confounded=simulation.confound == "site")
    motion = _draw_motion(rng, len(ages), restless=progressive and simulation.confound == "motion")
    mmse = draw_mmse(rng, group, history)
    amyloid = draw_amyloid(rng, design, group, history)

    shared = population(simulation.atlas)
    lasting = shared.variation(rng, edges=0.055, networks=0.15, overall=0.35)
    lasting += _site_effect(simulation.atlas, design, site)
    pattern = _pattern(simulation, sex)
    emphasis = rng.gamma(4, 1 / 4, len(pattern))
    disease = simulation.effect * pattern * (emphasis[:, None] + emphasis[None]) / 2

    visits = []
    for visit, months in enumerate(history.months):
        values = {
            "months": months,
            "diagnosis": history.diagnoses[visit],
            "sex": sex,
            "site": site,
            "age": round(ages[visit], 1),
            "mmse": mmse[visit],
        }
        scan = None
        if history.scanned[visit]:
            departure = (
                lasting
                + shared.variation(rng, edges=0.03, networks=0.13, overall=0.3)
                + (ages[visit] - _TYPICAL_AGE) * shared.ageing
                + (motion[visit] - _TYPICAL_FD) * shared.motion
                + TRAIT_SD * history.trait[visit] * pattern
                + history.burden[visit] * disease
            )
            scan = draw_series(rng, design, shared.mixing(departure), motion[visit])
            values |= {design.amyloid: amyloid[visit], "mean_fd": motion[visit], "tr": design.tr}
        visits.append(Visit(values, scan))
    return visits


def _draw_site(rng: np.random.Generator, design: Design, progressive: bool, *, confounded: bool) -> str:
    """Any site alike; if confounded, the first site has 70% of the progressive people and 20% of the stable."""
    first = (0.7 if progressive else 0.2) if confounded else 1 / len(design.sites)
    other = design.sites[rng.integers(1, len(design.sites))]
    return design.sites[0] if rng.random() < first else other


def _draw_motion(rng: np.random.Generator, visits: int, *, restless: bool) -> np.ndarray:
    """Mean framewise displacement in mm, (visits,): a habit of the person's, and the day's departure from it."""
    habit = _TYPICAL_FD * (1.7 if restless else 1) * rng.lognormal(0, 0.35)
    return np.minimum(habit * rng.lognormal(0, 0.25, visits), 0.9).round(3)


@lru_cache(maxsize=16)
def _site_effect(atlas: Atlas, design: Design, site: str) -> np.ndarray:
    """The departure that everyone scanned at this site has: the study's scanner's, and the site's own."""
    shared = population(atlas)
    scanner = shared.variation(stream("scanner", *design.sites), edges=1, networks=5, overall=10)
    return design.scanner_effect * scanner + shared.variation(
        stream("site", site), edges=0.015, networks=0.06, overall=0.1
    )


@lru_cache(maxsize=16)
def _pattern(simulation: Simulation, sex: str) -> np.ndarray:
    """The departure that a unit of burden makes in this sex, (regions, regions)."""
    pattern = np.zeros((len(simulation.atlas),) * 2)
    for a, b, affected, direction in planted_edges(simulation):
        pattern[a - 1, b - 1] = EDGE_CHANGE * direction * {"all": 1, sex: ONE_SEX}.get(affected, 0)
    return pattern + pattern.T
