"""What a run remembers of its scans: enough to know one again, and to know one that is unlike them all."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from brainviz.cohort.cohort import Cohort, Kind
from brainviz.learning.pairs import upper_triangle
from brainviz.manifold.screening import remember_matrices, screen_matrix
from brainviz.progression.connectivity import correlation
from brainviz.runs.run import Run
from brainviz.runs.weights import read_weights
from brainviz.runs.writer import Arrays

_SKETCH = [f"sketch_{number}" for number in range(1, 9)]
#: A scan is a known one when its sketch lies within this share of the spread between scans. Rounding moves it less.
_SAME_SCAN = 0.02
#: A scan is far outside the training data below this share of the lowest usual value of a measure.
_FAR = 0.5


def remember_scans(cohort: Cohort, fold: pd.Series) -> tuple[pd.DataFrame, Arrays]:
    """members.tsv for the people in ``fold`` (their fold by ID), and the arrays that say what is typical."""
    people = cohort.visits.participant_id[list(cohort.scans)]
    people = people[people.isin(fold.index)]
    scans = [cohort.scans[row] for row in people.index]
    profiles = _profiles(scans, cohort.kind)
    mean = profiles.mean(axis=0)
    members = pd.DataFrame({"participant_id": people.to_numpy(), "fold": people.map(fold).to_numpy()})
    members[_SKETCH] = _sketches(profiles)
    measures = np.column_stack([_likeness(profiles, mean), *_sizes(scans, cohort.kind)])
    typical = {"profile": mean, "range": np.quantile(measures, [0.02, 0.98], axis=0)}
    return members, typical | (remember_matrices(scans) if cohort.kind == "structural" else {})


def recognise_scans(run: Run, cohort: Cohort, rows: pd.Index) -> pd.DataFrame:
    """For each scan in ``rows``: the ``fold`` that held it out (0 if it is new), and why it is ``unlike`` the run's."""
    scans = [cohort.scans[row] for row in rows]
    profiles = _profiles(scans, cohort.kind)
    members, typical = run.table("members"), read_weights(run, "typical")
    known = members[_SKETCH].to_numpy()
    distance, nearest = KDTree(known).query(_sketches(profiles))
    fold = np.where(distance < _SAME_SCAN * np.linalg.norm(known.std(axis=0)), members.fold.to_numpy()[nearest], 0)

    low = typical["range"][0]
    likeness = _likeness(profiles, typical["profile"])
    size, regions = _sizes(scans, cohort.kind)
    checks = {
        "Many regions are empty or missing; check the parcellation.": regions < 0.9 * low[2],
        "The scan is unlike the training scans; check its atlas and region order.": likeness
        < min(_FAR * low[0], low[0]),
    }
    if cohort.kind == "functional":
        checks["The scan has far fewer usable frames than the training scans."] = size < _FAR * low[1]
    unlike = np.where(fold > 0, "", np.select(list(checks.values()), list(checks), "")).tolist()
    if "weighting" in typical:
        screened = (screen_matrix(scan, typical, member=number > 0) for scan, number in zip(scans, fold, strict=True))
        unlike = [specific or general for specific, general in zip(screened, unlike, strict=True)]
    return pd.DataFrame({"fold": fold, "unlike": unlike}, index=rows)


def _profiles(scans: list[np.ndarray], kind: Kind) -> np.ndarray:
    """(scans, pairs), free of each scan's units."""
    if kind == "functional":
        return np.stack([np.nan_to_num(correlation(scan)).astype(np.float32) for scan in scans])
    return np.stack([np.sqrt(upper_triangle(scan) / max(scan.mean(), 1e-30)) for scan in scans])


def _sizes(scans: list[np.ndarray], kind: Kind) -> np.ndarray:
    """(2, scans): each scan's usable frames or total weight, and the regions that hold data."""
    if kind == "functional":
        return np.array([[(~np.isnan(scan)).any(axis=axis).sum() for axis in (1, 0)] for scan in scans]).T
    return np.array([[scan.sum(), scan.any(axis=0).sum()] for scan in scans]).T


def _likeness(profiles: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Each profile's correlation with the mean one."""
    centred = mean - mean.mean()
    return profiles @ centred / np.maximum(profiles.std(axis=1) * centred.std() * len(mean), 1e-12)


def _sketches(profiles: np.ndarray) -> np.ndarray:
    """Eight projections on chirps, which act like random directions yet never change with a library's version."""
    pair = np.arange(profiles.shape[1], dtype=np.float64)[:, None]
    return profiles @ np.cos(pair**2 * np.sqrt([2, 3, 5, 7, 11, 13, 17, 19])).astype(np.float32)
