"""Regional time series from fMRIPrep's images."""

from brainviz.extract.folder import Extraction, extract_series
from brainviz.extract.settings import Denoising

__all__ = ["Denoising", "Extraction", "extract_series"]
