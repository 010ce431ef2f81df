"""Cohorts in memory. Each person comes from a stream of their own, so any one can be drawn alone."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import MEASURES, VISIT_COLUMNS, Cohort
from brainviz.cohort.simulate.designs import DESIGNS
from brainviz.cohort.simulate.functional import functional_visits
from brainviz.cohort.simulate.person import Person
from brainviz.cohort.simulate.seeds import stream
from brainviz.cohort.simulate.settings import Simulation
from brainviz.cohort.simulate.structural import STAGES, structural_visits
from brainviz.errors import InputError


def simulate(simulation: Simulation) -> Cohort:
    """The whole cohort."""
    return simulate_people(simulation, range(cohort_size(simulation)))


def simulate_people(simulation: Simulation, indices: Iterable[int]) -> Cohort:
    """Some of the cohort's people, exactly as `simulate` gives them. Indices count from 0: ``sub-0001`` is 0."""
    size = cohort_size(simulation)
    wanted = sorted({int(index) for index in indices})
    if not wanted or wanted[0] < 0 or wanted[-1] >= size:
        raise InputError(f"{simulation.name} has {size} people. Ask for at least one, by indices from 0 to {size - 1}.")
    return _gather(simulation, members(simulation, wanted))


def example_people(simulation: Simulation, count: int, start: int = 0) -> Cohort:
    """New people from the same population, who are in no cohort.

    They cycle through the groups (progressive, stable; or SCI, MCI, ADD), so they do not have the cohort's shares.
    ``start`` skips that many, which gives further people.
    """
    if count < 1 or start < 0:
        raise InputError(f"Example people need a count from 1 and a start from 0, not {count} and {start}.")
    groups = list(_bundled_sizes(simulation))
    width = max(3, len(str(start + count)))
    people = (
        _person(simulation, f"example-{index + 1:0{width}}", groups[index % len(groups)], "example", index)
        for index in range(start, start + count)
    )
    return _gather(simulation, people)


def cohort_size(simulation: Simulation) -> int:
    """How many people the cohort has."""
    return simulation.subjects or sum(_bundled_sizes(simulation).values())


def members(simulation: Simulation, indices: Iterable[int]) -> Iterator[Person]:
    """The cohort's people at these indices, one at a time."""
    groups = _assign_groups(simulation)
    width = max(4, len(str(len(groups))))
    for index in indices:
        yield _person(simulation, f"sub-{index + 1:0{width}}", groups[index], "member", index)


def visit_rows(person: Person) -> list[dict[str, Any]]:
    """The person's rows of visits.tsv."""
    return [
        {
            "participant_id": person.participant_id,
            "file": "" if visit.scan is None else f"scans/{person.participant_id}_ses-{number:02}.tsv",
            **visit.values,
        }
        for number, visit in enumerate(person.visits, start=1)
    ]


def _person(simulation: Simulation, participant_id: str, group: str, role: str, index: int) -> Person:
    rng = stream(role, simulation.kind, simulation.design, index, simulation.seed)
    draw = functional_visits if simulation.kind == "functional" else structural_visits
    return Person(participant_id, draw(simulation, group, rng))


def _bundled_sizes(simulation: Simulation) -> dict[str, int]:
    if simulation.kind == "structural":
        return {diagnosis: stage.people for diagnosis, stage in STAGES.items()}
    design = DESIGNS[simulation.design]
    return {"progressive": design.progressive.people, "stable": design.stable.people}


def _assign_groups(simulation: Simulation) -> list[str]:
    """Everyone's group: the bundled shares as nearly as the size allows, with no group empty, in shuffled order."""
    sizes = _bundled_sizes(simulation)
    bundled = np.array(list(sizes.values()))
    counts = np.maximum(np.rint(bundled * cohort_size(simulation) / bundled.sum()), 1).astype(int)
    counts[counts.argmax()] += cohort_size(simulation) - counts.sum()
    rng = stream("groups", simulation.kind, simulation.design, simulation.seed)
    return rng.permutation(np.repeat(list(sizes), counts)).tolist()


def _gather(simulation: Simulation, people: Iterable[Person]) -> Cohort:
    rows: list[dict[str, Any]] = []
    scans: dict[int, np.ndarray] = {}
    for person in people:
        scans |= {row: visit.scan for row, visit in enumerate(person.visits, len(rows)) if visit.scan is not None}
        rows += visit_rows(person)
    visits = pd.DataFrame([{"site": ""} | row for row in rows], columns=list(VISIT_COLUMNS))
    return Cohort(
        name=simulation.name,
        kind=simulation.kind,
        atlas=simulation.atlas,
        visits=visits.astype(dict.fromkeys(("months", *MEASURES), float)),
        scans=scans,
        simulated=True,
        simulation=simulation.model_dump(mode="json"),
    )
