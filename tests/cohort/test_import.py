"""From a source to a saved cohort."""

import inspect
import io
import json
import stat
import sys
import tempfile
import zipfile

import numpy as np
import pandas as pd
import pytest

from brainviz.cli import main
from brainviz.cohort import read_cohort
from brainviz.cohort.clinical import TableFile
from brainviz.cohort.importing import archives, import_cohort, preview_import
from brainviz.cohort.importing.example import TEMPLATE
from brainviz.cohort.outcomes import progression_outcomes
from brainviz.cohort.rules import OutcomeRules
from brainviz.cohort.scans import ScanOptions
from brainviz.cohort.simulate import Simulation, simulate, write_simulation
from brainviz.commands.cohorts import import_
from brainviz.errors import InputError
from tests.cohort.layouts import FUNCTIONAL, NEEDS, STRUCTURAL, visits_of
from tests.cohort.studies import by_month, own_table, series, study_zip, write_scans, zipped


@pytest.fixture
def study(tmp_path):
    own_table().to_csv(write_scans(tmp_path / "study", by_month) / "clinical.csv", index=False)
    return tmp_path / "study"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


def check_same(read, cohort):
    for name in ("name", "kind", "atlas", "simulated", "simulation", "rules", "matrices"):
        assert getattr(read, name) == getattr(cohort, name)
    pd.testing.assert_frame_equal(read.visits, cohort.visits)
    np.testing.assert_equal(dict(read.scans), dict(cohort.scans))


@pytest.fixture(scope="module")
def known():

    return {kind: simulate(Simulation(kind=kind, subjects=4, seed=3)) for kind in ("functional", "structural")}


@pytest.mark.parametrize("layout", ["xcpd", "dpabi", "dpabi-matrices", "qsirecon"])
def test_a_producers_folder_gives_the_cohorts_arrays_and_labels(known, tmp_path, layout):
    cohort = known["structural" if layout in STRUCTURAL else "functional"]
    (FUNCTIONAL | STRUCTURAL)[layout](tmp_path / "source", visits_of(cohort))
    table = cohort.visits[["participant_id", "months", "diagnosis"]]
    table.assign(session=table.months.map("M{:03.0f}".format)).to_csv(tmp_path / "clinical.csv", index=False)
    options = ScanOptions(**NEEDS.get(layout, {}))
    dry_run = import_cohort(tmp_path / "source", tmp_path / "clinical.csv", out=tmp_path / "out", scans=options)
    read = read_cohort(tmp_path / "out")
    check_same(read, dry_run.cohort)
    pd.testing.assert_frame_equal(read.visits[table.columns], table)
    assert list(read.scans) == list(cohort.scans)
    for row, scan in cohort.scans.items():
        ours, theirs = (values[~np.isnan(values).all(axis=1)] for values in (read.scans[row], scan))
        if row in read.matrices:
            ours, theirs = np.corrcoef(ours.T), np.corrcoef(theirs.T)
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
    if cohort.kind == "functional":
        assert progression_outcomes(read).scans.label.equals(progression_outcomes(cohort).scans.label)


def test_the_saved_cohort_is_private_reads_back_the_same_and_can_be_matched_anew(study, tmp_path):
    table = own_table().drop(columns=["Visit", "Visit date"]).assign(days=[0, 400, 800, 9, 400, 1200, -5, 300])
    table.assign(site='=HYPERLINK("x")').to_csv(study / "clinical.csv", index=False)
    before = {path: path.read_bytes() for path in study.iterdir()}
    dry_run = import_cohort(study, out=tmp_path / "out", rules=OutcomeRules(reverters="exclude"), name="Étude")
    check_same(read_cohort(tmp_path / "out"), dry_run.cohort)
    assert dry_run.cohort.visits.diagnosis_days.count() == 5
    assert "\t\"'=HYPERLINK" in (tmp_path / "out/visits.tsv").read_text()
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o700
    assert {path: path.read_bytes() for path in study.iterdir()} == before

    check_same(preview_import(tmp_path / "out").ready(), dry_run.cohort)
    narrow = preview_import(tmp_path / "out", rules=OutcomeRules(window_days=10)).ready()
    assert (narrow.visits.diagnosis_days.count(), narrow.rules.reverters) == (2, "exclude")


def test_saving_overwrites_nothing_and_leaves_nothing_half_done(study, tmp_path):
    dry_run = preview_import(study)
    with pytest.raises(InputError, match="not an empty folder"):
        dry_run.save(study)

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        dry_run.save(tmp_path / "out", interrupt)
    assert not (tmp_path / "out").exists()


def test_a_simulated_source_stays_simulated(tmp_path):
    write_simulation(Simulation(subjects=4), tmp_path / "source")
    for number, given in enumerate(
        [[tmp_path / "source"], [tmp_path / "source/scans", tmp_path / "source/visits.tsv"]]
    ):
        import_cohort(*given, out=tmp_path / str(number))
        assert read_cohort(tmp_path / str(number)).simulation == read_cohort(tmp_path / "source").simulation


