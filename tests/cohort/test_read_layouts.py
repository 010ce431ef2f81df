"""Each producer's folder gives the cohort that was laid out in it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from brainviz.cohort.scans import ScanOptions, find_scans, read_scans
from brainviz.cohort.simulate import Simulation, simulate
from brainviz.errors import InputError
from brainviz.progression.connectivity import correlation
from tests.cohort.layouts import FUNCTIONAL, NEEDS, STRUCTURAL, visits_of

pytestmark = pytest.mark.filterwarnings("error")

#: The layouts whose files show where the censored frames were.
KEEP_GAPS = {"xcpd", "xcpd-0.6", "xcpd-26-linc", "xcpd-cifti", "halfpipe", "cifti", "matlab-7.3"}


@pytest.fixture(scope="module")
def series():
    """Three visits of two people. The first has censored frames, and the last a missing region."""
    first, second, *others = visits_of(simulate(Simulation(kind="functional", subjects=20, seed=1)))
    visits = [first, second, others[-1]]
    visits = [visit._replace(values=visit.kept[:60].copy()) for visit in visits]
    visits[0].values[[7, 8, 40]] = visits[2].values[:, 30] = np.nan
    return visits


@pytest.fixture(scope="module")
def matrices():
    return visits_of(simulate(Simulation(kind="structural", subjects=20, seed=1)))[:2]


def read(folder, visits, **options):
    found = find_scans(folder, ScanOptions(**options))
    assert [(g.participant, g.session) for g in found.visits] == [(f"sub-{v.person}", v.session) for v in visits]
    result = read_scans(found.visits, ScanOptions(**options), folder)
    if problem := next((scan.problem for scan in result.scans if scan.problem), ""):
        raise InputError(problem)
    return result


@pytest.mark.parametrize("layout", FUNCTIONAL)
def test_functional_layouts(series, tmp_path, layout):
    FUNCTIONAL[layout](tmp_path, series)
    result = read(tmp_path, series, **NEEDS.get(layout, {}))
    assert (result.kind, result.atlas.name) == ("functional", "Schaefer-100")
    for scan, visit in zip(result.scans, series, strict=True):
        assert scan.is_matrix == layout.endswith("matrices")
        if scan.is_matrix:
            assert_allclose(scan.matrix, visit.r, atol=1e-5)
            assert_allclose(correlation(scan.values), correlation(visit.values), atol=1e-4)
        elif layout == "xcpd-runs":
            runs = np.ma.masked_invalid(visit.values).reshape(2, -1, 100)
            scores = (runs - runs.mean(axis=1, keepdims=True)) / runs.std(axis=1, keepdims=True)
            assert_allclose(scan.values, scores.filled(np.nan).reshape(-1, 100), atol=1e-3)
        else:
            assert_allclose(scan.values, visit.values if layout in KEEP_GAPS else visit.kept, rtol=1e-6)
        if layout in ("xcpd", "xcpd-runs", "xcpd-cifti", "giga_connectome", "halfpipe"):
            assert (scan.tr, scan.mean_fd) == pytest.approx((visit.tr, visit.mean_fd))


@pytest.mark.parametrize("layout", STRUCTURAL)
def test_structural_layouts(matrices, tmp_path, layout):
    STRUCTURAL[layout](tmp_path, matrices)
    result = read(tmp_path, matrices, **NEEDS.get(layout, {}))
    assert (result.kind, result.atlas.name) == ("structural", "Destrieux-148")
    for scan, visit in zip(result.scans, matrices, strict=True):
        assert_allclose(scan.values, visit.values, rtol=1e-6)


@pytest.mark.parametrize("layout", NEEDS)
def test_an_ambiguous_layout_names_its_option_and_the_choices(series, matrices, tmp_path, layout):
    visits = series if layout in FUNCTIONAL else matrices
    (FUNCTIONAL | STRUCTURAL)[layout](tmp_path, visits)
    ((option, choice),) = NEEDS[layout].items()
    with pytest.raises(InputError, match=f"{choice}.*--{option}"):
        read(tmp_path, visits)
