"""An export says nothing of any one person and still works, and a zip file from anywhere is checked."""

import io
import json
import shutil
import zipfile
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import brainviz
from brainviz import paths
from brainviz.errors import InputError, RunError
from brainviz.runs import archive, sharing
from brainviz.runs.ensemble import fold_numbers
from brainviz.runs.export import export_contents, export_run
from brainviz.runs.housekeeping import delete_folder, load_export
from brainviz.runs.run import Run, read_manifest


def altered(run, tables=None, **changes):
    """The run with other tables and manifest fields, in memory."""
    return Run(run.path, run.manifest.model_copy(update=changes), tables or {})


def exported(run, tmp_path, **options):
    export_run(run, tmp_path / "shared.zip", **options)
    return brainviz.open_run(tmp_path / "shared.zip")


def contents(file):
    with zipfile.ZipFile(file) as source:
        return {name: source.read(name) for name in source.namelist()}


@pytest.fixture(scope="module")
def shared(manifold_run, tmp_path_factory):
    file = tmp_path_factory.mktemp("exports") / "shared.zip"
    export_run(manifold_run, file)
    return file


def test_every_table_and_array_of_every_kind_of_run_is_classified(progression_run, manifold_run):
    """Name a new one in runs/sharing.py. Until then an export leaves it out."""
    assert not sharing.SHARED_TABLES & sharing.PRIVATE_TABLES
    for folder in (progression_run.path, manifold_run.path, *(f.parent for f in paths.PRETRAINED.glob("*/run.json"))):
        manifest = read_manifest(folder)
        assert set(manifest.model) <= sharing.SHARED_MODEL_KEYS
        for file in manifest.files:
            name = Path(file).stem
            if file.endswith(".tsv"):
                with (folder / file).open() as lines:
                    personal = "participant_id" in lines.readline()
                assert name in (sharing.PRIVATE_TABLES if personal else sharing.SHARED_TABLES)
            elif name in sharing.REFERENCE_ARRAYS:
                assert set(load_file(folder / file)) <= sharing.REFERENCE_ARRAYS[name]
            else:
                assert sharing.FOLD_MODELS.fullmatch(name) or sharing.RESULT_ARRAYS.fullmatch(name)


@pytest.mark.parametrize("kind", ["progression", "manifold"])
def test_an_export_names_nobody_and_predicts_as_its_run_does(kind, request, tmp_path):
    run = request.getfixturevalue(f"{kind}_run")
    people = run.table("visits").participant_id.unique()
    secrets = {"cohort": "Ward 9", "notes": [f"{people[0]} has no scan in /home/data."], "simulation": None}
    export = exported(altered(run, **secrets), tmp_path)
    everything = b"".join(contents(tmp_path / "shared.zip").values())
    for secret in (*people, "Ward 9", "/home/data", str(run.path.parent), "participant_id"):
        assert secret.encode() not in everything
    assert export.manifest.exported and not export.has("members")
    with pytest.raises(RunError, match="needs participants' rows"):
        export.table("predictions")
    for table in ("regions", "edges") if kind == "progression" else ("axis_regions", "deviations"):
        pd.testing.assert_frame_equal(export.table(table), run.table(table))

    scans = "functional" if kind == "progression" else "structural"
    new = brainviz.simulate(brainviz.Simulation(kind=scans, subjects=4, seed=5))
    predictions = brainviz.predict(tmp_path / "shared.zip", new)
    assert (predictions.withheld == "").any()
    pd.testing.assert_frame_equal(predictions, brainviz.predict(run, new))


def test_no_array_keeps_a_scans_own_values(shared, manifold_run):
    export = brainviz.open_run(shared)
    assert not load_file(export.path / "weights/template.safetensors")["signatures"].any()
    extremes = load_file(manifold_run.path / "weights/typical.safetensors")["weighting"][[0, -1], 2]
    assert not np.isin(extremes, load_file(export.path / "weights/typical.safetensors")["weighting"]).any()


