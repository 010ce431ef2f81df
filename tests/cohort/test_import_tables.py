"""Clinical tables in each layout, and as people save them, give one and the same cohort."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from brainviz.cohort._findings import Findings
from brainviz.cohort.clinical import TableFile, TableOptions, read_records
from brainviz.cohort.importing import preview_import
from brainviz.cohort.outcomes import progression_outcomes
from brainviz.cohort.rules import OutcomeRules
from tests.cohort.studies import ROWS, SCANNED, adnimerge, by_month, dxsum, oasis, own_table, series, write_scans

pytestmark = pytest.mark.filterwarnings("error")


def csv(table, name="table.csv", **how):
    return TableFile(name, table.to_csv(index=False, **how).encode())


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2)
            writer.sheets[name]["A1"] = "Subject"
    return TableFile("study.xlsx", content.getvalue())


def check_study(dry_run, *known):
    """The study's visits, arrays and labels came back, and those of its other columns that the tables have."""
    cohort = dry_run.ready()
    assert cohort.visits.diagnosis.tolist() == ROWS.diagnosis.tolist()
    assert_allclose(cohort.visits.months, ROWS.month, atol=0.02)
    assert list(cohort.scans) == SCANNED.index.tolist()
    for row, scan in cohort.scans.items():
        assert_array_equal(scan, series(row))
    assert progression_outcomes(cohort).scans.label.to_dict() == {0: 1, 1: 1, 3: 0, 5: 0, 6: 1}
    for column in known:
        assert cohort.visits[column].tolist() == pytest.approx(ROWS[column].tolist(), abs=0.011)
    return cohort


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    return write_scans(tmp_path_factory.mktemp("scans"), by_month)


@pytest.mark.parametrize(
    "name",
    [lambda row: f"sub-ADNI002S00{row.number}_ses-M{row.month:03}", lambda row: f"002_S_00{row.number}_{row.date}"],
    ids=["months", "dates"],
)
def test_adni(tmp_path, name):
    write_scans(tmp_path, name)
    dry_run = preview_import(tmp_path, csv(adnimerge().replace({"DX": {"Dementia": "MCI to Dementia", "CN": "NL"}})))
    cohort = check_study(dry_run, "age", "sex", "mmse")
    assert_array_equal(cohort.visits.csf_abeta[[0, 1, 3, 6, 7]], [1700, np.nan, 850.5, 200, np.nan])
    assert "2 value(s) of ABETA in table.csv give only a bound" in " ".join(dry_run.notes)
    check_study(preview_import(tmp_path, csv(dxsum())))


def test_two_tables_of_one_visit_are_one_visit_and_another_dementia_is_not_progression(tmp_path):
    write_scans(tmp_path, lambda row: f"sub-ADNI002S00{row.number}_ses-M{row.month:03}")
    late = dxsum().assign(EXAMDATE=ROWS.date + pd.Timedelta(days=9))
    check_study(preview_import(tmp_path, [csv(adnimerge(), "merge.csv"), csv(late, "dx.csv")]), "sex", "mmse")
    dry_run = preview_import(tmp_path, [csv(adnimerge(), "merge.csv"), csv(late.assign(DXDDUE="2"), "dx.csv")])
    assert dry_run.ready().visits.diagnosis.iloc[-1] == "Other dementia"
    assert dry_run.outcomes.outcome.tolist() == ["Progressive", "Stable", ""]


def test_oasis(tmp_path):
    write_scans(tmp_path, lambda row: f"sub-OAS300{row.number}_ses-d{row.days:04}")
    tables = [csv(table, f"{number}.csv") for number, table in enumerate(oasis())]
    dry_run = preview_import(tmp_path, tables)
    visits = check_study(dry_run, "age", "sex", "mmse").visits
    assert [table.layout for table in dry_run.tables] == ["OASIS-3 CDR", "OASIS-3 demographics", "OASIS-3 centiloid"]
    assert visits.centiloid.dropna().to_dict() == {0: -4}
    assert visits.csf_abeta.isna().all()
    assert dry_run.unmatched.participant_id.tolist() == ["OAS30099"]
    for proxy, labels in (("dementia", {"CN", "Dementia"}), ("off", {""})):
        cohort = preview_import(tmp_path, tables, rules=OutcomeRules(cdr_proxy=proxy)).ready()
        assert set(cohort.visits.diagnosis) == labels


@pytest.mark.parametrize(
    "time", [{"session_id": "ses-M" + ROWS.month.map("{:03}".format)}, None], ids=["Clinica", "BIDS"]
)
def test_participants_and_sessions(tmp_path, time):
    time = time or {
        "session_id": "ses-" + (ROWS.index + 1).astype(str),
        "acq_time": ROWS.date.map("{}T09:30:00".format),
    }
    rows = pd.DataFrame(time | {"diagnosis": ROWS.diagnosis, "MMSE": ROWS.mmse})
    write_scans(tmp_path / "derivatives", lambda row: f"sub-{row.number}_{rows.session_id[row.Index]}")
    for number, sessions in rows.groupby(ROWS.number):
        (tmp_path / f"sub-{number}").mkdir()
        sessions.to_csv(tmp_path / f"sub-{number}/sub-{number}_sessions.tsv", sep="\t", index=False)
    people = {"participant_id": "sub-" + ROWS.number.astype(str), "sex": ROWS.sex, "age": ROWS.entry_age}
    pd.DataFrame(people).drop_duplicates().to_csv(tmp_path / "participants.tsv", sep="\t", index=False)
    check_study(preview_import(tmp_path), "age", "sex", "mmse")
    check_study(preview_import(tmp_path / "derivatives", tmp_path), "age", "sex", "mmse")


