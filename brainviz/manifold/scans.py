"""From a cohort to the table of scans that a manifold is fitted on."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.diagnoses import canonical, standard_stages
from brainviz.cohort.outcomes import match_diagnoses, number_scans
from brainviz.cohort.summary import group_table
from brainviz.errors import InputError
from brainviz.learning.pairs import upper_triangle
from brainviz.manifold.model import MOST_DENSITY
from brainviz.runs.folds import assign_folds
from brainviz.runs.results import visit_table
from brainviz.runs.settings import Preset


def staged_scans(cohort: Cohort, stages: tuple[str, ...] | None) -> tuple[tuple[str, ...], pd.DataFrame]:
    """The stages, by default the standard ones, and the visits with a scan, their diagnoses spelt as the stages are."""
    if cohort.kind != "structural":
        raise InputError(f"{cohort.name} holds time series, not structural matrices. Use `brainviz train progression`.")
    stages = stages or standard_stages(cohort.visits.diagnosis[list(cohort.scans)].unique()) or ("SCI", "MCI", "ADD")
    spelling = dict(zip(match_diagnoses(cohort, stages, "--stages"), stages, strict=True))
    scans = number_scans(cohort.visits[cohort.visits.index.isin(cohort.scans)])
    return stages, scans.assign(diagnosis=scans.diagnosis.map(canonical).map(spelling).fillna(scans.diagnosis))


def label_scans(scans: pd.DataFrame, classes: tuple[str, str], folds: int | Literal["loo"], seed: int) -> pd.DataFrame:
    """Add ``label`` (-1 in neither class), ``fold`` (0 for people who train no model) and ``scored``, and reindex.

    All of a person's scans share a fold. The one scored is their last in either class.
    """
    scans = scans.assign(label=scans.diagnosis.map({classes[0]: 0, classes[1]: 1}).fillna(-1).astype(int))
    people = scans[scans.label >= 0].drop_duplicates("participant_id", keep="last")
    dealt = assign_folds(people.label.to_numpy(), classes, folds, seed)
    fold = scans.participant_id.map(dict(zip(people.participant_id, dealt, strict=True)))
    return scans.assign(fold=fold.fillna(0).astype(int), scored=scans.index.isin(people.index)).reset_index(drop=True)


def one_scan_each(scans: pd.DataFrame, stages: Sequence[str]) -> pd.DataFrame:
    """Each person's last scan at an end stage, or else at any stage: units whose diagnoses can be exchanged."""
    staged = scans[scans.diagnosis.isin(stages)]
    at_an_end = staged.diagnosis.isin([stages[0], stages[-1]])
    return (
        pd.concat([staged[~at_an_end], staged[at_an_end]]).drop_duplicates("participant_id", keep="last").sort_index()
    )


def scan_pairs(cohort: Cohort, scans: pd.DataFrame) -> np.ndarray:
    """The weights of ``scans``, (scans, pairs)."""
    return np.stack([upper_triangle(cohort.scans[row]) for row in scans.index])


def cohort_tables(cohort: Cohort, scans: pd.DataFrame, stages: Sequence[str]) -> dict[str, pd.DataFrame]:
    """cohort.tsv, visits.tsv and excluded.tsv."""
    people = cohort.visits.participant_id.drop_duplicates()
    return {
        "cohort": group_table(scans, scans.diagnosis, stages),
        "visits": visit_table(cohort, scans.timestep),
        "excluded": people[~people.isin(scans.participant_id)].to_frame().assign(reason="No scan."),
    }


def density_notes(pairs: np.ndarray, preset: Preset) -> list[str]:
    """What a reader should know when the matrices are denser than the default's graphs may be."""
    most = MOST_DENSITY["default"]
    density = (pairs > 0).mean(axis=1)
    if preset == "default" and (thinned := (density > most).sum()):
        return [f"{thinned} of {len(pairs)} graphs were thinned to their strongest {most:.0%} of region pairs."]
    if preset == "paper" and density.mean() > 0.9:
        return [f"The matrices are {density.mean():.0%} dense, so the paper preset's graphs are nearly all the same."]
    return []
