"""A cohort folder: its tables, and what holds across its scans."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from brainviz.cohort import read_cohort
from brainviz.cohort.cohort import VISIT_COLUMNS
from brainviz.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

VISITS = """\
participant_id\tmonths\tdiagnosis\tfile\tage\tsex\tsite
NA\t0\tCN\tscans/2.npy\t68.25\tM\tZürich
007\t12.5\tMCI\tscans/1.npy\t72.5\tF\tZürich
007\t0\tCN\tscans/0.npy\t71.5\tF\tZürich
NA\t24\tCN\t\t\tM\tZürich
"""
REGIONS = "name\tx\ty\tz\tnetwork\n" + "".join(f"area\t{x}\t-2.5\t3\tDefault\n" for x in range(-30, 30, 10))


def save_scans(folder, shape, make=lambda values: values):
    for number in range(3):
        np.save(folder / f"scans/{number}.npy", make(np.random.default_rng(number).normal(size=shape)))


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "study"
    (folder / "scans").mkdir(parents=True)
    save_scans(folder, (25, 100))
    (folder / "visits.tsv").write_text(VISITS, encoding="utf-8")
    return folder


def read(folder, visits, encoding="utf-8"):
    (folder / "visits.tsv").write_bytes(visits.encode(encoding))
    return read_cohort(folder)


def one_person(**columns):
    count = len(next(iter(columns.values())))
    files = ["scans/0.npy"] + [""] * (count - 1)
    return pd.DataFrame({"participant_id": "a", "file": files, **columns}).to_csv(sep="\t", index=False)


def test_a_clean_folder(folder):
    calls = []
    cohort = read_cohort(folder, lambda done, total: calls.append((done, total)))
    assert (cohort.name, cohort.kind, cohort.atlas.name) == ("study", "functional", "Schaefer-100")
    assert not cohort.simulated
    assert tuple(cohort.visits.columns) == VISIT_COLUMNS
    assert cohort.visits["participant_id"].tolist() == ["007", "007", "NA", "NA"]
    assert cohort.visits["months"].tolist() == [0, 12.5, 0, 24]
    assert_array_equal(cohort.visits["age"], [71.5, 72.5, 68.25, np.nan])
    assert list(cohort.scans) == [0, 1, 2]
    assert_array_equal(cohort.scans[1], np.load(folder / "scans/1.npy").astype(np.float32), strict=True)
    assert calls == [(1, 3), (2, 3), (3, 3)]


SAVED = {
    "byte-order mark": (VISITS, "utf-8-sig"),
    "Excel's Unicode text": (VISITS.replace("\n", "\r\n"), "utf-16"),
    "Windows code page": (VISITS.replace("\t", ","), "cp1252"),
    "decimal commas": (VISITS.replace("\t", ";").replace(".5", ",5").replace(".25", ",25"), "utf-8"),
    "title and blank rows": ("Visits, 2024\n\t\t\n" + VISITS.replace("\n", "\n\n") + "\t\t\n# checked\n", "utf-8"),
    "header as typed": (VISITS.replace("participant_id\tmonths", " Participant ID \tMONTHS"), "utf-8"),
    "backslashes": (VISITS.replace("/", "\\"), "utf-8"),
    "missing marks": (VISITS.replace("\t\t\t", "\tn/a\tNA\t"), "utf-8"),
    "sex in words, once": (VISITS.replace("\tF\t", "\tfemale\t").replace("\tM\t", "\t\t", 1), "utf-8"),
    "other spellings": (VISITS.replace("CN", " hc ", 1).replace("Zürich", "ZÜRICH", 1), "utf-8"),
    "a later start": (VISITS.replace("NA\t0", "NA\t6").replace("NA\t24", "NA\t30"), "utf-8"),
}


@pytest.mark.parametrize("variant", SAVED)
def test_visits_as_people_save_them(folder, variant):
    clean = read_cohort(folder).visits
    pd.testing.assert_frame_equal(read(folder, *SAVED[variant]).visits, clean)


def test_a_table_needs_only_ids_and_files(folder):
    visit = read(folder, "participant_id,file\n1,scans/0.npy\n").visits.iloc[0]
    assert visit[["participant_id", "months", "diagnosis", "sex", "site"]].tolist() == ["1", 0, "", "", ""]


@pytest.mark.parametrize(
    "time",
    [
        {"days": ["10", "375"]},
        {"date": ["2021-03-14", "2022-03-14T09:30:00"]},
        {"date": ["14.03.2021", "14.3.2022"]},
        {"date": ["3/14/2021", "03/14/2022 9:30 AM"]},
        {"date": ["14-Mar-21", "March 14, 2022"]},
        {"months": ["", ""], "date": ["20210314", "2022/03/14"]},
    ],
)
def test_days_and_dates_become_months(folder, time):
    assert_allclose(read(folder, one_person(**time)).visits["months"], [0, 365 / 365.25 * 12])


@pytest.mark.parametrize(
    ("days", "age", "expected"), [("1,461", "71.5", 48), ("1.461", "71,5", 48), ("1,461", "71,5", 0.048)]
)
def test_the_other_numbers_show_the_decimal_mark(folder, days, age, expected):
    assert_allclose(read(folder, one_person(days=["0", days], age=age)).visits["months"], [0, expected])


REFUSED = {
    "is empty": "",
    "no rows": VISITS.splitlines()[0],
    "no column participant_id": VISITS.replace("participant_id", "subject"),
    "more than one column called age": VISITS.replace("site", "Age"),
    "lists no scans": "participant_id\tfile\na\t\n",
    "line 3, column age: 'old' is not a number": VISITS.replace("72.5", "old"),
    "line 3, column age: -4 is outside": VISITS.replace("72.5", "-4"),
    "line 3, column months: is infinite": VISITS.replace("12.5", "inf"),
    "line 3, column months: is blank, but 007": VISITS.replace("12.5", ""),
    "lines 3, 4: 007 has duplicate visits": VISITS.replace("12.5", "0"),
    "Add a months, days or date column": one_person(age=[70, 71]),
    "line 2, column participant_id: is blank": VISITS.replace("NA\t0", "\t0"),
    "only in letter case": VISITS.replace("NA\t0", "na\t0"),
    "line 6: is a summary row": VISITS + "Total\t36.5\n",
    "line 3: has 8 cell": VISITS.replace("72.5", "72\t5"),
    "line 3 has a stray quote": VISITS.replace("MCI", '"MCI'),
    "'2' is a code": VISITS.replace("\tF\t", "\t2\t"),
    "participant 007: is F at one visit and M at another": VISITS.replace("\tF\t", "\tM\t", 1),
    "'01/02/2020' could be day, month, year or month, day, year": one_person(date=["01/02/2020", "03/04/2021"]),
    "not in the order of the others": one_person(date=["13/02/2020", "03/14/2021"]),
    "'2021-02-30' is not a date": one_person(date=["2020-01-01", "2021-02-30"]),
    "'1,461' could be 1461 or 1.461": one_person(days=["0", "1,461"]),
    "'1.461' could be": one_person(days=["0", "1.461"]).replace("\t", ";"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_visits_are_refused_with_the_place_and_the_cause(folder, message):
    with pytest.raises(InputError, match=rf"visits\.tsv.*{message}"):
        read(folder, REFUSED[message])


def test_all_problems_are_listed_at_once(folder):
    (folder / "scans/0.npy").unlink()
    np.save(folder / "scans/1.npy", np.ones((25, 90)))
    (folder / "cohort.json").write_text('{"simulated": "perhaps"}')
    with pytest.raises(InputError) as caught:
        read(folder, VISITS.replace("72.5", "old"))
    for words in (
        "4 problems",
        "cohort.json: simulated",
        "'old'",
        "0.npy: there is no such file",
        "1.npy: has 25 rows",
    ):
        assert words in str(caught.value)


def test_a_long_list_of_problems_is_cut(folder):
    with pytest.raises(InputError, match=r"and 30 more\.$"):
        read(folder, "participant_id,file\n" + "".join(f"{n},{n}.tsv\n" for n in range(50)))


def test_a_missing_folder_or_table(folder):
    with pytest.raises(InputError, match="Name the folder that holds"):
        read_cohort(folder / "visits.tsv")
    with pytest.raises(InputError, match=r"there is no visits\.tsv"):
        read_cohort(folder / "scans")


def test_one_scan_cannot_serve_twice(folder):
    with pytest.raises(InputError, match="is listed twice, for two visits of 007"):
        read(folder, VISITS.replace("1.npy", "0.npy"))
    shutil.copy(folder / "scans/0.npy", folder / "scans/2.npy")
    with pytest.raises(InputError, match=r"2\.npy: holds the same scan as scans/0\.npy, for 007 and NA"):
        read(folder, VISITS)


def test_conversions_are_noted_once(folder):
    save_scans(folder, (100, 25))
    assert [note for note in read_cohort(folder).notes if "transposed" in note] == [
        "3 scans, such as scans/0.npy, had regions in rows, so rows and columns were transposed."
    ]


def test_the_description_is_read(folder):
    (folder / "cohort.json").write_text('{"name": "Étude", "simulated": true, "simulation": {"seed": 1}}', "utf-8-sig")
    cohort = read_cohort(folder)
    assert (cohort.name, cohort.simulated, cohort.simulation) == ("Étude", True, {"seed": 1})


def test_most_scans_decide_the_kind(folder):
    save_scans(folder, (148, 148), lambda values: np.abs(values + values.T))
    cohort = read_cohort(folder)
    assert (cohort.kind, cohort.atlas.name) == ("structural", "Destrieux-148")
    np.save(folder / "scans/1.npy", np.random.default_rng(0).normal(size=(25, 100)))
    with pytest.raises(InputError, match=r"^scans/1\.npy: .*a structural matrix needs 148 × 148"):
        read_cohort(folder)


def test_an_unclear_square_table_needs_its_kind_stated(folder):
    (folder / "regions.tsv").write_text("name,x,y,z\n" + "area,1,2,3\n" * 30)
    save_scans(folder, (30, 30), np.abs)
    with pytest.raises(InputError, match="could be a time series or an asymmetric structural matrix"):
        read_cohort(folder)
    (folder / "cohort.json").write_text('{"kind": "structural"}')
    assert read_cohort(folder).kind == "structural"
    (folder / "cohort.json").write_text('{"kind": "functional"}')
    with pytest.raises(InputError, match=r'(?s)--rows frames.*in cohort\.json, as {"scans": {"rows"'):
        read_cohort(folder)
    (folder / "cohort.json").write_text('{"scans": {"rows": "regions"}}')
    assert_allclose(read_cohort(folder).scans[0], np.load(folder / "scans/0.npy").T, rtol=1e-6)


@pytest.mark.parametrize("shape", [(25, 100), (100, 25)])
def test_a_square_series_lies_as_the_others_do(folder, shape):
    save_scans(folder, shape)
    square = np.random.default_rng(9).normal(size=(100, 100)).astype(np.float32)
    np.save(folder / "scans/0.npy", square if shape[1] == 100 else square.T)
    assert_array_equal(read_cohort(folder).scans[0], square)


def test_fisher_z_without_its_negative_values_is_not_taken_for_structure(folder):
    (folder / "regions.tsv").write_text("name,x,y,z\n" + "area,1,2,3\n" * 30)

    def fisher_z(noise):
        networks = noise[:30] + np.repeat(noise[30:33], 10, axis=0) + 0.4 * noise[33]
        return np.arctanh(np.corrcoef(networks).clip(0) * (1 - np.eye(30)))

    save_scans(folder, (34, 60), fisher_z)
    with pytest.raises(InputError, match=r"without its negative values.*--kind functional"):
        read_cohort(folder)
    (folder / "cohort.json").write_text('{"kind": "structural"}')
    assert "looked like correlations" in " ".join(read_cohort(folder).notes)


def test_the_users_own_regions(folder):
    (folder / "regions.tsv").write_text(REGIONS.replace("Default", "default", 1))
    save_scans(folder, (25, 6))
    regions = read_cohort(folder).atlas.regions
    assert regions["x"].tolist() == [-30, -20, -10, 0, 10, 20]
    assert set(regions["network"]) == {"Default"}


@pytest.mark.parametrize(
    ("regions", "message"),
    [
        (REGIONS.replace("\tz", "\theight"), "no column z"),
        (REGIONS.replace("-20", ""), "line 3, column x: is blank"),
        (REGIONS.replace("-20", "left"), "line 3, column x: 'left' is not a number"),
        ("index,name,x,y,z\n2,a,0,0,0\n1,b,0,0,0\n3,c,0,0,0\n", "not in the order of its index"),
        ("name,x,y,z\n" + "a,0,0,0\n" * 1201, "lists 1201 regions"),
    ],
    ids=["column", "blank", "text", "order", "limit"],
)
def test_bad_regions_are_refused(folder, regions, message):
    (folder / "regions.tsv").write_text(regions)
    with pytest.raises(InputError, match=rf"^regions\.tsv.*{message}"):
        read_cohort(folder)
