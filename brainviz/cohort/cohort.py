"""The validated cohort that every model starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from brainviz.atlas import Atlas
from brainviz.cohort.rules import OutcomeRules

Kind = Literal["functional", "structural"]

#: The optional numeric columns of visits.tsv.
MEASURES = ("age", "mmse", "centiloid", "csf_abeta", "mean_fd", "tr")
VISIT_COLUMNS = ("participant_id", "months", "diagnosis", "file", "sex", "site", *MEASURES)


@dataclass(frozen=True)
class Cohort:
    """People, their visits and their scans.

    Attributes
    ----------
    visits
        One row a visit, sorted by person and time, indexed 0..n-1, with ``VISIT_COLUMNS`` and then any of
        ``rules.BORROWED``'s. ``months`` counts from the person's first visit. Text columns hold ``""`` where nothing is
        known and numeric ones NaN; ``sex`` is ``"F"``, ``"M"`` or ``""``.
    scans
        Row of ``visits`` to its float32 scan. Structural: (regions, regions), symmetric, non-negative, zero diagonal.
        Functional: (frames, regions), where a censored frame is a row of NaN and a missing region a column of NaN.
    simulation
        The simulator's settings, enough to draw more people from the same population; None for any other cohort.
    notes
        What was assumed or converted on the way in, one sentence each.
    matrices
        The rows whose functional scan came as a correlation matrix, so that its frames say nothing of time.
    """

    name: str
    kind: Kind
    atlas: Atlas
    visits: pd.DataFrame
    scans: Mapping[int, np.ndarray]
    simulated: bool = False
    simulation: dict[str, Any] | None = None
    notes: tuple[str, ...] = field(default=())
    rules: OutcomeRules = field(default_factory=OutcomeRules)
    matrices: frozenset[int] = frozenset()
