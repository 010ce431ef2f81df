import subprocess
import sys

import numpy as np
import pytest

import brainviz
from brainviz.cohort.simulate import Simulation, planted_truth
from brainviz.manifold.deviation import Template, by_region, scan_deviation

REGIONS = 20
A, B = np.triu_indices(REGIONS, 1)


@pytest.fixture
def pairs():
    return np.random.default_rng(0).lognormal(6, 0.5, (200, len(A))).astype(np.float32)


def test_planted_regions_lead_the_map_and_have_lost_weight(manifold_run, structural_cohort):
    planted = planted_truth(Simulation(**structural_cohort.simulation)).regions.region
    deviations = manifold_run.table("deviations")
    found = deviations[(deviations.stage == "ADD") & (deviations["rank"] <= 15) & deviations.region.isin(planted)]
    assert set(deviations.stage) == {"MCI", "ADD"}
    assert len(found) >= 8 and (found.change < 0).all()


def test_a_scan_from_the_templates_population_scores_what_chance_gives(pairs):
    template = Template.fit(pairs[:150])
    deviation, change = np.mean([by_region(template.scores(scan), REGIONS) for scan in pairs[150:]], axis=(0, 2))
    assert deviation == pytest.approx(1 / np.log(10), abs=0.02) and change == pytest.approx(0, abs=0.03)


def test_taking_a_member_out_equals_a_template_without_them(pairs):
    pairs = np.maximum(pairs[:8], 300)  # so that both templates have one unit
    without = Template.fit(pairs).scores(pairs[0], without=pairs[0])
    np.testing.assert_allclose(without, Template.fit(pairs[1:]).scores(pairs[0]), atol=1e-8)


def test_absent_and_constant_edges_do_not_take_over(pairs):
    members, scan = pairs[:20].copy(), pairs[20].copy()
    members[:, A == 0], scan[A == 0] = 0, 1e6
    members[:, A == 1], scan[A == 1] = 400, 401
    scan[B == REGIONS - 1] /= 5
    deviation = by_region(Template.fit(members).scores(scan), REGIONS)[0]
    assert np.isfinite(deviation).all() and deviation.argmax() == REGIONS - 1 and deviation[0] == 0


def test_a_template_of_identical_scans_gives_finite_values(pairs):
    assert np.isfinite(by_region(Template.fit(np.ones((4, len(A)))).scores(pairs[0]), REGIONS)).all()


@pytest.mark.parametrize("row", [0, 2], ids=["in the template", "outside it"])
def test_a_scans_map_is_the_one_in_the_run(small_run, small_cohort, row):
    stored = small_run.table("scan_deviations").query(f"participant_id == 'p00{row}'")
    computed = scan_deviation(small_run, small_cohort.scans[row]).sort_values("region")
    np.testing.assert_allclose(computed[["deviation", "change"]], stored[["deviation", "change"]], atol=6e-4)


def test_a_matrix_of_another_size_is_refused(small_run):
    with pytest.raises(brainviz.InputError, match="24 × 24"):
        scan_deviation(small_run, np.ones((5, 5)))


def test_a_map_needs_no_torch(small_run):
    code = (
        "import sys, numpy, brainviz, brainviz.manifold.neighbours, brainviz.manifold.deviation as d;"
        "d.scan_deviation(brainviz.open_run(sys.argv[1]), numpy.ones((24, 24))); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, small_run.path], text=True).strip() == "False"
