"""What every reconstruction promises, whatever it has learned."""

from functools import cache

import numpy as np
import pytest
import torch

from brainviz.errors import InputError
from brainviz.progression.reconstruction import Grid, build_reconstructor, evaluate, examples

REGIONS = 7
VARIANTS = [("sde", "default"), ("sde", "paper"), ("mean", "default"), ("rnn", "default"), ("brainode", "default")]
GAPS = [0, 1, 9, *range(14, 23), -1]


def scan(frames, seed, gaps=()):
    series = 500 + 20 * np.random.default_rng(seed).normal(size=(frames, REGIONS)).cumsum(axis=0)
    series[list(gaps)] = np.nan
    return series.astype(np.float32)


def fit(method, preset):
    torch.manual_seed(0)
    model = build_reconstructor(method, REGIONS, preset)
    series = [scan(20, seed) for seed in range(4)] + [scan(26, 4, [3, 4])]
    series[0][:, 2] = np.nan
    model.fit(series, [2.0, 2.0, np.nan, 3.0, 0.8], np.random.default_rng(0))
    return model


fitted = cache(fit)


@pytest.fixture(params=VARIANTS, ids="-".join)
def model(request):
    return fitted(*request.param)


def test_only_censored_frames_change(model):
    series = scan(40, 9, GAPS)
    series[:, 3], series[:, 5] = np.nan, series[:, 5] * 0 + 7
    before = series.copy()
    [filled] = model.fill([series], [2.0])
    np.testing.assert_array_equal(series, before)
    np.testing.assert_array_equal(filled[~np.isnan(series)], series[~np.isnan(series)])
    assert filled.dtype == np.float32
    assert np.isnan(filled[:, 3]).all() and np.isfinite(np.delete(filled, 3, axis=1)).all()
    assert (filled[:, 5] == 7).all()


def test_a_scan_with_nothing_to_fill_is_returned_as_it_is(model):
    whole, empty = scan(30, 9), scan(30, 9, range(30))
    filled = model.fill([whole, empty], [2.0, 2.0])
    assert filled[0] is whole and filled[1] is empty


@pytest.mark.parametrize("gaps", [range(0, 30, 2), range(2, 30), range(1, 30)], ids=["alternate", "two", "one"])
def test_heavy_censoring_stays_within_the_signals_range(model, gaps):
    series = scan(30, 9, gaps)
    [filled] = model.fill([series], [np.nan])
    assert (np.abs(filled - np.nanmean(series, axis=0)) <= 4 * np.nanstd(series, axis=0)).all()


def test_a_fill_does_not_depend_on_its_company(model):
    series, others = (scan(40, 9, GAPS) - 500) / 50, [scan(70, 10, [5, 6]), scan(25, 11), scan(12, 12, [3])]
    together = model.fill([*others, series], [1.0, 2.0, np.nan, 2.0])[-1]
    np.testing.assert_allclose(together, model.fill([series], [2.0])[0], atol=1e-5)


def test_a_fill_follows_the_units(model):
    series, scale = scan(40, 9, GAPS), np.logspace(-4, 3, REGIONS, dtype=np.float32)
    plain, scaled = model.fill([series, (series - 400) * scale], [2.0, 2.0])
    np.testing.assert_allclose(scaled / scale + 400, plain, atol=0.05)


@pytest.mark.parametrize("variant", VARIANTS, ids="-".join)
def test_the_seed_and_the_state_dict_each_fix_the_fill(variant):
    series = [scan(40, 9, GAPS)]
    loaded = build_reconstructor(variant[0], REGIONS, variant[1])
    loaded.load_state_dict(fitted(*variant).state_dict())
    for other in (loaded, fit(*variant)):
        np.testing.assert_array_equal(other.band(series[0], 2.0), fitted(*variant).band(series[0], 2.0))
    state = build_reconstructor(variant[0], 100, variant[1]).state_dict()
    assert sum(tensor.nbytes for tensor in state.values()) < 100_000


def test_the_band_has_width_only_in_the_gaps(model):
    series = scan(40, 9, GAPS)
    mean, sd = model.band(series, 2.0)
    np.testing.assert_array_equal(mean, model.fill([series], [2.0])[0])
    np.testing.assert_array_equal(sd > 0, np.isnan(series))
    assert (sd[~np.isnan(series)] == 0).all()


def test_resampling_keeps_the_frames_when_the_tr_matches_or_is_unknown(model):
    long, short = scan(50, 9, [4]), scan(20, 10)
    cut, extended = model.resample([long, short], [np.float32(2.2), np.nan], Grid(30, 2.2))
    assert cut.shape == extended.shape == (30, REGIONS)
    np.testing.assert_array_equal(cut[5:], long[5:30])
    np.testing.assert_array_equal(extended[:20], short)
    assert np.isfinite([cut, extended]).all()


@pytest.mark.parametrize("tr", [0.8, 3.0])
def test_resampling_reads_a_wave_at_the_grids_times(tr):
    def wave(frames, step):
        return (10 + np.sin(0.2 * step * np.arange(frames)[:, None] + [0, 1, np.nan])).astype(np.float32)

    [series] = build_reconstructor("mean", 3).resample([wave(120, tr)], [tr], Grid(40, 2.0))
    np.testing.assert_allclose(series, wave(40, 2.0), atol=0.01)


def test_the_mean_leaves_correlations_as_if_the_frames_were_dropped():
    series = scan(40, 9, GAPS)
    [filled] = fitted("mean", "default").fill([series], [2.0])
    np.testing.assert_allclose(np.corrcoef(filled.T), np.corrcoef(np.delete(series, GAPS, axis=0).T), atol=1e-5)


def test_evaluation_of_white_noise_gives_the_known_errors():
    rng = np.random.default_rng(0)
    series = list(rng.normal(5, 3, size=(40, 300, REGIONS)).astype(np.float32))
    series[0][:, 1] = series[1][10:20] = np.nan
    table = evaluate(build_reconstructor("mean", REGIONS), series, [2.0] * 40, rng).set_index("reconstruction")
    assert list(table.index) == ["model", "mean", "linear", "cubic"] and (table.scans == 40).all()
    np.testing.assert_allclose(table.loc["model"], table.loc["mean"], atol=1e-6)
    assert table.error["mean"] == pytest.approx(1, abs=0.05)
    assert table.correlation_error["mean"] == pytest.approx(np.sqrt(1 / 240 - 1 / 300), rel=0.1)
    assert 1.5 < table.error["linear"] < 1.75 < table.error["cubic"]


def test_examples_show_the_truth_where_frames_were_hidden():
    series = scan(62, 9, [7, 8])
    table = examples(fitted("sde", "default"), series, 2.0, [1, REGIONS], np.random.default_rng(0))
    assert list(table) == ["region", "frame", "seconds", "signal", "hidden", "estimate", "sd"]
    last = table[table.region == REGIONS]
    column = series[:, -1]
    np.testing.assert_allclose(last.signal, (column - np.nanmean(column)) / np.nanstd(column), atol=1e-4)
    np.testing.assert_array_equal(last.seconds, 2.0 * np.arange(62))
    assert last.signal[last.hidden == 1].count() == last.hidden.sum() == 12
    np.testing.assert_array_equal(table.estimate != table.signal, table.sd > 0)
    np.testing.assert_array_equal(table.sd > 0, (table.hidden == 1) | table.signal.isna())


def test_an_unknown_method_is_named():
    with pytest.raises(InputError, match="'spline'"):
        build_reconstructor("spline", REGIONS)
