"""Pages on runs that are unlike the bundled ones."""

import pytest

import brainviz
from brainviz.cohort.diagnoses import standard_stages
from brainviz.paths import PRETRAINED


@pytest.fixture(scope="module")
def paper_run(functional_cohort, tmp_path_factory):
    choices = {"timesteps": [1], "contrast": ["HC", "MCI"], "folds": 2, "epochs": 1, "device": "cpu", "jobs": 1}
    return brainviz.train_progression(functional_cohort, tmp_path_factory.mktemp("paper"), preset="paper", **choices)


@pytest.mark.parametrize("name", ["reconstruction", "predictions", "regions", "connections", "sex", "clinical"])
def test_a_contrast_in_the_paper_preset_opens(open_page, paper_run, name):
    page = open_page(name, progression=paper_run.path)
    assert not page.exception
    assert not any('role="alert"' in element.proto.body for element in page.get("html"))


@pytest.mark.parametrize("method", ["sde_paper", "mean", "rnn", "brainode"])
def test_every_reconstruction_of_a_matching_comparison_draws(open_page, method):
    page = open_page("reconstruction", progression=PRETRAINED / "discovery")
    page.session_state["reconstruction"] = method
    assert len(page.run().get("plotly_chart")) == 3
    assert any("discovery-comparison" in element.proto.body for element in page.get("html"))


def test_other_diagnoses_never_become_a_default_end_stage():
    assert standard_stages(["HC", "SCI", "MCI", "Dementia", "Other"]) == ("SCI", "MCI", "Dementia")
    assert standard_stages(["young", "old", "MCI"]) == ()
