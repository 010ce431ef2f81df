"""Train on a real cohort with three seeds, and print each model's held-out AUC with the time and memory it took.

Usage: python benchmarks/real_data.py progression COHORT --contrast control:ASD
       python benchmarks/real_data.py manifold COHORT --stages young,middle,old
"""

import subprocess
import sys
import tempfile
import time

import pandas as pd
import psutil

import brainviz


def memory(process: psutil.Process) -> int:
    """The resident bytes of a process and its workers. Pages that they share count once for each."""
    try:
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def train(arguments: list[str], seed: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "brainviz", "train", *arguments, "--out", out, "--seed", str(seed)]
        start, peak, process = time.monotonic(), 0, psutil.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, memory(process))
            time.sleep(0.2)
        seconds, run = time.monotonic() - start, brainviz.open_run(out)
        table = run.table("metrics").query("metric == 'auc'").pivot_table("value", "timesteps", "model", sort=False)
        if run.manifest.kind == "manifold":
            table = table.assign(**{f"pc1 {row.stage}": row.mean for row in run.table("stages").itertuples()})
        else:
            table["edges"] = (run.table("edges").query("group == 'all'").q < 0.05).sum()
        return table.assign(seed=seed, seconds=seconds, gigabytes=peak / 1e9).reset_index()


if __name__ == "__main__":
    runs = pd.concat(train(sys.argv[1:], seed) for seed in range(3))
    print(runs.round(3).to_string(index=False))
    print(runs.drop(columns="seed").groupby("timesteps").mean().round(3).to_string())
