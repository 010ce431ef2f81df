"""Whether a cohort fits a model or another cohort."""

import numpy as np

from brainviz.atlas import Atlas
from brainviz.cohort.cohort import Cohort
from brainviz.cohort.scans.duplicates import count_known, fingerprint
from brainviz.errors import InputError


def check_same_regions(atlas: Atlas, owner: str, cohort: Cohort) -> None:
    """Refuse a cohort whose regions are not those of ``atlas``, in its order. ``owner`` says whose atlas that is."""
    fix = "Parcellate all scans with one atlas."
    if len(cohort.atlas) != len(atlas):
        raise InputError(
            f"{cohort.name} has {len(cohort.atlas)} regions, and {owner} has {len(atlas)} ({atlas.name}). {fix}"
        )
    ours, theirs = atlas.regions, cohort.atlas.regions
    apart = np.linalg.norm(atlas.coordinates - cohort.atlas.coordinates, axis=1)
    # Two tables of one atlas may spell its regions differently, or centre them a few millimetres apart.
    differing = np.flatnonzero(((ours.atlas_label != theirs.atlas_label) & (apart > 10)) | (apart > 30))
    if len(differing):
        first = differing[0]
        raise InputError(
            f"Region {first + 1} is {theirs.name[first]} in {cohort.name}, but {ours.name[first]} in {owner}. {fix}"
        )


def check_disjoint(cohort: Cohort, other: Cohort) -> None:
    """Refuse two cohorts that share scans, since neither would be an independent test of the other."""
    if cohort.kind != other.kind or len(cohort.atlas) != len(other.atlas):
        return
    series = cohort.kind == "functional"
    ours, theirs = ([fingerprint(scan, series) for scan in one.scans.values()] for one in (cohort, other))
    if shared := count_known(theirs, ours):
        raise InputError(f"{shared} scans of {other.name} are also in {cohort.name}. Remove them from one cohort.")


def check_series(cohort: Cohort, preset: str) -> None:
    """Refuse correlation matrices under the paper preset."""
    if cohort.matrices and preset == "paper":
        raise InputError(
            f"{len(cohort.matrices)} scans of {cohort.name} came as correlation matrices. The paper's model reads the "
            "signal itself, so give time series, or train with the default preset."
        )