TEXT = own_table().to_csv(index=False)
SAVED = {
    "clean": csv(own_table()),
    "semicolons": csv(own_table(), sep=";", decimal=","),
    "Excel's Unicode text": TableFile("t.txt", TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")),
    "title and blank rows": TableFile(
        "t.csv", ("Patient list,,\nSubject ID\n" + TEXT.replace("\n", "\n,,\n")).encode()
    ),
    "byte-order mark, capitals": TableFile("t.csv", TEXT.replace("Visit date", "VISIT_DATE").encode("utf-8-sig")),
    "zeros lost": csv(own_table().assign(**{"Subject ID": ROWS.number})),
    "dates in words": csv(own_table().assign(**{"Visit date": ROWS.date.map("{:%d %B %Y}".format)})),
    "American dates": csv(own_table().assign(**{"Visit date": ROWS.date.map("{:%m/%d/%Y}".format)})),
    "shuffled, one row twice": csv(own_table().iloc[[7, 0, 3, 3, 6, 1, 5, 2, 4]]),
    "workbook": workbook(Notes=pd.DataFrame({"Read me": ["…"]}), Visits=own_table()),
}


@pytest.mark.parametrize("variant", SAVED)
def test_a_table_as_people_save_it(scans, variant):
    check_study(preview_import(scans, SAVED[variant]), "age", "sex", "mmse")


ASKS = {
    "--date-order dmy": (
        csv(own_table().assign(**{"Visit date": (2011 + ROWS.month // 12).map("01/02/{}".format)})),
        {"date_order": "dmy"},
    ),
    "--column participant_id=": (
        csv(own_table().rename(columns={"Subject ID": "Nr."})),
        {"columns": {"participant_id": "nr"}},
    ),
    "--column date=": (
        csv(own_table().drop(columns="Visit").rename(columns={"Visit date": "Seen"}).assign(Seen=ROWS.month)),
        {"columns": {"table.csv:months": "Seen"}},
    ),
    "--value sex:2=F": (
        csv(own_table().assign(Gender=ROWS.sex.map({"M": 1, "F": 2}))),
        {"values": {"sex": {"1": "M", "2": "F"}}},
    ),
    "--value mmse:refused=": (csv(own_table().replace({21: "refused"})), {"values": {"mmse": {"refused": "21"}}}),
    "--sheet": (workbook(Old=own_table().assign(Dx="CN"), New=own_table()), {"sheets": ["new"]}),
}


@pytest.mark.parametrize("option", ASKS)
def test_an_ambiguous_table_names_the_option_that_settles_it(scans, option):
    table, options = ASKS[option]
    unsettled = preview_import(scans, table)
    assert unsettled.cohort is None
    assert option in " ".join(unsettled.problems)
    settled = preview_import(scans, table, tables=TableOptions(**options)).ready()
    assert (
        settled.visits[["diagnosis", "sex", "mmse"]].to_numpy().tolist()
        == ROWS[["diagnosis", "sex", "mmse"]].to_numpy().tolist()
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TableFile("t.csv", b""), "is empty"),
        (TableFile("t.xlsx", b"id,dx\n1,CN\n"), "not an Excel workbook"),
        (TableFile("t.xls", b"\xd0\xcf"), "Save it as .xlsx"),
        (TableFile("t.csv", b"id,dx,DX\n11,CN,MCI\n"), "more than one column called dx"),
        (TableFile("t.csv", b"id,dx\n1-1,CN\n11,MCI\n"), "may be one person or two"),
        (TableFile("t.csv", b"id,dx\nA,CN\n"), "none of the scans' ('sub-011'"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(scans, table, message):
    assert message in " ".join(preview_import(scans, table).problems)


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.dates(*pd.to_datetime(["1990", "2030"]).date), st.integers(400, 1100)), min_size=1, max_size=5
    ),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%m/%d/%y"]),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ",")]),
)
def test_dates_and_numbers_are_read_rightly_or_refused(rows, spelling, marks):
    table = pd.DataFrame([(f"p{n}", f"{day:{spelling}}", age / 10) for n, (day, age) in enumerate(rows)])
    findings = Findings()
    file = csv(table.set_axis(["id", "date", "age"], axis=1), sep=marks[0], decimal=marks[1])
    records, _ = read_records([file], TableOptions(), findings)
    assert records.age.tolist() == [age / 10 for _, age in rows]
    if findings.problems:
        assert "--date-order" in findings.problems[0]
    else:
        assert pd.to_datetime(records.date, unit="D").dt.date.tolist() == [day for day, _ in rows]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["id", "date", "dx", "age", "7", "", "-", '"', "é", ",", ",", ";", "\n", "\n"])))
def test_no_text_crashes_the_reader(pieces):
    findings = Findings()
    records, _ = read_records(
        [TableFile("t.csv", ("id,date,dx\n" + "".join(pieces)).encode())], TableOptions(), findings
    )
    assert len(records) or findings.problems
