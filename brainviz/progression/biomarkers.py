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


def edge_table(values: np.ndarray, scans: Scans, *, adjust: bool) -> pd.DataFrame:
    """Test each pair's ``values`` (people, pairs) between the classes; ``scans`` holds each person's one scan."""
    label = scans.table.label.to_numpy()
    filled = pd.DataFrame(values).pipe(lambda frame: frame.where(frame.notna(), frame.mean(), axis=1))
    tests = group_differences(filled.fillna(0).to_numpy(np.float64), label, confounds(scans.table) if adjust else None)
    a, b = pair_ends(count_regions(values.shape[1])).numpy() + 1
    table = pd.DataFrame({"region_a": a, "region_b": b, **tests, "rank": 0})
    for side in (0, 1):
        table[f"r_{side}"] = pd.DataFrame(scans.correlation[label == side]).mean().round(3)
    table = table.iloc[np.argsort(-table.t.abs().to_numpy(), kind="stable")].assign(rank=np.arange(len(table)) + 1)
    return table[(table["rank"] <= _KEPT_EDGES) | (table.q <= _KEPT_Q)]


def confounds(people: pd.DataFrame) -> np.ndarray:
    """Age, motion, sex and site as columns of a design, for those that the cohort has."""
    numbers = people[["age", "mean_fd"]].dropna(axis="columns", how="all")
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
