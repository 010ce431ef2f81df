"""The Data page's form settles what a message asks for."""

import pytest
from streamlit.testing.v1 import AppTest

from brainviz.hosting import HOST_VARIABLE
from brainviz.ui.frame import page_file
from tests.cohort.studies import ROWS, by_month, own_table, write_scans


@pytest.fixture
def page(tmp_path):
    entry = tmp_path / "entry.py"
    entry.write_text(page_file("data").read_text())
    return AppTest.from_file(str(entry), default_timeout=60)


def labelled(widgets, label):
    return next(widget for widget in widgets if label in widget.label)


def test_a_table_is_mapped_on_the_page(page, tmp_path):
    table = own_table().rename(columns={"Dx": "<b>Befund</b>"}).assign(Gender=ROWS.sex.map({"M": 1, "F": 2}))
    page.run().segmented_control[0].set_value("A folder on this machine").run()
    page.file_uploader[0].set_value([("table.csv", table.to_csv(index=False).encode(), "text/csv")])
    page.text_input[0].set_value(str(write_scans(tmp_path / "scans", by_month))).run()
    assert "--value sex:2=F" in page.session_state["import"].dry_run.problems[0]
    assert not [button for button in page.button if "Save" in button.label]

    labelled(page.text_area, "--value").set_value("sex:1=M\nsex:2=F")
    labelled(page.selectbox, "Diagnosis").set_value("<b>Befund</b>")
    labelled(page.text_input, "--tr").set_value("2.5")
    labelled(page.button, "Apply").click().run()
    assert not page.exception
    visits = page.session_state["import"].dry_run.ready().visits
    assert (visits.sex.tolist(), visits.diagnosis.tolist()) == (ROWS.sex.tolist(), ROWS.diagnosis.tolist())
    assert visits.tr.max() == 2.5
    assert len(page.get("plotly_chart")) == 2


def test_a_public_server_takes_no_data(page, monkeypatch):
    monkeypatch.setenv(HOST_VARIABLE, "example.org")
    page.run()
    assert not (page.exception or page.file_uploader or page.text_input or page.segmented_control)
