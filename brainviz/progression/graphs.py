"""Each person's scans as a sequence of graphs, and batches of those sequences without padding."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from brainviz.progression.connectivity import Scans

EDGE_SHARE = 0.1
BATCH_PEOPLE = 32
_SCANS_AT_ONCE = 1024


class Batch(NamedTuple):
    """Scans grouped by visit: everyone's first, then everyone's second, and so on.

    People with more scans come first, so those who have a given visit are always the first ``sizes[visit]``.
    """

    #: (scans,): where each scan is in `Graphs`, or -1 where it only pads a stack's batch.
    rows: Tensor
    #: (scans, pairs) of tangent values, or (scans, regions, frames) of signal.
    features: Tensor
    #: (scans, edges): each edge's pair.
    edges: Tensor
    #: (scans, edges)
    weights: Tensor
    #: (scans,): months since the person's previous scan.
    gap: Tensor
    sizes: list[int]


@dataclass(frozen=True)
class Graphs:
    """`Batch`'s tensors for all scans, in order of person and time, with each person's first row and scan count."""

    features: Tensor
    edges: Tensor
    weights: Tensor
    gap: Tensor
    first: np.ndarray
    count: np.ndarray

    def visits(self, people: np.ndarray) -> list[np.ndarray]:
        """The rows of each visit of ``people``, in a `Batch`'s order."""
        people = people[np.argsort(-self.count[people], kind="stable")]
        return [self.first[people[self.count[people] > visit]] + visit for visit in range(self.count[people[0]])]

    def batches(self, people: np.ndarray) -> Iterator[Batch]:
        """The scans of ``people``, who are numbered from 0, in batches of even size."""
        for some in np.array_split(people, -(-len(people) // BATCH_PEOPLE)):
            visits = self.visits(some)
            rows = torch.from_numpy(np.concatenate(visits)).to(self.gap.device)
            tensors = (self.features[rows], self.edges[rows], self.weights[rows], self.gap[rows])
            yield Batch(rows, *tensors, [len(visit) for visit in visits])


def build_graphs(scans: Scans, features: Tensor, device: torch.device | str) -> Graphs:
    """Join each scan's regions by its top 10% of correlations. One that is not positive gets weight 0."""
    kept = max(1, round(EDGE_SHARE * scans.correlation.shape[1]))
    parts = torch.from_numpy(scans.correlation).split(_SCANS_AT_ONCE)
    tops = [part.nan_to_num().clamp_min_(0).topk(kept, sorted=False) for part in parts]
    weights, edges = map(torch.cat, zip(*tops, strict=True))
    gap = torch.tensor(scans.table.gap.to_numpy(), dtype=torch.float32)
    first = np.flatnonzero(scans.table.timestep == 1)
    count = np.diff(first, append=len(gap))
    return Graphs(features.to(device), edges.to(device), weights.to(device), gap.to(device), first, count)
