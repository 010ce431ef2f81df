"""Finding scans by their paths, joining a visit's runs, and knowing a scan twice."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from brainviz.cohort.matching import check_disjoint
from brainviz.cohort.scans import ScanGroup, ScanOptions, find_scans, read_scans
from brainviz.errors import InputError
from tests.cohort.layouts import Visit, made, save, xcpd


def find(folder, paths, **options):
    for path in paths:
        (made((folder / path).parent) / (folder / path).name).touch()
    return find_scans(folder, ScanOptions(**options))


def series(seed, frames=40):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(frames, 100)) + rng.normal(size=(frames, 1))


@pytest.mark.parametrize(
    "expected",
    [
        {"OAS30001_MR_d0129/series.txt": ("OAS30001", "d0129"), "OAS30002_MR_d0653.csv": ("OAS30002", "d0653")},
        {"sub-OAS30001/sess-d0129/a.tsv": ("sub-OAS30001", "d0129"), "sub-M001.tsv": ("sub-M001", "")},
        {"002_S_0295/fMRI/2011-06-02_07_56_36.0/I1/a.txt": ("002_S_0295", "2011-06-02")},
        {"ROISignals_002_S_0295_bl.mat": ("002_S_0295", "bl"), "ROISignals_002_S_0295_m12.mat": ("002_S_0295", "m12")},
        {"007_timeseries.csv": ("007", ""), "SC_12.npy": ("SC_12", "")},
        {"AD/p1.csv": ("p1", ""), "AD/p2.csv": ("p2", ""), "CN/p3.csv": ("p3", "")},
        {"p1/dwi/counts.csv": ("p1", ""), "p2/dwi/counts.csv": ("p2", "")},
        {"baseline/p1.csv": ("p1", "baseline"), "m12/p1.csv": ("p1", "m12"), "m12/p2.csv": ("p2", "m12")},
        {"p1/visit1.csv": ("p1", "visit1"), "p1/visit2.csv": ("p1", "visit2"), "p2/visit1.csv": ("p2", "visit1")},
        {"export_2024-05-01/p1_m06.csv": ("p1", "m06"), "export_2024-05-01/p2.csv": ("p2", "")},
        {"scans/M001.csv": ("M001", ""), "scans/M002.csv": ("M002", "")},
        {"M001.csv": ("M001", ""), "F002.csv": ("F002", "")},
        {"p1_000.netts": ("p1", ""), "p2_000.netts": ("p2", "")},
    ],
    ids=lambda expected: next(iter(expected)),
)
def test_the_participant_and_session_come_from_the_path(tmp_path, expected):
    found = find(tmp_path, expected)
    assert {g.files[0].relative_to(tmp_path).as_posix(): (g.participant, g.session) for g in found.visits} == expected


def test_every_table_is_used_once_or_skipped_with_a_reason(tmp_path):
    xcpd(tmp_path, [Visit("01", "1", series(0)), Visit("02", "", series(1))], runs=2)
    found = find(tmp_path, ["README.txt", "__MACOSX/sub-03.tsv", "._sub-04.tsv"])
    used = [file for group in found.visits for file in group.files]
    assert [(g.participant, len(g.files), g.producer) for g in found.visits] == [
        (f"sub-0{n}", 2, "XCP-D") for n in (1, 2)
    ]
    assert sorted(used + [file for file, _ in found.skipped]) == sorted(tmp_path.glob("sub-*/**/*.tsv"))
    assert sum("joins runs" in reason for _, reason in found.skipped) == 2


def test_rest_is_chosen_among_tasks_unless_another_is_named(tmp_path):
    paths = [f"sub-1_task-{task}.tsv" for task in ("nback", "rest", "restingstate", "testrest")]
    assert [file.name for file in find(tmp_path, paths).visits[0].files] == paths[1:3]
    assert [file.name for file in find(tmp_path, paths, task="NBACK").visits[0].files] == paths[:1]


@pytest.mark.parametrize(
    ("paths", "message", "options"),
    [
        (["sub-1_atlas-AAL.tsv", "sub-1_atlas-Gordon.tsv"], "AAL, Gordon with --atlas", {"atlas": "Gordon"}),
        (["sub-1_desc-gsr.tsv", "sub-2_desc-plain.tsv"], "gsr, plain with --strategy", {"strategy": "plain"}),
        (["sub-1_length.csv", "sub-1_count.csv"], "choose with --pattern", {"pattern": "*_count.csv"}),
        (["sub-1.netts", "sub-1/fdt_network_matrix"], "AFNI and probtrackx.*--kind", {"kind": "structural"}),
    ],
)
def test_a_choice_is_never_made_blindly(tmp_path, paths, message, options):
    with pytest.raises(InputError, match=message):
        find(tmp_path, paths)
    assert [group.files for group in find(tmp_path, paths, **options).visits] == [(tmp_path / paths[1],)]


def test_images_are_sent_to_extract(tmp_path):
    with pytest.raises(InputError, match=r"No scans were found.*brainviz extract"):
        find(tmp_path, ["sub-1_desc-preproc_bold.nii.gz", "sub-1_desc-confounds_timeseries.tsv"])


def read(folder, scans):
    for name, values in scans.items():
        np.save(folder / f"{name}.npy", values)
    return read_scans(find_scans(folder).visits, root=folder).scans


def test_a_visit_joins_its_good_runs_once_each(tmp_path):
    runs = [series(0) * 50 + 900, series(1), series(1).round(2), series(2, frames=6), series(3, frames=30)]
    for number, tr in enumerate((2.2, 2.2, 2.2, 2.2, 0.8)):
        (tmp_path / f"sub-1_run-{number}.json").write_text(f'{{"RepetitionTime": {tr}}}')
    joined, bad = read(tmp_path, {f"sub-1_run-{n}": run for n, run in enumerate(runs)} | {"sub-2": np.ones((40, 100))})
    assert_allclose(joined.values, np.vstack([(run - run.mean(0)) / run.std(0) for run in runs[:2]]), atol=1e-4)
    assert joined.tr == 2.2
    for words in ("run-3.npy: has 6 usable frames", "same run twice", "different TRs"):
        assert words in " ".join(joined.conversions)
    assert bad.values is None and "have a signal" in bad.problem


def test_outlier_flags_of_another_length_are_refused(tmp_path):
    save(tmp_path / "sub-1_outliers.tsv", np.eye(50, 1), ["framewise_displacement"])
    assert (
        "has 40 frames, but the outlier flags beside it are for 50" in read(tmp_path, {"sub-1": series(0)})[0].problem
    )


COPIES = {
    "rounded": lambda values: values.round(2),
    "half precision": lambda values: values.astype(np.float16),
    "standardised and transposed": lambda values: ((values - values.mean(0)) / values.std(0)).T,
    "as its matrix": lambda values: np.corrcoef(values.T).round(3),
}


@given(seed=st.integers(0, 1000), copy=st.sampled_from(list(COPIES)))
def test_a_scan_saved_again_under_another_person_is_caught(tmp_path_factory, seed, copy):
    scans = {"a_run1": series(seed), "a_run2": series(seed + 1), "b": series(seed + 2), "c": COPIES[copy](series(seed))}
    first, other, again = read(tmp_path_factory.mktemp("scans"), scans)
    assert "same scan as c.npy, for a and c" in first.problem
    assert "same scan as a_run1.npy" in again.problem
    assert first.values is None and again.values is None and not other.problem


def test_a_structural_scan_is_known_when_rescaled(structural_cohort, tmp_path):
    one, other = list(structural_cohort.scans.values())[:2]
    scans = read(tmp_path, {"a": one, "b": other, "c": np.triu(one / one.max()).round(6)})
    assert [bool(scan.problem) for scan in scans] == [True, False, True]
    with pytest.raises(InputError, match="1 scans of"):
        check_disjoint(
            replace(structural_cohort, scans={0: one, 1: other}), replace(structural_cohort, scans={0: one / 7})
        )


def test_a_missing_file_is_that_scans_problem(tmp_path):
    assert "no such file" in read_scans([ScanGroup("a", "", (tmp_path / "a.tsv",))], root=tmp_path).scans[0].problem
