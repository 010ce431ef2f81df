"""Check the progression model on simulated cohorts whose truth is known.

Usage: python benchmarks/progression_validation.py [recovery] [null] [confounds] [rate]
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score

import brainviz
from brainviz.cohort.simulate import planted_truth
from brainviz.learning.pairs import pair_ends
from brainviz.progression.connectivity import describe_scans
from brainviz.progression.fold import Job
from brainviz.progression.model import ProgressionModel
from brainviz.progression.study import prepare_study
from brainviz.runs.weights import load_model

PEOPLE = 750
#: No design choice was made on these seeds, or on the regions that they plant.
FIRST_SEED = 9000


@contextmanager
def trained(simulation: brainviz.Simulation, **choices: Any) -> Iterator[tuple[brainviz.Cohort, brainviz.Run]]:
    cohort = brainviz.simulate(simulation)
    with tempfile.TemporaryDirectory() as folder:
        yield cohort, brainviz.train_progression(cohort, folder, device="cpu", **choices)


def aucs(run: brainviz.Run, timesteps: int) -> pd.Series:
    return run.table("metrics").query("metric == 'auc' and timesteps == @timesteps").set_index("model").value


def significant_edges(run: brainviz.Run) -> dict[str, bool]:
    edges = run.table("edges").query("q < 0.05")
    return {
        "edge at timestep 1": len(edges.query("group == 'all' and timesteps == 1")) > 0,
        "edge anywhere": len(edges) > 0,
    }


def auc_without(run: brainviz.Run, cohort: brainviz.Cohort, removals: list[np.ndarray]) -> list[float]:
    """Held-out AUC at timestep 1 when some regions' connections stand at the training mean and leave the graph."""
    table = prepare_study(cohort, run.manifest.settings).table
    scans = describe_scans(table, [cohort.scans[row] for row in table.index])
    ends, logits = pair_ends(len(cohort.atlas)) + 1, np.empty((len(removals), len(table)))
    for fold in table.fold.unique():
        rows = (table.fold == fold).to_numpy()
        model = load_model(ProgressionModel(len(cohort.atlas), 0), run, Job(1, "all", fold, "sde").name)
        for index, regions in enumerate(removals):
            graphs, gone = model.graphs(scans.where(rows)), torch.isin(ends, torch.tensor(regions)).any(0)
            graphs.features[:, gone], graphs.weights[gone[graphs.edges]] = 0, 0
            network, linear, _ = model.score(graphs)
            logits[index, rows] = network + linear
    return [roc_auc_score(table.label, logit) for logit in logits]


def recovery() -> Iterator[dict[str, Any]]:
    for seed in range(FIRST_SEED, FIRST_SEED + 3):
        simulation = brainviz.Simulation(subjects=PEOPLE, effect=1.7, seed=seed, planting=seed)
        with trained(simulation, timesteps=[1], by_group=False) as (cohort, run):
            truth, rng = planted_truth(simulation), np.random.default_rng(seed)
            regions = run.table("regions").query("group == 'all' and rank <= 20").region.to_numpy()
            edges = run.table("edges").query("group == 'all' and rank <= 30")
            at_random = [1 + rng.choice(100, 20, replace=False) for _ in range(5)]
            top, *others = auc_without(run, cohort, [regions, *at_random])
            yield {
                **aucs(run, 1)[["logistic", "sde_gnn"]],
                "regions of 12": int(truth.regions.region.isin(regions).sum()),
                "edges of 30": len(edges.merge(truth.edges, on=["region_a", "region_b"])),
                "without top 20": top,
                "without random 20": np.mean(others),
            }


def null() -> Iterator[dict[str, Any]]:
    for seed in range(FIRST_SEED + 10, FIRST_SEED + 20):
        with trained(brainviz.Simulation(subjects=PEOPLE, effect=0, seed=seed), timesteps=[1, 2], by_group=False) as (
            _,
            run,
        ):
            yield {f"timestep {step}": aucs(run, step).sde_gnn for step in (1, 2)} | significant_edges(run)


def confounds() -> Iterator[dict[str, Any]]:
    """The edge tests use neither the network nor the reconstruction, so both get the least work."""
    for seed in range(FIRST_SEED + 20, FIRST_SEED + 30):
        row = {}
        for offset, cause in enumerate(("site", "motion")):
            simulation = brainviz.Simulation(subjects=PEOPLE, effect=0, seed=seed + 100 * offset, confound=cause)
            with trained(simulation, timesteps=[1], reconstruction="mean", folds=2, epochs=1) as (_, run):
                row |= {f"{cause}: {name}": found for name, found in significant_edges(run).items()}
        yield row


def rate() -> Iterator[dict[str, Any]]:
    for seed in range(FIRST_SEED + 30, FIRST_SEED + 32):
        with trained(
            brainviz.Simulation(subjects=PEOPLE, seed=seed, planting=seed, course="rate"), timesteps=[3], by_group=False
        ) as (
            _,
            run,
        ):
            yield aucs(run, 3)[["logistic", "linear_path", "sde_gnn"]].to_dict()


if __name__ == "__main__":
    checks = {check.__name__: check for check in (recovery, null, confounds, rate)}
    for name in sys.argv[1:] or checks:
        table = pd.DataFrame(checks[name]()).astype(float)
        table.loc["mean"] = table.mean()
        print(f"\n{name}\n{table.round(3).to_string()}", flush=True)
