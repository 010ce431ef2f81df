"""The regions and connections behind the predictions."""

import numpy as np
import pandas as pd

from brainviz.learning.pairs import count_regions, pair_ends
from brainviz.progression.connectivity import Scans
from brainviz.stats.differences import group_differences

#: edges.tsv keeps this many edges, and any further ones up to this q.
_KEPT_EDGES, _KEPT_Q = 500, 0.2
_KEPT_CONTRIBUTIONS = 10


def separation(contributions: np.ndarray, label: np.ndarray) -> np.ndarray:
    """How much of the gap between the classes' held-out scores runs through each region, in log odds."""
    return contributions[label == 1].mean(axis=0) - contributions[label == 0].mean(axis=0)


def region_table(names: pd.Series, strength: np.ndarray, p_x: np.ndarray) -> pd.DataFrame:
    """Regions ranked by ``strength``, with ``importance`` as a share of the strongest one's."""
    importance = np.clip(strength, 0, None) / max(strength.max(), 1e-12)
    table = pd.DataFrame({"region": np.arange(len(names)) + 1, "name": names, "importance": importance})
    table = table.assign(rank=0, p_x=p_x).iloc[np.argsort(-strength, kind="stable")]
    return table.assign(rank=np.arange(len(table)) + 1)


def compare_edges(values: np.ndarray, people: pd.DataFrame, *, adjust: bool) -> pd.DataFrame:
    """Test each pair's ``values`` (people, pairs), label 1 minus label 0."""
    return group_differences(values, people.label.to_numpy(), _confounds(people) if adjust else None)


def compare_sexes(values: np.ndarray, people: pd.DataFrame, *, adjust: bool) -> pd.DataFrame:
    """Test group × sex on each pair: the difference between the classes in females, minus that in males."""
    known = (people.sex != "").to_numpy()
    people = people[known]
    label, female = people.label.to_numpy(), (people.sex == "F").to_numpy()
    covariates = np.column_stack([label, female, *([_confounds(people)] if adjust else [])])
    return group_differences(values[known], label * female, covariates)


def mean_correlations(scans: Scans) -> pd.DataFrame:
    """Each pair's mean correlation in either class."""
    label = scans.table.label.to_numpy()
    return pd.DataFrame(
        {f"r_{side}": pd.DataFrame(scans.correlation[label == side]).mean().round(3) for side in (0, 1)}
    )


def edge_table(tests: pd.DataFrame) -> pd.DataFrame:
    """The strongest of the pairs' ``tests``, ranked, with their regions."""
    a, b = pair_ends(count_regions(len(tests))).numpy() + 1
    table = pd.DataFrame({"region_a": a, "region_b": b}).join(tests).iloc[np.argsort(-tests.t.abs(), kind="stable")]
    table.insert(5, "rank", np.arange(len(table)) + 1)
    return table[(table["rank"] <= _KEPT_EDGES) | (table.q <= _KEPT_Q)]


def _confounds(people: pd.DataFrame) -> np.ndarray:
    """Age, motion, sex and site, for those that the cohort has, and the time since the first scan, as a design.

    Motion enters with its logarithm too: its artefact levels off once the worst frames are censored.
    """
    numbers = people[["age", "mean_fd", "elapsed"]].assign(log_fd=np.log(people.mean_fd + 0.01))
    return np.column_stack([(numbers - numbers.mean()).fillna(0), pd.get_dummies(people[["sex", "site"]], dtype=float)])


def contribution_table(people: pd.Series, contributions: np.ndarray) -> pd.DataFrame:
    """For each person, the regions that move their score most."""
    regions = np.argsort(-np.abs(contributions), axis=1, kind="stable")[:, :_KEPT_CONTRIBUTIONS]
    return pd.DataFrame(
        {
            "participant_id": np.repeat(people.to_numpy(), regions.shape[1]),
            "region": regions.ravel() + 1,
            "contribution": np.take_along_axis(contributions, regions, axis=1).ravel().astype(float).round(4),
        }
    )
