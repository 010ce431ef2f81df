"""Settings, seeds and planted truth."""

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from brainviz.cohort.cohort import VISIT_COLUMNS
from brainviz.cohort.simulate import BUNDLED, Simulation, example_people, planted_truth, simulate, simulate_people
from brainviz.errors import InputError
from tests.simulate.measure import outcomes

both_kinds = pytest.mark.parametrize("kind", ["functional", "structural"])


def fingerprints(cohort):
    return [scan.tobytes() for scan in cohort.scans.values()]


@pytest.mark.parametrize(
    "settings",
    [
        {"subjects": 3},
        {"effect": -1},
        {"effect": float("nan")},
        {"seed": -1},
        {"kind": "diffusion"},
        {"kind": "structural", "confound": "site"},
        {"subject": 10},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Simulation(**settings)


@pytest.mark.parametrize("name", BUNDLED)
def test_the_smallest_cohort_has_every_group_and_records_its_settings(name):
    simulation = BUNDLED[name].model_copy(update={"subjects": 4})
    cohort = simulate(simulation)
    people = outcomes(cohort)
    assert len(people) == 4
    if cohort.kind == "structural":
        assert set(people["diagnosis"]) == {"SCI", "MCI", "ADD"}
    else:
        assert people["progress"].sum() == 1
    assert tuple(cohort.visits) == VISIT_COLUMNS
    assert cohort.simulated and Simulation(**cohort.simulation) == simulation


@both_kinds
def test_any_one_person_can_be_drawn_alone(kind):
    simulation = Simulation(kind=kind, subjects=8, seed=3)
    whole, part = simulate(simulation), simulate_people(simulation, [5, 2])
    rows = whole.visits[whole.visits["participant_id"].isin(["sub-0003", "sub-0006"])]
    pd.testing.assert_frame_equal(part.visits, rows.reset_index(drop=True))
    assert fingerprints(part) == [whole.scans[row].tobytes() for row in rows.index if row in whole.scans]


@pytest.mark.parametrize("indices", [[], [-1], [8]])
def test_people_outside_the_cohort_are_refused(indices):
    with pytest.raises(InputError, match="from 0 to 7"):
        simulate_people(Simulation(subjects=8), indices)


@both_kinds
def test_seeds_and_examples_share_nobody(kind):
    first, second = (Simulation(kind=kind, subjects=6, seed=seed) for seed in (1, 2))
    cohorts = [simulate(first), simulate(second), example_people(first, 3), example_people(first, 3, start=3)]
    scans = [scan for cohort in cohorts for scan in fingerprints(cohort)]
    assert len(set(scans)) == len(scans)
    assert fingerprints(example_people(first, 6)) == fingerprints(cohorts[2]) + fingerprints(cohorts[3])


def test_examples_cycle_through_the_groups():
    assert list(example_people(BUNDLED["structural"], 4, start=1).visits["diagnosis"]) == ["MCI", "ADD", "SCI", "MCI"]
    assert list(outcomes(example_people(BUNDLED["discovery"], 3))["progress"]) == [True, False, True]
    with pytest.raises(InputError, match="count from 1"):
        example_people(BUNDLED["discovery"], 0)


def test_thirty_edges_join_twelve_reported_regions_whatever_the_seed_or_design():
    truth = planted_truth(BUNDLED["discovery"])
    ends = truth.edges[["region_a", "region_b"]]
    assert len(ends.drop_duplicates()) == 30 and (ends["region_a"] < ends["region_b"]).all()
    assert list(np.unique(ends)) == list(truth.regions["region"]) and len(truth.regions) == 12
    assert {"Left parahippocampal cortex", "Left superior parietal lobule"} <= set(truth.regions["name"])
    assert set(truth.edges["sex"]) == {"all", "F", "M"}
    assert truth.edges.equals(planted_truth(Simulation(design="replication", seed=9)).edges)


@both_kinds
def test_planting_moves_the_disease_and_no_effect_plants_nothing(kind):
    reported, one, two = (set(planted_truth(Simulation(kind=kind, planting=p)).regions["region"]) for p in (None, 0, 1))
    assert len(reported) == len(one) == len(two)
    assert one != two and not reported & (one | two)
    nothing = planted_truth(Simulation(kind=kind, effect=0))
    assert nothing.regions.empty and nothing.edges.empty
