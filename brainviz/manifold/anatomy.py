"""The regions and connections behind each axis of the manifold."""

import numpy as np
import pandas as pd
import torch

from brainviz.atlas import Atlas
from brainviz.learning.pairs import pair_ends, sum_by_region
from brainviz.manifold.deviation import log_weights, weight_unit

#: How many connections are listed for each axis.
_MOST_EDGES = 200


def anatomy_tables(
    coordinates: pd.DataFrame, pairs: np.ndarray, push: np.ndarray, atlas: Atlas
) -> dict[str, pd.DataFrame]:
    """axis_regions.tsv and axis_edges.tsv, from held-out positions and the fold models' mean `ManifoldModel.push`.

    A connection's share of an axis is its push times its correlation with the axis, which splits the variance of a
    linear model's output exactly. A region has half of each of its connections' shares.
    """
    person = coordinates.participant_id
    weight = 1 / person.map(person.value_counts()).to_numpy(dtype=np.float32) / person.nunique()
    logs = log_weights(pairs, weight_unit(pairs))
    a, b = pair_ends(len(atlas)).numpy()
    regions, edges = [], []
    for axis, pushes in zip(("pc1", "pc2"), push.T, strict=True):
        position = coordinates[axis].to_numpy(dtype=np.float32)
        r = _correlations(logs, position, weight)
        share = pushes * r / max(abs(pushes @ r), 1e-12)
        table = pd.DataFrame({"region_a": a + 1, "region_b": b + 1, "share": share, "push": pushes, "r": r})
        edges.append(_ranked(table, axis).head(_MOST_EDGES))
        region_share, region_push = _by_region(np.stack([share, 2 * pushes]))
        region_r = _correlations(_by_region(logs), position, weight)
        table = atlas.regions[["region", "name"]].assign(share=region_share, push=region_push, r=region_r)
        regions.append(_ranked(table, axis))
    return {"axis_regions": pd.concat(regions), "axis_edges": pd.concat(edges)}


def _correlations(values: np.ndarray, position: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Each column's weighted correlation with ``position``; 0 for one that does not vary."""
    values, position = values - values[0], position - weight @ position
    values -= weight @ values
    return (weight * position) @ values / np.maximum(np.sqrt((weight @ values**2) * (weight @ position**2)), 1e-12)


def _by_region(values: np.ndarray) -> np.ndarray:
    return sum_by_region(torch.from_numpy(values)).numpy()


def _ranked(table: pd.DataFrame, axis: str) -> pd.DataFrame:
    table = table.sort_values("share", ascending=False, kind="stable").assign(rank=np.arange(1, len(table) + 1))
    table.insert(0, "axis", axis)
    return table
