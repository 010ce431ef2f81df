"""Time `brainviz check` on a cohort, and on one with many times its scans.

python benchmarks/readers.py COHORT --times 10

Each copy of a scan has its regions shuffled, since the same scan twice would be refused. The copies are written to a
temporary folder, which needs that many times the cohort's size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import brainviz


def enlarge(cohort: brainviz.Cohort, times: int, folder: Path) -> None:
    rng, tables = np.random.default_rng(0), []
    for copy in range(times):
        visits = cohort.visits.assign(participant_id=cohort.visits.participant_id + f"x{copy}", file="")
        for row, scan in cohort.scans.items():
            order = rng.permutation(len(cohort.atlas))
            values = scan[:, order] if cohort.kind == "functional" else scan[np.ix_(order, order)]
            visits.loc[row, "file"] = f"{copy}-{row}.tsv"
            np.savetxt(folder / f"{copy}-{row}.tsv", values, "%.6g", "\t")
        tables.append(visits)
    pd.concat(tables).to_csv(folder / "visits.tsv", sep="\t", index=False)
    if cohort.atlas.name == "Custom":
        cohort.atlas.regions[["name", *"xyz"]].to_csv(folder / "regions.tsv", sep="\t", index=False)


def check(folder: Path, scans: int) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "brainviz", "check", folder], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"brainviz check failed on {folder}.")
    seconds, gigabytes = time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(
        f"{scans:,} scans: {seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {gigabytes:.2f} GB at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cohort", type=Path)
    parser.add_argument("--times", type=int, default=10)
    arguments = parser.parse_args()
    cohort = brainviz.read_cohort(arguments.cohort)
    check(arguments.cohort, len(cohort.scans))
    with tempfile.TemporaryDirectory() as folder:
        enlarge(cohort, arguments.times, Path(folder))
        check(Path(folder), arguments.times * len(cohort.scans))


if __name__ == "__main__":
    main()
