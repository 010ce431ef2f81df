from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

import brainviz
from brainviz.cohort.simulate import example_people, simulate_people
from brainviz.paths import WORKSPACE_VARIABLE
from brainviz.person import words
from brainviz.person.assess import assess
from brainviz.person.assessment import NEEDS_SCANS, assess_member, first_member
from brainviz.person.finding import ScanFinder
from brainviz.person.sources import Upload, one_person, person_from_uploads
from brainviz.prediction import SIMULATED_RUN
from brainviz.progression.histories import TOO_LATE
from brainviz.progression.predict import history_of, screen_visits
from brainviz.progression.scoring import scorer_for
from brainviz.runs.export import export_contents
from brainviz.runs.orders import mistaken_orders
from brainviz.runs.recognition import recognise_scans
from brainviz.runs.run import Run

RESULTS = ["probability", "risk_1y", "risk_3y", "risk_5y", "risk_3y_low", "risk_3y_high"]


def with_scans(person, numbers):
    rows = list(person.scans)
    return replace(person, scans={rows[number - 1]: person.scans[rows[number - 1]] for number in numbers})


def spoilt(person, number, spoil=lambda scan: scan[:, np.random.default_rng(0).permutation(100)]):
    row = list(person.scans)[number - 1]
    return replace(person, scans={**person.scans, row: spoil(person.scans[row])})


def test_a_person_gets_the_very_same_numbers_alone_in_company_and_assessed(run, strangers):
    together = brainviz.predict(run, strangers).set_index("participant_id")
    assert together[RESULTS].notna().all(axis=None)
    for subject in together.index[:2]:
        person = assess(run, strangers, subject)
        alone = brainviz.predict(run, one_person(strangers, subject)).iloc[0]
        assert alone[RESULTS].tolist() == together.loc[subject, RESULTS].tolist()
        assert alone[RESULTS].tolist() == person.scans.loc[person.latest, RESULTS].tolist()


def test_the_risk_after_a_scan_uses_nothing_later(run, stranger, assessed):
    then = assess(run, with_scans(stranger, [1, 2]), "x")
    pd.testing.assert_frame_equal(then.scans, assessed.scans.loc[:2], check_exact=True)
    pd.testing.assert_frame_equal(then.connections, assessed.connections.query("scan <= 2"), check_exact=True)
    assert assessed.scans.probability.nunique() == 4


def test_a_long_history_is_read_from_its_latest_scans(progression_run, stranger):
    whole, latest = (brainviz.predict(progression_run, one).iloc[0] for one in (stranger, with_scans(stranger, [3, 4])))
    assert (whole.probability, whole.timesteps) == (latest.probability, 2)
    assert whole.months == stranger.visits.months[max(stranger.scans)]
    person = assess(progression_run, stranger, "x")
    assert person.scans.probability[4] == whole.probability
    assert "scans 3 and 4, the most" in words.basis(person, 4)


def test_a_bad_scan_costs_only_its_own_result(run, stranger, assessed):
    person = assess(run, spoilt(stranger, 3), "x")
    without = brainviz.predict(run, with_scans(stranger, [1, 2, 4])).iloc[0]
    assert person.scans.risk_3y[:2].tolist() == assessed.scans.risk_3y[:2].tolist()
    assert "region order" in person.scans.withheld[3]
    assert person.regions_at(3).empty and person.peers_at(3).empty and np.isnan(person.scans.risk_3y[3])
    assert person.scans.risk_3y[4] == without.risk_3y
    assert "leaves out scan 3" in words.cautions(person, 4)[-1]
    assert brainviz.predict(run, spoilt(stranger, 3)).loc[0, ["left_out", "risk_3y"]].tolist() == [1, without.risk_3y]


def test_an_old_risk_never_stands_in_for_a_bad_latest_scan(run, stranger):
    row = brainviz.predict(run, spoilt(stranger, 4)).iloc[0]
    assert "region order" in row.withheld
    assert row[RESULTS].isna().all()


def test_a_scan_after_progression_gets_no_risk(run, stranger):
    diagnosis = np.where(stranger.visits.index < list(stranger.scans)[2], "HC", "MCI")
    person = assess(run, replace(stranger, visits=stranger.visits.assign(diagnosis=diagnosis)), "x")
    assert person.scans.withheld.tolist() == ["", "", TOO_LATE, TOO_LATE]
    assert person.latest == 2
    assert "Recorded since: MCI at month" in words.headline(person, 2)


