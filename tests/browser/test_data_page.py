"""From an uploaded zip to the Train page."""

from playwright.sync_api import expect

from brainviz import read_cohort
from tests.cohort.studies import ROWS, study_zip


def test_a_zip_becomes_a_cohort_to_train_on(dashboard, tmp_path, tmp_path_factory):
    page = dashboard.page
    dashboard.open("data")
    upload = {"name": "study.zip", "mimeType": "application/zip", "buffer": study_zip(tmp_path / "study").getvalue()}
    page.locator("input[type=file]").first.set_input_files(upload)
    expect(page.get_by_text("my study: 3 people, 8 visits and 6 functional scans")).to_be_visible()
    dashboard.settle()
    expect(dashboard.figure("flow")).to_contain_text("Progressive")

    page.get_by_role("tab", name="Rules and columns").click()
    dashboard.settle()
    page.get_by_role("spinbutton", name="Minimum follow-up").fill("48")
    dashboard.press("Apply and check again")
    expect(page.get_by_role("tab", name="Left out (1)")).to_be_visible()
    dashboard.settle()
    dashboard.press("Save and train")
    expect(page.locator("h1")).to_contain_text("Train")
    expect(page.get_by_text("my study: 3 people")).to_be_visible()

    (folder,) = tmp_path_factory.getbasetemp().glob("server[0-9]*/workspace/cohorts/my-study")
    cohort = read_cohort(folder)
    assert (cohort.visits.diagnosis.tolist(), cohort.rules.min_follow_up_months) == (ROWS.diagnosis.tolist(), 48)
