import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from brainviz.progression.risk import horizons, risk_at, risk_curve
from brainviz.progression.risk.tables import risk_tables
from brainviz.progression.risk.wording import verdict
from brainviz.runs.run import Run
from brainviz.runs.tables import read_table, write_table


def scans(people=500, slope=1.0, longest=100, folds=5, seed=0):
    """Yearly scans until progression or loss. The monthly hazard is 0.006 × exp(slope × the score's log odds)."""
    rng = np.random.default_rng(seed)
    score = rng.normal(size=people)
    onset, lost = rng.exponential(1 / (0.006 * np.exp(slope * score))), rng.uniform(6, longest, people)
    table = pd.DataFrame({"probability": expit(score), "end": np.minimum(onset, lost), "label": (onset < lost) * 1})
    table = table.assign(participant_id=table.index.astype(str), fold=table.index % folds + 1, site="")
    table = table.assign(sex=np.where(table.index < 6, "M", "F")).merge(pd.Series([1, 2, 3], name="timesteps"), "cross")
    return table.assign(follow_up=table.end - 12 * (table.timesteps - 1)).query("follow_up > 0")


@pytest.fixture(scope="module")
def run_of(progression_run, tmp_path_factory):
    """A run that holds only the aggregate risk tables of some scans, as an export would."""

    def build(points):
        folder, tables = tmp_path_factory.mktemp("risk"), risk_tables(points)
        tables.pop("risk_points", None)
        for name, table in tables.items():
            assert "participant_id" not in table
            write_table(table, folder / f"{name}.tsv")
        files = {f"{name}.tsv": "" for name in tables}
        return Run(folder, progression_run.manifest.model_copy(update={"files": files}))

    return build


@pytest.fixture(scope="module")
def run(run_of):
    return run_of(scans())


def test_intervals_hold_the_true_risks(run):
    score = np.array([-1.5, 0, 1.5])
    risks = risk_at(run, expit(score), [1, 2, 3], [0, 0, 0])
    for years in (1, 3, 5):
        truth = -np.expm1(-0.006 * 12 * years * np.exp(score))
        assert ((risks[f"risk_{years}y_low"] < truth) & (truth < risks[f"risk_{years}y_high"])).all()
        assert (risks[f"risk_{years}y_high"] - risks[f"risk_{years}y_low"] < 0.25).all()
    assert verdict(run, 3)[0]


def test_a_risk_depends_on_its_own_row_alone(run):
    rng = np.random.default_rng(0)
    inputs = [np.r_[np.nan, 0, 1, rng.random(30)], rng.integers(1, 4, 33), rng.integers(0, 6, 33)]
    together = risk_at(run, *inputs)
    alone = pd.concat([risk_at(run, *(column[[row]] for column in inputs)) for row in range(33)], ignore_index=True)
    pd.testing.assert_frame_equal(together, alone, check_exact=True)
    assert together.iloc[0].isna().all()
    assert ((together.iloc[1:] > 0) & (together.iloc[1:] < 1)).all(axis=None)
    assert risk_at(run, [], [], []).shape == (0, 9)


def test_a_score_beyond_the_cohorts_is_not_extrapolated(run):
    assert risk_at(run, [0.99, 0.9999], [1, 1], [0, 0]).risk_3y.nunique() == 1


def test_the_curve_passes_through_the_horizons(run):
    curve, risks = risk_curve(run, 0.8, 2, 3).set_index("months"), risk_at(run, [0.8], [2], [3]).iloc[0]
    assert curve.loc[36, ["risk", "low", "high"]].tolist() == risks.filter(like="3y").tolist()
    assert curve.base_rate[[12, 36, 60]].tolist() == horizons(run).base_rate.tolist()
    assert curve.risk[0] == 0 and curve.risk.is_monotonic_increasing


def test_a_members_risk_never_uses_their_folds_outcomes(run, run_of):
    points = scans()
    changed = run_of(points.assign(label=points.label.where(points.fold != 2, 1 - points.label)))
    before, after = (risk_at(one, [0.7] * 3, [1] * 3, [2, 1, 0]).risk_3y for one in (run, changed))
    assert (before == after).tolist() == [True, False, False]


