"""One job of a progression run: fit on the training people of a fold, then score the rest."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from brainviz.learning.examples import Examples, balance
from brainviz.learning.loop import class_loss, train_network
from brainviz.learning.pairs import count_regions
from brainviz.learning.simple_models import schedule_scores, simple_scores
from brainviz.progression.connectivity import Scans
from brainviz.progression.graphs import Graphs
from brainviz.progression.model import ProgressionModel
from brainviz.runs.folds import inner_folds
from brainviz.runs.settings import Settings
from brainviz.runs.weights import pack_weights
from brainviz.runs.writer import Arrays

GROUPS = ("all", "F", "M")

_LEARNING_RATE = 1e-3
_SPARSITY_WEIGHT = _ENTROPY_WEIGHT = 0.1
#: Even a scan with no follow-up keeps this weight, so that a cohort whose stable people all end on a scan can train.
_LEAST_WEIGHT = 0.1


class Job(NamedTuple):
    timesteps: int
    group: str
    fold: int

    @property
    def name(self) -> str:
        return f"t{self.timesteps}-{self.group}-fold{self.fold}"


def in_scope(table: pd.DataFrame, timesteps: int, group: str) -> pd.Series:
    """Whether each scan is among the first ``timesteps`` of a person in ``group``."""
    return (table.timestep <= timesteps) & ((table.sex == group) | (group == "all"))


def fit_fold(all_scans: Scans, settings: Settings, device: str, job: Job) -> Arrays:
    """Train one model. Arrays in the result have a row for each held-out person, in order."""
    rng = np.random.default_rng([settings.seed, job.timesteps, GROUPS.index(job.group), job.fold])
    torch.manual_seed(int(rng.integers(2**62)))
    scans = all_scans.where(in_scope(all_scans.table, job.timesteps, job.group))
    training = (scans.table.fold != job.fold).to_numpy()
    examples = _examples(scans, training, settings, rng)

    model = ProgressionModel(count_regions(scans.correlation.shape[1]), scans.signal.shape[2])
    model.tangent.fit(scans, np.flatnonzero(training))
    tangent = model.tangent(scans)
    model.standardise.fit(tangent[np.flatnonzero(training)])
    connectivity = model.standardise(tangent)
    del tangent
    graphs = model.to(device).graphs(scans, connectivity)
    cross_fitted = model.trajectory.fit(graphs, examples) if model.trajectory else np.zeros(len(examples.row))
    epochs = _train(model, graphs, examples, cross_fitted, settings, rng)

    network, linear = model.score(graphs)
    linear[examples.row] = cross_fitted
    held_out = np.flatnonzero(~training[graphs.first])
    latest = (graphs.first + graphs.count - 1)[held_out]
    scores = {"sde_gnn": network + linear}
    result = {
        "epochs": np.array([epochs]),
        "contributions": model.contributions(graphs, held_out),
        "p_x": torch.sigmoid(model.network.feature_logit).detach().mean(1).cpu().numpy(),
    }
    if settings.preset == "paper":
        result["edges"] = graphs.edges[latest].cpu().numpy().astype(np.int32)
        result["masked_weights"] = model.masked_weights(graphs, held_out)[latest].cpu().numpy()
    if job.group == "all":
        scores |= {"linear_path": linear} if model.trajectory else {}
        scores |= simple_scores(
            scans.table, connectivity.numpy(), scores["sde_gnn"], examples, diagnosis=settings.contrast is None
        )
        scores["schedule"] = schedule_scores(scans.table, _like_scored(scans.table, examples, job, settings))
        result |= pack_weights(model)
    return result | {f"logit/{name}": score[latest] for name, score in scores.items()}


def _examples(scans: Scans, training: np.ndarray, settings: Settings, rng: np.random.Generator) -> Examples:
    """The paper learns from each person's whole history; the default from every prefix of it, with even classes."""
    rows = np.flatnonzero(training & scans.latest if settings.preset == "paper" else training)
    table = scans.table.iloc[rows]
    label, weight = table.label.to_numpy(), np.ones(len(rows))
    if settings.preset == "default":
        if settings.contrast is None:
            weight = follow_up_weights(label, table.follow_up.to_numpy())
        # Converters' scans stop early. Evening the classes at each timestep keeps a scan's place from telling.
        weight = balance(table, weight, table.timestep.to_numpy())
    return Examples(rows, label, weight, inner_folds(table.participant_id.to_numpy(), label, rng))


def _like_scored(table: pd.DataFrame, examples: Examples, job: Job, settings: Settings) -> Examples:
    """The examples that are picked as the scored people are, with no weight for follow-up.

    Only they can show whether the visit schedule gives away the scored people's labels.
    """
    alike = examples.where(table.timestep.to_numpy()[examples.row] == job.timesteps)
    if settings.preset == "paper" or len(set(alike.label)) < 2:
        return examples
    return replace(alike, weight=balance(table.iloc[alike.row], 1.0))


def follow_up_weights(label: np.ndarray, follow_up: np.ndarray) -> np.ndarray:
    """Weigh a stable scan by the share of progressions that its follow-up was long enough to have shown."""
    waits = np.sort(follow_up[label == 1])
    shown = np.searchsorted(waits, follow_up, side="right") / len(waits)
    return np.where(label == 1, 1.0, np.maximum(shown, _LEAST_WEIGHT))


def _train(
    model: ProgressionModel,
    graphs: Graphs,
    examples: Examples,
    offset: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> int:
    """Train the network to add to ``offset``, on the paper's four losses. The default stops by one inner fold."""
    network = model.network
    targets = graphs.gap.new_zeros(3, len(graphs.gap))
    targets[:, examples.row] = targets.new_tensor(np.stack([offset, examples.label, examples.weight]))
    offsets, labels, weights = targets
    weights *= graphs.count[np.unique(_person(graphs, examples.row))].sum() / weights.sum()
    validating = (examples.inner == 0) & (settings.preset == "default")
    fitted, validated = (np.unique(_person(graphs, examples.row[rows])) for rows in (~validating, validating))

    def steps() -> Iterator[list[Tensor]]:
        for batch in graphs.batches(rng.permutation(fitted)):
            output = network(batch, unmasked_too=True)
            sparsity, entropy = network.penalties(output)
            both_passes = class_loss(output.logit + offsets[batch.rows], labels[batch.rows], weights[batch.rows])
            yield [both_passes + _SPARSITY_WEIGHT * sparsity + _ENTROPY_WEIGHT * entropy]

    def validation_loss() -> float:
        logits, rows = zip(*((network(batch).logit[0], batch.rows) for batch in graphs.batches(validated)), strict=True)
        row = torch.cat(rows)
        return float(class_loss(torch.cat(logits) + offsets[row], labels[row], weights[row]))

    optimizer = torch.optim.AdamW(network.parameters(), lr=_LEARNING_RATE, fused=True)
    return train_network(network, optimizer, steps, settings.epochs, validation_loss if len(validated) else None)


def _person(graphs: Graphs, rows: np.ndarray) -> np.ndarray:
    return np.searchsorted(graphs.first, rows, side="right") - 1
