import pandas as pd
import pytest

from brainviz.ui import verdicts


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [("logistic", 0.9, -0.1, 0.01), ("sde_gnn", 0.8, None, None), ("braingnn", 0.6, 0.2, 0.001)],
            "Logistic regression has the highest AUC, 0.900 against 0.800 for SDE-GNN. That difference is significant "
            "(DeLong p = 0.010). SDE-GNN is significantly ahead of BrainGNN, and behind logistic regression.",
        ),
        (
            [("sde_gnn", 0.8, None, None), ("clinical", 0.79, 0.01, 0.6)],
            "SDE-GNN has the highest AUC, 0.800 against 0.790 for clinical measures. That difference is not "
            "significant (DeLong p = 0.60).",
        ),
        (
            [("sde_gnn", 0.8, None, None), ("ode_gnn", 0.8, None, None)],
            "SDE-GNN shares the highest AUC, 0.800 against 0.800 for ODE-GNN. There is no paired test on this cohort, "
            "so go by the intervals.",
        ),
    ],
)
def test_the_winner_is_named_whichever_it_is(rows, expected):
    assert verdicts.winner(pd.DataFrame(rows, columns=["model", "value", "difference", "p"])) == expected


def test_a_part_that_hurts_is_said_to():
    gains = pd.DataFrame({"against": "linear_path", "timesteps": [1, 2], "difference": [0.01, -0.03], "p": [0.5, 0.01]})
    assert (
        verdicts.what_parts_add(gains) == "The graph network hurts significantly at timestep 2 (−0.030 to +0.010 AUC)."
    )


def test_a_reconstruction_that_loses_is_said_to():
    errors = pd.DataFrame({"reconstruction": ["sde", "mean", "linear", "cubic"], "error": [0.9, 1, 0.8, 3], "scans": 5})
    text = verdicts.filling(errors.assign(correlation_error=[0.055, 0.05, 0.06, 0.1]), "sde")
    assert "a lower error than mean and cubic filling, and no lower an error than linear filling." in text
    assert "10% more than simply dropping" in text


def test_a_replication_in_one_direction_is_not_called_both():
    metrics = pd.DataFrame({"trained_on": list("AAB"), "tested_on": list("ABA"), "ci_low": [0.9, 0.6, 0.45]})
    text = verdicts.replicated(
        metrics.assign(metric="auc"), pd.DataFrame({"of": ["regions", "edges"], "p": [0.3, 0.01]})
    )
    assert "On B, the other cohort's model beats chance. On A, the other cohort's model is not shown" in text
    assert "regions agree no more" in text and "edges agree more" in text


def test_the_sex_test_tells_no_finding_from_no_test():
    differences = pd.DataFrame({"timesteps": [1, 1, 2], "q": [0.01, 0.04, 0.3]})
    assert "finds 2 edges" in verdicts.sexes_differ(differences, [1], 0.05)
    assert "finds no edge" in verdicts.sexes_differ(differences, [2], 0.05)
    assert "was not run" in verdicts.sexes_differ(differences, [3], 0.05)
