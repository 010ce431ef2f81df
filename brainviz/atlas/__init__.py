"""Regions, their networks and their coordinates."""

from brainviz.atlas.atlas import Atlas
from brainviz.atlas.bundled import ATLASES, load_atlas
from brainviz.atlas.networks import NETWORKS

__all__ = ["ATLASES", "NETWORKS", "Atlas", "load_atlas"]
