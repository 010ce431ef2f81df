"""A run is whole or visibly unfinished, resumes, and is never overwritten."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brainviz
from brainviz.errors import InputError, RunError
from brainviz.runs.folds import assign_folds
from brainviz.runs.progress import read_progress
from brainviz.runs.tables import read_table, table_to_text, write_table

QUICK = {"timesteps": [1], "reconstruction": "mean", "folds": 3, "epochs": 1, "device": "cpu"}


def interrupt(cohort, folder, on_report=lambda: None):
    def report(step, done, _):
        if step.startswith("Training") and done == 2:
            on_report()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        brainviz.train_progression(cohort, folder, **QUICK, jobs=1, progress=report)


def test_an_interrupted_run_resumes_to_the_result_of_a_parallel_one(functional_cohort, tmp_path):
    folder, reports = tmp_path / "resumed", []
    interrupt(functional_cohort, folder)
    assert not read_progress(folder).running
    with pytest.raises(RunError, match="not finished"):
        brainviz.open_run(folder)
    with pytest.raises(RunError, match="other settings"):
        brainviz.train_progression(functional_cohort, folder, **QUICK, seed=1)

    resumed = brainviz.train_progression(
        functional_cohort, folder, **QUICK, jobs=1, progress=lambda *r: reports.append(r)
    )
    assert next(done for step, done, _ in reports if step.startswith("Training")) == 2
    assert read_progress(folder) is None
    straight = brainviz.train_progression(functional_cohort, tmp_path / "straight", **QUICK, jobs=2)
    assert resumed.manifest.files == straight.manifest.files


def test_two_trainings_cannot_share_a_folder(functional_cohort, tmp_path):
    def intrude():
        assert read_progress(tmp_path / "run").running
        with pytest.raises(RunError, match="Another process"):
            brainviz.train_progression(functional_cohort, tmp_path / "run", **QUICK)

    interrupt(functional_cohort, tmp_path / "run", intrude)


def test_neither_a_finished_run_nor_other_files_are_overwritten(progression_run, functional_cohort, functional_folder):
    with pytest.raises(RunError, match="never overwritten"):
        brainviz.train_progression(functional_cohort, progression_run.path)
    with pytest.raises(RunError, match="neither an empty folder"):
        brainviz.train_progression(functional_cohort, functional_folder)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("metrics.tsv", lambda file: file.unlink(), r"metrics\.tsv is missing"),
        ("weights/typical.safetensors", lambda file: file.write_bytes(file.read_bytes()[:99]), "typical.*has changed"),
        ("run.json", lambda file: file.write_text("{"), r"run\.json cannot be read"),
        ("run.json", lambda file: file.write_text(json.dumps({"format_version": 99})), "format version 99"),
    ],
)
def test_a_damaged_run_names_the_file(progression_run, tmp_path, file, damage, message):
    copy = shutil.copytree(progression_run.path, tmp_path / "copy")
    damage(copy / file)
    with pytest.raises(RunError, match=message):
        brainviz.open_run(copy)


@given(st.lists(st.sampled_from(["007", "NA", "1e5", "=1+1", "'=x", "-3", "@a", 'say "hi"', "é\tb", ""]), min_size=1))
def test_text_survives_a_table_and_never_becomes_a_formula(tmp_path_factory, ids):
    table, file = pd.DataFrame({"participant_id": ids, "value": -1.5}), tmp_path_factory.getbasetemp() / "table.tsv"
    write_table(table, file)
    pd.testing.assert_frame_equal(read_table(file), table)
    assert not any(line.startswith(("=", "-", "@")) for line in table_to_text(table).splitlines())


@given(st.integers(5, 40), st.integers(5, 40), st.integers(2, 5), st.integers(0, 99))
def test_folds_are_even_in_each_class(negatives, positives, folds, seed):
    label = np.repeat([0, 1], [negatives, positives])
    counts = pd.crosstab(assign_folds(label, ("a", "b"), folds, seed), label)
    assert counts.index.tolist() == list(range(1, folds + 1))
    assert (counts.max() - counts.min()).max() <= 1


@pytest.mark.parametrize(
    ("sizes", "message"), [((9, 0), "one class only"), ((9, 3), "Add people"), ((9, 4), "--folds 4")]
)
def test_too_few_people_get_the_fix(sizes, message):
    with pytest.raises(InputError, match=message):
        assign_folds(np.repeat([0, 1], sizes), ("a", "b"), 5, 0)