@pytest.mark.parametrize("slope", [0, -1])
def test_a_score_that_does_not_predict_gives_the_base_rate(run_of, slope):
    run = run_of(scans(300, slope))
    risks = risk_at(run, [0.01, 0.99], [1, 3], [0, 0])
    assert risks.risk_3y.tolist() == pytest.approx([horizons(run).base_rate[1]] * 2, abs=0.002)
    assert not run.table("risk_model").score.any()
    sound, text = verdict(run, 3)
    assert not sound and "not shown to predict" in text


@pytest.mark.filterwarnings("error")
def test_a_score_that_separates_perfectly_still_gives_risks(run_of):
    points = scans(80)
    low, high = risk_at(run_of(points.assign(probability=1.0 * points.label)), [0, 1], [1, 1], [0, 0]).risk_3y
    assert 0 < low < 0.01 and 0.5 < high < 1


def test_short_follow_up_withholds_the_long_horizon(run_of):
    run = run_of(scans(300, longest=50))
    assert horizons(run).withheld.str[:33].tolist() == ["", "", "Nobody was followed for 5 years a"]
    assert risk_at(run, [0.5], [1], [0]).iloc[0].isna().tolist() == [False] * 6 + [True] * 3
    assert risk_curve(run, 0.5, 1, 0).months.max() == 36


def test_a_tiny_cohort_gives_reasons_and_no_risk(run_of):
    run = run_of(scans(9))
    assert horizons(run).withheld.str.endswith("a risk needs 10 people.").all()
    assert risk_at(run, [0.5], [1], [1]).isna().all(axis=None)
    assert risk_curve(run, 0.5, 1, 1).empty


def test_a_thin_subgroup_is_withheld(run):
    withheld = run.table("risk_metrics").query("years == 3").groupby("subgroup").withheld.first() != ""
    assert withheld.to_dict() == {"Every scan": False, "F": False, "First scans": False, "M": True}


def test_leave_one_out_needs_only_ten_fits(run_of):
    run = run_of(scans(120, folds=120))
    assert run.table("risk_model").fold.nunique() == 11
    assert risk_at(run, [0.5] * 120, [1] * 120, np.arange(120) + 1).risk_3y.notna().all()


def test_scans_with_no_follow_up_change_nothing():
    points = scans(100)
    more = pd.concat([points, points.assign(follow_up=0.0, label=0)])
    pd.testing.assert_frame_equal(risk_tables(more)["risk_model"], risk_tables(points)["risk_model"])


def test_a_contrast_has_no_risk(run):
    settings = run.manifest.settings.model_copy(update={"contrast": ("HC", "AD")})
    contrast = Run(run.path, run.manifest.model_copy(update={"settings": settings, "files": {}}))
    assert horizons(contrast).withheld.str.contains("does not forecast").all()
    assert risk_at(contrast, [0.5], [1], [0]).isna().all(axis=None)


def test_a_trained_run_calibrates_on_its_held_out_scores(progression_run):
    points = progression_run.table("risk_points")
    both = points.merge(progression_run.table("predictions"), on=["participant_id", "timesteps", "fold", "label"])
    assert len(both) == len(points) > 60
    assert both.probability_x.tolist() == pytest.approx(both.probability_y.tolist(), abs=1e-5)
    again = risk_at(progression_run, points.probability, points.timesteps, points.fold)
    assert again.risk_5y.tolist() == pytest.approx(points.risk_5y.tolist(), abs=1e-4)


def test_a_text_column_of_any_name_stays_text(tmp_path):
    table = pd.DataFrame({"code": ["007", "1e3"], "blank": ["", ""], "word": ["=1", "NA"], "count": [1, 2]})
    write_table(table, tmp_path / "table.tsv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.tsv"), table)
    assert list(pd.read_csv(tmp_path / "table.tsv", sep="\t")) == list(table)
