"""Filling the censored frames of regional time series, and bringing scans to one grid."""

from brainviz.progression.reconstruction.base import Grid, Reconstructor
from brainviz.progression.reconstruction.methods import METHODS, Method, build_reconstructor
from brainviz.progression.reconstruction.scoring import evaluate, examples

__all__ = ["METHODS", "Grid", "Method", "Reconstructor", "build_reconstructor", "evaluate", "examples"]
