"""Scans and clinical visits on other days."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainviz import Cohort
from brainviz.atlas import load_atlas
from brainviz.cohort._findings import Findings
from brainviz.cohort.clinical import TableFile, TableOptions, read_records
from brainviz.cohort.importing._matching import match_visits
from brainviz.cohort.outcomes import contrast_outcomes, progression_outcomes
from brainviz.cohort.rules import DAYS_PER_MONTH, OutcomeRules


def matched(sessions, table, **rules):
    """One person's cohort, and why any scan was left out. ``table`` has ``|`` between its rows, and no IDs."""
    header, *rows = table.split("|")
    text = "\n".join([f"id,{header}", *(f"a,{row}" for row in rows)])
    findings, rules = Findings(), OutcomeRules(**rules)
    records, _ = read_records([TableFile("t.csv", text.encode())], TableOptions(), findings)
    scans = pd.DataFrame({"session": sessions, "person": "a", "participant_id": "a", "record": -1})
    visits, reasons = match_visits(scans.assign(tr=np.nan, mean_fd=np.nan), records, rules, findings)
    assert findings.problems == []
    scanned = dict.fromkeys(visits.index[visits.scan >= 0])
    return Cohort("test", "functional", load_atlas("Schaefer-100"), visits, scanned, rules=rules), reasons


def at_scans(cohort, column):
    return cohort.visits[column][list(cohort.scans)].tolist()


def test_a_scan_takes_the_nearest_diagnosis_within_the_window():
    sessions, table = ["d0100", "d0700", "d1300"], "days,dx|0,CN|800,MCI"
    cohort, _ = matched(sessions, table)
    assert at_scans(cohort, "diagnosis") == ["CN", "MCI", ""]
    assert at_scans(cohort, "diagnosis_days")[:2] == [-100, 100]
    assert progression_outcomes(cohort).excluded.reason.item() == "No scan from before progression."
    assert at_scans(matched(sessions, table, window_days=99)[0], "diagnosis") == ["", "", ""]
    assert at_scans(matched(sessions, table, window_days=500)[0], "diagnosis") == ["CN", "MCI", "MCI"]


def test_one_diagnosis_a_person_labels_every_scan_but_shows_no_stability():
    cohort, _ = matched(["M000", "M036"], "group,age|MCI,70")
    assert (at_scans(cohort, "diagnosis"), at_scans(cohort, "age")) == (["MCI", "MCI"], [70, 73])
    assert progression_outcomes(cohort).scans.empty
    cohort.visits.loc[0, "diagnosis"] = "CN"
    assert contrast_outcomes(cohort, ("CN", "MCI")).scans.label.tolist() == [1, 1]


def test_one_amyloid_measurement_serves_one_scan():
    cohort, _ = matched(["d0000", "d0200"], "days,centiloid,abeta|150,40,|-20,,900")
    np.testing.assert_equal(
        [at_scans(cohort, "centiloid"), at_scans(cohort, "csf_abeta")], [[np.nan, 40], [900, np.nan]]
    )


@pytest.mark.parametrize(
    ("sessions", "table", "left_out", "reason"),
    [
        (["10", "2"], "session,dx|2,CN|10,MCI", [0], "unknown interval"),
        ([""], "months,dx|0,CN|12,MCI", [0], "any of this person"),
        (["2"], "session,months,dx|1,0,CN", [0], "no known time"),
        (["2020-01-01"], "days,dx|0,CN", [0], "timed by a date"),
        (["bl", "M000"], "months,dx|0,CN", [1], "same day"),
        (["M000"], "months,dx|0,CN|12,CN|,MCI", [0], "worst diagnosis"),
        (["M000"], "months,dx|0,CN|12,CN|24,CN|24,MCI", [0], "worst diagnosis"),
    ],
)
def test_no_time_is_ever_guessed(sessions, table, left_out, reason):
    _, reasons = matched(sessions, table)
    assert list(reasons) == left_out
    assert reason in reasons[left_out[0]]


@pytest.mark.parametrize("table", ["date,dx|2020-01-01,MCI", "session,dx|1,MCI", "dx|MCI"])
def test_a_lone_scan_belongs_to_the_lone_visit(table):
    assert matched([""], table)[0].visits.diagnosis.tolist() == ["MCI"]


def test_ratings_never_fill_the_gaps_between_diagnoses():
    cohort, _ = matched(["M000"], "months,dx,cdr|0,CN,0|12,,0.5|24,CN,0")
    assert set(cohort.visits.diagnosis) == {"CN"}


@settings(max_examples=20)
@given(
    st.dictionaries(st.integers(0, 3000), st.sampled_from(["CN", "CN", "MCI", "AD"]), min_size=1, max_size=5),
    st.sets(st.integers(0, 3000), min_size=1, max_size=4),
    st.sampled_from([30, 365]),
)
def test_training_sees_no_scan_from_after_progression_and_nothing_from_the_future(diagnoses, scans, window):
    table = "|".join(["days,dx", *(f"{day},{label}" for day, label in diagnoses.items())])
    cohort, reasons = matched([f"d{day:04}" for day in scans], table, window_days=window)
    assert not reasons
    days, start, level = sorted(diagnoses), min(*diagnoses, *scans), ["CN", "MCI", "AD"].index
    worse = [day for day in days if level(diagnoses[day]) > level(diagnoses[days[0]])]
    for scan in progression_outcomes(cohort).scans.itertuples():
        day = start + round(scan.months * DAYS_PER_MONTH)
        assert scan.label == bool(worse)
        assert any(day <= seen < min(worse, default=np.inf) for seen in days)
        before = [diagnoses[seen] for seen in days if day - window <= seen <= day]
        assert scan.diagnosis == (before[-1] if before else "")
