"""The measurements in docs/manifold.md: ``python benchmarks/manifold_validation.py CHECK [--cohort NKI]``."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

import brainviz
from brainviz import Cohort, Run, Simulation
from brainviz.cohort.simulate import BUNDLED, example_people, planted_truth
from brainviz.stats.metrics import auc

#: No design choice was made on these.
SEEDS, ANATOMY_SEEDS = range(1000, 1010), range(2000, 2010)
STAGES = ["SCI", "MCI", "ADD"]
Rows = Iterator[dict[str, Any]]


def train(cohort: Cohort, scratch: Path, **choices: Any) -> Run:
    return brainviz.train_manifold(cohort, tempfile.mkdtemp(dir=scratch), device="cpu", jobs=1, **choices)


def ends_auc(diagnosis: pd.Series, pc1: pd.Series) -> float:
    ends = diagnosis != "MCI"
    return auc((diagnosis[ends] == "ADD").to_numpy(), pc1[ends].to_numpy()).value


def shuffled(scratch: Path) -> Rows:
    """The AUC of PC1 between the end stages when the diagnoses are shuffled."""
    for seed in SEEDS:
        cohort = brainviz.simulate(Simulation(kind="structural", seed=seed))
        diagnosis = np.random.default_rng(seed).permutation(cohort.visits.diagnosis.to_numpy())
        cohort = replace(cohort, visits=cohort.visits.assign(diagnosis=diagnosis))
        row = {}
        for folds in (5, "loo"):
            placed = train(cohort, scratch, folds=folds, seed=seed).table("coordinates")
            row[f"held_out_{folds}"] = ends_auc(placed.diagnosis, placed.pc1)
        yield row | {"training": ends_auc(placed.diagnosis, placed.pc1_training)}


def calibration_error(happened: np.ndarray, probability: np.ndarray) -> float:
    """The mean gap between probability and frequency over five bins of equal width, weighted by their size."""
    gaps = np.bincount(np.minimum(5 * probability, 4).astype(int), happened - probability)
    return float(np.abs(gaps).sum() / len(happened))


def unseen(scratch: Path) -> Rows:
    """Where 150 new people of each stage land, beside the 150 of each that the run held out."""
    for seed in SEEDS[:5]:
        simulation = Simulation(kind="structural", seed=seed)
        run, new = train(example_people(simulation, 450), scratch, seed=seed), example_people(simulation, 450, 450)
        placed, truth = brainviz.predict(run, new), new.visits.diagnosis
        members = run.table("stages").set_index("stage")["mean"]
        shift = (placed.pc1.groupby(truth).mean() - members) / (members["ADD"] - members["SCI"])
        staged = placed.withheld == ""
        ends = staged & (truth != "MCI")
        last, between = (truth[ends] == "ADD").to_numpy(), (placed.p_ADD / (placed.p_ADD + placed.p_SCI))[ends]
        yield {
            "auc": ends_auc(truth, placed.pc1),
            "shift_SCI": shift["SCI"],
            "shift_ADD": shift["ADD"],
            "slope_ends": LogisticRegression(C=1e6).fit(logit(between.to_frame()), last).coef_.item(),
            "error_ends": calibration_error(last, between.to_numpy()),
            "error_stages": calibration_error(
                np.concatenate([truth[staged] == stage for stage in STAGES]),
                np.concatenate([placed[f"p_{stage}"][staged] for stage in STAGES]),
            ),
            "withheld": (~staged).sum(),
        }


def anatomy(scratch: Path) -> Rows:
    """How many of the ten planted regions each map has in its top 15. Odd seeds plant on regions drawn at random."""
    for seed in ANATOMY_SEEDS:
        simulation = Simulation(kind="structural", seed=seed, planting=seed if seed % 2 else None)
        run, planted = train(brainviz.simulate(simulation), scratch, seed=seed), planted_truth(simulation).regions
        maps = [*run.table("deviations").groupby("stage"), *run.table("axis_regions").groupby("axis")]
        yield {name: table[table["rank"] <= 15].region.isin(planted.region).sum() for name, table in maps}


def uncertainty(scratch: Path) -> Rows:
    """``pc1_sd`` beside the SD of the same new people's PC1 over runs on independent cohorts."""
    new = example_people(Simulation(kind="structural", seed=SEEDS[0]), 150)
    cohorts = (brainviz.simulate(Simulation(kind="structural", seed=seed)) for seed in SEEDS[:5])
    tables = [brainviz.predict(train(cohort, scratch), new) for cohort in cohorts]
    between = np.sqrt(np.var([table.pc1 for table in tables], axis=0, ddof=1).mean())
    yield {"pc1_sd": np.sqrt(np.mean([table.pc1_sd**2 for table in tables])), "between_cohorts": between}


