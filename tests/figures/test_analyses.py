from html import unescape

import numpy as np
import pandas as pd
import pytest

from brainviz.figures import clinical, comparison
from brainviz.figures.forest import forest
from brainviz.figures.reconstruction import band_coverage, signal_with_gaps
from brainviz.figures.replication import null_histogram, stability_curve, transfer
from brainviz.figures.subgroups import scan_counts


def with_intervals(**columns):
    table = pd.DataFrame(columns)
    return table.assign(ci_low=table["value"] - 0.1, ci_high=table["value"] + 0.05)


def test_a_forest_keeps_series_inside_their_row_and_text_as_text():
    rows = with_intervals(label=["<b>", "<b>", "y"], series=["one", "two", "one"], value=[0.6, 0.7, 0.8])
    figure = forest("", rows)
    one, two = figure.data
    assert figure.layout.yaxis.ticktext == ("&lt;b&gt;", "y")
    assert -0.5 < one.y[0] < 0 < two.y[0] < 0.5 and one.y[1] == 1
    assert list(one.x) == [0.6, 0.8] and one.error_x.arrayminus == pytest.approx([0.1, 0.1])


def test_the_ranking_puts_the_winner_first_with_its_own_test():
    metrics = with_intervals(model=["sde_gnn", "braingnn", "logistic"], metric="auc", value=[0.8, 0.6, 0.9])
    delong = pd.DataFrame({"against": ["logistic", "braingnn"], "difference": [-0.1, 0.2], "z": 1, "p": [0.04, 1e-5]})
    figure = comparison.ranking(comparison.ranked(metrics, delong), "")
    assert figure.layout.yaxis.ticktext == ("Logistic regression", "SDE-GNN", "BrainGNN")
    assert [unescape(note.text) for note in figure.layout.annotations[1:]] == [
        "0.900  ·  p = 0.040",
        "0.800",
        "0.600  ·  p < 0.001",
    ]


def test_a_gain_has_the_interval_of_its_delong_test():
    delong = pd.DataFrame(
        {"against": ["ode_gnn", "linear_path", "logistic"], "difference": [0, -0.04, 0.3], "z": [0, -2, 9]}
    )
    gains = comparison.gains(delong.assign(timesteps=2, p=[1, 0.0455, 0]))
    assert list(gains["against"]) == ["linear_path", "ode_gnn"]
    assert list(gains.iloc[0][["ci_low", "ci_high"]]) == pytest.approx([-0.0792, -0.0008], abs=1e-5)
    assert [trace.name for trace in comparison.ablation_gains(gains).data] == ["Significant loss", "Not significant"]


def test_hidden_frames_are_drawn_apart_from_those_the_model_saw():
    frames = pd.DataFrame(
        {
            "signal": [1, 3, 0.5, 2, np.nan, np.nan, 0],
            "hidden": [0, 1, 1, 0, 0, 0, 0],
            "estimate": [1, 0, 0, 2, 1, 1, 0],
            "sd": [0, 1, 1, 0, 1, 1, 0],
        }
    ).assign(reconstruction="sde", frame=range(7), seconds=np.nan)
    figure = signal_with_gaps(frames, "")
    traces = {trace.name: trace for trace in figure.data}
    assert list(traces["Real frames hidden from it"].y) == [3, 0.5]
    assert list(np.flatnonzero(~np.isnan(traces["Frames it saw"].y))) == [0, 3, 6]
    assert [(shape.x0, shape.x1) for shape in figure.layout.shapes] == [(3.5, 5.5)]
    assert figure.layout.xaxis.title.text == "Frame" and band_coverage(frames) == 0.5


def test_transfer_groups_by_the_cohort_that_is_tested():
    metrics = with_intervals(trained_on=list("AABB"), tested_on=list("ABBA"), metric="auc", value=[0.9, 0.7, 0.8, 0.6])
    own, other = transfer(metrics, "auc").data
    assert dict(zip(own.y.round(), own.x, strict=True)) == {0: 0.9, 1: 0.8}
    assert dict(zip(other.y.round(), other.x, strict=True)) == {0: 0.6, 1: 0.7}


def test_the_observed_correlation_is_in_view_however_far_from_the_null():
    null = pd.DataFrame({"r": [-0.1, 0, 0.1], "count": [1, 97, 1]})
    figure = null_histogram(null, pd.Series({"of": "edges", "r": 0.8, "p": 0.01, "permutations": 99}))
    assert figure.layout.shapes[0].x0 == 0.8 < figure.layout.xaxis.range[1]


def test_the_stability_curve_marks_the_chosen_list():
    table = pd.DataFrame({"timesteps": 2, "of": "regions", "top": [1, 2, 3], "shared": [0, 1, 3], "chance": 0.1})
    assert stability_curve(table, 2).data[-1].text == ("<b>1 of 2</b>",)


@pytest.mark.parametrize(
    ("factor", "text", "words"),
    [
        (2, "2", "inconclusive"),
        (0.5, "0.5", "inconclusive"),
        (0.25, "0.25", "moderate evidence against"),
        (12, "12", "strong evidence for"),
        (1e12, "10¹²", "extreme evidence for"),
    ],
)
def test_a_bayes_factor_in_words(factor, text, words):
    assert (clinical.bayes_factor_text(np.log10(factor)), clinical.evidence(np.log10(factor))) == (text, words)


def test_the_two_amyloid_measures_stay_apart_and_state_their_direction():
    points = pd.DataFrame({"measure": ["centiloid", "centiloid", "csf_abeta"], "actual": [10, 30, 900]})
    means = clinical.visit_means(points.assign(predicted=1, transition="MCI to AD", timestep=1))
    assert list(means["actual_mean"]) == [20, 900] and means["actual_sem"][0] == pytest.approx(10)
    titles = [clinical.course_by_visit(means.iloc[[row]]).layout.yaxis.title.text for row in (0, 1)]
    assert titles == ["Centiloid (higher is worse)", "CSF amyloid (lower is worse)"]


def test_visits_without_a_scan_are_not_counted_as_scans():
    visits = pd.DataFrame({"participant_id": list("aaabcd"), "scanned": [1, 0, 1, 1, 1, 0], "sex": list("FFFMMF")})
    assert scan_counts(visits).to_numpy().tolist() == [[1, "M", 2], [2, "F", 1]]
