"""A six-region run, small enough to work out by hand."""

import pandas as pd
import pytest

from brainviz.atlas import Atlas
from brainviz.figures.panels import make_panels


@pytest.fixture
def atlas():
    table = {
        "name": ["a", "b", "c", "d", "e", "<a href='x'>f</a>"],
        "x": [-40, -20, -30, 40, 20, 30],
        "y": [-60, 0, 40, -60, 0, 40],
        "z": [0, 50, 20, 0, 50, 20],
        "network": ["VIS", "VIS", "DMN", "DMN", "DAN", "DAN"],
    }
    return Atlas.from_table(pd.DataFrame(table))


@pytest.fixture
def regions(atlas):
    ranks = {1: [1, 2, 3, 4, 5, 6], 2: [6, 1, 5, 4, 3, 2]}
    tables = [
        atlas.regions[["region", "name"]].assign(timesteps=step, group="all", rank=rank) for step, rank in ranks.items()
    ]
    return pd.concat(tables).assign(importance=lambda table: 1 - table["rank"] / 10)


@pytest.fixture
def timesteps():
    columns = ["timesteps", "group", "people", "months", "auc", "ci_low", "withheld"]
    return pd.DataFrame([(1, "all", 90, 0, 0.8, 0.7, ""), (2, "all", 60, 17.6, 0.55, 0.4, "")], columns=columns)


@pytest.fixture
def panels(timesteps, regions):
    return make_panels(timesteps, regions)


@pytest.fixture
def edges():
    rows = [
        (1, 1, 2, -6.0, 0.001, 1),  # VIS with VIS
        (1, 1, 3, 5.0, 0.01, 2),  # VIS with DMN
        (1, 4, 2, -3.0, 0.04, 3),  # DMN with VIS
        (1, 5, 6, 2.0, 0.15, 4),  # DAN with DAN
        (2, 1, 2, -1.0, 0.6, 1),
    ]
    table = pd.DataFrame(rows, columns=["timesteps", "region_a", "region_b", "t", "q", "rank"])
    return table.assign(group="all", r_0=0.4, r_1=0.2)
