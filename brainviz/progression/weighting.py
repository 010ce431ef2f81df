"""Which of a fold's scans are learned from, and how much each one counts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from brainviz.learning.examples import Examples, balance
from brainviz.runs.folds import inner_folds
from brainviz.runs.settings import Preset

#: Even a scan with no follow-up keeps this weight, so that a cohort whose stable people all end on a scan can train.
_LEAST_WEIGHT = 0.1


def training_examples(training: pd.DataFrame, preset: Preset, rng: np.random.Generator) -> Examples:
    """The paper learns from each person's whole history; the default from every prefix of it, with even classes."""
    table = training.drop_duplicates("participant_id", keep="last") if preset == "paper" else training
    label, weight = table.label.to_numpy(), np.ones(len(table))
    if preset == "default":
        if table.follow_up.notna().all():
            weight = follow_up_weights(label, table.follow_up.to_numpy())
        # Converters' scans stop early. Evening the classes at each timestep keeps a scan's place from telling.
        weight = balance(table, weight, table.timestep.to_numpy())
    return Examples(
        np.array(table.index), np.array(label), weight, inner_folds(table.participant_id.to_numpy(), label, rng)
    )


def follow_up_weights(label: np.ndarray, follow_up: np.ndarray) -> np.ndarray:
    """Weigh a stable scan by the share of progressions that its follow-up was long enough to have shown."""
    waits = np.sort(follow_up[label == 1])
    shown = np.searchsorted(waits, follow_up, side="right") / len(waits)
    return np.where(label == 1, 1.0, np.maximum(shown, _LEAST_WEIGHT))


def like_scored(table: pd.DataFrame, examples: Examples, timesteps: int, preset: Preset) -> Examples:
    """The examples that are picked as the scored people are, with no weight for follow-up.

    Only they can show whether the visit schedule gives away the scored people's labels.
    """
    alike = examples.where(table.timestep.to_numpy()[examples.row] == timesteps)
    if preset == "paper" or len(set(alike.label)) < 2:
        return examples
    return replace(alike, weight=balance(table.iloc[alike.row], 1.0))