def _reordered(scan: np.ndarray, order: np.ndarray) -> np.ndarray:
    return scan[np.ix_(order, order)]


def _emptied(scan: np.ndarray, count: int) -> np.ndarray:
    kept = ~np.isin(np.arange(len(scan)), np.random.default_rng(int(scan.sum())).choice(len(scan), count, False))
    return scan * np.outer(kept, kept)


CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "ordinary": lambda scan: scan,
    "1 empty row": lambda scan: _emptied(scan, 1),
    "3 empty rows": lambda scan: _emptied(scan, 3),
    "shuffled": lambda scan: _reordered(scan, np.random.default_rng(0).permutation(len(scan))),
    "halves swapped": lambda scan: _reordered(scan, np.roll(np.arange(len(scan)), len(scan) // 2)),
    "log": np.log1p,
    "binary": np.sign,
    "FA-like": lambda scan: np.sign(scan) * (0.3 + 0.4 * np.log1p(scan) / np.log1p(scan.max())),
    "× 2": lambda scan: scan * 2,
    "÷ 10": lambda scan: scan / 10,
}


def _withheld(run: Run, cohort: Cohort) -> dict[str, float]:
    changed = {name: {row: change(scan) for row, scan in cohort.scans.items()} for name, change in CHANGES.items()}
    return {
        name: float((brainviz.predict(run, replace(cohort, scans=scans)).withheld != "").mean())
        for name, scans in changed.items()
    }


def screening(scratch: Path) -> Rows:
    """The share of 150 new scans that get no stage, as they are and after each change."""
    for seed in SEEDS[:3]:
        simulation = Simulation(kind="structural", seed=seed)
        yield _withheld(train(brainviz.simulate(simulation), scratch, seed=seed), example_people(simulation, 150))


def nki(scratch: Path, folder: Path) -> Rows:
    """Young against old, with the middle group's mean PC1 on a scale from young (0) to old (1)."""
    cohort = brainviz.read_cohort(folder)
    for seed in range(5):
        start = time.perf_counter(), time.process_time()
        run = train(cohort, scratch, stages=["young", "middle", "old"], seed=seed)
        seconds = {"wall_s": time.perf_counter() - start[0], "cpu_s": time.process_time() - start[1]}
        aucs = run.table("metrics").query("metric == 'auc'").set_index("model").value
        young, middle, old = run.table("stages")["mean"]
        yield {**aucs[["gin_gat", "linear_path", "logistic"]], "middle": (middle - young) / (old - young), **seconds}
    unseen = {row: scan for row, scan in cohort.scans.items() if cohort.visits.diagnosis[row] == "middle"}
    print("Share of the middle group withheld:", _withheld(run, replace(cohort, scans=unseen)))


def speed(scratch: Path) -> Rows:
    """Each preset on the bundled cohort: its time, AUC, and the embedding's variance in two components."""
    cohort = brainviz.simulate(BUNDLED["structural"])
    for preset in ("default", "paper"):
        start = time.process_time()
        run = train(cohort, scratch, preset=preset)
        variance = run.table("variance").embedding_cumulative[1]
        yield {"cpu_s": time.process_time() - start, "auc": run.table("metrics").value[0], "two_components": variance}


def main() -> None:
    checks = {check.__name__: check for check in (shuffled, unseen, anatomy, uncertainty, screening, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=[*checks, "nki"])
    parser.add_argument("--cohort", type=Path, help="for nki: a cohort with the diagnoses young, middle and old")
    arguments = parser.parse_args()
    if arguments.check == "nki" and not arguments.cohort:
        parser.error("nki needs --cohort")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        table = pd.DataFrame(
            nki(scratch, arguments.cohort) if arguments.check == "nki" else checks[arguments.check](scratch)
        )
    print(pd.concat([table, table.agg(["mean", "min", "max"])]).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
