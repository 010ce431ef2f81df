"""A cohort of 24 regions, on which a fold trains in a moment."""

import numpy as np
import pandas as pd
import pytest

import brainviz
from brainviz.atlas import Atlas
from brainviz.cohort.cohort import MEASURES, VISIT_COLUMNS

REGIONS = 24
SEVERITY = {"SCI": 0.0, "MCI": 0.5, "ADD": 1.0}


def _draw(histories, seed=0, density=0.35):
    """One person for each list of diagnoses. Regions 1 to 3 lose weight with severity."""
    population, rng = np.random.default_rng(0), np.random.default_rng([seed, 1])
    typical = 2.5 * population.standard_normal((REGIONS, REGIONS))
    typical -= np.quantile(typical, 1 - density)
    regions = pd.DataFrame(population.uniform(-60, 60, (REGIONS, 3)), columns=list("xyz"))
    rows, scans = [], {}
    for person, history in enumerate(histories):
        for visit, diagnosis in enumerate(history):
            loss = 1.5 * SEVERITY.get(diagnosis, 0) * (np.arange(REGIONS) < 3)
            logs = typical + 0.4 * rng.standard_normal(typical.shape) - loss - loss[:, None]
            upper = np.triu(np.floor(np.exp(logs)), 1).astype(np.float32)
            scans[len(rows)] = upper + upper.T
            rows.append({"participant_id": f"p{person:03}", "months": 12.0 * visit, "diagnosis": diagnosis})
    visits = pd.DataFrame(rows).assign(file="scan", sex="", site="", **dict.fromkeys(MEASURES, np.nan))
    atlas = Atlas.from_table(regions.assign(name=[f"Region {number}" for number in range(REGIONS)]))
    return brainviz.Cohort("Small", "structural", atlas, visits[list(VISIT_COLUMNS)], scans)


@pytest.fixture(scope="session")
def draw():
    return _draw


@pytest.fixture(scope="session")
def small_cohort():
    """Ten people at each stage, then one who passes through all three."""
    return _draw([[stage] for stage in SEVERITY] * 10 + [list(SEVERITY)])


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    def run(cohort, **choices):
        choices = {"folds": 3, "epochs": 2, "device": "cpu", "jobs": 1} | choices
        return brainviz.train_manifold(cohort, tmp_path_factory.mktemp("run"), **choices)

    return run


@pytest.fixture(scope="session")
def small_run(train, small_cohort):
    return train(small_cohort)
