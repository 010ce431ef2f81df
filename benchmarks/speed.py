"""Training speed against the ordinary implementation in baseline.py: `python benchmarks/speed.py [ROW ...]`.

The baseline only trains. It is timed on a few epochs, which are scaled to all folds and epochs, once with torch's own
threads and once with a fold on each core. It is set against brainviz's training step, which also builds the graphs,
fits the simple models and explains the network, and against the whole run, with reconstruction, statistics and files.

`gpu` runs the GPU tests and then times the GPU rows.
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import baseline
import numpy as np
import psutil
import torch
from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky import get_reusable_executor

import brainviz
from brainviz.progression.study import prepare_study
from brainviz.runs.settings import Settings

EPOCHS, SEED = 100, 7


def memory():
    """This process and its workers, with what they share counted once."""
    total = 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e9


def timed(label, train, cohort, **options):
    get_reusable_executor().shutdown()  # starting the workers is part of the time
    done, peaks = threading.Event(), [0.0]

    def watch():
        while not done.wait(1):
            peaks.append(memory())

    threading.Thread(target=watch, daemon=True).start()
    began = {"Preparing": time.perf_counter()}

    def progress(step, *_):
        began.setdefault(step.partition(" on the ")[0], time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        train(cohort, Path(folder) / "run", progress=progress, **{"device": "cpu"} | options)
        steps = dict(zip(began, np.diff([*began.values(), time.perf_counter()]), strict=True))
    done.set()
    print(f"{label}: {sum(steps.values()):.0f} s, {max(peaks):.1f} GB")
    print("  " + "; ".join(f"{step} {seconds:.0f} s" for step, seconds in steps.items()), flush=True)
    return steps


def epoch_seconds(train, data, labels, epochs):
    train(data[:8], labels[:8], 1)
    start = time.perf_counter()
    train(data, labels, epochs)
    return (time.perf_counter() - start) / epochs


def compare(steps, train, data, labels, folds, epochs):
    """``data`` is one fold's training set."""
    cores = cpu_count()
    threads = epoch_seconds(train, data, labels, epochs) * folds * EPOCHS
    each = Parallel(cores, max_nbytes=None)(delayed(epoch_seconds)(train, data, labels, epochs) for _ in range(cores))
    spread = np.mean(each) * -(-folds // cores) * EPOCHS
    for how, total in {f"on {torch.get_num_threads()} threads": threads, "with a fold on each core": spread}.items():
        ratios = f"{total / steps['Training']:.1f} × the training step, {total / sum(steps.values()):.1f} × the run"
        print(f"  baseline {how}: {total:.0f} s, which is {ratios}", flush=True)


def structural(subjects=None):
    return brainviz.simulate(brainviz.Simulation(kind="structural", subjects=subjects, seed=SEED))


def functional(subjects=747):
    return brainviz.simulate(brainviz.Simulation(kind="functional", subjects=subjects, seed=SEED))


def manifold():
    cohort = structural()
    ends = cohort.visits[cohort.visits.diagnosis != "MCI"].drop_duplicates("participant_id")
    scans = [cohort.scans[row] for row in ends.index]
    cohort = replace(cohort, visits=ends.reset_index(drop=True), scans=dict(enumerate(scans)))
    label = f"Manifold, leave-one-out, {len(scans)} people, {np.mean(np.array(scans) > 0):.0%} dense"
    steps = timed(label, brainviz.train_manifold, cohort, preset="paper", folds="loo", epochs=EPOCHS)
    labels = torch.tensor((ends.diagnosis != "SCI").to_numpy(), dtype=torch.float32)
    graphs = [baseline.structural_graph(scan) for scan in scans]
    compare(steps, baseline.train_manifold, graphs[1:], labels[1:], len(scans), epochs=20)


def progression():
    cohort = functional()
    options = {"preset": "paper", "timesteps": [6], "by_group": False, "epochs": EPOCHS}
    steps = timed("SDE-GNN, 5 folds, 747 people, up to 6 visits", brainviz.train_progression, cohort, **options)
    table = prepare_study(cohort, Settings(preset="paper")).table
    people = [own for _, own in table[table.fold != 1].groupby("participant_id")]
    subjects = [[baseline.functional_graph(cohort.scans[row], gap) for row, gap in own.gap.items()] for own in people]
    labels = torch.tensor([own.label.iloc[0] for own in people], dtype=torch.float32)
    compare(steps, baseline.train_progression, subjects, labels, folds=5, epochs=2)


def default():
    timed("Default run, 747 people, six timesteps, both sexes", brainviz.train_progression, functional())


def scaling():
    options = {"timesteps": [6], "by_group": False}
    for train, cohort, size, own in (
        (brainviz.train_manifold, structural, 88, {}),
        (brainviz.train_progression, functional, 747, options),
    ):
        small, large = (timed(f"{train.__name__}, {n} people", train, cohort(n), **own) for n in (size, 10 * size))
        print(f"  ten times the people take {sum(large.values()) / sum(small.values()):.1f} times as long", flush=True)


def gpu():
    if not torch.cuda.is_available():
        sys.exit("There is no CUDA GPU here.")
    print(torch.cuda.get_device_name(), flush=True)
    tests = Path(__file__).parents[1] / "tests" / "learning" / "test_gpu.py"
    subprocess.run([sys.executable, "-m", "pytest", tests], check=True)
    options = {"preset": "paper", "epochs": EPOCHS, "device": "cuda"}
    timed("6 timesteps × 5 folds (target 60 s)", brainviz.train_progression, functional(), by_group=False, **options)
    options |= {"folds": "loo", "repeats": 10, "permutations": 0}
    timed("Manifold, leave-one-out × 10 (target 120 s for Tasks)", brainviz.compare_manifold, structural(), **options)


if __name__ == "__main__":
    rows = {row.__name__: row for row in (manifold, progression, default, scaling, gpu)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="|".join(rows), default=list(rows)[:-1])
    for name in parser.parse_args().rows:
        rows[name]()
