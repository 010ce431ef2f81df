"""How well held-out probabilities do: overall, against each other, and by sex and site."""

import numpy as np
import pandas as pd

from brainviz.progression.study import too_few
from brainviz.runs.settings import Preset
from brainviz.stats.delong import delong_test
from brainviz.stats.metrics import auc, metrics_table

METRIC_COLUMNS = ["metric", "value", "ci_low", "ci_high", "people", "events"]
TEST_COLUMNS = ["model", "against", "difference", "z", "p"]


def is_scored(latest: pd.DataFrame, timesteps: int | pd.Series, preset: Preset) -> np.ndarray:
    """The paper scores everyone. The default scores those with that many scans, since the count gives labels away."""
    return ((latest.timestep == timesteps) | (preset == "paper")).to_numpy()


def auc_summary(label: np.ndarray, probability: np.ndarray, classes: tuple[str, str]) -> dict[str, float | str]:
    """``auc``, ``ci_low`` and ``ci_high``, or why they are ``withheld``."""
    withheld = too_few(label, classes)
    estimate = (np.nan,) * 3 if withheld else auc(label, probability)
    return {**dict(zip(("auc", "ci_low", "ci_high"), estimate, strict=True)), "withheld": withheld}


def model_metrics(label: np.ndarray, probabilities: pd.DataFrame, classes: tuple[str, str]) -> pd.DataFrame:
    """Each model's metrics, or no rows when there are too few people."""
    if too_few(label, classes):
        return pd.DataFrame(columns=["model", *METRIC_COLUMNS])
    return metrics_table(label, probabilities)


def delong_table(label: np.ndarray, probabilities: pd.DataFrame, classes: tuple[str, str]) -> pd.DataFrame:
    """The first column's model against each of the others."""
    main, *others = probabilities.columns
    rows = [
        {
            "model": main,
            "against": other,
            **delong_test(label, probabilities[main].to_numpy(), probabilities[other].to_numpy()),
        }
        for other in ([] if too_few(label, classes) else others)
    ]
    return pd.DataFrame(rows, columns=TEST_COLUMNS)


def subgroup_table(people: pd.DataFrame, probability: np.ndarray, classes: tuple[str, str]) -> pd.DataFrame:
    """The AUC of the model for everyone, within each sex and each site."""
    label = people.label.to_numpy()
    rows = [
        {"by": by, "subgroup": name, "people": len(rows), "events": label[rows].sum()}
        | auc_summary(label[rows], probability[rows], classes)
        for by in ("sex", "site")
        for name, rows in people.groupby(by).indices.items()
        if name
    ]
    return pd.DataFrame(rows, columns=["by", "subgroup", "people", "events", "auc", "ci_low", "ci_high", "withheld"])
