"""Files and tables that are easily taken for something else."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from brainviz.atlas import load_atlas
from brainviz.atlas.releases import schaefer_releases
from brainviz.cohort import cohort_from_files, read_cohort
from brainviz.cohort.clinical import TableFile, TableOptions
from brainviz.cohort.importing import preview_import
from brainviz.cohort.scans import ScanOptions, find_scans
from tests.cohort.studies import series

pytestmark = pytest.mark.filterwarnings("error")
TO_17 = np.argsort(schaefer_releases().region_17.to_numpy())


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content) if isinstance(content, str) else np.savetxt(path, content, "%.9g", "\t")
    return path


def scanned(folder, *names):
    for seed, name in enumerate(names):
        write(folder / f"{name}.tsv", series(seed))
    return folder


def table(rows, name="table.csv"):
    return TableFile(name, rows.replace("|", "\n").encode())


@pytest.mark.parametrize(
    "name",
    [
        "sub-1_atlas-Schaefer2018_desc-100Parcels17Networks_timeseries",
        "sub-1_schaefer100x17",
        "sub-1_schaefer_100_17",
        "sub-1_17Networks",
        "Schaefer2018_100Parcels_17Networks/sub-1",
    ],
)
def test_17_networks_are_put_in_order_once_wherever_the_path_says_so(tmp_path, name):
    write(tmp_path / "source" / f"{name}.tsv", series(0)[:, TO_17])
    saved = preview_import(tmp_path / "source").save(tmp_path / "Schaefer100_17Networks")
    assert_array_equal(read_cohort(saved).scans[0], series(0))


def test_a_persons_number_is_no_release_of_the_atlas(tmp_path):
    scanned(tmp_path, "schaefer100_017", "schaefer100_0400")
    cohort = preview_import(tmp_path).ready()
    assert cohort.visits.participant_id.tolist() == ["017", "0400"]
    files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    for read in (cohort, cohort_from_files(files, "functional", load_atlas("Schaefer-100"))):
        assert_array_equal(list(read.scans.values()), [series(0), series(1)])


@pytest.mark.parametrize("name", ["sub-1_atlas-Craddock100_timeseries", "Schaefer400/sub-1"])
def test_another_atlas_of_the_same_size_is_refused_until_the_user_overrules_it(tmp_path, name):
    assert "is from the atlas" in preview_import(scanned(tmp_path, name)).problems[0]
    assert preview_import(tmp_path, scans=ScanOptions(region_order="schaefer-7")).cohort


@pytest.mark.parametrize("form", ["sub-CN-00{}", "sub-CN_0{}", "sub-01-00{}", "sub-002_S_029{}"])
def test_people_whose_ids_have_separators_are_not_merged(tmp_path, form):
    scanned(tmp_path, *(f"{form.format(number)}_ses-{number}" for number in (1, 2)))
    assert [visit.participant for visit in find_scans(tmp_path).visits] == [form.format(1), form.format(2)]


def test_xcpd_series_without_a_space_outrank_its_matrices_and_flags_are_reported_once(tmp_path):
    stem = tmp_path / "sub-1_task-rest_seg-4S156Parcels"
    write(stem.with_name(f"{stem.name}_stat-mean_timeseries.tsv"), np.c_[series(0), series(1)[:, :56]])
    write(stem.with_name(f"{stem.name}_stat-pearsoncorrelation_relmat.tsv"), np.eye(3))
    write(tmp_path / "sub-1_task-rest_outliers.tsv", "framewise_displacement\n1\n" + "0\n" * 23)
    dry_run = preview_import(tmp_path)
    assert_array_equal(dry_run.ready().scans[0][1:], series(0)[1:])
    assert sum("censored" in note for note in dry_run.notes) == 1


@pytest.mark.parametrize(("name", "diagonal"), [("a", [np.inf, 18.7]), ("a", [7.25]), ("a_fisherz", [0])])
def test_fishers_z_is_known_however_its_diagonal_came_out(tmp_path, name, diagonal):
    r = np.corrcoef(np.random.default_rng(0).normal(size=(100, 150)))
    z = np.arctanh(r - np.eye(100))
    np.fill_diagonal(z, diagonal)
    write(tmp_path / f"{name}.tsv", z)
    assert_allclose(preview_import(tmp_path).matrices[0], r, atol=1e-5)


def test_a_missing_scan_is_never_replaced_by_another_of_its_name(tmp_path):
    scanned(tmp_path, "a/scan", "scan")
    dry_run = preview_import(tmp_path, table("participant_id,file|1,a/scan.tsv|2,b/scan.tsv"))
    assert dry_run.left_out.file.tolist() == ["b/scan.tsv"]


@pytest.mark.parametrize(
    ("sessions", "rows"),
    [
        (("ses-1", "ses-2"), "id,session,age,dx|1,ses-1,70.5,CN|1,ses-2,72.5,MCI"),
        (("ses-1", "ses-2"), "id,session,years_bl,dx|1,Session 1,0,CN|1,Session 2,2,MCI"),
        (("V1", "V2"), "id,visit,month,dx|1,Visit 01,0,CN|1,Visit 02,24,MCI"),
        (("ses-M000", "ses-M024"), "id,visit,dx|1,Baseline,CN|1,24 months,MCI"),
        (("2020-09-01", "2022-09-01"), "id,date,dx|1,1 Sept 2020,CN|1,1 Sept 2022,MCI"),
        (("ses-M000", "ses-M024"), "RID,VISCODE,DX|1,bl,NL|1,m24,NL to MCI"),
    ],
)
def test_each_way_to_write_a_time_gives_the_same_visits(tmp_path, sessions, rows):
    visits = preview_import(scanned(tmp_path, *(f"sub-1_{name}" for name in sessions)), table(rows)).ready().visits
    assert visits.diagnosis.tolist() == ["CN", "MCI"]
    assert_allclose(visits.months, [0, 24], atol=0.05)


@pytest.mark.parametrize("column", ["age|1,1,CN,70|1,2,MCI,71", "month|1,1,CN,3|1,2,MCI,11"])
def test_whole_ages_and_calendar_months_time_nothing(tmp_path, column):
    dry_run = preview_import(scanned(tmp_path, "sub-1_ses-1", "sub-1_ses-2"), table(f"id,session,dx,{column}"))
    assert dry_run.left_out.file.tolist() == ["sub-1_ses-2.tsv"]


@pytest.mark.parametrize("place", ["source/sessions.tsv", "bids/sub-1/sub-1_sessions.tsv"])
def test_sessions_are_read_when_only_participants_are_named(tmp_path, place):
    write(tmp_path / place, "participant_id\tsession_id\tmonths\nsub-1\tses-1\t0\nsub-1\tses-2\t9\n")
    named = write(tmp_path / "bids/participants.tsv", "participant_id\tsex\nsub-1\tF\n")
    dry_run = preview_import(scanned(tmp_path / "source", "sub-1_ses-1", "sub-1_ses-2"), named)
    assert dry_run.ready().visits.months.tolist() == [0, 9]
    assert "--column diagnosis=" in dry_run.report()


def test_an_age_that_never_changes_is_the_age_at_entry(tmp_path):
    dry_run = preview_import(scanned(tmp_path, "sub-1_ses-M000"), table("id,months,age,dx|1,0,70,CN|1,24,70,CN"))
    assert dry_run.ready().visits.age.tolist() == [70, 72]


def test_a_sum_of_boxes_is_not_taken_for_the_global_cdr(tmp_path):
    dry_run = preview_import(scanned(tmp_path, "sub-1_ses-M000"), table("id,months,cdr|1,0,0|1,12,0|1,24,4.5"))
    assert "sum of boxes" in dry_run.problems[0]


def test_a_worse_diagnosis_without_a_time_rules_out_stability_but_not_progression(tmp_path):
    visits = table("id,months,dx|1,0,CN|1,12,CN|2,0,CN|2,12,MCI")
    scanned(tmp_path, "sub-1_ses-M000", "sub-2_ses-M000")
    dry_run = preview_import(tmp_path, [visits, table("id,dx|1,AD|2,AD", "final.csv")])
    assert dry_run.left_out.file.tolist() == ["sub-1_ses-M000.tsv"]
    assert dry_run.outcomes.outcome.tolist() == ["Progressive"]


def test_a_scan_far_from_every_visit_is_reported(tmp_path):
    dry_run = preview_import(scanned(tmp_path, "sub-1_ses-M030"), table("id,months,dx|1,0,CN|1,60,CN"))
    assert "no diagnosis within 365 days" in dry_run.report()


def test_a_code_given_for_one_table_leaves_the_others_alone(tmp_path):
    options = TableOptions(values={"a.csv:sex": {"1": "M"}, "b.csv:sex": {"1": "F"}})
    tables = [table("id,sex|1,1", "a.csv"), table("id,sex|2,1", "b.csv")]
    cohort = preview_import(scanned(tmp_path, "sub-1", "sub-2"), tables, tables=options).ready()
    assert cohort.visits.sex.tolist() == ["M", "F"]


def test_a_hundred_frames_of_another_atlas_are_not_transposed(tmp_path):
    rng = np.random.default_rng(0)
    for frames in (90, 100, 110):
        write(tmp_path / "bare" / f"sub-{frames}.tsv", rng.normal(size=(frames, 116)))
    header = ",".join(f"ROI_{number}" for number in range(1, 117))
    np.savetxt(write(tmp_path / "named/sub-1.csv", ""), rng.normal(size=(100, 116)), "%.3f", ",", header=header)
    for folder in ("bare", "named"):
        assert preview_import(tmp_path / folder).scans.left_out.str.contains("116 columns").all()


@pytest.mark.parametrize("saved", ["centred", "raw"])
def test_regions_are_told_from_frames_by_their_levels(tmp_path, saved):
    rng = np.random.default_rng(0)
    for folder, frames, regions in (("other", 100, 400), ("turned", 400, 100)):
        signal = rng.normal(size=(frames, regions)) + rng.normal(size=(frames, 1))
        signal += -signal.mean(axis=0) if saved == "centred" else rng.normal(900, 100, regions)
        signal[10:14] = 0
        write(tmp_path / folder / "sub-1.tsv", signal if folder == "other" else signal.T)
    assert "400 columns look like the regions of another atlas" in preview_import(tmp_path / "other").scans.left_out[0]
    assert not preview_import(tmp_path / "turned").scans.left_out.any()


def test_a_hundred_columns_of_compcor_are_confounds(tmp_path):
    header = ",".join(f"a_comp_cor_{number:02}" for number in range(100))
    np.savetxt(tmp_path / "sub-1.csv", series(0), "%.3f", ",", header=header, comments="")
    assert "confounds" in preview_import(tmp_path).problems[0]


def test_the_group_at_entry_does_not_hide_a_rising_cdr(tmp_path):
    dry_run = preview_import(scanned(tmp_path, "sub-1_ses-M000"), table("id,months,group,cdr|1,0,CN,0|1,24,CN,1"))
    assert dry_run.outcomes.outcome.tolist() == ["Progressive"]
