import json
import os
import shutil
import stat

import pytest

from brainviz import paths
from brainviz.errors import InputError
from brainviz.hosting import HOST_VARIABLE
from brainviz.runs.catalog import find_cohorts, find_runs, named_runs, private_folder, unused_folder


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("BRAINVIZ_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.delenv("BRAINVIZ_RUNS", raising=False)
    monkeypatch.setattr(paths, "PRETRAINED", tmp_path / "pretrained")
    return tmp_path / "workspace"


@pytest.fixture
def place_run(manifold_run):
    def place(folder):
        folder.mkdir(parents=True)
        shutil.copy(manifold_run.path / "run.json", folder)
        (folder / "visits.tsv").touch()
        return folder

    return place


def test_a_missing_workspace_holds_nothing_and_is_not_created(workspace):
    assert find_runs() == [] and find_cohorts() == []
    assert not workspace.exists()


def test_runs_come_from_every_source_once(workspace, tmp_path, place_run, monkeypatch):
    named, opened = place_run(tmp_path / "named"), place_run(tmp_path / "opened")
    bundled = place_run(paths.PRETRAINED / "bundled")
    own = [place_run(workspace / "a"), place_run(workspace / "study" / "runs" / "b")]
    place_run(workspace / "too" / "far" / "down" / "c")
    monkeypatch.setenv("BRAINVIZ_RUNS", os.pathsep.join([str(named), str(own[0]), str(tmp_path / "gone")]))
    entries = find_runs([opened, opened])
    assert [entry.path for entry in entries] == [named, own[0], bundled, own[1], opened]
    assert entries[2].label == "bundled (bundled, simulated)"
    assert {entry.kind for entry in entries} == {"manifold"}


def test_an_unfinished_run_is_neither_a_run_nor_a_cohort(workspace):
    (workspace / "run" / ".unfinished").mkdir(parents=True)
    (workspace / "run" / "visits.tsv").touch()
    assert find_runs([workspace / "run"]) == [] and find_cohorts() == []


def test_an_unreadable_run_is_listed_without_a_kind(workspace, place_run):
    (place_run(workspace / "run") / "run.json").write_text("{")
    (entry,) = find_runs()
    assert (entry.kind, entry.label) == (None, "run (cannot be read)")


def test_runs_of_one_name_get_different_labels(workspace, place_run):
    place_run(workspace / "one" / "run")
    place_run(workspace / "two" / "run")
    assert len({entry.label for entry in find_runs()}) == 2


def test_cohorts_are_told_from_runs(workspace, place_run):
    place_run(workspace / "run")
    (private_folder(workspace / "cohorts" / "mine") / "visits.tsv").touch()
    assert find_cohorts() == [workspace / "cohorts" / "mine"]


def test_new_folders_are_private_and_unused(workspace):
    folder = private_folder(workspace / "runs" / "a")
    assert {stat.S_IMODE(place.stat().st_mode) for place in (workspace, folder.parent, folder)} == {0o700}
    assert unused_folder(folder.parent, "a").name == "a-2"


def test_a_bundled_diagnosis_run_is_never_the_first(workspace, place_run, manifold_run):
    manifest, plain = manifold_run.manifest, place_run(paths.PRETRAINED / "z")
    contrast = manifest.model_copy(update={"settings": manifest.settings.model_copy(update={"contrast": ("HC", "AD")})})
    (place_run(paths.PRETRAINED / "a") / "run.json").write_text(contrast.model_dump_json())
    assert [entry.path.name for entry in find_runs()] == [plain.name, "a"]


def test_two_cohorts_of_one_name_are_told_apart_by_their_visits(workspace, place_run):
    for name, row in {"a": "sub-1\t71\t1", "b": "sub-1\t71\t", "c": "sub-1\t64\t1"}.items():
        (place_run(workspace / name) / "visits.tsv").write_text(f"participant_id\tage\ttimestep\n{row}\n")
    first, other_task, other_people = (entry.cohort for entry in find_runs())
    assert first == other_task != other_people


def test_a_public_server_has_the_bundled_simulated_runs_and_nothing_else(workspace, tmp_path, place_run, monkeypatch):
    bundled, real = place_run(paths.PRETRAINED / "bundled"), place_run(paths.PRETRAINED / "real") / "run.json"
    real.write_text(json.dumps(json.loads(real.read_text()) | {"simulated": False}))
    place_run(workspace / "own")
    (private_folder(workspace / "cohort") / "visits.tsv").touch()
    monkeypatch.setenv("BRAINVIZ_RUNS", str(place_run(tmp_path / "named")))
    monkeypatch.setenv(HOST_VARIABLE, "127.0.0.1")
    assert [entry.path for entry in find_runs([place_run(tmp_path / "opened")])] == [bundled]
    assert find_cohorts() == named_runs() == []
    with pytest.raises(InputError, match="no workspace"):
        paths.workspace()
