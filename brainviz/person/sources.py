"""Where one person's scans come from: a cohort, uploads, or the simulator. A run itself holds none."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from brainviz.atlas import Atlas
from brainviz.cohort import Cohort, cohort_from_files
from brainviz.cohort.rules import DAYS_PER_MONTH
from brainviz.cohort.scans import ScanOptions
from brainviz.cohort.simulate import Simulation, example_people, simulate_people
from brainviz.errors import InputError
from brainviz.runs.catalog import find_cohorts
from brainviz.runs.run import Run

MOST_UPLOADS = 24
_EXAMPLE_SCANS = 3


class Upload(NamedTuple):
    """A scan's file, with what is known of its visit."""

    name: str
    data: bytes
    day: date | None = None
    diagnosis: str = ""
    mmse: float | None = None
    mean_fd: float | None = None


def one_person(cohort: Cohort, subject: str) -> Cohort:
    """The cohort cut down to one of its people, who must have a scan."""
    visits = cohort.visits[cohort.visits.participant_id == subject]
    if visits.empty:
        example = cohort.visits.participant_id.iloc[0]
        raise InputError(f"{cohort.name} has nobody with the ID {subject!r}. Name a participant_id, such as {example}.")
    scans = {new: cohort.scans[old] for new, old in enumerate(visits.index) if old in cohort.scans}
    if not scans:
        raise InputError(f"{subject} has no scan in {cohort.name}. Name someone who has one.")
    matrices = frozenset(new for new, old in enumerate(visits.index) if old in cohort.matrices)
    return replace(cohort, visits=visits.reset_index(drop=True), scans=scans, matrices=matrices)


def person_from_uploads(
    uploads: Sequence[Upload],
    atlas: Atlas,
    subject: str,
    *,
    age: float | None = None,
    sex: str = "",
    options: ScanOptions | None = None,
) -> Cohort:
    """One person, in memory. ``age`` is theirs at the earliest scan, and a lone scan needs no date."""
    _check_uploads(uploads)
    uploads = sorted(uploads, key=lambda upload: upload.day or date.min)
    read = cohort_from_files({upload.name: upload.data for upload in uploads}, "functional", atlas, options)
    rows = read.visits.reset_index().set_index("file")["index"][[upload.name for upload in uploads]].tolist()
    days = np.array([(upload.day or date.min).toordinal() for upload in uploads])
    months = (days - days[0]) / DAYS_PER_MONTH
    visits = read.visits.loc[rows].reset_index(drop=True)
    visits = visits.assign(
        participant_id=subject,
        months=months,
        diagnosis=[upload.diagnosis for upload in uploads],
        mmse=np.array([upload.mmse for upload in uploads], dtype=float),
        mean_fd=pd.Series([upload.mean_fd for upload in uploads], dtype=float).fillna(visits.mean_fd),
        age=np.array(age, dtype=float) + months / 12,
        sex=sex,
    )
    scans = {new: read.scans[old] for new, old in enumerate(rows)}
    matrices = frozenset(new for new, old in enumerate(rows) if old in read.matrices)
    return replace(read, visits=visits, scans=scans, matrices=matrices)


def example_simulation(run: Run) -> Simulation | None:
    """The run's own population, or else the simulator's default one if it has the run's regions."""
    simulation = Simulation(**run.manifest.simulation or {})
    return simulation if simulation.atlas.name == run.atlas.name else None


def example_person(simulation: Simulation, start: int = 0) -> tuple[Cohort, int]:
    """The next simulated person with a few scans to follow, and the ``start`` that gives the one after."""
    people = ((example_people(simulation, 1, index), index + 1) for index in count(start))
    return next((person, after) for person, after in people if len(person.scans) >= _EXAMPLE_SCANS)


def regenerate_member(run: Run, subject: str) -> Cohort | None:
    """A simulated run's member drawn again from their seed, unless their ID is not one of the simulator's."""
    number = subject.removeprefix("sub-")
    if not (run.manifest.simulation and number.isdecimal()):
        return None
    try:
        person = simulate_people(Simulation(**run.manifest.simulation), [int(number) - 1])
    except InputError:
        return None
    return person if person.visits.participant_id[0] == subject else None


def likely_cohorts(run: Run, subject: str) -> list[Path]:
    """The workspace's cohorts whose visits.tsv mentions this ID, with one of the run's cohort's name first."""
    found = [folder for folder in find_cohorts() if subject.encode() in (folder / "visits.tsv").read_bytes()]
    return sorted(found, key=lambda folder: folder.name != run.manifest.cohort)


def _check_uploads(uploads: Sequence[Upload]) -> None:
    if len(uploads) > MOST_UPLOADS:
        raise InputError(f"{len(uploads)} files are too many for one person. Give at most {MOST_UPLOADS} scans.")
    for one, other in pairwise(sorted(upload.name for upload in uploads)):
        if one == other:
            raise InputError(f"Two files are named {one}. Remove or rename one of them.")
    if len(uploads) > 1 and (undated := [upload.name for upload in uploads if upload.day is None]):
        raise InputError(f"{undated[0]} has no date. Give each scan's, since the model reads the time between them.")
    for earlier, later in pairwise(sorted(uploads, key=lambda upload: upload.day or date.min)):
        if earlier.day == later.day:
            raise InputError(f"{earlier.name} and {later.name} have the same date. Give one scan a visit.")
