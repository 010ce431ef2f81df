"""Which of a person's scans a finished run may score, and with which model. Nothing here imports torch."""

from dataclasses import replace

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.outcomes import scans_before_progression
from brainviz.runs.run import Run

TOO_LATE = "A risk needs a scan that is known to be from before progression or dementia."


def scans_in_time(run: Run, cohort: Cohort) -> pd.Index:
    """The rows of the scans that are not too late to forecast from, by the run's own outcome rules."""
    if run.manifest.settings.contrast:
        return pd.Index(sorted(cohort.scans))
    return scans_before_progression(replace(cohort, rules=run.manifest.outcome_rules)).index


def have_progressed(run: Run, cohort: Cohort) -> pd.Series:
    """By ID, whether a person's record already shows progression or dementia, at a visit with a scan or without."""
    every_visit = replace(cohort, scans=dict.fromkeys(cohort.visits.index, np.empty(0)))
    too_late = ~cohort.visits.index.isin(scans_in_time(run, every_visit))
    return pd.Series(too_late).groupby(cohort.visits.participant_id.to_numpy()).any()


def most_scans(run: Run) -> int:
    """How many scans the longest model takes. Of a longer history it reads the latest."""
    return max(run.manifest.settings.timesteps or ())


def model_step(run: Run, scans: int) -> int:
    """The shortest model that takes that many scans. Each has learned from shorter histories too."""
    return min(step for step in run.manifest.settings.timesteps or () if step >= scans)
