from dataclasses import replace

import numpy as np
import pytest

import brainviz
from brainviz.cohort.simulate import Simulation, example_people


@pytest.fixture(scope="module")
def newcomers(structural_cohort):
    return example_people(Simulation(**structural_cohort.simulation), 12)


def changed(cohort, change):
    return replace(cohort, scans={row: change(scan) for row, scan in cohort.scans.items()})


def emptied(scan):
    scan = scan.copy()
    scan[9] = scan[:, 9] = 0
    return scan


@pytest.mark.parametrize("choices", [{}, {"preset": "paper", "seed": 1}, {"folds": "loo", "epochs": 1}])
def test_members_get_their_held_out_position_under_any_name(train, small_cohort, choices):
    run = train(small_cohort, **choices)
    renamed = small_cohort.visits.assign(participant_id="x" + small_cohort.visits.participant_id)
    placed, coordinates = brainviz.predict(run, replace(small_cohort, visits=renamed)), run.table("coordinates")
    np.testing.assert_allclose(placed[["pc1", "pc2"]], coordinates[["pc1", "pc2"]], atol=2e-3)
    assert placed.member.tolist() == coordinates.fold.notna().tolist()


def test_ordinary_new_scans_are_staged_with_an_uncertainty(manifold_run, newcomers):
    placed = brainviz.predict(manifold_run, newcomers)
    assert (placed.withheld == "").all() and (placed.member == 0).all()
    assert placed.pc1.groupby(newcomers.visits.diagnosis).mean()[["SCI", "MCI", "ADD"]].is_monotonic_increasing
    assert placed.pc1_sd.between(1e-4, placed.pc1.std()).all() and placed.pc2_sd.gt(0).all()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (emptied, "empty that hold connections in every training scan (region 10)"),
        (lambda scan: scan[::-1, ::-1], "region order"),
        (lambda scan: np.roll(scan, 74, axis=(0, 1)), "region order"),
        (np.log1p, "log, binary or FA"),
        (np.sign, "log, binary or FA"),
        (lambda scan: np.sign(scan) * (0.3 + 0.05 * np.log1p(scan)), "log, binary or FA"),
        (lambda scan: scan / scan.max(), "another scale"),
        (lambda scan: scan * 2, "another scale"),
    ],
    ids=["empty row", "reversed", "hemispheres swapped", "log", "binary", "FA", "normalised", "doubled"],
)
@pytest.mark.parametrize("members", [False, True])
def test_a_matrix_unlike_the_training_ones_gets_a_reason_and_no_stage(
    manifold_run, structural_cohort, newcomers, change, reason, members
):
    cohort = structural_cohort if members else newcomers
    rows = cohort.visits.index[cohort.visits.diagnosis != "MCI"][:3]
    placed = brainviz.predict(manifold_run, changed(replace(cohort, scans={r: cohort.scans[r] for r in rows}), change))
    assert placed.withheld.str.contains(reason, regex=False).all()
    assert (placed.stage == "").all() and placed.filter(regex="^p_").isna().all(axis=None)


def test_another_size_or_atlas_is_refused(manifold_run, small_cohort, newcomers):
    with pytest.raises(brainviz.InputError, match="has 24 regions"):
        brainviz.predict(manifold_run, small_cohort)
    other = replace(newcomers.atlas, regions=newcomers.atlas.regions[::-1].reset_index(drop=True))
    with pytest.raises(brainviz.InputError, match="Region 1 is"):
        brainviz.predict(manifold_run, replace(newcomers, atlas=other))
