"""One job of a progression run or a comparison: fit one model on a fold's training people, then score the rest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import Tensor

from brainviz.learning.examples import Examples, balance
from brainviz.learning.simple_models import schedule_scores, simple_scores
from brainviz.learning.teaching import Taught, teach
from brainviz.progression.baselines import BASELINES, fit_baseline
from brainviz.progression.connectivity import Scans
from brainviz.progression.fitting import ProgressionLesson
from brainviz.progression.graphs import Graphs
from brainviz.progression.model import ProgressionModel
from brainviz.progression.network import Dynamics
from brainviz.progression.signals import Fill, Signals
from brainviz.progression.study import GROUPS, in_scope
from brainviz.progression.weighting import like_scored, training_examples
from brainviz.runs.settings import Preset, Reconstruction, Settings
from brainviz.runs.weights import pack_weights
from brainviz.runs.writer import Arrays

MAIN_MODEL, PAPER_MODEL = "sde_gnn", "sde_gnn_paper"
ABLATIONS: dict[str, Dynamics] = {"ode_gnn": "ode", "static_gnn": "static"}

#: A scan's learned features are its log odds and this many principal components of its embedding.
_COMPONENTS = 2
#: Each fold of a stack holds its own features, so leave-one-out goes a few folds at a time.
_STACKED_FOLDS = 5


class Job(NamedTuple):
    timesteps: int
    group: str
    fold: int
    reconstruction: Reconstruction
    model: str = MAIN_MODEL

    @property
    def name(self) -> str:
        return f"{self.model}-{self.reconstruction}-t{self.timesteps}-{self.group}-fold{self.fold}"

    def alike(self) -> "Job":
        """What the jobs that train as one stack on a GPU have in common."""
        return self._replace(fold=(self.fold - 1) // _STACKED_FOLDS)

    def fill(self, preset: Preset) -> Fill:
        return Fill.of(self.reconstruction, "paper" if self.model == PAPER_MODEL else preset, self.fold)


class _Fold(NamedTuple):
    job: Job
    rng: np.random.Generator
    scans: Scans
    examples: Examples
    model: ProgressionModel
    #: (scans, pairs): standardised tangent values, on the CPU.
    connectivity: Tensor
    graphs: Graphs


def fit_folds(signals: Signals, settings: Settings, device: str, jobs: Sequence[Job]) -> list[Arrays]:
    """Train a model for each of ``jobs``, which are all `Job.alike`.

    A result has ``logit/<model>`` for each held-out person in order, ``external/<model>`` for each person of fold 0,
    and the learned ``features`` of every scan. The main model's also has what explains it.
    """
    settings = settings.model_copy(update={"preset": "paper"}) if jobs[0].model == PAPER_MODEL else settings
    if jobs[0].model in BASELINES:
        return [_fit_baseline(_prepare(signals, settings, device, job), settings.epochs) for job in jobs]
    folds = [_prepare(signals, settings, device, job) for job in jobs]
    offsets = [
        model.trajectory.fit(graphs, examples) if model.trajectory else np.zeros(len(examples.row))
        for _, _, _, examples, model, _, graphs in folds
    ]
    lessons = [
        ProgressionLesson(fold.model, fold.graphs, fold.examples, offset, fold.rng)
        for fold, offset in zip(folds, offsets, strict=True)
    ]
    taught = teach(lessons, settings.epochs, search=bool(settings.search))
    return [_conclude(*parts, settings) for parts in zip(folds, offsets, taught, strict=True)]


def _prepare(signals: Signals, settings: Settings, device: str, job: Job) -> _Fold:
    rng = np.random.default_rng([settings.seed, job.timesteps, GROUPS.index(job.group), job.fold])
    torch.manual_seed(int(rng.integers(2**62)))
    keep = in_scope(signals.table, job.timesteps, job.group)
    scans = signals.scans(keep, job.fill(settings.preset), on_grid=settings.preset == "paper")
    training = np.flatnonzero(~scans.table.fold.isin([0, job.fold]))
    examples = training_examples(scans.table.iloc[training], settings.preset, rng)
    model = ProgressionModel(signals.frames.shape[1], scans.signal.shape[2], ABLATIONS.get(job.model, "sde"))
    model.tangent.fit(scans, training)
    connectivity = model.tangent(scans)
    model.standardise.fit(connectivity[training])
    connectivity = model.standardise(connectivity)
    graphs = model.to(device).graphs(scans, connectivity)
    # The graphs hold all that is needed of the correlations, which are as large as the features.
    scans = replace(scans, correlation=np.empty((len(scans.table), 0)))
    return _Fold(job, rng, scans, examples, model, connectivity, graphs)


def _fit_baseline(fold: _Fold, epochs: int) -> Arrays:
    name, rows = fold.job.model, np.arange(len(fold.scans.table))
    logit, embedding, kept = fit_baseline(name, fold.graphs, fold.examples, epochs, fold.rng, rows)
    return _held_out(fold, {name: logit}, embedding, Taught(kept, 0))


def _conclude(fold: _Fold, offset: np.ndarray, taught: Taught, settings: Settings) -> Arrays:
    job, model, examples = fold.job, fold.model.eval(), fold.examples
    network, linear, embedding = model.score(fold.graphs)
    if model.trajectory is not None:
        # The linear path is centred between the classes. A shift that differs by fold would only blur pooled scores.
        shift = float(np.average(network[examples.row], weights=examples.weight))
        model.network.output.bias.data -= shift
        network = network - shift
    linear[examples.row] = offset
    scores, result = {job.model: network + linear}, {}
    if job.model == MAIN_MODEL:
        result = _explain(fold, job)
        if job.group == "all":
            scores |= _simple_models(fold, scores[job.model], linear, settings, job)
            result |= pack_weights(model)
    return result | _held_out(fold, scores, embedding, taught)


def _held_out(fold: _Fold, scores: dict[str, np.ndarray], embedding: np.ndarray, taught: Taught) -> Arrays:
    components = PCA(_COMPONENTS, svd_solver="full").fit(embedding[fold.examples.row]).transform(embedding)
    result = taught.arrays() | {"features": np.column_stack([scores[fold.job.model], components])}
    for prefix, number in {"logit": fold.job.fold, "external": 0}.items():
        rows = fold.scans.latest & (fold.scans.table.fold == number).to_numpy()
        result |= {f"{prefix}/{name}": score[rows] for name, score in scores.items()}
    return result


def _explain(fold: _Fold, job: Job) -> Arrays:
    """For each held-out person, the regions that move their score and, in the paper's model, their A ⊙ P_A."""
    model, graphs = fold.model, fold.graphs
    held_out = np.flatnonzero(fold.scans.table.fold.to_numpy()[graphs.first] == job.fold)
    result = {
        "contributions": model.contributions(graphs, held_out),
        "p_x": torch.sigmoid(model.network.feature_logit).detach().mean(1).cpu().numpy(),
    }
    if model.trajectory is None:
        latest = (graphs.first + graphs.count - 1)[held_out]
        result["edges"] = graphs.edges[latest].cpu().numpy().astype(np.int32)
        result["masked_weights"] = model.masked_weights(graphs, held_out)[latest].cpu().numpy()
    return result


def _simple_models(
    fold: _Fold, logit: np.ndarray, linear: np.ndarray, settings: Settings, job: Job
) -> dict[str, np.ndarray]:
    table, examples = fold.scans.table, fold.examples
    if settings.preset == "paper":  # uneven classes would bias these models' scores when pooled over folds
        examples = replace(examples, weight=balance(table.iloc[examples.row], 1.0))
    scores = simple_scores(table, fold.connectivity.numpy(), logit, examples, diagnosis=settings.contrast is None)
    scores["schedule"] = schedule_scores(table, like_scored(table, examples, job.timesteps, settings.preset))
    return scores | ({"linear_path": linear} if fold.model.trajectory else {})