def test_summaries_of_few_people_are_left_out(manifold_run, progression_run, tmp_path):
    visits, stages, landing = (manifold_run.table(name) for name in ("visits", "stages", "landing"))
    visits.loc[visits.index[visits.diagnosis == "ADD"][2:], "mmse"] = np.nan
    visits.loc[visits.index[visits.diagnosis == "MCI"][1:], "diagnosis"] = ""
    visits.loc[visits.index[visits.diagnosis == "SCI"][0], "diagnosis"] = "Rare"
    stages.loc[stages.stage == "MCI", "people"] = 1
    landing.loc[0, "diagnosis"] = "Rare"
    export = exported(altered(manifold_run, {"visits": visits, "stages": stages, "landing": landing}), tmp_path)
    cohort = export.table("cohort").set_index(["group", "measure"])
    assert (cohort.summary["MCI"] == "").all() and cohort.summary["ADD", "MMSE"] == ""
    assert cohort.summary["ADD", "Age"] and cohort.summary["SCI", "MMSE"] and cohort.p.isna().all()
    assert set(export.table("deviations").stage) == {"ADD"}
    assert set(export.table("landing").diagnosis) == {"SCI", "ADD"}
    assert export.table("stages")["mean"].isna().tolist() == [False, True, False]
    assert "stages nobody as MCI" in export.manifest.notes[1]

    sites = progression_run.table("subgroups").assign(by="site", subgroup="Village clinic", people=2)
    assert exported(altered(progression_run, {"subgroups": sites}), tmp_path).table("subgroups").empty


def test_a_real_leave_one_out_run_predicts_with_one_model(manifold_run, tmp_path):
    members = manifold_run.table("members")
    one_out = altered(manifold_run, {"members": members.assign(fold=members.index + 1)}, simulated=False)
    export = exported(one_out, tmp_path)
    assert fold_numbers(export) == [1] and "one of the run's 3 models" in export.manifest.notes[1]
    new = brainviz.simulate(brainviz.Simulation(kind="structural", subjects=4, seed=5))
    assert brainviz.predict(export, new).pc1.notna().all()
    bare = exported(one_out, tmp_path, weights=False)
    assert not any(file.startswith("weights/") for file in bare.manifest.files)
    with pytest.raises(brainviz.InputError, match=r"\.zip keeps no"):
        brainviz.predict(bare, new)


@pytest.mark.parametrize(("people", "steps"), [(0, (1, 2)), (1, (1,)), (2, (1, 2))])
def test_only_models_that_differ_by_one_real_persons_scan_are_left_out(progression_run, tmp_path, people, steps):
    visits, members = progression_run.table("visits"), progression_run.table("members")
    in_fold = visits.participant_id.isin(members.participant_id[members.fold == 1])
    visits.loc[visits.index[in_fold & (visits.timestep == 2)][people:], "timestep"] = np.nan
    manifest, files = export_contents(altered(progression_run, {"visits": visits}, simulated=False), "shared")
    assert manifest.settings.timesteps == steps and manifest.simulation is None
    assert tuple(step for step in (1, 2) if any(f"-t{step}-" in file for file in files)) == steps
    assert any("for 2 scans were left out" in note for note in manifest.notes) == (people == 1)


def test_the_smallest_run_that_trains_is_exported_and_predicts_unchanged(structural_cohort, tmp_path):
    visits = structural_cohort.visits.drop_duplicates("participant_id").groupby("diagnosis").head(4)
    visits = visits.drop(visits.index[visits.diagnosis == "MCI"][:1])
    scans = {row: structural_cohort.scans[row] for row in visits.index}
    small = replace(structural_cohort, visits=visits, scans=scans, simulated=False)
    run = brainviz.train_manifold(small, tmp_path / "run", folds=4, epochs=1, device="cpu", jobs=1)
    export, new = exported(run, tmp_path), brainviz.simulate(brainviz.Simulation(kind="structural", subjects=4, seed=5))
    pd.testing.assert_frame_equal(brainviz.predict(export, new), brainviz.predict(run, new))
    pd.testing.assert_frame_equal(export.table("deviations"), run.table("deviations"))
    assert (export.table("cohort").summary == "").all()


def test_exclusions_are_only_counted(manifold_run, tmp_path):
    excluded = pd.DataFrame({"participant_id": ["p1", "p2"], "reason": "No scan."})
    export = exported(altered(manifold_run, {"excluded": excluded}), tmp_path)
    assert export.table("exclusions").to_dict("records") == [{"reason": "No scan.", "people": 2}]


def test_the_other_kinds_lose_their_cohorts_names(tmp_path):
    for name in ("discovery-and-replication", "discovery-comparison", "structural-comparison"):
        manifest = export_run(paths.PRETRAINED / name, tmp_path / "shared.zip")
        everything = b"".join(contents(tmp_path / "shared.zip").values())
        assert b"Simulated" not in everything and b"sub-0" not in everything
        assert brainviz.open_run(tmp_path / "shared.zip").manifest.kind == manifest.kind


