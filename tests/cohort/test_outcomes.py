from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainviz import Cohort, InputError
from brainviz.atlas import load_atlas
from brainviz.cohort.cohort import MEASURES
from brainviz.cohort.outcomes import contrast_outcomes, progression_outcomes, scans_before_progression
from brainviz.cohort.rules import OutcomeRules
from brainviz.cohort.summary import group_table


def cohort_of(*histories, **rules):
    """Each history is yearly visits such as ``"HC* ? MCI"``: a star marks a scan, and ? a missing diagnosis."""
    rows = [
        {
            "participant_id": f"p{person}",
            "months": 12.0 * year,
            "diagnosis": visit.strip("*?"),
            "file": "*" * ("*" in visit),
        }
        for person, history in enumerate(histories)
        for year, visit in enumerate(history.split())
    ]
    visits = pd.DataFrame(rows).assign(sex="", site="", **dict.fromkeys(MEASURES, np.nan))
    scans = dict.fromkeys(visits.index[visits.file != ""], np.zeros((1, 1)))
    return Cohort("test", "functional", load_atlas("Schaefer-100"), visits, scans, rules=OutcomeRules(**rules))


@pytest.mark.parametrize(
    ("history", "label", "follow_up"),
    [
        ("HC* HC* HC", 0, [24, 12]),
        ("CN* SCI* hc*", 0, [24, 12, 0]),
        ("MCI* HC* MCI", 0, [24, 12]),
        ("HC* HC ?*", 0, [12]),
        ("HC* HC* MCI* AD*", 1, [24, 12]),
        ("SCI* Dementia", 1, [12]),
        ("MCI* MCI ADD*", 1, [24]),
        ("HC* ?* MCI", 1, [24]),
        ("?* HC MCI", 1, [24]),
        ("HC* MCI* HC*", 1, [12]),
    ],
)
def test_label_and_scans_follow_the_diagnoses(history, label, follow_up):
    scans = progression_outcomes(cohort_of(history)).scans
    assert set(scans.label) == {label}
    assert scans.follow_up.tolist() == follow_up


@pytest.mark.parametrize(
    ("history", "reason"),
    [
        ("AD* AD*", "Dementia"),
        ("HC MCI* MCI*", "before progression"),
        ("HC*", "not known to be stable"),
        ("HC* ? ?*", "not known to be stable"),
        ("HC* HC FTD", "other than"),
        ("?* ?", "No diagnosis"),
        ("HC HC", "No scan"),
        ("?* ? MCI MCI", "long before a first diagnosis of MCI"),
    ],
)
def test_people_with_no_sure_outcome_are_left_out_with_the_reason(history, reason):
    outcomes = progression_outcomes(cohort_of(history, "HC* HC"))
    assert outcomes.scans.participant_id.tolist() == ["p1"]
    assert reason in outcomes.excluded.reason.item()


@pytest.mark.parametrize(
    ("history", "rules", "label", "follow_up"),
    [
        ("HC* MCI* HC*", {"reverters": "stable"}, 0, [24, 12, 0]),
        ("HC* MCI HC* AD", {"reverters": "stable"}, 1, [36, 12]),
        ("HC* MCI* HC*", {"reverters": "exclude"}, None, []),
        ("HC* AD MCI", {"reverters": "exclude"}, 1, [12]),
        ("HC* HC* HC", {"min_follow_up_months": 24}, 0, [24, 12]),
        ("HC HC* HC", {"min_follow_up_months": 24}, None, []),
        ("HC* MCI", {"min_follow_up_months": 24}, 1, [12]),
        ("?* ? MCI MCI", {"window_days": 800}, 0, [36]),
    ],
)
def test_the_rules_change_the_outcome(history, rules, label, follow_up):
    scans = progression_outcomes(cohort_of(history, **rules)).scans
    assert scans.label.tolist() == [label] * len(follow_up)
    assert scans.follow_up.tolist() == follow_up


def borrowing(history, days, **rules):
    cohort = cohort_of(history, **rules)
    return replace(cohort, visits=cohort.visits.assign(diagnosis_days=days, mmse_days=days, mmse=[30.0, 24.0, 24.0]))


def test_a_borrowed_diagnosis_labels_a_scan_but_does_not_date_it():
    cohort = borrowing("HC HC* MCI", [np.nan, -365, np.nan])
    assert progression_outcomes(cohort).excluded.reason.item() == "No scan from before progression."
    assert scans_before_progression(cohort).empty
    assert progression_outcomes(borrowing("HC* HC* ?", [np.nan, -365, np.nan])).scans.empty


@pytest.mark.parametrize(("window", "diagnosis", "mmse"), [(365, "MCI", 30), (100, "", np.nan)])
def test_what_was_learnt_after_a_scan_is_no_predictor(window, diagnosis, mmse):
    cohort = borrowing("MCI HC* HC", [np.nan, 365, np.nan], window_days=window)
    for scans in (progression_outcomes(cohort).scans, scans_before_progression(cohort)):
        np.testing.assert_equal([scans.diagnosis.item(), scans.mmse.item()], [diagnosis, mmse])


@given(
    st.lists(st.sampled_from(["HC*", "HC", "MCI*", "MCI", "AD*", "?*", "?"]), min_size=1, max_size=7),
    st.sampled_from(["progressive", "stable", "exclude"]),
)
def test_predict_picks_the_scans_that_training_does(visits, reverters):
    cohort = cohort_of(" ".join(visits), "HC* HC", reverters=reverters)
    trained, predicted = progression_outcomes(cohort).scans, scans_before_progression(cohort)
    assert set(trained.index) <= set(predicted.index)
    if trained.label.iloc[0] == 1:
        assert trained.index.equals(predicted.index)
    assert reverters == "stable" or "AD" not in set(predicted.diagnosis)


def test_a_contrast_goes_by_the_last_scan():
    outcomes = contrast_outcomes(cohort_of("CN* CN* AD", "HC* Dementia*", "HC* MCI*"), ("HC", "AD"))
    assert outcomes.scans.label.tolist() == [0, 0, 1, 1]
    assert outcomes.excluded.participant_id.tolist() == ["p2"]


def test_unknown_labels_point_to_the_fix():
    cohort = cohort_of("control*", "ASD*")
    with pytest.raises(InputError, match="--contrast"):
        progression_outcomes(cohort)
    with pytest.raises(InputError, match=r"'autism'.*'control', 'ASD'"):
        contrast_outcomes(cohort, ("control", "autism"))


def test_the_cohort_table_counts_a_person_once():
    visits = cohort_of("a* a*", "a*", "b*", "b*").visits.assign(age=[60, 90, 62, 70, 74], sex=list("FFMFF"))
    table = group_table(visits, visits.diagnosis, ["a", "b"]).set_index(["measure", "group"])
    assert table.summary["Age"].tolist() == ["61.0 ± 1.4", "72.0 ± 2.8"]
    assert table.statistic["Age", "a"] == pytest.approx(11 / np.sqrt(5))
    assert table.summary["Female"].tolist() == ["1 (50%)", "2 (100%)"]
