"""One person's structural connectome on a manifold."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from brainviz.cohort import Cohort, cohort_from_files, read_cohort
from brainviz.errors import InputError
from brainviz.figures.manifold_stages import percent, stage_chances
from brainviz.person import words
from brainviz.person.sources import one_person
from brainviz.prediction import check_match, doubt, predict
from brainviz.runs.run import Run


@dataclass(frozen=True)
class Placement:
    """``scans`` are the person's rows from `brainviz.predict`. ``deviations`` map the latest, unless it is withheld."""

    run: Run = field(repr=False)
    subject: str
    scans: pd.DataFrame
    deviations: pd.DataFrame | None
    simulated: bool

    @property
    def scan(self) -> pd.Series:
        return self.scans.iloc[-1]

    @property
    def marked(self) -> bool:
        return self.simulated or self.run.manifest.simulated

    @property
    def headline(self) -> str:
        if self.scan.withheld:
            return f"The connectome gets no stage. {words.reason(self.scan.withheld)}"
        chances = ", ".join(f"{stage} {percent(chance)}" for stage, chance in stage_chances(self.scan).items())
        return f"The connectome is most like {self.scan.stage}: {chances}, if the stages were equally common."

    @property
    def cautions(self) -> list[str]:
        said = [words.DEMONSTRATION * bool(self.scan.get("demonstration")), doubt(self.run)]
        return [] if self.scan.withheld else list(filter(None, said))


def place(run: Run, cohort: Cohort, subject: str, *, demo: bool = False) -> Placement:
    from brainviz.manifold.deviation import scan_deviation  # which imports torch

    _check_manifold(run)
    check_match(run, cohort)
    person = one_person(cohort, subject)
    scans = predict(run, person, demo=demo)
    deviations = None if scans.withheld.iloc[-1] else scan_deviation(run, person.scans[max(person.scans)])
    return Placement(run, subject, scans, deviations, person.simulated)


def read_connectome(run: Run, path: Path, subject: str) -> Cohort:
    """A structural cohort's folder, or one matrix that is taken to be this person's."""
    _check_manifold(run)
    return read_cohort(path) if path.is_dir() else uploaded_connectome(run, path.name, path.read_bytes(), subject)


def uploaded_connectome(run: Run, name: str, data: bytes, subject: str) -> Cohort:
    cohort = cohort_from_files({name: data}, "structural", run.atlas)
    cohort.visits["participant_id"] = subject
    return cohort


def _check_manifold(run: Run) -> None:
    if run.manifest.kind != "manifold":
        raise InputError(f"The run {run.source} is no manifold run. Name one that `brainviz train manifold` wrote.")
