"""Whether a scan is enough like a run's training scans for its models to be trusted with it."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from brainviz.atlas import Atlas
from brainviz.cohort.cohort import Cohort
from brainviz.progression.connectivity import correlation
from brainviz.runs.orders import mistaken_orders
from brainviz.runs.writer import Arrays

#: The usual range of a measure lies between these quantiles of the training scans.
USUAL = (0.02, 0.98)
#: A scan is far outside the training data below this share of the lowest usual value of a measure.
_FAR = 0.5
#: A mistaken order is named when undoing it adds this much likeness.
_GAIN = 0.02
#: An order that leaves the mean scan this like itself cannot be told from the right one.
_INDISTINCT = 0.9


def scan_profiles(cohort: Cohort, rows: pd.Index) -> np.ndarray:
    """(scans, pairs), free of each scan's units. A missing region's pairs are 0."""
    scans = (cohort.scans[row] for row in rows)
    if cohort.kind == "functional":
        return np.stack([np.nan_to_num(correlation(scan)).astype(np.float32) for scan in scans])
    return np.stack([np.sqrt(squareform(scan, checks=False) / max(scan.mean(), 1e-30)) for scan in scans])


def measure_scans(cohort: Cohort, rows: pd.Index, profiles: np.ndarray, mean: np.ndarray) -> pd.DataFrame:
    """Each scan's ``likeness`` to the ``mean`` profile, its ``size``, and the ``regions`` that hold data.

    Size is a structural scan's total weight, or the usable frames of a functional one, which has ``minutes`` too. Both
    are NaN for a scan that came as a correlation matrix.
    """
    scans = [cohort.scans[row] for row in rows]
    table = pd.DataFrame({"likeness": _likeness(profiles, mean)}, index=rows)
    if cohort.kind == "structural":
        table[["size", "regions"]] = [[scan.sum(), scan.any(axis=0).sum()] for scan in scans]
        return table
    table[["size", "regions"]] = [[(~np.isnan(scan)).any(axis=axis).sum() for axis in (1, 0)] for scan in scans]
    table["size"] = table["size"].mask(rows.isin(cohort.matrices))
    return table.assign(minutes=table["size"] * cohort.visits.tr[rows] / 60)


def screen_scans(cohort: Cohort, measures: pd.DataFrame, profiles: np.ndarray, typical: Arrays) -> list[str]:
    """Why each scan gets no result, or nothing."""
    low = pd.Series(dict(zip(measures.columns, typical["range"][0], strict=False)))
    checks = {"Many regions are empty or missing; check the parcellation.": measures.regions < 0.9 * low.regions}
    unlike = min(_FAR * low.likeness, low.likeness)
    if cohort.kind == "functional":
        far = measures.lt(_FAR * low)
        checks["The scan is too short: it has far fewer usable frames than the training scans."] = far["size"]
        checks["The scan is too short: it has far fewer usable minutes than the training scans."] = far.minutes
        fits = _mistaken_fits(cohort.atlas, profiles, typical["profile"])
        for mistake, fit in fits.items():
            best = (fit == np.max(list(fits.values()), axis=0)) & (fit > unlike)
            reason = f"The scan fits the training scans better as one {mistake}; check its region order."
            checks[reason] = best & (fit > measures.likeness + _GAIN)
    checks["The scan is unlike the training scans; check its atlas and region order."] = measures.likeness < unlike
    return np.select(list(checks.values()), list(checks), "").tolist()


def _mistaken_fits(atlas: Atlas, profiles: np.ndarray, mean: np.ndarray) -> dict[str, np.ndarray]:
    """The likeness that each scan would have once each mistake was undone."""
    matrix = squareform(mean)
    means = {name: squareform(matrix[np.ix_(order, order)]) for name, order in mistaken_orders(atlas).items()}
    return {name: _likeness(profiles, one) for name, one in means.items() if _likeness(one[None], mean) < _INDISTINCT}


def _likeness(profiles: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Each profile's correlation with the mean one."""
    centred = mean - mean.mean()
    return profiles @ centred / np.maximum(profiles.std(axis=1) * centred.std() * len(mean), 1e-12)