def test_every_mistaken_order_is_named_and_ordinary_scans_pass(run, strangers):
    def reasons(spoil):
        cohort = replace(strangers, scans={row: spoil(scan) for row, scan in strangers.scans.items()})
        return recognise_scans(run, cohort, pd.Index(cohort.scans)).unlike

    assert (reasons(lambda scan: scan) == "").all()
    assert reasons(lambda scan: np.random.default_rng(0).normal(size=scan.shape)).str.contains("unlike").all()
    for mistake, order in mistaken_orders(run.atlas).items():
        assert reasons(lambda scan, order=order: scan[:, order]).str.contains(mistake).all()


def test_length_is_judged_in_minutes_too_and_never_for_a_matrix(run, stranger):
    one = with_scans(stranger, [1])
    assert "minutes" in brainviz.predict(run, replace(one, visits=one.visits.assign(tr=0.5))).withheld[0]
    matrix = replace(spoilt(one, 1, lambda scan: scan[:60]), matrices=frozenset(one.scans))
    scan = assess(run, matrix, "x").scans.loc[1]
    assert scan.withheld == "" and scan[["minutes", "frames", "censored"]].isna().all()


def test_neutralising_the_top_reasons_moves_the_score_far_more_than_random_ones(run, stranger):
    scorer, rng = scorer_for(run), np.random.default_rng(0)
    history = history_of(stranger, screen_visits(run, stranger)[:2].assign(fold=1), 6)
    [score] = scorer.score(history, explain=True)
    a, b = np.triu_indices(100, 1)
    masks = {
        "pairs": (score.pairs, 10, lambda some: np.isin(np.arange(len(a)), some)),
        "regions": (score.regions, 5, lambda some: np.isin(a, some) | np.isin(b, some)),
    }
    for effects, count, mask in masks.values():

        def shift(some, mask=mask):
            return scorer.score(history, neutralised=mask(some))[0].probability - score.probability

        chance = np.mean([abs(shift(rng.permutation(len(effects))[:count])) for _ in range(10)])
        assert shift(np.argsort(effects)[-count:]) < -3 * chance
        assert shift(np.argsort(effects)[:count]) > 3 * chance


def test_a_simulated_run_shows_a_real_person_only_their_own_data(run, stranger, assessed):
    real = replace(with_scans(stranger, [1, 2]), simulated=False)
    refused, shown = (assess(run, real, "x", demo=demo) for demo in (False, True))
    assert (refused.scans.withheld == SIMULATED_RUN).all()
    assert refused.scans.filter(regex="risk|probability").isna().all(axis=None)
    assert refused.regions.empty and refused.connections.empty and refused.peers.centile.isna().all()
    assert refused.peers.r.notna().all() and refused.scans.likeness.notna().all() and refused.connectomes
    assert brainviz.predict(run, real).filter(regex="risk|probability").isna().all(axis=None)
    assert shown.scans.risk_3y[2] == assessed.scans.risk_3y[2]
    assert words.headline(shown, 2).startswith("Demonstration")


def test_the_tables_say_of_a_member_what_their_scans_do(run):
    stored = assess_member(run, first_member(run))
    found = ScanFinder().search(stored)
    assert found.fold == stored.fold > 0
    assert found.scans[RESULTS].equals(stored.scans[RESULTS])
    pd.testing.assert_frame_equal(found.peers, stored.peers)
    np.testing.assert_allclose(found.regions, stored.regions.sort_values("scan", kind="stable"), atol=2e-4)


def test_a_members_later_scans_come_from_their_own_cohort_alone(progression_run, functional_folder, monkeypatch):
    people = progression_run.table("predictions").query("label == 0").participant_id
    subject = progression_run.table("scans").participant_id.value_counts()[people].idxmax()
    stored = assess_member(progression_run, subject)
    assert stored.scans.withheld[:3].tolist() == ["", "", NEEDS_SCANS]
    others = brainviz.Simulation(**progression_run.manifest.simulation | {"seed": 1})
    with pytest.raises(brainviz.InputError, match="has other scans"):
        ScanFinder().verify(stored, simulate_people(others, [int(subject[4:]) - 1]))
    real = replace(progression_run, manifest=progression_run.manifest.model_copy(update={"simulation": None}))
    assert ScanFinder().search(replace(stored, run=real)) is None
    monkeypatch.setenv(WORKSPACE_VARIABLE, str(functional_folder.parent))
    assert ScanFinder().search(replace(stored, run=real)).scans.probability[:3].notna().all()


