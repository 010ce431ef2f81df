"""How hard the simulated tasks are, by models that owe nothing to the product's.

`python -m tests.simulate.measure` prints the AUCs in docs/simulator.md.
"""

import numpy as np
import pandas as pd
from sklearn.covariance import ledoit_wolf
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.simulate import Simulation, planted_truth, simulate

UPPER = np.triu_indices(100, 1)


def outcomes(cohort: Cohort) -> pd.DataFrame:
    """A row a person: their first visit, whether they `progress`, and the `rows` of their scans before they do."""
    visits = cohort.visits
    changed = visits["diagnosis"] != visits.groupby("participant_id")["diagnosis"].transform("first")
    usable = visits[~changed & (visits["file"] != "")]
    people = visits.drop_duplicates("participant_id").set_index("participant_id")
    people["progress"] = changed.groupby(visits["participant_id"]).any()
    people["rows"] = pd.Series({person: list(rows) for person, rows in usable.groupby("participant_id").groups.items()})
    return people


def observed(series: np.ndarray) -> np.ndarray:
    return series[~np.isnan(series[:, 0])].astype(float)


def tangent(cohort: Cohort, rows: list[int]) -> np.ndarray:
    """Shrunk correlations in the tangent space at their mean, (scans, edges)."""
    series = (observed(cohort.scans[row]) for row in rows)
    matrices = [ledoit_wolf(frames / frames.std(axis=0))[0] for frames in series]
    values, vectors = np.linalg.eigh(np.mean(matrices, axis=0))
    whiten = vectors / np.sqrt(values) @ vectors.T
    spectra = (np.linalg.eigh(whiten @ matrix @ whiten) for matrix in matrices)
    return np.array([(vectors * np.log(values) @ vectors.T)[UPPER] for values, vectors in spectra])


def oracle(simulation: Simulation, features: np.ndarray, sex: pd.Series) -> np.ndarray:
    """Each person's sum over the planted edges of their sex, signed by direction."""
    edges = planted_truth(simulation.model_copy(update={"effect": 1.0})).edges
    weights = {"F": np.zeros((100, 100)), "M": np.zeros((100, 100))}
    for key, matrix in weights.items():
        own = edges[edges["sex"].isin(["all", key])]
        matrix[own["region_a"] - 1, own["region_b"] - 1] = own["direction"]
    return np.where(sex == "F", features @ weights["F"][UPPER], features @ weights["M"][UPPER])


def logistic_auc(features: np.ndarray, labels: pd.Series) -> float:
    """Five-fold AUC of scikit-learn's default logistic regression, with balanced classes."""
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    model = LogisticRegression(class_weight="balanced", max_iter=1000)
    return roc_auc_score(labels, cross_val_predict(model, features, labels, cv=folds, method="decision_function"))


def functional_aucs(simulation: Simulation, timesteps: tuple[int, ...]) -> dict[str, float]:
    """The oracle and logistic regression on the k-th scan of those who have k before progression."""
    cohort = simulate(simulation)
    everyone = outcomes(cohort)
    aucs = {}
    for k in timesteps:
        people = everyone[everyone["rows"].map(len) >= k]
        features = tangent(cohort, [rows[k - 1] for rows in people["rows"]])
        aucs[f"events {k}"] = people["progress"].sum()
        aucs[f"oracle {k}"] = roc_auc_score(people["progress"], oracle(simulation, features, people["sex"]))
        aucs[f"logistic {k}"] = logistic_auc(features, people["progress"])
        if simulation.course == "rate":
            change = features - tangent(cohort, [rows[0] for rows in people["rows"]])
            aucs["oracle on change"] = roc_auc_score(people["progress"], oracle(simulation, change, people["sex"]))
            aucs["logistic on change"] = logistic_auc(change, people["progress"])
    return aucs


def structural_aucs(simulation: Simulation) -> dict[str, float]:
    """Logistic regression on log weights, for each pair of stages."""
    cohort = simulate(simulation)
    features = np.log1p([scan[np.triu_indices(148, 1)] for scan in cohort.scans.values()])
    diagnosis = cohort.visits["diagnosis"]
    aucs = {}
    for worse, better in (("ADD", "SCI"), ("ADD", "MCI"), ("MCI", "SCI")):
        pair = diagnosis.isin([worse, better])
        aucs[f"{worse}/{better}"] = logistic_auc(features[pair], diagnosis[pair] == worse)
    return aucs


def main() -> None:
    cases: list[tuple[dict, tuple[int, ...]]] = [
        ({}, (1, 3, 6)),
        ({"design": "replication"}, (1, 3)),
        ({"effect": 1.5}, (1,)),
        ({"effect": 2}, (1,)),
        ({"effect": 0}, (1,)),
        ({"effect": 0, "confound": "site"}, (1,)),
        ({"effect": 0, "confound": "motion"}, (1,)),
        ({"course": "rate"}, (4,)),
        ({"kind": "structural"}, ()),
        ({"kind": "structural", "effect": 0}, ()),
    ]
    for settings, timesteps in cases:
        simulations = (Simulation(seed=seed, **settings) for seed in range(3 if timesteps else 10))
        table = pd.DataFrame(functional_aucs(s, timesteps) if timesteps else structural_aucs(s) for s in simulations)
        print(settings, table.agg(["mean", "min", "max"]).round(2).to_string(), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