def listed(files, name, data):
    """Put a file in, under a checksum that matches."""
    manifest = json.loads(files["run.json"])
    manifest["files"][name] = sha256(data).hexdigest()
    return files | {name: data, "run.json": json.dumps(manifest)}


def described(files, **fields):
    return files | {"run.json": json.dumps(json.loads(files["run.json"]) | fields)}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda files: files | {"run.json": '{"format_version": 7}'}, r"bad\.zip has format version 7"),
        (lambda files: files | {"../outside.tsv": "x"}, "does not list"),
        (lambda files: listed(files, "../outside.tsv", b"x"), "no file of a run"),
        (lambda files: listed(files, "weights/model.pkl", b"x"), "no file of a run"),
        (lambda files: listed(files, "weights/fold1.safetensors", b"\x80\x04K\x01."), "not a safetensors file"),
        (lambda files: files | {"metrics.tsv": "x"}, r"metrics\.tsv has changed"),
        (lambda files: listed(files, "metrics.tsv", b""), "not a tab-separated table"),
        (lambda files: listed(files, "metrics.tsv", b"\xff\xfe\x00"), "not a tab-separated table"),
        (lambda files: listed(files, "metrics.tsv", b"metric\nauc\n"), "no column timesteps"),
        (lambda files: listed(files, "stages.tsv", b"stage\tpeople\tmean\tsd\nA\t9\thigh\t1\n"), "must hold numbers"),
        (lambda files: listed(files, "deviations.tsv", b"region\n999\n"), "region that atlas.tsv does not have"),
        (lambda files: {name: files[name] for name in files if name != "atlas.tsv"}, r"atlas\.tsv is missing"),
        (lambda files: listed(files, "x" * 300 + ".tsv", b"x"), "cannot be read"),
        (lambda files: described(files, model={}), "no usable most_density"),
        (lambda files: described(files, kind="progression", model={"grid": {"frames": 10**9, "tr": 2}}), "usable grid"),
        (lambda files: {"notes.txt": "x"}, "not a run"),
    ],
)
def test_a_bad_zip_gets_a_message_and_leaves_nothing(shared, tmp_path, spoil, message):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name, data in spoil(contents(shared)).items():
            bad.writestr(name, data)
    with pytest.raises(RunError, match=message):
        load_export(tmp_path / "bad.zip", "bad.zip")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["bad.zip"]


def test_a_zip_that_is_too_large_or_cut_short_is_refused(shared, tmp_path, monkeypatch):
    (tmp_path / "cut.zip").write_bytes(shared.read_bytes()[:5000])
    with pytest.raises(RunError, match="cut short"):
        brainviz.open_run(tmp_path / "cut.zip")
    with pytest.raises(RunError, match="cut short"):  # an upload that has lost its start
        load_export(io.BytesIO(shared.read_bytes()[100:]), "cut.zip")
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    with pytest.raises(RunError, match="too large"):
        load_export(shared, "shared.zip")


def test_loading_never_replaces_a_run_and_takes_one_that_was_zipped_again(shared, tmp_path):
    first = load_export(shared, "../shared.zip")
    again = shutil.make_archive(tmp_path / "again", "zip", first.parent, first.name)
    second = load_export(Path(again), "shared.zip")
    assert (first, second) == (paths.workspace() / "runs/shared", paths.workspace() / "runs/shared-2")
    assert brainviz.open_run(second).manifest == brainviz.open_run(first).manifest


def test_a_runs_files_cannot_be_links_out_of_it(shared, tmp_path):
    folder = load_export(shared, "shared")
    (folder / "metrics.tsv").rename(tmp_path / "elsewhere.tsv")
    (folder / "metrics.tsv").symlink_to(tmp_path / "elsewhere.tsv")
    with pytest.raises(RunError, match="link to a file outside"):
        brainviz.open_run(folder)


def test_only_the_workspaces_own_runs_are_deleted(shared, tmp_path, monkeypatch):
    own, bundled = load_export(shared, "own"), load_export(shared, "bundled")
    outside = shutil.copytree(own, tmp_path / "outside" / "run")
    (own.parent / "link").symlink_to(outside.parent)
    (own / "inner-link").symlink_to(outside)
    monkeypatch.setattr(paths, "PRETRAINED", bundled)
    kept = {outside: "not inside", own.parent / "link/run": "link", bundled: "comes with", own / "weights": "neither"}
    for folder, reason in kept.items():
        with pytest.raises(InputError, match=reason):
            delete_folder(folder)
    delete_folder(own)
    assert sorted(path.name for path in own.parent.iterdir()) == ["bundled", "link"]
    assert brainviz.open_run(outside).manifest.exported
