"""Functional scans that come as correlation matrices: reading them, then training and predicting from them."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

import brainviz
from brainviz.errors import InputError
from brainviz.progression.connectivity import correlation

TINY = {"timesteps": [1], "folds": 2, "epochs": 1, "device": "cpu", "jobs": 1}


def with_matrices(cohort, folder, rows):
    """The cohort's first scans, of which those in ``rows`` are saved as Fisher's z."""
    folder.mkdir()
    visits = cohort.visits.copy()
    visits["file"] = ""
    for row in cohort.visits.loc[list(cohort.scans)].drop_duplicates("participant_id").index:
        values = cohort.scans[row]
        if rows(row):
            with np.errstate(divide="ignore", invalid="ignore"):
                values = np.corrcoef(values[~np.isnan(values).all(axis=1)].T)
                np.fill_diagonal(values, 1)
                values = np.arctanh(values)
        np.save(folder / f"{row}.npy", values)
        visits.loc[row, "file"] = f"{row}.npy"
    visits.to_csv(folder / "visits.tsv", sep="\t", index=False)
    return folder


@pytest.fixture(scope="module")
def matrices(functional_cohort, functional_folder, tmp_path_factory):
    folder = with_matrices(functional_cohort, tmp_path_factory.mktemp("matrices") / "z", lambda row: True)
    shutil.copy(functional_folder / "cohort.json", folder)
    return brainviz.read_cohort(folder)


def test_a_stand_in_has_the_correlations_of_its_matrix(matrices, functional_cohort):
    assert matrices.matrices == set(matrices.scans)
    for row, scan in matrices.scans.items():
        assert_allclose(correlation(scan), correlation(functional_cohort.scans[row]), atol=2e-4)


def test_matrices_train_and_predict_without_a_reconstruction(matrices, functional_cohort, tmp_path):
    run = brainviz.train_progression(matrices, tmp_path / "run", by_group=False, **TINY)
    assert run.table("reconstruction").empty
    assert run.table("signals").empty
    assert {"error", "estimate"} <= {*run.table("reconstruction"), *run.table("signals")}
    held_out = run.table("predictions").set_index("participant_id").probability
    again = brainviz.predict(run, matrices).set_index("participant_id").probability
    assert_allclose(again[held_out.index], held_out, atol=1e-4)
    assert brainviz.predict(run, functional_cohort).probability.notna().sum() > 30


def test_only_real_series_are_reconstructed(functional_cohort, tmp_path):
    real = sorted(functional_cohort.visits.loc[list(functional_cohort.scans)].drop_duplicates("participant_id").index)[
        :4
    ]
    mixed = brainviz.read_cohort(with_matrices(functional_cohort, tmp_path / "mixed", lambda row: row not in real))
    run = brainviz.train_progression(mixed, tmp_path / "run", by_group=False, **TINY)
    assert 0 < run.table("reconstruction").scans.max() <= 4
    assert set() < set(run.table("signals").participant_id) <= set(mixed.visits.participant_id[real])


def test_the_papers_model_refuses_matrices(matrices, tmp_path):
    with pytest.raises(InputError, match="came as correlation matrices"):
        brainviz.train_progression(matrices, tmp_path / "run", preset="paper", **TINY)
    with pytest.raises(InputError, match="came as correlation matrices"):
        brainviz.compare_progression(matrices, tmp_path / "comparison", **TINY)
