"""Measure the costs behind the Train page's estimate, and write them to brainviz/runs/costs.json.

    python benchmarks/training_costs.py          # measure and write
    python benchmarks/training_costs.py quick    # time the page's two quick demonstrations, from click to finished run

Costs are CPU seconds on one core. The demonstrations are timed by the clock, so they need a quiet machine.
"""

import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import brainviz
from brainviz.paths import WORKSPACE_VARIABLE
from brainviz.runs.background import LIVE, Request, start_training
from brainviz.runs.estimate import COSTS_FILE, Costs, ModelCosts, cohort_size, estimate_time, scans_seen
from brainviz.runs.examples import EXAMPLES, example_cohort
from brainviz.runs.workers import usual_workers

KINDS = {"progression": "functional", "manifold": "structural"}
FOLDS = 3
#: Early stopping never ends a fit before this epoch.
EPOCHS = 7


def timed_steps(kind, cohort, **choices):
    """The CPU seconds of each step of one training, and the scans that its fits saw."""
    seconds, now = defaultdict(float), ["start", time.process_time()]

    def report(step, done, total):
        seconds[now[0]] += time.process_time() - now[1]
        now[:] = "tables" if done == total or total == 1 else step, time.process_time()

    train = brainviz.train_manifold
    if kind == "progression":
        train, choices = (
            brainviz.train_progression,
            {"reconstruction": "mean", "timesteps": [3], "by_group": False} | choices,
        )
    with TemporaryDirectory() as folder:
        run = train(cohort, Path(folder) / "run", folds=FOLDS, device="cpu", jobs=1, progress=report, **choices)
        report("", 0, 1)
        return seconds, scans_seen(kind, cohort_size(cohort), run.manifest.settings)


def model_costs(kind, cohort, preset):
    filled = {"reconstruction": "sde"} if kind == "progression" else {}
    one, scans = timed_steps(kind, cohort, preset=preset, epochs=1)
    some, _ = timed_steps(kind, cohort, preset=preset, epochs=EPOCHS, **filled)
    epoch = max(some["Training"] - one["Training"], 1e-3) / (EPOCHS - 1) / scans
    fit, usual = max(one["Training"] / scans - epoch, 0), None
    if preset == "default":
        usual = max((timed_steps(kind, cohort)[0]["Training"] / scans - fit) / epoch, EPOCHS)
    costs = {
        "fill": some["Reconstructing signals"] / FOLDS,
        "fit": fit,
        "epoch": epoch,
        "usual_epochs": usual,
        "tables": some["tables"] / len(cohort.scans) / (len(cohort.atlas) / 100) ** 2,
    }
    return ModelCosts(**{name: value and float(f"{value:.3g}") for name, value in costs.items()})


def measure():
    before = os.times()
    subprocess.run([sys.executable, "-c", "import brainviz.progression.train"], check=True)
    start = sum(os.times()[2:4]) - sum(before[2:4])
    models, reads = {}, {}
    for kind, scans in KINDS.items():
        folder = example_cohort(scans)
        timed_steps(kind, brainviz.read_cohort(folder), epochs=1)  # so that no import is timed
        began = time.process_time()
        cohort = brainviz.read_cohort(folder)
        reads[kind] = round((time.process_time() - began) / len(cohort.scans), 4)
        models[kind] = {preset: model_costs(kind, cohort, preset) for preset in ("default", "paper")}
    text = Costs(start=round(start, 1), read=reads, models=models).model_dump_json(indent=2)
    COSTS_FILE.write_text(text + "\n")
    print(text)


def time_demonstrations(workspace):
    for kind, scans in KINDS.items():
        began, settings = time.monotonic(), EXAMPLES[scans].quick
        folder = example_cohort(scans)
        size = cohort_size(brainviz.read_cohort(folder))
        training = start_training(Request(kind=kind, cohort=folder, out=workspace / kind, settings=settings))
        while training.state() in LIVE:
            time.sleep(0.2)
        estimate = estimate_time(kind, size, settings, usual_workers(), "cpu").seconds
        print(f"{kind}: {training.state()} after {time.monotonic() - began:.0f} s; estimated {estimate:.0f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as workspace:
        os.environ[WORKSPACE_VARIABLE] = workspace
        time_demonstrations(Path(workspace)) if sys.argv[1:] == ["quick"] else measure()
