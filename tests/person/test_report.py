import re
import stat
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

import brainviz
from brainviz.cli import app
from brainviz.figures.subject import timeline
from brainviz.person.assess import assess
from brainviz.person.report import report_html, write_report

MARKUP = "<img src=x>{{ 7 * 7 }}"


def pictures(html):
    return [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", html, re.DOTALL)]


def test_the_report_gives_the_assessments_numbers_and_stands_alone(assessed):
    html = report_html(assessed, scan=3)
    for years in (1, 3, 5):
        assert re.search(f"within {years} years?</dt><dd[^>]*>{assessed.scans[f'risk_{years}y'][3]:.0%}<", html)
    assert assessed.regions_at(3).name[0] in html
    assert "not a medical device" in html and "None of this person&#39;s scans was in the training cohort" in html
    assert len(pictures(html)) == 4
    assert all("Simulated data" in picture.itertext() for picture in pictures(html))
    assert not re.search(r"<script|https?:|url\(|\bnan\b", html)


def test_the_report_sets_the_model_beside_clinical_measures_alone(run, assessed):
    clinical = run.table("metrics").query("model == 'clinical' and metric == 'auc' and timesteps == 3").value.item()
    assert f"with no scan, reach {clinical:.2f}." in report_html(assessed, scan=3)


def test_a_risk_beyond_those_that_were_checked_says_so(run, assessed):
    highest = run.table("risk_calibration").query("years == 3").predicted.max()
    for risk, said in ((highest - 0.01, False), (highest + 0.01, True)):
        person = replace(assessed, scans=assessed.scans.assign(risk_3y=risk))
        assert ("less sure than its interval" in report_html(person)) == said


def test_the_timeline_has_a_row_only_for_measures_that_the_person_has(assessed):
    person = replace(assessed, visits=assessed.visits.assign(mmse=28.0, centiloid=np.nan))
    traces = {trace.name: list(trace.x) for trace in timeline(person, 1).data if trace.name}
    scans = assessed.scans.months.tolist()
    assert traces == {"result": scans, "scans": scans, "mmse": assessed.visits.months.tolist()}


def test_users_text_stays_text(assessed):
    visits, scans = assessed.visits.assign(diagnosis=MARKUP), assessed.scans.assign(diagnosis=MARKUP)
    person = replace(assessed, subject=MARKUP, visits=visits, scans=scans)
    html = report_html(person)
    assert "<img" not in html and "&lt;img src=x&gt;{{ 7 * 7 }}" in html
    assert "<img" not in str(timeline(person, 1).to_dict())


def test_a_real_persons_report_from_a_simulated_run_has_no_risk(run, stranger):
    html = report_html(assess(run, replace(stranger, simulated=False), "x"))
    assert "says nothing about a real person" in html and "connectome" in html
    assert not re.search("Of 100|95% interval \\d+–|Effect|Centile among", html)


def test_a_contrast_reports_a_score_and_no_horizons(run, stranger):
    settings = run.manifest.settings.model_copy(update={"contrast": ("HC", "AD")})
    contrast = replace(run, manifest=run.manifest.model_copy(update={"settings": settings, "classes": ("HC", "AD")}))
    person = assess(contrast, stranger, "x")
    html = report_html(person)
    assert f"puts AD, as against HC, at {person.scans.probability[4]:.0%}" in html
    assert "within 3 years" not in html and person.scans.risk_3y.isna().all()


def test_a_report_is_private_and_replaces_only_a_report(assessed, tmp_path):
    out, other = tmp_path / "report.html", tmp_path / "notes.html"
    other.write_text("<!doctype html>\nmine")
    write_report(out, assessed)
    out.chmod(0o644)
    write_report(out, assessed)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    for taken in (other, tmp_path):
        with pytest.raises(brainviz.InputError, match="not a subject's report"):
            write_report(taken, assessed)
    assert other.read_text().endswith("mine")
    assert {file.name for file in tmp_path.iterdir()} == {"report.html", "notes.html"}


def test_the_command_adds_a_connectome_and_takes_a_manifold_run_alone(
    progression_run, manifold_run, functional_folder, structural_folder, structural_cohort, tmp_path
):
    def report(*arguments):
        result = CliRunner().invoke(app, ["report", *map(str, arguments), "--out", str(tmp_path / "r.html")])
        return result.exception or (tmp_path / "r.html").read_text()

    np.save(tmp_path / "matrix.npy", structural_cohort.scans[0])
    extra = ("--manifold", manifold_run.path, "--connectome", tmp_path / "matrix.npy")
    both = report(progression_run.path, functional_folder, "sub-0001", *extra)
    alone = report(manifold_run.path, structural_folder, "sub-0001")
    position = f"PC1 {manifold_run.table('coordinates').pc1[0]:.2f}".replace("-", "−")
    assert position in both and position in alone
    assert "was in the training cohort. Their result is held out" in both
    assert "gets no stage" in both and "is most like" in alone
    assert "nobody with the ID" in str(report(manifold_run.path, structural_folder, "sub-9999"))
