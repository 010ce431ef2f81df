from dataclasses import replace

import pandas as pd
import pytest

from brainviz.figures.panels import Panel
from brainviz.ui import findings


def metrics(**aucs):
    table = pd.DataFrame({"model": list(aucs), "metric": "auc", "value": list(aucs.values())})
    return table.assign(ci_low=table["value"] - 0.05, ci_high=table["value"] + 0.05, people=100, events=30)


@pytest.mark.parametrize(
    ("logistic", "expected"),
    [
        (0.90, "A simple model does better than the network (0.80): logistic regression 0.90."),
        (0.80, "A simple model does at least as well as the network (0.80): logistic regression 0.80."),
        (0.77, "A simple model does about as well as the network (0.80): logistic regression 0.77."),
        (0.70, "Every simple model is behind the network (0.80); the best is logistic regression 0.70."),
    ],
)
def test_the_verdict_says_when_a_simple_model_does_as_well(logistic, expected):
    table = metrics(sde_gnn=0.8, logistic=logistic, schedule=0.5, combined=0.99)
    assert findings.verdict(table, "sde_gnn") == expected


def test_a_handful_of_people_is_flagged():
    assert "only 4 people" in findings.verdict(metrics(gin_gat=0.9).assign(people=8, events=4), "gin_gat")


def test_a_better_model_does_not_hide_an_equal_one():
    text = findings.verdict(metrics(sde_gnn=0.8, clinical=0.9, linear_path=0.8), "sde_gnn")
    assert text.endswith("clinical measures 0.90. About as good: linear path alone 0.80.")


def test_the_verdict_says_when_the_network_may_be_chance():
    assert "not shown to beat chance" in findings.verdict(metrics(sde_gnn=0.54, logistic=0.3), "sde_gnn")


def test_the_ranking_caveat_names_only_the_doubtful_models():
    def panel(step, ci_low):
        return Panel(step, "F", 0, 50, ci_low + 0.1, ci_low, "", analysed=True)

    assert findings.ranking_caveat([panel(1, 0.6)]) == ""
    caveat = findings.ranking_caveat([panel(1, 0.6), panel(2, 0.45), panel(3, float("nan"))])
    assert "does not beat chance for females at timestep 2," in caveat and "scored for females at timestep 3." in caveat


@pytest.mark.parametrize(("p", "expected"), [(0.01, "Every simple model is behind"), (0.3, "does about as well")])
def test_the_paired_test_outranks_the_interval(p, expected):
    delong = pd.DataFrame({"timesteps": [1, 2], "against": "logistic", "p": [0.5, p]})
    assert expected in findings.verdict(metrics(sde_gnn=0.8, logistic=0.77).assign(timesteps=2), "sde_gnn", delong)


def test_only_the_confounds_that_a_cohort_has_are_said_to_be_adjusted_for(progression_run):
    visits = progression_run.table("visits").assign(site="", mean_fd=float("nan"))
    text = findings.edge_adjustment(replace(progression_run, _tables={"visits": visits}))
    assert text.startswith("The edge tests adjust for age and sex. Without mean_fd and site")
