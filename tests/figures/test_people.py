import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from brainviz.figures.manifold import manifold_map
from brainviz.figures.performance import metric_by_timestep, roc_points
from brainviz.figures.theme import AMBER, BLUE, VERMILION, stage_colours


def test_roc_points_match_scikit_learn_with_ties():
    generator = np.random.default_rng(0)
    labels, scores = generator.integers(2, size=200), generator.random(200).round(1)
    np.testing.assert_allclose(roc_points(labels, scores), roc_curve(labels, scores, drop_intermediate=False)[:2])


def test_a_timestep_without_metrics_is_marked_as_withheld():
    row = {"model": "sde_gnn", "timesteps": 1, "metric": "auc", "value": 0.8, "ci_low": 0.6, "ci_high": 0.9}
    figure = metric_by_timestep(pd.DataFrame([row | {"people": 50, "events": 12}]), "auc", "sde_gnn", [1, 3])
    assert [tick.split("<br>")[1] for tick in figure.layout.xaxis.ticktext] == ["12 of 50", "withheld"]
    interval = figure.data[0].error_y
    np.testing.assert_allclose([interval.arrayminus[0], interval.array[0]], [0.2, 0.1])


def test_a_stage_keeps_its_colour_whatever_its_company():
    assert stage_colours(["MCI", "Dementia"], ["SCI"]) == {"MCI": AMBER, "Dementia": VERMILION, "SCI": BLUE}
    assert list(stage_colours(["young", "middle", "old"]).values()) == [BLUE, AMBER, VERMILION]
    assert len(set(stage_colours(["HC", "b", "c", "MCI", "e"], ["f"]).values())) == 6


def test_the_manifold_is_held_out_by_default_and_new_people_join_only_that_frame():
    coordinates = pd.DataFrame(
        {"participant_id": ["a", "b"], "diagnosis": ["SCI", "ADD"], "stage": "SCI", "pc1": [0.2, 0.7], "pc2": 0.0}
    ).assign(pc1_training=[0.0, 1.0], pc2_training=0.0)
    new = pd.DataFrame({"participant_id": ["<b>c"], "pc1": [0.5], "pc2": [0.1], "stage": [""]})
    held_out, paper = (manifold_map(coordinates, ["SCI", "ADD"], new, training=choice) for choice in (False, True))
    assert {t.name: t.x[0] for t in held_out.data if t.name} == {"SCI (1)": 0.2, "ADD (1)": 0.7, "New": 0.5}
    assert {t.name: t.x[0] for t in paper.data if t.name} == {"SCI (1)": 0.0, "ADD (1)": 1.0}
    assert held_out.data[-1].hovertext[0] == "<b>&lt;b&gt;c</b><br>Stage: withheld"
