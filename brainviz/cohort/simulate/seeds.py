"""Independent random streams, each reached by name."""

import zlib

import numpy as np


def stream(*key: str | int) -> np.random.Generator:
    """The generator for a key such as ``("site", "A")``. It is the same in every process."""
    return np.random.default_rng([zlib.crc32(part.encode()) if isinstance(part, str) else part for part in key])


def symmetric_noise(rng: np.random.Generator, regions: int) -> np.ndarray:
    """A symmetric (regions, regions) matrix of standard normal values with a zero diagonal."""
    upper = np.triu(rng.standard_normal((regions, regions)), 1)
    return upper + upper.T
