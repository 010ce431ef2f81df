"""A simulated cohort on disk."""

import numpy as np
import pandas as pd
import pytest

from brainviz.cohort import read_cohort
from brainviz.cohort.simulate import BUNDLED, Simulation, planted_truth, simulate, write_simulation
from brainviz.errors import InputError


@pytest.mark.parametrize("name", BUNDLED)
def test_the_folder_reads_back_as_the_cohort_in_memory(name, tmp_path):
    simulation = BUNDLED[name].model_copy(update={"subjects": 6})
    calls = []
    write_simulation(simulation, tmp_path / "new" / "cohort", lambda *call: calls.append(call))
    assert calls == [(done, 6) for done in range(1, 7)]

    read, drawn = read_cohort(tmp_path / "new" / "cohort"), simulate(simulation)
    assert (read.name, read.kind, read.atlas, read.simulated) == (drawn.name, drawn.kind, drawn.atlas, True)
    assert read.simulation == drawn.simulation
    pd.testing.assert_frame_equal(read.visits, drawn.visits)
    np.testing.assert_equal(dict(read.scans), drawn.scans)
    truth = planted_truth(simulation)
    for file, table in (("truth_regions.tsv", truth.regions), ("truth_edges.tsv", truth.edges)):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "new" / "cohort" / file, sep="\t"), table)


@pytest.mark.parametrize("target", ["", "notes.txt", "notes.txt/cohort"])
def test_nothing_is_overwritten(target, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="Choose a"):
        write_simulation(Simulation(subjects=4), tmp_path / target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_interrupted_cohort_never_looks_whole_and_can_be_written_again(tmp_path):
    def interrupt(done, total):
        assert not (tmp_path / "visits.tsv").exists()
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_simulation(Simulation(subjects=4), tmp_path, interrupt)
    assert not any(tmp_path.iterdir())
    write_simulation(Simulation(subjects=4), tmp_path)
    assert (tmp_path / "visits.tsv").exists()
