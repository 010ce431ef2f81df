import json
from base64 import b64decode
from datetime import date
from io import BytesIO

import numpy as np
import pytest

import brainviz
from brainviz.cohort.simulate import example_people
from brainviz.hosting import HOST_VARIABLE
from brainviz.paths import PRETRAINED
from brainviz.person.report import report_html
from brainviz.person.sources import Upload, person_from_uploads

BUNDLED = PRETRAINED / "discovery"


@pytest.fixture
def page(open_page):
    return open_page("subject", progression=BUNDLED)


def text(page):
    assert not page.exception
    return " ".join(element.proto.body for element in page.get("html") if element.proto.body.startswith(("<p", "<dl")))


def titles(page):
    return [json.loads(chart.proto.spec)["layout"]["title"]["text"] for chart in page.get("plotly_chart")]


def plotted_risks(page):
    traces = json.loads(page.get("plotly_chart")[1].proto.spec)["data"]
    return np.frombuffer(b64decode(traces[0]["y"]["bdata"])).tolist()


def choose(page, key, value):
    page.session_state[key] = value
    return page.run()


def as_file(scan):
    file = BytesIO()
    np.save(file, scan)
    return file.getvalue()


def test_the_chosen_scan_drives_every_part(page):
    subject = page.selectbox(key="person-picker").value
    points = brainviz.open_run(BUNDLED).table("risk_points").set_index("participant_id").loc[subject]
    np.testing.assert_allclose(plotted_risks(page), points.risk_3y, atol=1e-5)
    choose(page, "person-wanted-scan", 2)
    assert f">{points.risk_3y.iloc[1]:.0%}<" in text(page)
    assert titles(page) == ["Risk after scan 2", "3-year risk after each scan", "Regions that move the score at scan 2"]
    assert titles(choose(page, "subject-part", "Why: connections"))[-1] == "Connections that move the score at scan 2"
    assert titles(choose(page, "subject-part", "Against peers"))[2] == "Network connectivity at scan 2"
    assert "never saw them" in text(choose(page, "subject-part", "The model"))


def test_uploads_get_predicts_number_only_as_a_demonstration(page):
    run = brainviz.open_run(BUNDLED)
    scans = list(example_people(brainviz.Simulation(**run.manifest.simulation), 1).scans.values())
    uploads = [Upload(f"202{n}-03-01.npy", as_file(scans[n]), date(2020 + n, 3, 1)) for n in range(2)]
    choose(page, "person-source", "New person")
    page.file_uploader[0].set_value([(name, data, "application/octet-stream") for name, data, *_ in uploads]).run()
    next(button for button in page.button if button.label == "Assess").click().run()
    assert "says nothing about a real person" in text(page) and "Of 100" not in text(page)

    page.toggle[0].set_value(True).run()
    expected = brainviz.predict(run, person_from_uploads(uploads, run.atlas, "x"), demo=True).risk_3y[0]
    assert plotted_risks(page)[-1] == expected
    assert all(title.startswith("Demonstration") for title in titles(page))
    page.date_input[1].set_value(date(2022, 1, 1)).run()
    assert titles(page) == []


@pytest.mark.parametrize("demo", [False, True])
def test_a_person_whose_every_scan_fails_gets_each_part_and_a_report(page, demo):
    run = brainviz.open_run(BUNDLED)
    short = as_file(example_people(brainviz.Simulation(**run.manifest.simulation), 1).scans[0][:50])
    person = brainviz.assess(run, person_from_uploads([Upload("a.npy", short)], run.atlas, "x"), "x", demo=demo)
    assert person.scans.fault[1] and "No risk is given" in report_html(person)

    choose(page, "person-source", "New person")
    page.file_uploader[0].set_value([("a.npy", short, "application/octet-stream")]).run()
    next(button for button in page.button if button.label == "Assess").click().run()
    page.toggle[0].set_value(demo).run()
    for part in [tab.label for tab in page.tabs]:
        assert "No risk is given" in text(choose(page, "subject-part", part))


def test_refused_uploads_can_still_be_forgotten(page):
    choose(page, "person-source", "New person")
    page.file_uploader[0].set_value([(f"{name}-2020-03-01.npy", b"0", "text/plain") for name in "ab"]).run()
    next(button for button in page.button if button.label == "Assess").click().run()
    assert "have the same date" in text(page)
    next(button for button in page.button if button.label == "Forget this person").click().run()
    assert not page.date_input


def test_each_example_is_a_new_simulated_person(page):
    first = plotted_risks(choose(page, "person-source", "Example"))
    next(button for button in page.button if button.label == "Another").click().run()
    assert len(first) and plotted_risks(page) != first
    assert "None of this person" in text(choose(page, "subject-part", "The model"))


def test_a_run_with_short_follow_up_or_short_models_still_answers(open_page, progression_run):
    page = open_page("subject")
    stable = progression_run.table("predictions").query("label == 0").participant_id
    choose(page, "person", progression_run.table("scans").participant_id.value_counts()[stable].idxmax())
    assert "the most that the model reads" in text(page)
    assert "Withheld" in text(page)


def test_a_public_server_takes_no_upload(open_page, monkeypatch):
    monkeypatch.setenv(HOST_VARIABLE, "example.test")
    page = choose(open_page("subject", progression=BUNDLED), "person-source", "New person")
    assert "Of 100" in text(page)
    assert not page.file_uploader and "Structural connectome" not in [tab.label for tab in page.tabs]
