"""A simulated cohort as a folder."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainviz.cohort._description import Description
from brainviz.cohort._folder import finish_cohort, new_cohort_folder, write_table
from brainviz.cohort.cohort import VISIT_COLUMNS
from brainviz.cohort.simulate.draw import cohort_size, members, visit_rows
from brainviz.cohort.simulate.person import DECIMALS, LARGEST
from brainviz.cohort.simulate.planting import planted_truth
from brainviz.cohort.simulate.settings import Simulation


def write_simulation(
    simulation: Simulation, folder: Path | str, progress: Callable[[int, int], None] | None = None
) -> None:
    """Write the cohort and its planted truth into a new or empty folder, holding one person in memory at a time.

    ``progress`` is called with the number of people written and their total.
    """
    with new_cohort_folder(folder) as inside:
        _write_cohort(simulation, inside, progress)


def _write_cohort(simulation: Simulation, folder: Path, progress: Callable[[int, int], None] | None) -> None:
    size = cohort_size(simulation)
    header = ("\t".join(simulation.atlas.regions["atlas_label"]) + "\n").encode()
    as_text = _series_text if simulation.kind == "functional" else _counts_text
    rows: list[dict[str, Any]] = []
    for done, person in enumerate(members(simulation, range(size)), start=1):
        for row, visit in zip(visit_rows(person), person.visits, strict=True):
            rows.append(row)
            if visit.scan is not None:
                (folder / row["file"]).write_bytes(header + as_text(visit.scan))
        if progress:
            progress(done, size)

    truth = planted_truth(simulation)
    write_table(truth.regions, folder / "truth_regions.tsv")
    write_table(truth.edges, folder / "truth_edges.tsv")
    about = Description(name=simulation.name, simulated=True, simulation=simulation.model_dump(mode="json"))
    finish_cohort(folder, about, pd.DataFrame(rows, columns=list(VISIT_COLUMNS)))


def _counts_text(counts: np.ndarray) -> bytes:
    return "".join("\t".join(map(str, row)) + "\n" for row in counts.astype(int).tolist()).encode()


def _series_text(series: np.ndarray) -> bytes:
    """Tab-separated text. A series takes few distinct values, so they are looked up instead of being formatted."""
    steps = np.nan_to_num(np.rint(series * 10**DECIMALS), nan=LARGEST + 1).astype(int)
    cells = _cells()[steps + LARGEST]
    cells[:, -1] = np.strings.replace(cells[:, -1], b"\t", b"\n")
    return cells.tobytes().translate(None, b"\0")


@cache
def _cells() -> np.ndarray:
    """The text of every value in rising order, then that of a missing one, padded with zero bytes."""
    values = [f"{step / 10**DECIMALS:.{DECIMALS}f}\t" for step in range(-LARGEST, LARGEST + 1)]
    return np.array([*values, "n/a\t"], dtype="S8")
