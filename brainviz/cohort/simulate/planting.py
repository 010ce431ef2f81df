"""Where the disease is planted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from brainviz.cohort.simulate.seeds import stream
from brainviz.cohort.simulate.settings import Simulation
from brainviz.cohort.simulate.tracts import typical_edges

#: Five edges for each of twelve Schaefer-100 regions that the SDE-GNN paper reports: parahippocampal (1, 51), auditory
#: (10), superior parietal (18), temporal (39), medial and lateral prefrontal (44, 84), posterior cingulate (50),
#: superior extrastriate (58), postcentral (71), temporo-parietal (74) and insula (76).
#: The key is the sex that has the change, and its direction.
_EDGES = {
    ("all", -1): (
        *((1, 39), (1, 51), (1, 58), (10, 44), (18, 71), (39, 44), (39, 50)),
        *((39, 51), (44, 50), (44, 84), (51, 58), (71, 76), (74, 76), (76, 84)),
    ),
    ("all", 1): ((1, 10), (10, 18), (18, 50), (39, 71), (51, 76), (58, 84), (71, 74), (74, 84)),
    ("F", -1): ((1, 74), (50, 51), (50, 84)),
    ("F", 1): ((44, 74),),
    ("M", -1): ((10, 58), (10, 71), (18, 58)),
    ("M", 1): ((18, 76),),
}
_FUNCTIONAL_REGIONS = tuple(sorted({region for edges in _EDGES.values() for edge in edges for region in edge}))

#: Ten Destrieux regions that the manifold paper reports: left frontomarginal (1), superior occipital (20, 94), superior
#: parietal (27, 101), precuneus (30, 104), left superior temporal (34), right angular (99) and right postcentral (102).
_STRUCTURAL_REGIONS = (1, 20, 27, 30, 34, 94, 99, 101, 102, 104)


@dataclass(frozen=True)
class PlantedTruth:
    """What a method should find. Regions count from 1, and both tables are empty at ``effect=0``.

    Attributes
    ----------
    regions
        ``region``, ``name``.
    edges
        ``region_a`` < ``region_b``, ``sex`` (``all``, or the only sex that has the change) and ``direction`` (1 where
        the disease strengthens the edge, -1 where it weakens it). For a structural cohort these are the edges of the
        planted regions that a typical person has.
    """

    regions: pd.DataFrame
    edges: pd.DataFrame


def planted_truth(simulation: Simulation) -> PlantedTruth:
    """The regions and edges that carry the disease."""
    rows = np.array(planted_regions(simulation)) - 1
    regions = simulation.atlas.regions.iloc[rows][["region", "name"]].sort_values("region", ignore_index=True)
    edges = pd.DataFrame(planted_edges(simulation), columns=["region_a", "region_b", "sex", "direction"])
    return PlantedTruth(regions, edges) if simulation.effect else PlantedTruth(regions.iloc[:0], edges.iloc[:0])


def planted_regions(simulation: Simulation) -> tuple[int, ...]:
    """The regions that ``effect`` acts on, counting from 1."""
    reported = _FUNCTIONAL_REGIONS if simulation.kind == "functional" else _STRUCTURAL_REGIONS
    if simulation.planting is None:
        return reported
    others = np.setdiff1d(simulation.atlas.regions["region"], reported)
    return tuple(stream("planting", simulation.planting).choice(others, len(reported), replace=False).tolist())


def planted_edges(simulation: Simulation) -> list[tuple[int, int, str, int]]:
    """The edges that ``effect`` acts on, as the rows of ``PlantedTruth.edges``."""
    regions = planted_regions(simulation)
    if simulation.kind == "structural":
        pairs = (np.argwhere(np.triu(typical_edges(simulation.atlas))) + 1).tolist()
        return [(a, b, "all", -1) for a, b in pairs if a in regions or b in regions]
    moved = dict(zip(_FUNCTIONAL_REGIONS, regions, strict=True))
    return sorted(
        (min(moved[a], moved[b]), max(moved[a], moved[b]), sex, direction)
        for (sex, direction), edges in _EDGES.items()
        for a, b in edges
    )
