"""A clinician scores a new person and prints the answer."""

import re

import numpy as np
from playwright.sync_api import expect

from brainviz.cohort.simulate import BUNDLED, example_people


def test_the_model_card_follows_the_dark_theme(dashboard):
    dashboard.open("model_card")
    heading = dashboard.page.locator(".bv-card h2").first
    light = heading.evaluate("heading => getComputedStyle(heading).color")
    dashboard.page.emulate_media(color_scheme="dark")
    expect(heading).not_to_have_css("color", light)


def test_a_new_person_is_scored_and_their_report_prints_on_two_pages(dashboard, tmp_path):
    page, scans = dashboard.page, list(example_people(BUNDLED["discovery"], 1).scans.values())
    files = [tmp_path / f"rest_{2020 + number}-03-01.tsv" for number in range(3)]
    for file, scan in zip(files, [scans[0], np.roll(scans[1], 50, axis=1), scans[2]], strict=True):
        np.savetxt(file, scan, fmt="%.3f", delimiter="\t")
    np.save(tmp_path / "tracts.npy", example_people(BUNDLED["structural"], 1).scans[0])

    dashboard.open("subject")
    page.get_by_text("New person", exact=True).click()
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_test_id("stDateInput")).to_have_count(3)
    dashboard.settle()
    for role, label, text in (("textbox", "Name on the report", "Ms *Ward*"), ("spinbutton", "Age at the first", "72")):
        page.get_by_role(role, name=label).fill(text)
        page.keyboard.press("Enter")
        dashboard.settle()
    dashboard.press("Assess")
    expect(page.get_by_text("No risk is given for scan 3")).to_be_visible()
    page.get_by_text("Demonstration", exact=True).click()
    expect(page.get_by_text("This result leaves out scan 2")).to_be_visible()
    page.get_by_role("tab", name="Structural connectome").click()
    expect(page.get_by_text("Their structural connectome")).to_be_visible()
    page.locator("input[type=file]").last.set_input_files(tmp_path / "tracts.npy")
    expect(dashboard.figure("subject-manifold")).to_be_visible()
    dashboard.settle()
    on_screen = page.locator(".bv-value").all_inner_texts()

    dashboard.go("Runs")
    dashboard.go("Subject")
    expect(page.locator(".bv-value")).to_have_text(on_screen)
    expect(page.locator(".bv-person")).to_have_text("Ms *Ward*")
    expect(page.get_by_text("1 Mar 2022: aged 74")).to_be_visible()
    expect(dashboard.figure("subject-manifold")).to_be_visible()

    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_text("Report").click()
    assert "person" not in page.url.lower()
    printed = page.context.new_page()
    printed.set_content(download.value.path().read_text(encoding="utf-8"))
    assert printed.locator(".value").all_inner_texts() == on_screen
    assert printed.get_by_role("img").count() == 5
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", printed.pdf(format=paper))) == 2

    page.get_by_text("Scans and dates").click()
    expect(page.get_by_role("textbox", name="Name on the report")).to_have_value("Ms *Ward*")
    page.locator("input[type=file]").first.set_input_files(files[:1])  # another person's
    expect(page.get_by_role("textbox", name="Name on the report")).to_have_value("")
    dashboard.press("Forget this person")
    expect(page.get_by_test_id("stMain")).not_to_contain_text("rest_2020")


def test_the_chosen_scan_survives_a_change_of_page(dashboard):
    dashboard.open("subject")
    dashboard.page.get_by_role("radio", name="2").click()
    expect(dashboard.page.get_by_text("Scan 2, month")).to_be_visible()
    dashboard.go("Runs")
    dashboard.go("Subject")
    expect(dashboard.page.get_by_text("Scan 2, month")).to_be_visible()
