import numpy as np
import pandas as pd
import pytest
import torch

from brainviz.cohort.outcomes import number_scans
from brainviz.learning.examples import Examples
from brainviz.manifold.fitting import ManifoldLesson
from brainviz.manifold.network import GinGat
from brainviz.progression.connectivity import describe_scans
from brainviz.progression.fitting import ProgressionLesson
from brainviz.progression.model import ProgressionModel

REGIONS, FRAMES = 10, 24


def manifold_lesson(seed, device, default):
    people = np.arange(21 + seed)
    edges = (torch.rand(len(people), 45) < 0.3 + 0.3 * torch.tensor(people % 2)[:, None]).to(device)
    examples = Examples(people, people % 2, 1.0 + people % 3, people % 5)
    return ManifoldLesson(GinGat(REGIONS).to(device), edges, examples, np.zeros(len(people)), stops_early=default)


def progression_lesson(seed, device, default, noisy):
    rng = np.random.default_rng(seed)
    rows = [(person, 9.0 * visit) for person in range(45 + seed) for visit in range(rng.integers(1, 3 + seed))]
    series = list(rng.normal(size=(len(rows), FRAMES, REGIONS)).astype(np.float32))
    scans = describe_scans(number_scans(pd.DataFrame(rows, columns=["participant_id", "months"])), series, series)
    model = ProgressionModel(REGIONS, 0 if default else FRAMES, "sde" if noisy else "ode").to(device)
    model.network.classifier[-2].p *= noisy
    row = np.flatnonzero(scans.latest | default)
    person = scans.table.participant_id.to_numpy()[row]
    examples = Examples(row, person % 2, 1.0 + person % 3, person % 5)
    return ProgressionLesson(model, model.graphs(scans), examples, np.zeros(len(row)), rng)


@pytest.fixture(params=["manifold-paper", "manifold-default", "progression-paper", "progression-default"])
def lessons(request):
    """Makes three small lessons that differ in their start, their people and their longest history."""

    def one(seed, device, noisy):
        torch.manual_seed(seed)
        default = request.param.endswith("default")
        if request.param.startswith("manifold"):
            return manifold_lesson(seed, device, default)
        return progression_lesson(seed, device, default, noisy)

    return lambda device="cpu", noisy=False: [one(seed, device, noisy) for seed in range(3)]
