"""Cross-validated errors of every signal reconstruction, on real frames hidden in bursts."""

import argparse
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
import torch
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from brainviz import read_cohort
from brainviz.progression.reconstruction import Reconstructor, build_reconstructor, evaluate
from brainviz.progression.reconstruction.gaps import hide_bursts

UNTRAINED = "sde, untrained"
MODELS = {
    "sde": ("sde", "default"),
    UNTRAINED: ("sde", "default"),
    "sde, paper": ("sde", "paper"),
    "rnn": ("rnn", "default"),
    "brainode": ("brainode", "default"),
}


def time_and_cover(model: Reconstructor, series: list[np.ndarray], tr: list[float]) -> dict[str, float]:
    """The milliseconds to fill a scan with a fifth hidden, and the share of hidden values within 1.96 deviations."""
    rng = np.random.default_rng(0)
    hidden = [hide_bursts(scan, np.nan, rng).hidden for scan in series]
    gapped = [np.where(frames[:, None], np.nan, scan) for frames, scan in zip(hidden, series, strict=True)]
    start = process_time()
    model.fill(gapped, tr)
    milliseconds = 1000 * (process_time() - start) / len(series)
    covered = []
    for scan, frames, (mean, sd) in zip(series, hidden, map(model.band, gapped, tr), strict=True):
        covered.append((np.abs(scan - mean) <= 1.96 * sd)[frames[:, None] & ~np.isnan(scan)].mean())
    return {"coverage": np.mean(covered), "fill_ms": milliseconds}


def measure(folder: Path, folds: int, skip_sites: list[str], skip_first: int) -> pd.DataFrame:
    cohort = read_cohort(folder)
    visits = cohort.visits.loc[sorted(cohort.scans)]
    scored = (~visits.site.isin(skip_sites) & (pd.factorize(visits.participant_id)[0] >= skip_first)).to_numpy()

    def scans(rows: np.ndarray) -> tuple[list[np.ndarray], list[float]]:
        return [cohort.scans[visit] for visit in visits.index[rows]], list(visits.tr.iloc[rows])

    splits = GroupKFold(folds, shuffle=True, random_state=0).split(visits, groups=visits.participant_id)
    records = []
    for fold, (train, test) in enumerate(splits):
        series, tr = scans(test[scored[test]])
        if not series:
            continue
        for name, (method, preset) in MODELS.items():
            torch.manual_seed(fold)
            model = build_reconstructor(method, len(cohort.atlas), preset)
            extras = {}
            if name != UNTRAINED:
                start = process_time()
                model.fit(*scans(train), np.random.default_rng(fold))
                extras = {"fit_s": process_time() - start} | time_and_cover(model, series[:16], tr[:16])
            own, *plain = evaluate(model, series, tr, np.random.default_rng([1, fold])).to_dict("records")
            records.append(own | extras | {"reconstruction": name})
        records += plain
    table = pd.DataFrame(records).set_index("reconstruction")
    count = table.pop("scans")
    totals = count.groupby(level=0, sort=False).sum()
    means = table.mul(count, axis=0).groupby(level=0, sort=False).sum(min_count=1).div(totals, axis=0)
    return means.assign(scans=totals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", nargs="+", type=Path)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--skip-sites", default="", help="sites that train but are not scored, with commas between")
    parser.add_argument("--skip-first", type=int, default=0, help="likewise, this many people from the start")
    arguments = parser.parse_args()
    sites = [site for site in arguments.skip_sites.split(",") if site]
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for folder in arguments.cohorts:
            table = measure(folder, arguments.folds, sites, arguments.skip_first)
            print(folder.name, table.round(4).to_string(na_rep=""), sep="\n", flush=True)


if __name__ == "__main__":
    main()
