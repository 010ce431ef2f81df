"""The people nearest to a point of the manifold."""

import numpy as np
import pandas as pd


def nearest_people(
    coordinates: pd.DataFrame, pc1: float, pc2: float, count: int = 5, exclude: str | None = None
) -> pd.DataFrame:
    """The nearest scan in coordinates.tsv of each of ``count`` people other than ``exclude``, with its ``distance``."""
    others = coordinates[coordinates.participant_id != exclude]
    others = others.assign(distance=np.hypot(others.pc1 - pc1, others.pc2 - pc2))
    return others.sort_values("distance", kind="stable").drop_duplicates("participant_id").head(count)
