"""Bringing the fold models' positions into one picture."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from brainviz.manifold.fold import EVERYONE
from brainviz.manifold.staging import held_out_stages
from brainviz.runs.ensemble import over_folds
from brainviz.runs.settings import Preset
from brainviz.runs.writer import Arrays


def turned_folds(results: Mapping[int, Arrays], table: pd.DataFrame) -> list[int]:
    """PCA leaves PC2's sign open. These models' opposes the first fold's, on the scans that both trained on."""
    turned = []
    for fold, result in results.items():
        shared = ((table.label >= 0) & ~table.fold.isin([1, fold])).to_numpy()
        shared = shared if shared.any() else ((table.label >= 0) & (table.fold != fold)).to_numpy()
        ours, reference = result["position"][shared, 1], results[1]["position"][shared, 1]
        if (ours - ours.mean()) @ reference < 0:
            turned.append(fold)
    return turned


def turn(fold: int, turned: Collection[int]) -> np.ndarray:
    """The signs that take a fold model's positions into the common frame."""
    return np.array([1, -1 if fold in turned else 1])


def held_out_positions(table: pd.DataFrame, results: Mapping[int, Arrays]) -> np.ndarray:
    """Each scan as placed by the model that held it out, or by the mean of all if none trained on it, (scans, 2)."""
    turned, folds = turned_folds(results, table), [fold for fold in results if fold != EVERYONE]
    return over_folds(
        folds, table.fold.to_numpy(), lambda fold, rows: results[fold]["position"][rows] * turn(fold, turned)
    )


def coordinate_table(
    table: pd.DataFrame, results: Mapping[int, Arrays], stages: Sequence[str], preset: Preset
) -> pd.DataFrame:
    coordinates = table[["participant_id", "months", "diagnosis"]].assign(
        fold=table.fold.astype("Int64").mask(table.fold == 0)
    )
    coordinates[["pc1", "pc2"]] = held_out_positions(table, results)
    coordinates = coordinates.join(held_out_stages(coordinates, stages, preset))
    signs = turn(EVERYONE, turned_folds(results, table))
    coordinates[["pc1_training", "pc2_training"]] = results[EVERYONE]["position"] * signs
    return coordinates


def variance_table(results: Mapping[int, Arrays]) -> pd.DataFrame:
    """The shares of variance in the fold models' frames, and in the graph embedding of the model that saw everyone."""
    share = np.mean([result["variance"] for fold, result in results.items() if fold != EVERYONE], axis=0)
    embedding = results[EVERYONE]["embedding_variance"]
    return pd.DataFrame(
        {
            "component": np.arange(1, len(share) + 1),
            "share": share,
            "cumulative": share.cumsum(),
            "embedding_share": embedding,
            "embedding_cumulative": embedding.cumsum(),
        }
    )
