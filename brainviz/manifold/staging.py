"""A Gaussian for each stage on PC1, and the stage probabilities that follow from them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import norm

from brainviz.runs.settings import Preset


def fit_stages(scans: pd.DataFrame, stages: Sequence[str]) -> pd.DataFrame:
    """stages.tsv, from ``participant_id``, ``diagnosis`` and ``pc1``. A person counts once in a stage."""
    people = scans.groupby(["diagnosis", "participant_id"]).pc1.mean().groupby("diagnosis")
    table = people.agg(people="size", mean="mean", sd="std").reindex(list(stages)).rename_axis("stage").reset_index()
    return table.assign(
        people=table.people.fillna(0).astype(int), trained=table.stage.isin([stages[0], stages[-1]]) * 1
    )


def stage_probabilities(pc1: np.ndarray, stages: pd.DataFrame, preset: Preset) -> pd.DataFrame:
    """``stage`` and a ``p_`` column for each stage, by naive Bayes with equal priors.

    The default gives all stages one pooled spread. With their own, the widest would claim both far ends of the axis.
    """
    freedom = (stages.people - 1).clip(lower=0)
    pooled = np.sqrt((freedom * stages.sd**2).sum() / freedom.sum())
    spread = np.maximum(stages.sd.fillna(pooled).to_numpy() if preset == "paper" else pooled, 1e-9)
    density = norm.logpdf(pc1[:, None], stages["mean"].to_numpy(), spread)
    probabilities = softmax(np.nan_to_num(density, nan=-np.inf), axis=1)
    table = pd.DataFrame(probabilities, columns="p_" + stages.stage.rename(None))
    table.insert(0, "stage", stages.stage.to_numpy()[probabilities.argmax(axis=1)])
    return table


def held_out_stages(scans: pd.DataFrame, stages: Sequence[str], preset: Preset) -> pd.DataFrame:
    """Stage each scan by Gaussians that were fitted without its person.

    People are left out one at a time, or in 50 groups where there are more.
    """
    group = pd.factorize(scans.participant_id)[0] % 50
    parts = [
        stage_probabilities(own.pc1.to_numpy(), fit_stages(scans[group != number], stages), preset).set_axis(own.index)
        for number, own in scans.groupby(group)
    ]
    return pd.concat(parts).loc[scans.index]
