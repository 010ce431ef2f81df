"""The fast networks against the ordinary ones of benchmarks/baseline.py, in outputs and in every gradient."""

import numpy as np
import pandas as pd
import torch
import torchsde
from torch_geometric.data import Batch

from benchmarks import baseline
from brainviz.cohort.outcomes import number_scans
from brainviz.learning.examples import Examples
from brainviz.learning.pairs import to_matrices
from brainviz.manifold.fitting import ManifoldLesson
from brainviz.manifold.network import GinGat
from brainviz.progression import sde
from brainviz.progression.connectivity import describe_scans
from brainviz.progression.fitting import ProgressionLesson
from brainviz.progression.model import ProgressionModel

REGIONS, FRAMES = 14, 40
MONTHS = {"a": [0, 14], "b": [0], "c": [0, 6, 40], "d": [0, 30, 35]}
RENAMED = {"regions.": "gin.nn.0.", "update.1.": "gin.nn.2.", "gate.": "pool.gate_nn."}


def paired(network, ordinary):
    """Each parameter of ``network`` with its twin, which takes its value."""
    theirs, pairs = dict(ordinary.named_parameters()), []
    for name, ours in network.named_parameters():
        for old, new in RENAMED.items():
            name = new + name.removeprefix(old) if name.startswith(old) else name
        twin = theirs.pop(name)
        twin.data = ours.data.clone().view_as(twin)
        pairs.append((ours, twin))
    assert not theirs
    return pairs


def assert_same_gradients(loss, expected, pairs):
    torch.testing.assert_close(loss, expected)
    loss.backward()
    expected.backward()
    for ours, twin in pairs:
        torch.testing.assert_close(ours.grad.flatten(), twin.grad.flatten(), rtol=1e-3, atol=1e-7)


def test_the_manifold_network_has_the_baselines_outputs_and_gradients():
    torch.manual_seed(0)
    edges, label = torch.rand(6, REGIONS * (REGIONS - 1) // 2) < 0.35, np.arange(6) % 2
    network, ordinary = GinGat(REGIONS), baseline.GinGat(REGIONS)
    pairs = paired(network, ordinary)
    lesson = ManifoldLesson(
        network, edges, Examples(np.arange(6), label, np.ones(6), label), np.zeros(6), stops_early=False
    )
    logit = ordinary(Batch.from_data_list([baseline.structural_graph(one) for one in to_matrices(edges.float())]))
    torch.testing.assert_close(network(lesson.graphs.float()), logit)
    expected = torch.nn.functional.binary_cross_entropy_with_logits(logit, torch.tensor(label).float())
    assert_same_gradients(lesson([torch.arange(6)]), expected, pairs)


def test_the_sde_gnn_has_the_baselines_outputs_and_gradients():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    visits = pd.DataFrame([(p, m) for p, own in MONTHS.items() for m in own], columns=["participant_id", "months"])
    series = list(rng.normal(size=(len(visits), FRAMES, REGIONS)).astype(np.float32))
    scans = describe_scans(number_scans(visits), series, series)
    model, ordinary = ProgressionModel(REGIONS, FRAMES, "ode").eval(), baseline.SdeGnn(REGIONS, FRAMES).eval()
    torch.nn.init.normal_(model.network.feature_logit)
    pairs = paired(model.network, ordinary)
    subjects = [
        [baseline.functional_graph(series[row], gap) for row, gap in own.gap.items()]
        for _, own in scans.table.groupby("participant_id")
    ]
    graphs, label = model.graphs(scans), np.arange(4) % 2
    logit = [ordinary(subject)[0].item() for subject in subjects]
    np.testing.assert_allclose(model.score(graphs).network[scans.latest], logit, atol=1e-6)

    examples = Examples(np.flatnonzero(scans.latest), label, np.ones(4), label)
    lesson = ProgressionLesson(model, graphs, examples, np.zeros(4), rng).train()
    model.network.classifier.eval()  # no dropout
    ((loss, _),) = lesson.losses(lesson.items)
    assert_same_gradients(loss, ordinary.loss(subjects, torch.tensor(label).float()), pairs)


def test_the_noisy_steps_follow_torchsde_on_the_same_brownian_path(monkeypatch):
    torch.manual_seed(0)
    layer, field, start, months = sde.NeuralSDE(16), baseline.Field(), torch.randn(5, 16), 30.0
    pairs = paired(layer, field)
    step = months / sde.MONTHS_IN_UNIT / sde.EULER_STEPS
    noise = torchsde.BrownianInterval(0.0, step * sde.EULER_STEPS, size=(5, 16), entropy=1)
    times = torch.tensor([0, step * sde.EULER_STEPS], dtype=torch.float64)
    expected = torchsde.sdeint(field, start, times, bm=noise, method="euler", dt=step)[-1]
    draws = iter([noise(i * step, (i + 1) * step).T[None, None] / step**0.5 for i in range(sde.EULER_STEPS)])
    monkeypatch.setattr(torch, "randn_like", lambda _: next(draws))
    end = layer(start.T[None, None], torch.tensor([months]))[0, 0].T
    torch.testing.assert_close(end, expected)
    assert_same_gradients(end.square().mean(), expected.square().mean(), pairs)
