"""Finding a member's scans, for what the run's tables do not hold."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from brainviz.cohort import Cohort, read_cohort
from brainviz.errors import InputError
from brainviz.person.assessment import Assessment
from brainviz.person.sources import likely_cohorts, regenerate_member
from brainviz.runs.ensemble import fold_numbers

_MOST_FOLDERS = 3


class ScanFinder:
    """One visitor's search. It keeps in memory the cohort that last proved right."""

    def __init__(self) -> None:
        self._cohort: Cohort | None = None

    def search(self, stored: Assessment) -> Assessment | None:
        """The member assessed from their scans, if the simulator or the workspace has them."""
        for cohort in self._candidates(stored) if fold_numbers(stored.run) else ():
            with suppress(InputError):
                return self.verify(stored, cohort)
        return None

    def open(self, stored: Assessment, folder: Path) -> Assessment:
        """The same from a named cohort. Raises InputError unless it holds the very scans that the run saw."""
        return self.verify(stored, read_cohort(folder))

    def _candidates(self, stored: Assessment) -> Iterator[Cohort]:
        if self._cohort:
            yield self._cohort
        if drawn := regenerate_member(stored.run, stored.subject):
            yield drawn
        for folder in likely_cohorts(stored.run, stored.subject)[:_MOST_FOLDERS]:
            with suppress(InputError):
                yield read_cohort(folder)

    def verify(self, stored: Assessment, cohort: Cohort) -> Assessment:
        """The member assessed from ``cohort``, whose dates and scans must be those in the run's tables."""
        from brainviz.person.assess import assess  # which imports torch

        found = assess(stored.run, replace(cohort, simulated=stored.simulated), stored.subject)
        theirs, known = (one.scans[["months", "likeness"]] for one in (found, stored))
        if found.fold != stored.fold or len(theirs) != len(known) or not np.allclose(theirs, known, atol=0.002):
            raise InputError(
                f"{stored.subject} has other scans in {cohort.name} than this run learned from. "
                "Name the cohort that it was trained on."
            )
        self._cohort = cohort
        return found
