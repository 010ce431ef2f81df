"""What is measured of each scan, alike in training and for a new person."""

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.person.peers import fit_norms, network_connectivity
from brainviz.runs.screening import USUAL, measure_scans, scan_profiles, screen_scans
from brainviz.runs.writer import Arrays

_RANGED = ["minutes", "frames", "censored", "mean_fd", "missing", "likeness"]


def describe_quality(cohort: Cohort, rows: pd.Index, typical: Arrays) -> pd.DataFrame:
    """The columns of scans.tsv for the scans in ``rows``, rounded as they are stored."""
    profiles = scan_profiles(cohort, rows)
    measures = measure_scans(cohort, rows, profiles, typical["profile"])
    table = cohort.visits.loc[rows, ["participant_id", "months"]].assign(
        withheld=screen_scans(cohort, measures, profiles, typical),
        minutes=measures.minutes.round(1),
        frames=measures["size"],
        censored=(1 - measures["size"] / [len(cohort.scans[row]) for row in rows]).round(3),
        missing=len(cohort.atlas) - measures.regions,
        likeness=measures.likeness.astype(float).round(3),
    )
    return table.join(network_connectivity(profiles, cohort.atlas).set_axis(rows).round(3))


def reference_tables(cohort: Cohort, used: pd.DataFrame, typical: Arrays) -> dict[str, pd.DataFrame]:
    """scans.tsv, scan_ranges.tsv and norms.tsv, for a run that learned from the labelled visits in ``used``."""
    visits = cohort.visits
    rows = visits.index[visits.index.isin(cohort.scans) & visits.participant_id.isin(used.participant_id)]
    scans = describe_quality(cohort, rows, typical)
    measured = scans.join(visits[["age", "sex", "mean_fd"]])
    ranges = measured[_RANGED].quantile([USUAL[0], 0.5, USUAL[1]]).set_axis(["low", "median", "high"]).T
    peers = measured[np.isin(rows, used.index[used.label == 0]) & (scans.withheld == "")]
    return {
        "scans": scans,
        "scan_ranges": ranges.rename_axis("measure").reset_index(),
        "norms": fit_norms(peers, cohort.atlas),
    }
