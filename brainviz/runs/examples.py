"""The simulated cohorts that the Train page offers, and the quick training for a demonstration."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from brainviz import paths
from brainviz.cohort.cohort import Kind
from brainviz.runs.catalog import private_folder
from brainviz.runs.settings import Settings


class Example(NamedTuple):
    name: str
    people: int
    #: Small enough to finish within a minute on two cores.
    quick: Settings


EXAMPLES: dict[Kind, Example] = {
    "functional": Example("fMRI", 160, Settings(epochs=15, timesteps=(1, 2), reconstruction="mean", by_group=False)),
    "structural": Example("Structural", 88, Settings(epochs=30)),
}


def example_cohort(kind: Kind) -> Path:
    """The example's folder in the workspace, which is simulated when it is first asked for."""
    from brainviz.cohort.simulate import Simulation, write_simulation

    folder = paths.workspace() / "cohorts" / f"example-{kind}"
    if not folder.exists():
        with TemporaryDirectory(prefix=".", dir=private_folder(folder.parent)) as scratch:
            draft = private_folder(Path(scratch) / folder.name)
            write_simulation(Simulation(kind=kind, subjects=EXAMPLES[kind].people, name="Example"), draft)
            if not folder.exists():  # another tab may have been quicker
                draft.rename(folder)
    return folder