def test_the_users_own_regions_come_along(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/regions.csv").write_text("name,x,y,z\n" + "".join(f"r{n},{n},0,0\n" for n in range(24)))
    for seed in range(2):
        np.save(tmp_path / f"source/sub-{seed}.npy", series(seed)[:, :24])
    dry_run = import_cohort(tmp_path / "source", out=tmp_path / "out", scans=ScanOptions(rows="regions"))
    check_same(read_cohort(tmp_path / "out"), dry_run.cohort)


def test_bad_scans_are_listed_and_do_not_sink_the_rest(study):
    (study / "sub-011_ses-M012.npy").write_bytes(b"damaged")
    for name in ("sub-012_ses-M036.npy", "sub-013_ses-M012.npy"):
        np.save(study / name, series(99))
    np.save(study / "sub-077_ses-M000.npy", series(77))
    dry_run = preview_import(study)
    assert dry_run.left_out.file.tolist() == ["sub-011_ses-M012.npy", "sub-012_ses-M036.npy", "sub-013_ses-M012.npy"]
    assert dry_run.flow.to_numpy().tolist() == [
        ["Found", 4, 7],
        ["Readable", 4, 4],
        ["In the cohort", 4, 4],
        ["With a known outcome", 3, 3],
        ["Stable", 1, 1],
        ["Progressive", 2, 2],
    ]
    for words in ("holds the same scan as", "is in no table (1): sub-077", "table of people (1): clinical.csv"):
        assert words in dry_run.report()


def test_all_problems_come_at_once(study):
    tables = [TableFile("a.csv", b"id,age,sex\n11,old,3\n"), TableFile("b.csv", b""), study / "absent.csv"]
    with pytest.raises(InputError, match="4 problems"):
        preview_import(study, tables).ready()


def test_the_template_imports_as_it_is():
    files = {}
    for seed, name in enumerate(["sub-01_first", "sub-01_second", "sub-02_first"]):
        np.savetxt(files.setdefault(f"{name}.tsv", io.BytesIO()), series(seed), delimiter="\t")
    dry_run = preview_import(files, TableFile("visits.csv", TEMPLATE.encode()))
    assert dry_run.ready().visits.diagnosis.tolist() == ["HC", "HC", "MCI", "MCI"]


def test_an_upload_leaves_nothing_behind(study, tmp_path, temporary):
    modes = set()

    def look(done, total):
        modes.update(stat.S_IMODE(path.stat().st_mode) for path in temporary.iterdir())

    dry_run = preview_import({"x.zip": study_zip(tmp_path / "packed")}, progress=look)
    assert (dry_run.ready().name, modes, list(temporary.iterdir())) == ("my study", {0o700}, [])
    pd.testing.assert_frame_equal(dry_run.cohort.visits, preview_import(study).cohort.visits)


def link():
    member = zipfile.ZipInfo("sub-1.tsv")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../../outside.tsv": "1"}, "points outside"),
        ({"a\\..\\..\\..\\outside.tsv": "1"}, "points outside"),
        ({link(): "elsewhere"}, "is a link"),
        ({"zeros.tsv": "0" * 2_000_000}, "times its size"),
        (dict.fromkeys("abcd", ""), "over the limit of 3"),
        ({"a": "", "a/b": ""}, "is there twice"),
    ],
    ids=["up", "backslashes", "link", "bomb", "count", "clash"],
)
def test_archives_stay_within_their_folder_and_limits(files, message, tmp_path, temporary, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 3)
    monkeypatch.setattr(archives, "RATIO_FROM_MB", 1)
    assert message in preview_import({"x.zip": zipped(files)}).problems[0]
    assert list(tmp_path.rglob("*")) == [temporary]


def test_an_uploaded_table_cannot_point_outside(study, tmp_path, temporary):
    np.save(tmp_path / "other.npy", series(50))
    for file in (tmp_path / "other.npy", "../other.npy", "../../../other.npy"):
        table = f"participant_id,file\na,{file}\n"
        for dry_run in (
            preview_import(study, TableFile("t.csv", table.encode())),
            preview_import({"x.zip": zipped({"visits.csv": table})}),
        ):
            assert "points outside" in dry_run.problems[0]
            assert dry_run.scans.empty
    assert "damaged" in preview_import({"x.zip": io.BytesIO(b"PK")}).problems[0]


def test_the_command(study, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["brainviz", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    out = tmp_path / "out"
    given = ["import", study, "--clinical", study / "clinical.csv", "--out", out]
    status, output = run(*given, "--dry-run")
    assert (status, out.exists()) == (0, False)
    assert preview_import(study).report() in output
    for option, value in (("--window-days", "-1"), ("--column", "colour=Dx"), ("--column", "age=Alter")):
        status, output = run(*given, option, value)
        assert (status, out.exists(), f"Error: {option}" in output) == (2, False, True)
    assert run(*given, "--min-follow-up-months", 48, "--tr", 2.5, "--column", "mmse=")[0] == 0
    assert json.loads((out / "cohort.json").read_text())["rules"]["min_follow_up_months"] == 48
    visits = read_cohort(out).visits
    assert (visits.tr.max(), visits.mmse.count()) == (2.5, 0)
    assert "1 cannot train a model. Followed for less than 48 months" in run("check", out)[1]
    assert run(*given)[0] == 2


def test_the_command_offers_every_setting():
    assert {*ScanOptions.model_fields, *OutcomeRules.model_fields} <= set(inspect.signature(import_).parameters)


def test_a_saved_cohorts_report_is_no_clinical_table(study, tmp_path):
    first = import_cohort(study, out=tmp_path / "saved").ready()
    (tmp_path / "saved" / "import-report.txt").write_text("participant_id, diagnosis\nnobody, these are words\n")
    assert preview_import(tmp_path / "saved").ready().visits.diagnosis.tolist() == first.visits.diagnosis.tolist()
