"""MMSE and amyloid over a person's visits."""

import numpy as np

from brainviz.cohort.simulate.designs import Design, Group, Spread
from brainviz.cohort.simulate.history import History

#: The MMSE points that each step in diagnosis costs, beyond the steady decline.
_STEP_POINTS = {"HC": 0.0, "MCI": 1.0, "AD": 4.0}
#: For each amyloid measure: its floor, its direction with disease, its change for a unit of burden, and its error.
_AMYLOID = {"centiloid": (-40.0, 1, 40.0, 3.0), "csf_abeta": (100.0, -1, 200.0, 30.0)}


def draw_mmse(rng: np.random.Generator, group: Group, history: History) -> np.ndarray:
    """Whole scores from 0 to 30, (visits,), which start at the group's level and fall as the burden grows."""
    deficit = _skewed(Spread(30 - group.mmse.mean, group.mmse.sd), _standing(rng, group, history))
    steps = np.array([_STEP_POINTS[diagnosis] for diagnosis in history.diagnoses])
    decline = 3 * (history.burden - history.burden[0]) + steps - steps[0]
    return np.clip(30 - deficit - decline + rng.normal(0, 0.5, len(steps)), 0, 30).round()


def draw_amyloid(rng: np.random.Generator, design: Design, group: Group, history: History) -> np.ndarray:
    """Centiloids, which rise with the burden, or CSF amyloid-beta in pg/ml, which falls; (visits,)."""
    floor, direction, change, error = _AMYLOID[design.amyloid]
    above_floor = Spread(group.amyloid.mean - floor, group.amyloid.sd)
    start = floor + _skewed(above_floor, direction * _standing(rng, group, history))
    values = start + direction * change * (history.burden - history.burden[0])
    return np.maximum(values + rng.normal(0, error, len(values)), floor).round(1)


def _standing(rng: np.random.Generator, group: Group, history: History) -> float:
    """How badly off someone is within their group at entry: mean 0, variance 1, and higher with MCI or the trait."""
    mci = ((history.diagnoses[0] == "MCI") - group.mci) / np.sqrt(group.mci * (1 - group.mci))
    return float(0.48 * mci + 0.36 * np.clip(history.trait[0], -3, 3) + 0.8 * rng.standard_normal())


def _skewed(spread: Spread, z: float) -> float:
    """The log-normal value with this mean and standard deviation at the standard score z."""
    variance = np.log1p((spread.sd / spread.mean) ** 2)
    return float(spread.mean * np.exp(np.sqrt(variance) * z - variance / 2))