def test_a_stored_score_is_never_shown_under_an_earlier_scan(run):
    """Training skips a scan from long before a first diagnosis of MCI, so its first score is the second scan's."""
    subject, visits = first_member(run), run.table("visits")
    own = visits.participant_id == subject
    visits.loc[own, "timestep"] = (visits.timestep[own] - 1).replace(0, np.nan)
    person = assess_member(replace(run, _tables={"visits": visits}), subject)
    assert person.scans.withheld[1] == NEEDS_SCANS
    assert person.scans.probability.isna().all() and person.regions.empty


def test_a_stored_score_is_never_shown_under_a_scan_that_training_did_not_read(run):
    """The paper preset stores a score at every timestep, however few scans were usable."""
    subject, visits = first_member(run), run.table("visits")
    visits.loc[(visits.participant_id == subject) & (visits.timestep > 2), "timestep"] = np.nan
    person = assess_member(replace(run, _tables={"visits": visits}), subject)
    assert person.scans.withheld[:3].tolist() == ["", "", NEEDS_SCANS]


def test_a_member_whose_fit_drops_the_score_is_told_so(run):
    subject, model = first_member(run), run.table("risk_model")
    person = assess_member(run, subject)
    model.loc[model.fold == person.fold, ["score", "scans"]] = 0
    flat = assess_member(replace(run, _tables={"risk_model": model}), subject)
    assert flat.scans.risk_3y.nunique() == 1
    assert ["only a base rate" in " ".join(words.cautions(one, 1)) for one in (person, flat)] == [False, True]


def test_a_diagnosis_of_another_kind_is_warned_of_from_then_on(assessed):
    diagnosis = np.where(assessed.visits.months < assessed.scans.months[2], "CN", "FTD")
    person = replace(assessed, visits=assessed.visits.assign(diagnosis=diagnosis))
    assert ["someone with" in " ".join(words.cautions(person, scan)) for scan in (1, 2)] == [False, True]


def test_predict_marks_a_risk_that_the_record_has_overtaken(run, stranger):
    one = with_scans(stranger, [1])
    late = one.visits.index > min(one.scans)
    rows = [
        brainviz.predict(run, replace(one, visits=one.visits.assign(diagnosis=np.where(late, later, "HC")))).iloc[0]
        for later in ("", "HC", "MCI")
    ]
    assert [row.progressed for row in rows] == [0, 0, 1]
    assert len({row.risk_3y for row in rows}) == 1


def exported(run, folder):
    manifest, files = export_contents(run, "shared")
    (folder / "weights").mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return Run(folder, manifest.model_copy(update={"files": dict.fromkeys(files, "")}))


def test_an_export_scores_a_new_person_alike_and_knows_nobody(run, stranger, assessed, tmp_path):
    person = assess(exported(run, tmp_path), with_scans(stranger, [1]), "x")
    assert person.scans.loc[1, RESULTS].tolist() == assessed.scans.loc[1, RESULTS].tolist()
    assert "cannot be known" in words.membership(person)


def test_an_exported_manifold_places_a_new_person_alike(manifold_run, tmp_path):
    new = example_people(brainviz.Simulation(**manifold_run.manifest.simulation), 2)
    before, after = (brainviz.predict(one, new) for one in (manifold_run, exported(manifold_run, tmp_path)))
    assert after.pc1.tolist() == before.pc1.tolist()


def upload(name, scan, day):
    return Upload(name, "\n".join("\t".join(map(str, frame)) for frame in scan).encode(), day)


def test_uploads_are_put_in_order_of_date_and_not_of_name(run, stranger):
    first, second, *_ = stranger.scans.values()
    files = [upload("a.tsv", second, date(2021, 1, 1)), upload("b.tsv", first, date(2020, 1, 1))]
    person = person_from_uploads(files, run.atlas, "me", age=70)
    np.testing.assert_array_equal(person.scans[0], first)
    np.testing.assert_allclose(person.visits[["months", "age"]], [[0, 70], [12, 71]], atol=0.03)


@pytest.mark.parametrize(
    ("second", "message"),
    [(("b.tsv", None), "has no date"), (("b.tsv", date(2020, 1, 1)), "same date"), (("a.tsv", None), "Two files")],
)
def test_uploads_that_cannot_be_ordered_are_refused(run, second, message):
    with pytest.raises(brainviz.InputError, match=message):
        person_from_uploads(
            [Upload("a.tsv", b"", date(2020, 1, 1)), Upload(second[0], b"", second[1])], run.atlas, "me"
        )
