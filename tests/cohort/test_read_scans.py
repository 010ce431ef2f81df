"""Scan files, through the reader for uploads."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from brainviz.atlas import Atlas, load_atlas
from brainviz.atlas.releases import schaefer_releases
from brainviz.cohort import cohort_from_files
from brainviz.cohort.cohort import VISIT_COLUMNS
from brainviz.cohort.scans import ScanOptions
from brainviz.errors import InputError
from tests.cohort.layouts import LABELS_17, TO_17, among

pytestmark = pytest.mark.filterwarnings("error")

SCHAEFER, DESTRIEUX = load_atlas("Schaefer-100"), load_atlas("Destrieux-148")
LABELS = SCHAEFER.regions["atlas_label"].tolist()
SMALL = Atlas.from_table(pd.DataFrame({"name": [f"area {letter}" for letter in "abcdefgh"], "x": 0, "y": 0, "z": 0}))
NAMES = SMALL.regions["atlas_label"].tolist()


def series(frames=30, regions=100, seed=0):
    return np.random.default_rng(seed).normal(size=(frames, regions)).round(4)


def matrix(regions=148):
    upper = np.triu(np.random.default_rng(0).poisson(0.5, (regions, regions)) * 7.0, 1)
    return upper + upper.T


def text(values, header=False, index=False, **options):
    return pd.DataFrame(values).to_csv(header=header, index=index, **options).encode()


def npy(values):
    buffer = io.BytesIO()
    np.save(buffer, values)
    return buffer.getvalue()


def read(data, kind="functional", atlas=None, name="scan.txt", **options):
    atlas = atlas or (SCHAEFER if kind == "functional" else DESTRIEUX)
    cohort = cohort_from_files({name: data}, kind, atlas, ScanOptions(**options))
    return cohort.scans[0], " ".join(cohort.notes)


def test_uploads_make_one_person_a_file():
    cohort = cohort_from_files({"x/b.tsv": text(series()), "007.npy": npy(series(seed=1))}, "functional", SCHAEFER)
    assert tuple(cohort.visits.columns) == VISIT_COLUMNS
    assert cohort.visits["participant_id"].tolist() == ["007", "b"]
    assert not cohort.simulated
    assert_array_equal(cohort.scans[1], series().astype(np.float32), strict=True)


@pytest.mark.parametrize(
    ("names", "message"), [((), "No scans"), (("a.tsv", "a.csv"), "same ID"), (("a.tsv", "b.tsv"), "same scan as a")]
)
def test_uploads_must_be_distinct(names, message):
    with pytest.raises(InputError, match=message):
        cohort_from_files(dict.fromkeys(names, text(series())), "functional", SCHAEFER)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    structural=st.booleans(),
    marks=st.sampled_from([",.", "\t.", " .", ";.", ";,", "\t,", " ,", ",,"]),
    regions=st.sampled_from([None, NAMES, list(range(8)), list(range(1, 9)), [f"V{n}" for n in range(1, 9)]]),
    order=st.permutations(range(8)),
    index=st.booleans(),
    transposed=st.booleans(),
    title=st.sampled_from(["", "# made on 1 May 2024, version 2\n", "Subject 12\n\n"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "{}\n", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_every_layout_gives_the_same_scan(
    structural, marks, regions, order, index, transposed, title, ending, encoding
):
    values = matrix(8) * 1.5 if structural else series(regions=8)
    table = pd.DataFrame(values, columns=regions, index=regions if structural else None)
    if regions:
        table = table.iloc[order if structural else slice(None), order]
    header = bool(regions)
    if transposed:
        table, header, index = table.T, index, header
    if marks[0] == " " and header and index:
        table = table.rename_axis("corner")
    lines = table.to_csv(header=header, index=index, sep=marks[0], decimal=marks[1], lineterminator="\n")
    data = (title + lines.replace("\n", ending.format(marks[0]))).encode(encoding)
    scan, _ = read(data, "structural" if structural else "functional", SMALL)
    assert_array_equal(scan, values.astype(np.float32))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    name=st.sampled_from(["scan.csv", "scan.npy"]),
    kind=st.sampled_from(["functional", "structural"]),
    at=st.integers(0, 300),
    cut=st.sampled_from([0, 1, 20, 10_000]),
    junk=st.binary(max_size=4) | st.text('",;\t #\n-.e19', max_size=6).map(str.encode),
)
def test_a_damaged_file_is_refused_by_name_or_keeps_the_contract(name, kind, at, cut, junk):
    data = (npy if name.endswith("npy") else text)(series(22, 8) if kind == "functional" else matrix(8))
    try:
        scan, _ = read(data[:at] + junk + data[at + cut :], kind, SMALL, name)
    except InputError as error:
        assert str(error).startswith(name)
    else:
        assert scan.shape[1] == 8
        assert not np.isinf(scan).any()


@pytest.mark.parametrize("blank", ["", "n/a", "NaN", "#N/A"])
def test_censored_frames_and_missing_regions_become_nan(blank):
    values = series()
    values[:, 3], values[:, 7], values[:, 99] = 0, 5, np.nan
    values[4], values[9], values[12, 50] = np.nan, 0, np.nan
    expected = values.astype(np.float32)
    expected[[4, 9, 12]] = expected[:, [3, 7, 99]] = np.nan
    for index in (False, True):
        scan, notes = read(text(values, na_rep=blank, index=index))
        assert_array_equal(scan, expected)
        assert all(words in notes for words in ("count as censored", "were censored", "count as missing"))


@pytest.mark.parametrize("above", ["{}\n", "#{}\n", "{}\n# denoised\n", "{}\n" + "a.u.," * 99 + "a.u.\n"])
@pytest.mark.parametrize("prefix", ["7Networks_", ""])
def test_a_schaefer_header_in_another_order_is_sorted(above, prefix):
    order = np.argsort(LABELS)
    header = ",".join(LABELS[at].replace("7Networks_", prefix) for at in order)
    scan, notes = read(above.format(header).encode() + text(series()[:, order]))
    assert_allclose(scan, series(), rtol=1e-6)
    assert "another order" in notes


def test_a_destrieux_header_in_another_spelling_and_order_is_sorted():
    order = np.random.default_rng(0).permutation(148)
    names = ("ctx_" + DESTRIEUX.regions["atlas_label"].str.replace("_and_", "&"))[order].tolist()
    assert_array_equal(read(text(np.triu(matrix())[np.ix_(order, order)], header=names), "structural")[0], matrix())


def test_scans_may_not_name_their_regions_differently():
    names = [letter * 3 for letter in "abcdefgh"]
    files = {"a.csv": text(series(30, 8), header=names), "b.csv": text(series(31, 8), header=names[::-1])}
    with pytest.raises(InputError, match=r"b\.csv: names its regions differently"):
        cohort_from_files(files, "functional", SMALL)


@pytest.mark.parametrize("offset", [0, 1000])
def test_a_series_with_as_many_frames_as_regions_is_a_series(offset):
    with pytest.raises(InputError, match="--rows frames or --rows regions"):
        read(text(series(100) + offset))
    assert_allclose(read(text(series(100) + offset), rows="regions")[0], series(100).T + offset, rtol=1e-6)
    scan, notes = read(text(series(100) + offset), rows="frames")
    assert_allclose(scan, series(100) + offset, rtol=1e-6)
    assert "rows were taken for frames" in notes


@pytest.mark.parametrize(
    ("values", "note"),
    [
        (np.triu(matrix()), "mirrored"),
        (np.tril(matrix()) + np.eye(148) * 9, "self-connections"),
        (np.triu(matrix()) * 1.25 + np.tril(matrix()) * 0.75, "averaged"),
    ],
)
def test_structural_matrices_become_symmetric_with_a_zero_diagonal(values, note):
    scan, notes = read(text(values), "structural")
    assert_array_equal(scan, matrix())
    assert note in notes


def correlations():
    signed = np.corrcoef(series(200, 8).T)
    positive = np.corrcoef((series(200, 8) + series(200, 1, seed=1)).T)
    apart = 1 - np.eye(8)
    fisher = np.where(apart, np.arctanh(positive * apart), np.inf)
    return [signed, signed * apart, np.triu(signed), signed.clip(0), positive, positive * apart, positive * 40, fisher]


@pytest.mark.parametrize("values", correlations())
def test_a_correlation_matrix_is_never_taken_for_a_structural_one(values):
    with pytest.raises(InputError, match="correlation matrix"):
        read(text(values), "structural", SMALL)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 99),
    frames=st.sampled_from([6, 40]),
    shared=st.sampled_from([0, 1]),
    form=st.sampled_from(
        [("r", 1), ("r", 0), ("r", np.nan), ("z", np.inf), ("z", 0), ("z", np.nan), ("covariance", None)]
    ),
    triangle=st.booleans(),
    name=st.sampled_from(["scan.csv", "scan.npy"]),
)
def test_a_functional_matrix_gives_its_correlations_or_a_question(seed, frames, shared, form, triangle, name):
    signal = (series(frames, 8, seed) + shared * series(frames, 1, seed + 1)) * np.arange(2, 10)
    r, (meaning, diagonal) = np.corrcoef(signal.T), form
    values = {"r": r.copy(), "z": np.arctanh(r * (1 - np.eye(8))), "covariance": np.cov(signal.T)}[meaning]
    np.fill_diagonal(values, values.diagonal() if diagonal is None else diagonal)
    values = np.triu(values) if triangle else values
    data = npy(values) if name.endswith("npy") else text(values, na_rep="NaN")
    try:
        scan, _ = read(data, atlas=SMALL, name=name)
    except InputError as error:
        if "looks like a structural matrix" in str(error):  # as z can, with no negative value and no diagonal
            assert meaning == "z" and diagonal != np.inf and (r < 0).sum() <= 4
            return
        assert "--matrix-values" in str(error) and diagonal not in (1, np.inf)
        scan, _ = read(data, atlas=SMALL, name=name, matrix_values=meaning)
    assert_allclose(np.corrcoef(scan.T), r, atol=1e-4)


def test_a_matrix_that_no_series_could_have_is_refused():
    r = np.corrcoef(series(30).T + series(30, 1, seed=1).T)
    with pytest.raises(InputError, match="far from any correlation matrix"):
        read(text(np.where(r > 0.55, r, 0)))


OLD = schaefer_releases().label_before_2019.tolist()
OLD_17 = [
    label.replace("LimbicA", "Limbic").replace("LimbicB", "Limbic").replace("pCunPCC", "PCC") for label in LABELS_17
]


@settings(max_examples=15)
@given(
    release=st.sampled_from([(LABELS, np.arange(100)), (OLD, np.arange(100)), (LABELS_17, TO_17)]),
    order=st.permutations(range(103)),
    prefix=st.booleans(),
)
def test_any_release_of_schaefers_names_is_put_in_order(release, order, prefix):
    names = [name if prefix else name.partition("_")[2] for name in release[0]] + ["LH_Pu", "RH_Pu", "Cerebellum"]
    values = np.hstack([series()[:, release[1]], series(30, 3, seed=1)])
    assert_allclose(read(text(values[:, order], header=np.take(names, order).tolist()))[0], series(), rtol=1e-6)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (text(series()[:, TO_17], header=OLD_17), {}),
        (text(series()[:, TO_17]), {"region_order": "schaefer-17"}),
        (text(series()[:, TO_17]), {"name": "sub-1_Schaefer2018_100Parcels_17Networks.txt"}),
        (text(np.hstack([series(), series(30, 56, 1)])), {"name": "sub-1_atlas-4S156Parcels.txt"}),
        (text(np.hstack([series(30, 16, 1), series()])), {"first_region": 17}),
    ],
    ids=["older 17-network names", "stated", "in the file's name", "4S156", "after the subcortex"],
)
def test_schaefer_is_found_without_its_current_names(data, options):
    assert_allclose(read(data, **options)[0], series(), rtol=1e-6)


def test_another_size_of_schaefer_is_refused_by_its_file_name():
    with pytest.raises(InputError, match="400 parcels are not those of Schaefer-100"):
        read(text(series(), header=LABELS), name="sub-1_atlas-4S456Parcels_picked.tsv")


def test_150_nodes_are_destrieux_only_when_stated():
    data = text(among(matrix(), 150, np.setdiff1d(range(150), [41, 116])))
    assert_array_equal(read(data, "structural", region_order="destrieux-150")[0], matrix())


def changed(values, row, column, value):
    values = values.astype(object)
    values[row, column] = value
    return text(values)


REFUSED = {
    "line 3, column 5: 'oops' is not a number": (changed(series(), 2, 4, "oops"), "functional"),
    "line 1, column 1: 'x1' is not": (changed(series(), 0, 0, "x1"), "functional"),
    "line 4, column 1: '#DIV/0!' is not": (changed(series(), 3, 0, "#DIV/0!"), "functional"),
    "frame 3, region 5 is infinite": (changed(series(), 2, 4, np.inf), "functional"),
    "line 30 has 9[0-9] cell": (text(series())[:-30], "functional"),
    "30 rows and 116 columns, which does not match the atlas": (text(series(30, 116)), "functional"),
    "30 rows and 99 columns": (text(series(30, 99), index=True), "functional"),
    "100 rows and 8 columns": (text(series(100, 8), header=NAMES), "functional"),
    "has 5 usable frames": (text(series(5)), "functional"),
    "0 usable frames of 30 .30 lack": (text(np.where(np.eye(30, 100), np.nan, series())), "functional"),
    "only 0 of its 100 regions": (text(np.ones((30, 100))), "functional"),
    "number 100 is '7Networks_RH_Default_PCC_2'": (
        text(series(), header=[*LABELS[:99], "7Networks_RH_Default_PCC_2"]),
        "functional",
    ),
    "99 names for 100 columns": (text(series(), header=[*LABELS[:99], ""]), "functional"),
    "looks like a structural matrix": (text(matrix(100)), "functional"),
    "no table of numbers": (b"", "functional"),
    "not plain text": (npy(series()), "functional"),
    "1 negative value.*row 2, column 3": (changed(matrix(), 1, 2, -1), "structural"),
    "1 missing or infinite": (changed(matrix(), 1, 2, np.nan), "structural"),
    "'1,234' could be 1234 or 1.234": (text(matrix().astype(int), sep="\t").replace(b"14", b"1,234"), "structural"),
    "no connections": (text(np.zeros((148, 148))), "structural"),
    "extra row or column": (text(np.vstack([np.corrcoef(series().T).round(4), np.ones(100)])), "functional"),
    "84 rows and 84 columns.*148 × 148": (text(matrix(84)), "structural"),
    "150 × 150.*--region-order destrieux-150": (text(matrix(150)), "structural"),
    "names 400 Schaefer parcels": (
        text(series(30, 400), header=LABELS + [f"7Networks_LH_Vis_{n}" for n in range(20, 320)]),
        "functional",
    ),
    "is a table of confounds": (
        text(series(), header=["trans_x", *(f"a_comp_cor_{n}" for n in range(99))]),
        "functional",
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_scans_are_refused_with_the_file_and_the_cause(message):
    with pytest.raises(InputError, match=rf"^scan\.txt: .*{message}"):
        read(*REFUSED[message])


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.npy", lambda: npy(np.array([{}])), "Python objects"),
        ("a.npy", lambda: npy(np.ones((2, 30, 100))), r"shape \(2, 30, 100\)"),
        ("a.npy", lambda: npy(np.ones((1201, 1201), bool)), "limit of 1200 regions"),
        ("a.pkl", bytes, r"\.pkl files are not read"),
        ("a.npy", lambda: npy(series()).replace(b"(30, 100), }" + b" " * 9, b"(30000000000, 100), }"), "limit of 1200"),
        ("a.csv", lambda: b"1,2,3\n" * 30_000, "limit of 1200 regions and 20000 frames"),
        ("a.tsv", lambda: bytes(101_000_000), "limit of 100 MB"),
    ],
)
def test_other_formats_and_sizes_are_refused(name, make, message):
    with pytest.raises(InputError, match=message):
        read(make(), name=name)
