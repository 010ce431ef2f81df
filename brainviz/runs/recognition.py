"""What a run remembers of its scans: enough to know one again, and to know one that is unlike them all."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from brainviz.cohort.cohort import Cohort
from brainviz.manifold.screening import remember_matrices, screen_matrix
from brainviz.runs.run import Run
from brainviz.runs.screening import USUAL, measure_scans, scan_profiles, screen_scans
from brainviz.runs.weights import read_weights
from brainviz.runs.writer import Arrays

_SKETCH = [f"sketch_{number}" for number in range(1, 9)]
#: A scan is a known one when its sketch lies within this share of the spread between scans. Rounding moves it less.
_SAME_SCAN = 0.02


def remember_scans(cohort: Cohort, fold: pd.Series) -> tuple[pd.DataFrame, Arrays]:
    """members.tsv for the people in ``fold`` (their fold by ID), and the arrays that say what is typical."""
    people = cohort.visits.participant_id[list(cohort.scans)]
    people = people[people.isin(fold.index)]
    profiles = scan_profiles(cohort, people.index)
    mean = profiles.mean(axis=0)
    members = pd.DataFrame({"participant_id": people.to_numpy(), "fold": people.map(fold).to_numpy()})
    members[_SKETCH] = _sketches(profiles)
    usual = measure_scans(cohort, people.index, profiles, mean).quantile(USUAL)
    typical = {"profile": mean, "range": np.ascontiguousarray(usual, dtype=float)}
    if cohort.kind == "structural":
        typical |= remember_matrices([cohort.scans[row] for row in people.index])
    return members, typical


def recognise_scans(run: Run, cohort: Cohort, rows: pd.Index) -> pd.DataFrame:
    """For each scan in ``rows``: the ``fold`` that held it out, whose it is ``known_as``, and why it is ``unlike``.

    A new scan has fold 0, as has every scan for an exported run, which remembers nobody.
    """
    typical, profiles = read_weights(run, "typical"), scan_profiles(cohort, rows)
    table = pd.DataFrame({"fold": 0, "known_as": ""}, index=rows)
    if not run.manifest.exported:
        members = run.table("members")
        known = members[_SKETCH].to_numpy()
        distance, nearest = KDTree(known).query(_sketches(profiles))
        same = distance < _SAME_SCAN * np.linalg.norm(known.std(axis=0))
        table["fold"] = np.where(same, members.fold.to_numpy()[nearest], 0)
        table["known_as"] = np.where(same, members.participant_id.to_numpy()[nearest], "")

    unlike = screen_scans(cohort, measure_scans(cohort, rows, profiles, typical["profile"]), profiles, typical)
    if cohort.kind == "structural":
        unlike = [
            screen_matrix(cohort.scans[row], typical, member=fold > 0) or ("" if fold else general)
            for row, fold, general in zip(rows, table.fold, unlike, strict=True)
        ]
    return table.assign(unlike=unlike)


def _sketches(profiles: np.ndarray) -> np.ndarray:
    """Eight projections on chirps, which act like random directions yet never change with a library's version."""
    pair = np.arange(profiles.shape[1], dtype=np.float64)[:, None]
    return profiles @ np.cos(pair**2 * np.sqrt([2, 3, 5, 7, 11, 13, 17, 19])).astype(np.float32)
