"""Streamline counts: the population's, and one person's."""

from functools import cache

import numpy as np

from brainviz.atlas import Atlas
from brainviz.cohort.simulate.geometry import distances
from brainviz.cohort.simulate.seeds import stream, symmetric_noise

#: The share of pairs that a typical person has streamlines between.
DENSITY = 0.34


@cache
def typical_log_counts(atlas: Atlas) -> np.ndarray:
    """The log of a typical person's streamline counts, (regions, regions). An edge exists where it is at least 0."""
    rng = stream("tracts")
    hemisphere = atlas.regions["hemisphere"].to_numpy(dtype=str)
    crossing = hemisphere[:, None] != hemisphere[None]
    callosal = 2.5 * np.exp(-distances(atlas, mirrored=True) / 25) - 1.5
    size = 0.6 * rng.standard_normal(len(atlas))
    log_counts = (
        -3.0 * np.log(distances(atlas) + 5) + crossing * callosal + size[:, None] + size[None]
    ) + 1.0 * symmetric_noise(rng, len(atlas))
    log_counts -= np.quantile(log_counts[np.triu_indices(len(atlas), 1)], 1 - DENSITY)
    np.fill_diagonal(log_counts, -np.inf)
    return log_counts


def typical_edges(atlas: Atlas) -> np.ndarray:
    """Which edges a typical person has, (regions, regions)."""
    return typical_log_counts(atlas) >= 0


def draw_counts(rng: np.random.Generator, atlas: Atlas, loss: np.ndarray) -> np.ndarray:
    """One person's streamline counts, (regions, regions).

    ``loss``, (regions,), is taken from the log count of each of a region's edges. Edges that fall below one streamline
    vanish, so people differ in which edges they have.
    """
    regional = 0.15 * rng.standard_normal(len(atlas)) - loss
    personal = rng.normal(0, 0.1) + (regional[:, None] + regional[None]) + 0.6 * symmetric_noise(rng, len(atlas))
    return np.floor(np.exp(typical_log_counts(atlas) + personal)).astype(np.float32)
