"""The default preset's linear path: one weight for each pair of regions, straight to the output.

With thousands of pairs and hundreds of people, any linear model separates its own training set, which would leave
the graph network nothing to learn from. So the path is fitted first, and gives each training row a score from a fit
that left that person out. The network, the scale of the output and the manifold's frame all build on those scores.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor

from brainviz.learning.examples import Examples
from brainviz.learning.pairs import pair_ends, sum_by_region

#: The ridge penalty under each of `_priors`, in units of pairs / people.
_PENALTIES = (0.3, 3.0, 1.0, 1.0)
#: The variance of a truly affected pair's z statistic, beyond the 1 that noise gives it.
_EFFECT_VARIANCE = 9.0
_SOLVER_STEPS = 40


class Direction(NamedTuple):
    """One fit for each inner fold, from the rows outside it. Anyone else is scored by the mean of these fits."""

    #: (inner folds, pairs)
    inner_weights: Tensor
    #: (inner folds,): the score midway between unseen people of the two classes.
    inner_midpoints: Tensor

    @property
    def weights(self) -> Tensor:
        return self.inner_weights.mean(0)

    @property
    def midpoint(self) -> Tensor:
        return self.inner_midpoints.mean()

    def cross_fitted(self, x: Tensor, inner: np.ndarray) -> np.ndarray:
        """Score each training row of ``x`` with the weights that never saw it."""
        return (x @ self.inner_weights.T - self.inner_midpoints).cpu().numpy()[np.arange(len(x)), inner]


def fit_direction(x: Tensor, examples: Examples) -> Direction:
    """The direction in ``x`` (examples, pairs) that separates the classes, scaled to unit cross-fitted spread.

    Ridge regressions under four priors, from diffuse to focal, are averaged by how well each does on the inner folds.
    """
    label, weight, inner = (torch.tensor(a, device=x.device) for a in (examples.label, examples.weight, examples.inner))
    sign, weight = (2 * label - 1).float(), weight.float()

    def halved(shares: Tensor) -> Tensor:
        """Give half of each column's weight to either class."""
        return shares / torch.stack([shares[label == side].sum(0) for side in (0, 1)])[label].clamp_min(1e-12) / 2

    share = halved(weight[:, None] * (inner[:, None] != torch.arange(int(inner.max()) + 1, device=x.device)))
    centre, difference = share.T @ x, (share * sign[:, None]).T @ x
    penalty = x.new_tensor(_PENALTIES)[:, None, None] * x.shape[1] / weight.sum()
    weights = _ridge(x, share, centre, difference, _priors(difference / x.std(0).clamp_min(1e-12)), penalty)

    midpoints, overall = (weights * centre).sum(-1), halved(weight)
    scores = (torch.einsum("rp,cfp->crf", x, weights) - midpoints[:, None])[:, torch.arange(len(x)), inner]
    # A fit hugs the smaller class, so people it never saw drift toward the larger. Centre on where they land.
    drift = scores @ overall
    scores, midpoints = scores - drift[:, None], midpoints + drift[:, None]
    spread = _spread(scores, overall)
    fit = (scores @ (overall * sign) / spread).clamp(0, 0.999)
    # The Gaussian likelihood of each fit, tempered by half because the inner folds' errors are not independent.
    blend = torch.softmax(-0.25 * weight.sum() * torch.log1p(-(fit**2)), 0) / spread
    blend = blend / _spread(blend @ scores, overall)
    return Direction(torch.einsum("c,cfp->fp", blend, weights), blend @ midpoints)


def fit_scale(scores: np.ndarray, examples: Examples) -> np.ndarray:
    """Logistic coefficients that turn cross-fitted ``scores`` (examples, terms) into log odds, with no intercept.

    Each has a standard normal prior. The first stays positive, so noise cannot turn the main direction around.
    """

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logit = scores @ coefficients
        value = examples.weight @ (np.logaddexp(0, logit) - examples.label * logit) + coefficients @ coefficients / 2
        return value, scores.T @ (examples.weight * (expit(logit) - examples.label)) + coefficients

    terms = scores.shape[1]
    bounds = [(0.05, None)] + [(None, None)] * (terms - 1)
    return minimize(loss, np.eye(terms)[0], jac=True, method="L-BFGS-B", bounds=bounds).x


def _priors(difference: Tensor) -> Tensor:
    """Each pair's prior variance, (priors, fits, pairs): equal twice, then few pairs, then few pairs in few regions."""
    varying = difference.abs().where(difference != 0, torch.nan)
    z = difference / (1.4826 * varying.nanmedian(1, keepdim=True).values).nan_to_num(1.0)
    evidence = (z**2 * _EFFECT_VARIANCE / (1 + _EFFECT_VARIANCE) - np.log1p(_EFFECT_VARIANCE)) / 2
    load = sum_by_region(z**2)
    load = load - load.median(1, keepdim=True).values
    region = torch.sigmoid(2 * (load / (1.4826 * load.abs().median(1, keepdim=True).values).clamp_min(1e-6) - 1.5))
    a, b = pair_ends(region.shape[1], z.device)
    chances = (torch.full_like(z, 0.01), 0.001 + 0.3 * region[:, a] * region[:, b])
    priors = torch.stack([torch.ones_like(z)] * 2 + [torch.sigmoid(evidence + chance.logit()) for chance in chances])
    return priors / priors.mean(-1, keepdim=True)


def _ridge(x: Tensor, share: Tensor, centre: Tensor, difference: Tensor, prior: Tensor, penalty: Tensor) -> Tensor:
    """Solve every prior and fit at once by conjugate gradients, in time linear in the rows: (priors, fits, pairs)."""
    root = prior.sqrt()

    def apply(vector: Tensor) -> Tensor:
        scaled = root * vector
        scores = scaled @ x.T - (scaled * centre).sum(-1, keepdim=True)
        return root * ((scores * share.T) @ x) + penalty * vector

    residual = step = root * difference
    solution = torch.zeros_like(residual)
    size = start = (residual**2).sum(-1, keepdim=True)
    for _ in range(_SOLVER_STEPS):
        if (size <= 1e-4 * start).all():
            break
        product = apply(step)
        length = size / (step * product).sum(-1, keepdim=True).clamp_min(1e-30)
        solution, residual = solution + length * step, residual - length * product
        previous, size = size, (residual**2).sum(-1, keepdim=True)
        step = residual + size / previous.clamp_min(1e-30) * step
    return root * solution


def _spread(scores: Tensor, share: Tensor) -> Tensor:
    return (scores**2 @ share).sqrt().clamp_min(1e-12)
