"""A person of the structural cohort: one visit, one connectome."""

from dataclasses import dataclass

import numpy as np

from brainviz.cohort.simulate.designs import Spread
from brainviz.cohort.simulate.person import Visit
from brainviz.cohort.simulate.planting import planted_regions
from brainviz.cohort.simulate.settings import Simulation
from brainviz.cohort.simulate.tracts import draw_counts

#: What a planted region's edges lose in log count at severity 1.
LOSS = 0.8
#: How much people of any stage vary along the planted pattern, in units of severity.
TRAIT_SD = 0.42


@dataclass(frozen=True)
class Stage:
    """A diagnosis: how many people have it, the range of their severity, and their age."""

    people: int
    severity: tuple[float, float]
    age: Spread


STAGES = {
    "SCI": Stage(24, (-0.1, 0.1), Spread(64, 8)),
    "MCI": Stage(46, (0.05, 0.95), Spread(66, 9)),
    "ADD": Stage(18, (0.75, 1.25), Spread(69, 9)),
}


def structural_visits(simulation: Simulation, diagnosis: str, rng: np.random.Generator) -> list[Visit]:
    """The one visit of someone with this diagnosis."""
    stage = STAGES[diagnosis]
    severity = rng.uniform(*stage.severity)
    age = np.clip(rng.normal(*stage.age), 45, 92)
    deficit = (0.8 + 7 * max(severity, 0) ** 1.5) * rng.lognormal(0, 0.3) + rng.normal(0, 0.7)
    values = {
        "months": 0.0,
        "diagnosis": diagnosis,
        "sex": "F" if rng.random() < 0.52 else "M",
        "age": round(age, 1),
        "mmse": float(np.clip(round(30 - deficit), 0, 30)),
    }

    planted = np.array(planted_regions(simulation)) - 1
    expression = rng.gamma(10, 1 / 10, len(planted))
    loss = np.full(len(simulation.atlas), 0.001 * (age - 66))
    loss[planted] += LOSS * (simulation.effect * severity * expression + rng.normal(0, TRAIT_SD))
    return [Visit(values, draw_counts(rng, simulation.atlas, loss))]
