"""Tangent-space connectivity: how a scan's correlation matrix differs from a reference, as a matrix logarithm."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from brainviz.learning.pairs import to_matrices, to_pairs
from brainviz.progression.connectivity import Scans

_CHUNK = 128
#: The reference only has to lie among the scans, and this many place it well.
_REFERENCE_SCANS = 200


class TangentSpace(nn.Module):
    whitener: Tensor

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.register_buffer("whitener", torch.eye(regions))

    def fit(self, scans: Scans, rows: np.ndarray) -> None:
        """Take the geometric mean of the scans in ``rows`` as the reference, by two steps from their plain mean."""
        matrices = _shrunk(scans, rows[:: -(-len(rows) // _REFERENCE_SCANS)])
        reference = matrices.mean(0)
        for _ in range(2):
            root, whitener = _apply(torch.sqrt, reference), _apply(torch.rsqrt, reference)
            reference = root @ _apply(torch.exp, _log(whitener @ matrices @ whitener).mean(0)) @ root
        self.whitener = _apply(torch.rsqrt, reference)

    def forward(self, scans: Scans) -> Tensor:
        """(scans, pairs), NaN where a region is missing. Always on the CPU, where small eigenproblems are quickest."""
        whitener = self.whitener.cpu()
        tangent = torch.empty(scans.correlation.shape)
        for start in range(0, len(tangent), _CHUNK):
            rows = slice(start, start + _CHUNK)
            tangent[rows] = to_pairs(_log(whitener @ _shrunk(scans, rows) @ whitener))
        return tangent.masked_fill_(torch.from_numpy(np.isnan(scans.correlation)), torch.nan)


def _shrunk(scans: Scans, rows: np.ndarray | slice) -> Tensor:
    pairs = np.nan_to_num(scans.correlation[rows]) * (1 - scans.shrinkage[rows, None])
    return to_matrices(torch.from_numpy(pairs), diagonal=1.0)


def _log(matrices: Tensor) -> Tensor:
    return _apply(lambda values: values.clamp_min(1e-6).log(), matrices)


def _apply(function: Callable[[Tensor], Tensor], matrices: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(matrices)
    return (vectors * function(values).unsqueeze(-2)) @ vectors.mT
