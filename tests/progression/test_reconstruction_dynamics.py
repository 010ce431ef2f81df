"""Reconstructions of processes whose answers are known."""

import numpy as np
import pytest
import torch
from scipy.signal import lfilter

from brainviz.progression.reconstruction import build_reconstructor, evaluate
from brainviz.progression.reconstruction.gaps import hide_bursts
from brainviz.progression.reconstruction.latent import solve
from brainviz.progression.reconstruction.linear import condition

MEMORY = 0.8


def ornstein_uhlenbeck(rng, *shape, memory=MEMORY):
    """(..., frames, regions) with unit variance, and a correlation of ``memory`` from frame to frame."""
    noise = rng.normal(size=shape)
    noise[..., 1:, :] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], noise, axis=-2)


def fit(method, series, preset="default"):
    torch.manual_seed(0)
    model = build_reconstructor(method, series[0].shape[1], preset)
    model.fit(series, [2.0] * len(series), np.random.default_rng(1))
    return model


def errors(model, series):
    return evaluate(model, series, [2.0] * len(series), np.random.default_rng(2)).set_index("reconstruction").error


def test_the_solver_gives_an_ornstein_uhlenbeck_process_its_moments():
    def field(_, state):
        return -0.02 * state, torch.full_like(state, 0.2)

    torch.manual_seed(0)
    end = solve(field, torch.ones(4000, 1), 51, noisy=True)[-1]
    assert end.mean() == pytest.approx(np.exp(-1), abs=0.05)
    assert end.var() == pytest.approx(1 - np.exp(-2), abs=0.06)
    assert solve(field, torch.ones(1, 1), 51, noisy=False)[-1].item() == pytest.approx(0.98**50, abs=1e-5)


def test_the_linear_guess_is_the_gaussian_conditional():
    values = ornstein_uhlenbeck(np.random.default_rng(0), 300, 200)
    missing = np.isin(np.arange(300), [0, 1, 50, *range(100, 106), 299])
    kernel = MEMORY ** np.abs(np.subtract.outer(range(300), range(300)))
    weights = np.linalg.solve(kernel[~missing][:, ~missing], kernel[~missing][:, missing]).T
    guess = condition(values * ~missing[:, None], missing)
    np.testing.assert_allclose(guess.values[missing], weights @ values[~missing], atol=0.06)
    np.testing.assert_allclose(guess.variance[missing], 1 - (weights * kernel[missing][:, ~missing]).sum(1), atol=0.1)


def test_the_default_beats_the_plain_fills_and_its_band_is_calibrated():
    rng = np.random.default_rng(0)
    series = list(ornstein_uhlenbeck(rng, 30, 120, 24) @ rng.normal(size=(24, 24)))
    model = fit("sde", series[:10])
    error = errors(model, series[10:])
    assert error["model"] < error.drop("model").min()
    misses = []
    for scan in series[10:]:
        hidden = hide_bursts(scan, 2.0, rng).hidden
        mean, sd = model.band(np.where(hidden[:, None], np.nan, scan), 2.0)
        misses.append((scan - mean)[hidden] / sd[hidden])
    assert np.mean(np.abs(misses) < 1.96) == pytest.approx(0.95, abs=0.025)
    assert np.mean(np.abs(misses) < 1) == pytest.approx(0.68, abs=0.05)


def test_the_default_uses_one_region_to_fill_another():
    source = np.random.default_rng(0).normal(size=(401, 3))
    series = np.hstack([source[1:], source[:-1]])  # white noise, echoed one frame later
    gapped = series.copy()
    gapped[5::10] = np.nan
    [filled] = fit("sde", [series[:40]]).fill([gapped], [2.0])
    assert np.square(filled - series)[5::10].mean() < 0.6


def test_training_teaches_the_default_that_components_differ_in_speed():
    rng = np.random.default_rng(0)
    slow, fast = (ornstein_uhlenbeck(rng, 100, 80, 2, memory=memory) for memory in (0.9, 0.0))
    series = list(np.concatenate([slow, slow, fast], axis=-1))
    untrained = errors(build_reconstructor("sde", 6), series[80:])["model"]
    assert errors(fit("sde", series[:80]), series[80:])["model"] < 0.95 * untrained


@pytest.mark.parametrize("method", ["rnn", "brainode"])
def test_the_baselines_learn_a_slow_signal(method):
    series = list(ornstein_uhlenbeck(np.random.default_rng(0), 50, 80, 6, memory=0.9))
    error = errors(fit(method, series[:40]), series[40:])
    assert error["model"] < 0.8 * error["mean"]


def test_the_printed_sde_learns_a_course_that_everyone_shares():
    noise = np.random.default_rng(0).normal(size=(12, 10, 3))
    series = list(np.linspace(-3, 3, 10)[:, None] + 0.1 * noise)
    error = errors(fit("sde", series[:8], "paper"), series[8:])
    assert error["model"] < error["mean"]


def test_a_fifth_of_the_observed_frames_are_hidden_in_bursts():
    series = ornstein_uhlenbeck(np.random.default_rng(0), 520, 3)
    series[100:120] = np.nan
    trial = hide_bursts(series, 2.0, np.random.default_rng(0))
    assert trial.hidden.sum() == 100 and not trial.hidden[100:120].any()
    assert (np.diff(trial.hidden.astype(int)) == 1).sum() < 40
    np.testing.assert_allclose(trial.truth[~trial.signal.missing].std(axis=0), 1)
