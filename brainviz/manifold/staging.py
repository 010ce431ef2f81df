"""A Gaussian for each stage on PC1, and the stage probabilities that follow from them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import norm

from brainviz.runs.settings import Preset


def fit_stages(scans: pd.DataFrame, stages: Sequence[str], preset: Preset) -> pd.DataFrame:
    """stages.tsv, from ``participant_id``, ``diagnosis`` and ``pc1``. A person counts once in a stage."""
    people = scans.groupby(["diagnosis", "participant_id"]).pc1.mean().groupby("diagnosis")
    table = people.agg(people="size", mean="mean", sd="std").reindex(list(stages)).rename_axis("stage").reset_index()
    return table.assign(
        people=table.people.fillna(0).astype(int),
        trained=table.stage.isin([stages[0], stages[-1]]) * 1,
        low=table["mean"] - table.sd,
        high=table["mean"] + table.sd,
        spread=lambda table: _spreads(table, preset),
    )


def _spreads(stages: pd.DataFrame, preset: Preset) -> pd.Series:
    """The default gives all stages one pooled spread. With their own, the widest would claim both far ends."""
    freedom = (stages.people - 1).clip(lower=0)
    pooled = np.sqrt((freedom * stages.sd**2).sum() / freedom.sum())
    return stages.sd.where((freedom > 0) & (preset == "paper"), pooled).clip(lower=1e-9)


def stage_probabilities(pc1: np.ndarray, stages: pd.DataFrame, preset: Preset) -> pd.DataFrame:
    """``stage`` and a ``p_`` column for each stage, by naive Bayes with equal priors."""
    density = norm.logpdf(pc1[:, None], stages["mean"].to_numpy(), _spreads(stages, preset).to_numpy())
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
        stage_probabilities(own.pc1.to_numpy(), fit_stages(scans[group != number], stages, preset), preset)
        for number, own in scans.groupby(group)
    ]
    return pd.concat(parts).set_axis(scans.index[np.argsort(group, kind="stable")]).loc[scans.index]


def landing_table(coordinates: pd.DataFrame, stages: pd.DataFrame) -> pd.DataFrame:
    """Who lands where: for each diagnosis and stage, the scans given that stage, and those inside its band."""
    own = coordinates[coordinates.diagnosis != ""]
    rows = [
        {
            "diagnosis": diagnosis,
            "stage": stage.stage,
            "scans": (scans.stage == stage.stage).sum(),
            "share": (scans.stage == stage.stage).mean(),
            "share_in_band": scans.pc1.between(stage.low, stage.high).mean(),
        }
        for diagnosis in dict.fromkeys([*stages.stage, *own.diagnosis])
        if len(scans := own[own.diagnosis == diagnosis])
        for stage in stages.itertuples()
    ]
    return pd.DataFrame(rows)
