"""From an uploaded zip to a trained run, its biomarkers and its export."""

import io
import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import brainviz
from tests.cohort.studies import zipped

#: Five people progress and five stay well. The last is followed for only three years.
ENDS = [(24, "MCI")] * 5 + [(60, "CN")] * 5 + [(36, "CN")]
VISITS = pd.DataFrame(
    [(f"ward{number:02}", *visit) for number, end in enumerate(ENDS) for visit in ((0, "CN"), end)],
    columns=["Subject ID", "Months", "Dx"],
)


def study():
    files, rng = {"my study/clinical.csv": VISITS.to_csv(index=False)}, np.random.default_rng(0)
    for person in VISITS["Subject ID"].unique():
        np.save(scan := io.BytesIO(), rng.normal(size=(60, 100)))
        files[f"my study/sub-{person}_ses-M000.npy"] = scan.getvalue()
    return {"name": "study.zip", "mimeType": "application/zip", "buffer": zipped(files).getvalue()}


def import_cohort(dashboard):
    page = dashboard.page
    dashboard.open("data")
    page.locator("input[type=file]").first.set_input_files(study())
    expect(page.get_by_text("my study: 11 people, 22 visits and 11 functional scans")).to_be_visible()
    dashboard.settle()
    expect(dashboard.figure("flow")).to_contain_text("Progressive")
    page.get_by_role("tab", name="Rules and columns").click()
    dashboard.settle()
    page.get_by_role("spinbutton", name="Minimum follow-up").fill("48")
    dashboard.press("Apply and check again")
    expect(page.get_by_role("tab", name="Left out (1)")).to_be_visible()
    dashboard.settle()
    dashboard.go("Runs")
    dashboard.go("Data")
    expect(page.get_by_role("tab", name="Left out (1)")).to_be_visible()
    dashboard.press("Save and train")
    expect(page.locator("h1")).to_contain_text("Train")
    expect(page.get_by_text("my study: 11 people")).to_be_visible()


def train(dashboard):
    page = dashboard.page
    page.get_by_text("More settings").click()
    command = page.get_by_test_id("stCode").first
    for name in ("Folds", "Epochs"):
        page.get_by_role("spinbutton", name=name).fill("2")
        page.keyboard.press("Enter")
        expect(command).to_contain_text(f"--{name.lower()} 2")
    dashboard.choose("Reconstruction", "Mean")
    expect(command).to_contain_text("--reconstruction mean")
    chosen = command.inner_text()
    dashboard.go("Data")
    expect(page.get_by_text("A dry run first")).to_be_visible()
    dashboard.go("Train")
    expect(command).to_have_text(chosen)
    dashboard.press("Start training")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    dashboard.open("train")  # a new session, which the training outlives
    page.get_by_role("button", name="Open the result").click(timeout=300_000)
    expect(page.get_by_role("combobox", name="Progression run")).to_have_value("my-study-progression")
    dashboard.settle()


def test_a_researcher_imports_trains_browses_and_exports(dashboard, tmp_path, tmp_path_factory):
    page = dashboard.page
    import_cohort(dashboard)
    (folder,) = tmp_path_factory.getbasetemp().glob("server[0-9]*/workspace/cohorts/my-study")
    assert brainviz.read_cohort(folder).visits.diagnosis.tolist() == VISITS.Dx.tolist()

    train(dashboard)
    run = brainviz.open_run(folder.parents[1] / "runs" / "my-study-progression")
    settings, rules = run.manifest.settings, run.manifest.outcome_rules
    assert (settings.folds, settings.epochs, settings.reconstruction, rules.min_follow_up_months) == (2, 2, "mean", 48)
    dashboard.go("Regions")
    expect(page.get_by_test_id("stMain")).to_contain_text(run.table("regions").name[0])

    dashboard.go("Runs")
    dashboard.press("Export")
    with page.expect_download() as download:
        dashboard.press("Download")
    download.value.save_as(file := tmp_path / "shared.zip")
    assert brainviz.open_run(file).table("regions").equals(run.table("regions"))
    with zipfile.ZipFile(file) as archive:
        assert not any(b"ward0" in archive.read(name) for name in archive.namelist())
