"""The cross-validations that a comparison is made of, each fold of which is one job."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from typing import Literal

import numpy as np
import pandas as pd

from brainviz.manifold.fold import EVERYONE, fit_folds, job_name, stack_of
from brainviz.manifold.network import Variant
from brainviz.manifold.scans import label_scans, one_scan_each
from brainviz.runs.jobs import run_stacks
from brainviz.runs.settings import Preset, Settings
from brainviz.runs.writer import Arrays, RunWriter

Control = Literal["none", "random_graphs", "shuffled_labels"]


@dataclass(frozen=True)
class Experiment:
    """One cross-validation of one model on one pair of stages.

    Attributes
    ----------
    repeat
        Added to the seed, which deals the folds and starts the network.
    shuffle
        Which permutation of the diagnoses ``shuffled_labels`` takes. Number 0 leaves them as they are.
    """

    classes: tuple[str, str]
    folds: int | Literal["loo"]
    preset: Preset = "default"
    variant: Variant = "full"
    repeat: int = 0
    control: Control = "none"
    shuffle: int = 0

    @property
    def task(self) -> str:
        """As the paper writes it: the later stage, which is the positive class, comes first."""
        return f"{self.classes[1]}/{self.classes[0]}"


@dataclass(frozen=True)
class Study:
    """The data that all experiments share. ``scans`` is indexed by row of ``pairs``."""

    scans: pd.DataFrame
    pairs: np.ndarray
    stages: tuple[str, ...]
    settings: Settings

    def seed(self, experiment: Experiment) -> int:
        return (self.settings.seed + experiment.repeat) % 2**32

    def table(self, experiment: Experiment) -> pd.DataFrame:
        """The experiment's labelled scans, each with its ``row`` of ``pairs``."""
        scans = self.scans.assign(row=self.scans.index)
        if experiment.control == "shuffled_labels":
            scans = one_scan_each(scans, self.stages)
        if experiment.shuffle:
            rng = np.random.default_rng([self.settings.seed, experiment.shuffle, 1])
            scans = scans.assign(diagnosis=rng.permutation(scans.diagnosis.to_numpy()))
        return label_scans(scans, experiment.classes, experiment.folds, self.seed(experiment))

    def fit(self, device: str, jobs: Sequence[tuple[Experiment, int]]) -> list[Arrays]:
        """Some folds of one experiment."""
        experiment, folds = jobs[0][0], [fold for _, fold in jobs]
        table = self.table(experiment)
        pairs = self.pairs[table.row]
        if experiment.control == "random_graphs":
            pairs = random_graphs(pairs, np.random.default_rng([self.settings.seed, 0, 2]))
        settings = self.settings.model_copy(update={"preset": experiment.preset, "seed": self.seed(experiment)})
        baselines = experiment.variant == "full" and experiment.control == "none"
        fits = fit_folds(table, pairs, settings, device, folds, experiment.variant, baselines=baselines)
        if experiment.folds == "loo":  # never drawn, and it would grow with the square of the cohort
            for fit in fits:
                del fit.result["position"]
        return [fit.result for fit in fits]

    def alike(self, job: tuple[Experiment, int]) -> tuple[Experiment, int]:
        return job[0], stack_of(job[1], len(self.scans))


@dataclass(frozen=True)
class Results:
    """Runs experiments, and keeps each one's results by fold. A fold that two analyses share is fitted once."""

    study: Study
    writer: RunWriter
    by_experiment: dict[Experiment, dict[int, Arrays]] = field(default_factory=dict)

    def __getitem__(self, experiment: Experiment) -> dict[int, Arrays]:
        return self.by_experiment[experiment]

    def run(self, step: str, experiments: Iterable[Experiment], *, everyone: bool = False) -> None:
        """With ``everyone``, each experiment also gets the model that holds nobody out."""
        names = {
            (experiment, fold): f"{sha256(repr(experiment).encode()).hexdigest()[:16]}-{job_name(fold)}"
            for experiment in experiments
            for fold in (*range(1, self.study.table(experiment).fold.max() + 1), *[EVERYONE] * everyone)
            if fold not in self.by_experiment.get(experiment, ())
        }
        done = run_stacks(partial(self.study.fit, self.writer.device), names, self.writer, self.study.alike, step)
        for (experiment, fold), result in done.items():
            self.by_experiment.setdefault(experiment, {})[fold] = result


def random_graphs(pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The cohort's densities and weights, scattered over random pairs of regions.

    The graphs are also dealt to other scans, since a person's own density can tell their stage.
    """
    return rng.permuted(rng.permutation(pairs), axis=1)
