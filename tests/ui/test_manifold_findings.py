import pandas as pd
import pytest

from brainviz.ui import manifold_findings as findings


@pytest.mark.parametrize(
    ("means", "expected"),
    [
        ((-1, 0, 3), "b trained no model, and on average lands 25% of the way from a to c."),
        ((-1, 4, 3), "b trained no model, and on average lands beyond c, away from a."),
        ((1, 0, -1), "Held out, c does not lie beyond a on PC1."),
    ],
)
def test_a_projected_stage_is_placed_between_the_ends_only_when_it_is(means, expected):
    stages = pd.DataFrame({"stage": list("abc"), "mean": means, "trained": (1, 0, 1)})
    assert findings.order_of_stages(stages) == expected


@pytest.mark.parametrize(("held", "count"), [((0.9, 0.995, 1), "2"), ((0.5, 0.6, 0.7), "more than 3")])
def test_the_components_that_hold_nearly_all_variance_are_counted(held, count):
    assert findings.dimensions(pd.DataFrame({"embedding_cumulative": held})).endswith(f"99% takes {count}")


def test_a_control_that_does_as_well_is_called_out():
    table = pd.DataFrame({"control": ["none", "shuffled_labels"], "auc": [0.9, 0.5], "auc_training": 1.0})
    assert ["does as well" in findings.against_controls(table, training) for training in (False, True)] == [False, True]


def test_the_permutation_test_says_when_its_p_is_the_least_possible():
    assert findings.permutation_outcome(pd.Series({"p": 0.1}), pd.Series([0.5] * 9)) == (
        "The stages are not shown to separate more than shuffled labels do (p = 0.10, the least that 9 shuffles allow)."
    )
    assert findings.permutation_outcome(pd.Series({"p": 0.02}), pd.Series([0.5] * 99)).endswith("do (p = 0.020).")


def test_logistic_regression_is_named_when_it_wins():
    rows = pd.DataFrame(
        [("Whole model", "full", "gin_gat", 0.7), ("Logistic regression", "", "logistic", 0.9)],
        columns=["label", "variant", "model", "value"],
    ).assign(task="b/a", preset="default", ci_high=0.8)
    assert findings.ablation_winner(rows) == (
        "b/a: “Logistic regression” is highest at 0.900, beyond the interval of the whole default model's 0.700."
    )


def test_a_region_whose_connections_cancel_out_is_not_called_weaker():
    table = pd.DataFrame({"name": list("abc"), "rank": [1, 2, 3], "deviation": 1.0, "change": [-1.5, -1, -0.1]})
    assert findings.most_deviant(table) == "weaker connections in a and b; both weaker and stronger connections in c"
