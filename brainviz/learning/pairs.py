"""Symmetric matrices as vectors of their region pairs, in the order of ``np.triu_indices(regions, 1)``."""

from functools import cache

import numpy as np
import torch
from torch import Tensor


def count_regions(pairs: int) -> int:
    return round((1 + (1 + 8 * pairs) ** 0.5) / 2)


@cache
def pair_ends(regions: int, device: torch.device | str = "cpu") -> Tensor:
    """The two regions of each pair, (2, pairs)."""
    return torch.triu_indices(regions, regions, 1, device=device)


@cache
def _cells(regions: int, device: torch.device) -> Tensor:
    """Each cell's pair. The diagonal points one past the last pair."""
    a, b = pair_ends(regions, device)
    cells = torch.full((regions, regions), len(a), device=device)
    cells[a, b] = cells[b, a] = torch.arange(len(a), device=device)
    return cells.flatten()


def to_matrices(pairs: Tensor, diagonal: float = 0.0) -> Tensor:
    """(scans, pairs) to (scans, regions, regions)."""
    regions = count_regions(pairs.shape[1])
    padded = torch.nn.functional.pad(pairs, (0, 1), value=diagonal)
    return padded.gather(1, _cells(regions, pairs.device).expand(len(pairs), -1)).unflatten(1, (regions, regions))


def to_pairs(matrices: Tensor) -> Tensor:
    """(scans, regions, regions) to (scans, pairs)."""
    a, b = pair_ends(matrices.shape[-1], matrices.device)
    return matrices[:, a, b]


def upper_triangle(matrix: np.ndarray) -> np.ndarray:
    a, b = pair_ends(len(matrix)).numpy()
    return matrix[a, b]


def sum_by_region(pairs: Tensor) -> Tensor:
    """Give half of each pair's value to each of its regions: (scans, pairs) to (scans, regions)."""
    regions = count_regions(pairs.shape[1])
    a, b = pair_ends(regions, pairs.device)
    return pairs.new_zeros(len(pairs), regions).index_add(1, a, pairs).index_add(1, b, pairs) / 2
