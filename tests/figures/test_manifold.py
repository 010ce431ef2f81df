import numpy as np
import pandas as pd
import pytest

from brainviz.figures import manifold_comparison
from brainviz.figures.manifold import colour_choices, manifold_map, manifold_row
from brainviz.figures.manifold_anatomy import axis_edges, deviation_scale
from brainviz.figures.manifold_stages import landing_matrix, percent
from brainviz.figures.theme import BLUE, VERMILION
from brainviz.manifold.staging import fit_stages

STAGES = ["well", "ill"]


@pytest.fixture
def scans():
    """Person a has three scans, and counts once among the well."""
    rows = [("a", 0, "well", -3), ("b", 0, "well", 0), ("a", 6, "well", -1), ("a", 12, "ill", 1), ("c", 0, "ill", 5)]
    table = pd.DataFrame(rows, columns=["participant_id", "months", "diagnosis", "pc1"])
    table = table.assign(pc2=np.arange(5) / 10, stage="ill", sex=["F", "M", "F", "F", ""], site="", age=70.0)
    return table.assign(mmse=[30, np.nan, 28, 22, 15], pc1_training=2 * table["pc1"], pc2_training=0.0)


def bands(figure):
    return [(trace.x[0], trace.error_x.array[0]) for trace in figure.data if trace.error_x.array and not trace.name]


def test_the_bands_are_those_of_the_stage_table(scans):
    expected = fit_stages(scans, STAGES, "default")[["mean", "sd"]].to_numpy()
    np.testing.assert_allclose(expected, [(-1, 2**0.5), (3, 8**0.5)])
    np.testing.assert_allclose(bands(manifold_map(scans, STAGES)), expected)
    np.testing.assert_allclose(bands(manifold_row("", {"x": scans}, STAGES, training=True)), 2 * expected)


def test_a_path_joins_one_persons_scans_in_order(scans):
    (path,) = (trace for trace in manifold_map(scans, STAGES).data if trace.marker.symbol == "arrow")
    np.testing.assert_array_equal(path.x, [-3, -1, np.nan, -1, 1, np.nan])
    assert all(trace.marker.symbol != "arrow" for trace in manifold_map(scans, STAGES, paths=False).data)


@pytest.mark.parametrize("colour", ["diagnosis", "stage", "sex", "mmse"])
def test_every_scan_is_drawn_once_and_a_click_names_its_row(scans, colour):
    new = pd.DataFrame({"participant_id": ["x", "y"], "pc1": [np.nan, 9], "pc2": 0.0, "stage": ""})
    traces = [trace for trace in manifold_map(scans, STAGES, new, colour=colour).data if trace.customdata is not None]
    points = [(row, x) for trace in traces for (row,), x in zip(trace.customdata, trace.x, strict=True)]
    assert sorted(points) == [*enumerate(scans["pc1"]), (6, 9)]


def test_only_what_differs_between_people_is_offered_as_a_colour(scans):
    assert list(colour_choices(scans)) == ["diagnosis", "sex", "mmse"]


def test_a_row_of_the_landing_matrix_is_a_diagnosis():
    rows = [("a", "a", 3, 0.75, 0.5), ("a", "b", 1, 0.25, 0), ("c", "a", 0, 0, 0), ("c", "b", 2, 1, 1)]
    figure = landing_matrix(pd.DataFrame(rows, columns=["diagnosis", "stage", "scans", "share", "share_in_band"]))
    np.testing.assert_array_equal(figure.data[0].z, [[0.75, 0.25], [0, 1]])
    assert (figure.layout.yaxis.ticktext, figure.layout.xaxis.ticktext) == (("a", "c"), ("a", "b"))


def test_a_probability_is_never_shown_as_certain():
    assert [percent(chance) for chance in (0.0001, 0.5, 0.9999)] == ["under 1%", "50%", "over 99%"]


def test_stages_and_scans_share_the_scale_of_change_but_not_of_deviation():
    stages, each = pd.DataFrame({"deviation": [0.6], "change": -2.0}), pd.DataFrame({"deviation": [1.5], "change": 1.0})
    ends = {
        (measure, one): deviation_scale(measure, stages, each, one)[2:4]
        for measure in ("change", "deviation")
        for one in (False, True)
    }
    assert ends["change", False] == ends["change", True] == (-2, 2)
    assert ends["deviation", False] == (0, 0.6)
    assert ends["deviation", True] == pytest.approx((0.434, 1.5), abs=0.001)


def test_a_connection_is_coloured_by_its_push_and_the_largest_share_is_on_top(atlas):
    edges = pd.DataFrame({"region_a": [1, 5], "region_b": [2, 6], "share": [0.2, 0.1], "push": [-1, 1], "r": 0.5})
    small, large = (trace for trace in axis_edges(edges, atlas.regions, "", "ill").data if trace.name == "edge")
    assert (large.line.color, small.line.color) == (BLUE, VERMILION)
    assert large.line.width > small.line.width and "<a href" not in small.hovertext


def test_a_task_has_its_interval_beside_the_spread_between_runs():
    row = {"task": "b/a", "model": "gin_gat", "value": 0.8, "ci_low": 0.6, "ci_high": 0.9, "people": 40}
    interval, spread = manifold_comparison.task_intervals(pd.DataFrame([row | {"sd": 0.01}])).data
    np.testing.assert_allclose([interval.error_x.arrayminus[0], spread.error_x.arrayminus[0]], [0.2, 0.01])
    assert len(manifold_comparison.task_intervals(pd.DataFrame([row | {"sd": np.nan}])).data) == 1
