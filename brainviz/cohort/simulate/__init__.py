"""Seeded cohorts with a planted disease. docs/simulator.md describes the model."""

from brainviz.cohort.simulate.draw import example_people, simulate, simulate_people
from brainviz.cohort.simulate.planting import PlantedTruth, planted_truth
from brainviz.cohort.simulate.settings import BUNDLED, Simulation
from brainviz.cohort.simulate.write import write_simulation

__all__ = [
    "BUNDLED",
    "PlantedTruth",
    "Simulation",
    "example_people",
    "planted_truth",
    "simulate",
    "simulate_people",
    "write_simulation",
]
