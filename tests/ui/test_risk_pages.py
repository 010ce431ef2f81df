from html import unescape

import pytest

from brainviz import paths
from brainviz.runs.export import export_run
from brainviz.runs.run import open_run

REPLICATION = paths.PRETRAINED / "replication"


def words(page):
    assert not page.exception
    return unescape(" ".join(element.proto.body for element in page.get("html")))


def test_the_slider_drives_the_confusion_table(open_page):
    page = open_page("risk", progression=REPLICATION)
    assert len(page.get("plotly_chart")) == 4
    page.slider[0].set_value(20).run()
    row = open_run(REPLICATION).table("risk_decisions").query("years == 3 and threshold == 0.2").iloc[0]
    shares = row[["true_positive", "false_positive", "false_negative", "true_negative"]]
    assert page.table[0].value.to_numpy(float).ravel() == pytest.approx(1000 * shares.to_numpy(), abs=0.5)
    assert "Acting on a risk of 20% or more" in words(page)


def test_a_withheld_horizon_shows_its_reason_and_no_figure(open_page):
    page = open_page("risk", progression=REPLICATION)
    page.button_group(key="risk-horizon-3").set_value("5").run()
    assert "Nobody was followed for 5 years" in words(page)
    assert not page.get("plotly_chart")


def test_a_contrast_says_why_it_has_no_risk(open_page):
    assert "does not forecast" in words(open_page("risk", progression=paths.PRETRAINED / "diagnosis-hc-ad"))


def test_the_card_follows_the_kind_of_run(open_page):
    page = open_page("model_card")
    assert "forecasts a worse diagnosis" in words(page)
    page.button_group(key="card-kind").set_value("manifold").run()
    assert "places a structural connectome" in words(page)


def test_an_export_shows_every_figure_and_says_what_it_lacks(open_page, tmp_path):
    export_run(REPLICATION, tmp_path / "shared.zip", weights=False)
    page = open_page("risk", progression=open_run(tmp_path / "shared.zip").path)
    assert "does not hold each scan's risk" in words(page)
    assert len(page.get("plotly_chart")) == 4
