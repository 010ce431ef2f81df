"""Functional connectivity: the population's, and the ways in which people and scans depart from it.

A departure is a symmetric matrix S in the tangent space at the population's correlation matrix B. The scan's covariance
is B^½ exp(S) B^½, which is positive definite whatever S is.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from brainviz.atlas import Atlas
from brainviz.cohort.simulate.geometry import distances
from brainviz.cohort.simulate.seeds import stream, symmetric_noise

#: Each network's place on two axes: from sensory to default mode, and from rest to task.
_NETWORK_AXES = {
    "VIS": (0.6, -0.3),
    "SMN": (0.8, -0.3),
    "DAN": (0.6, 0.5),
    "VAN": (0.6, 0.4),
    "LIM": (-0.4, -0.3),
    "CON": (-0.4, 0.8),
    "DMN": (-0.9, -0.2),
}


@dataclass(frozen=True)
class Population:
    """What everyone shares.

    Attributes
    ----------
    root
        B^½, (regions, regions).
    networks
        (regions, networks): a unit vector over each network's regions.
    overall, ageing, motion
        The departures, (regions, regions), for a unit of global signal, a year of age and a millimetre of mean
        framewise displacement.
    """

    root: np.ndarray
    networks: np.ndarray
    overall: np.ndarray
    ageing: np.ndarray
    motion: np.ndarray

    def variation(self, rng: np.random.Generator, *, edges: float, networks: float, overall: float) -> np.ndarray:
        """A random departure, with these standard deviations for edges, pairs of networks and the global signal."""
        regions, count = self.networks.shape
        blocks = symmetric_noise(rng, count) + np.diag(rng.standard_normal(count))
        return (
            edges * symmetric_noise(rng, regions)
            + networks * self.networks @ blocks @ self.networks.T
            + rng.normal(0, overall) * self.overall
        )

    def mixing(self, departure: np.ndarray) -> np.ndarray:
        """The matrix, (regions, regions), that gives independent sources this connectivity and unit variance."""
        # exp(S / 2) by scaling and squaring, which costs a fraction of an eigendecomposition.
        step = departure / 16
        exponential = np.eye(len(step)) + step + step @ step / 2
        mixing = self.root @ np.linalg.matrix_power(exponential, 8)
        return mixing / np.linalg.norm(mixing, axis=1, keepdims=True)


@cache
def population(atlas: Atlas) -> Population:
    """The population for an atlas with Yeo's networks. No seed changes it."""
    membership = (atlas.regions["network"].to_numpy(dtype=str)[:, None] == np.array(atlas.networks)).astype(float)
    values, vectors = np.linalg.eigh(_correlation(atlas, membership))
    networks = membership / np.linalg.norm(membership, axis=0)
    nearby = np.exp(-distances(atlas) / 25) - np.eye(len(atlas))
    return Population(
        root=vectors * np.sqrt(values) @ vectors.T,
        networks=networks,
        overall=np.outer(vectors[:, -1], vectors[:, -1]),
        ageing=-0.008 * networks @ networks.T,
        motion=0.8 * (nearby - nearby.mean()),
    )


def _correlation(atlas: Atlas, membership: np.ndarray) -> np.ndarray:
    """B, as a sum of positive semi-definite parts and each region's own noise."""
    rng = stream("connectivity")
    axes = membership @ np.array([_NETWORK_AXES[network] for network in atlas.networks])
    axes += rng.normal(0, 0.25, axes.shape)
    shared = (
        0.28
        + 0.10 * membership @ membership.T
        + 0.16 * axes @ axes.T
        + 0.10 * np.exp(-distances(atlas) / 30)
        + 0.26 * np.exp(-((distances(atlas, mirrored=True) / 24) ** 2))
    )
    # Limbic cortex lies beside the sinuses, where the signal is weak.
    noise = np.where(atlas.regions["network"] == "LIM", 0.8, 0.18) * rng.lognormal(0, 0.4, len(atlas))
    covariance = shared + np.diag(noise)
    scale = np.sqrt(np.diag(covariance))
    return covariance / np.outer(scale, scale)
