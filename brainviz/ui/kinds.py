"""What the dashboard says of each kind of run: its name, the page that shows it, and the command that makes one."""

from typing import NamedTuple

from brainviz.runs.settings import RunKind


class Kind(NamedTuple):
    name: str
    page: str
    command: str


KINDS: dict[RunKind, Kind] = {
    "progression": Kind("progression", "predictions", "brainviz train progression COHORT --out RUN"),
    "manifold": Kind("manifold", "manifold", "brainviz train manifold COHORT --out RUN"),
    "progression_comparison": Kind("comparison", "comparison", "brainviz compare FMRI_COHORT --out RUN"),
    "manifold_comparison": Kind(
        "manifold comparison", "manifold_comparison", "brainviz compare STRUCTURAL_COHORT --out RUN"
    ),
    "replication": Kind("replication", "replication", "brainviz replicate RUN_A COHORT_A RUN_B COHORT_B --out RUN"),
}
