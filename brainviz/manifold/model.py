"""One fold's whole manifold model: its graphs, its linear path, its network and its two axes."""

from typing import NamedTuple

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import Tensor, nn

from brainviz.learning.examples import Examples
from brainviz.learning.linear_path import fit_direction, fit_scale
from brainviz.learning.pairs import to_matrices
from brainviz.learning.scaling import Standardise
from brainviz.manifold.network import GinGat, Variant
from brainviz.runs.settings import Preset

#: The share of pairs that a graph keeps at most. Presence alone would make probabilistic matrices all the same.
MOST_DENSITY = {"default": 0.4, "paper": 1.0}
#: Graphs at a time. Fewer cost more in calls, and more fall out of the processor's cache.
CHUNK = 24
#: How many components a run reports the variance of.
COMPONENTS = 10
#: The spread of the network's embedding beside that of the score, which is 1. It keeps PC1 along the score.
_EMBEDDING_SPREAD = 0.5


class Reading(NamedTuple):
    """What the model makes of each scan. Its log odds are ``network + linear``."""

    network: np.ndarray
    linear: np.ndarray
    embedding: np.ndarray

    @property
    def point(self) -> np.ndarray:
        """(scans, 1 + width): the log odds, then the graph embedding."""
        return np.column_stack([self.network + self.linear, self.embedding]).astype(np.float64)


def binarise(weights: Tensor, most_density: float) -> Tensor:
    """Which pairs of (scans, pairs) are edges: those present and, if that is too many, the strongest of them."""
    dropped = weights.shape[1] - int(most_density * weights.shape[1])
    return weights > (weights.kthvalue(dropped, keepdim=True).values if dropped else 0)


def adjacency(edges: Tensor) -> Tensor:
    return to_matrices(edges.float(), diagonal=1.0)


def principal_components(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The directions, (components, width), and the shares of variance of the first `COMPONENTS`."""
    with np.errstate(invalid="ignore"):  # identical points have no variance to share
        pca = PCA(svd_solver="full").fit(points)
    return pca.components_, np.pad(np.nan_to_num(pca.explained_variance_ratio_), (0, COMPONENTS))[:COMPONENTS]


class ManifoldModel(nn.Module):
    #: A small weight, which takes the place of one streamline when weights are not counts.
    unit: Tensor
    #: The linear path: (pairs,) and ().
    weights: Tensor
    bias: Tensor
    #: The frame: a `Reading.point` less ``origin`` (1 + width,), times ``axes`` (1 + width, 2), is a position.
    origin: Tensor
    axes: Tensor

    def __init__(self, regions: int, most_density: float, variant: Variant = "full") -> None:
        super().__init__()
        self.most_density = most_density
        self.network = GinGat(regions, variant)
        pairs, width = regions * (regions - 1) // 2, 1 + self.network.width
        self.standardise = Standardise(pairs, jointly=True)
        for name, shape in {
            "unit": (),
            "weights": (pairs,),
            "bias": (),
            "origin": (width,),
            "axes": (width, 2),
        }.items():
            self.register_buffer(name, torch.zeros(shape))

    def fit_features(self, weights: Tensor) -> None:
        present = weights[weights > 0]
        self.unit = present.kthvalue(1 + len(present) // 20).values
        self.standardise.fit(torch.log1p(weights / self.unit))

    def features(self, weights: Tensor) -> Tensor:
        """Centred log weights on one shared scale, (scans, pairs)."""
        return self.standardise(torch.log1p(weights / self.unit))

    def fit_linear_path(self, features: Tensor, examples: Examples) -> np.ndarray:
        """Fit on the examples' own ``features``, and return their cross-fitted log odds."""
        direction = fit_direction(features, examples)
        scores = direction.cross_fitted(features, examples.inner)
        scale = float(fit_scale(scores[:, None], examples)[0])
        self.weights, self.bias = scale * direction.weights, -scale * direction.midpoint
        return scale * scores

    @torch.no_grad()
    def read(self, weights: Tensor) -> Reading:
        chunks = binarise(weights, self.most_density).split(CHUNK)
        embedding = torch.cat([self.network.embed(adjacency(edges)) for edges in chunks])
        parts = self.network.classifier(embedding)[:, 0], self.features(weights) @ self.weights + self.bias, embedding
        return Reading(*(part.cpu().numpy() for part in parts))

    def fit_frame(self, points: np.ndarray, examples: Examples, preset: Preset) -> np.ndarray:
        """PCA of the examples' ``points``. PC1 rises toward the last stage, from 0 midway, in units of its spread.

        The paper's PCA sees the embedding alone. The default's sees the log odds too, as their largest part.
        Returns each component's share of the variance.
        """
        spreads = np.maximum([points[:, 0].std(), np.linalg.norm(points[:, 1:].std(axis=0))], 1e-9)
        balance = np.array([1, _EMBEDDING_SPREAD] if preset == "default" else [0, 1]) / spreads
        scale = np.repeat(balance, [1, self.network.width])
        components, shares = principal_components(points * scale)
        axes = scale[:, None] * components[:2].T
        first, last = (points[examples.label == side].mean(axis=0) for side in (0, 1))
        rising = axes[0, 0] if preset == "default" else (last - first) @ axes[:, 0]
        axes *= np.array([np.copysign(1, rising), 1]) / max((points @ axes[:, 0]).std(), 1e-9)
        self.origin, self.axes = self.origin.new_tensor((first + last) / 2), self.axes.new_tensor(axes)
        return shares

    def place(self, points: np.ndarray) -> np.ndarray:
        """(scans, 2)"""
        return (points - self.origin.cpu().numpy()) @ self.axes.cpu().numpy()

    def push(self, weights: Tensor) -> np.ndarray:
        """How far a rise of one SD in a pair's log weight moves these scans on each axis, (pairs, 2).

        Exact for the linear path. The network's part is its mean slope in the edge's presence, through the GIN's
        sums, times the rise in presence that goes with the rise in weight.
        """
        features, edges = self.features(weights), binarise(weights, self.most_density).float()
        features = features - features.mean(0)
        spread = features.square().mean(0).sqrt()
        slope = self.axes.new_zeros(len(spread), 2)
        for chunk in edges.split(CHUNK):
            embedding = self.network.embed(adjacency(chunk := chunk.clone().requires_grad_()))
            position = torch.cat([self.network.classifier(embedding), embedding], dim=1).sum(0) @ self.axes
            for axis in (0, 1):
                slope[:, axis] += torch.autograd.grad(position[axis], chunk, retain_graph=True)[0].sum(0) / len(edges)
        presence = (edges * features).mean(0) / spread.clamp_min(1e-9)
        return (torch.outer(self.weights * spread, self.axes[0]) + presence[:, None] * slope).cpu().numpy()
