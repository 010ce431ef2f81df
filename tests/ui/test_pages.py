import json
import shutil
import subprocess
import sys
from hashlib import sha256
from html import unescape

import pytest

from app import PAGES
from brainviz import paths
from brainviz.runs.export import export_contents
from brainviz.runs.run import file_checksum, open_run
from brainviz.runs.tables import write_table

NAMES = [name for section in PAGES.values() for name, _, _ in section]
#: These open with no figure of their own: the slides are in a frame, and the rest are forms and prose.
WITHOUT_FIGURES = ("present", "model_card", "data", "train", "runs")
VIEWS = [name for name in NAMES if name not in WITHOUT_FIGURES]
#: The pages that the tiny run is too thin for.
LARGE = ("clinical", "sex", "risk")
MARKUP = "![x](y.png) <a href='y'>__z__</a>"


def words(page):
    return unescape(" ".join(element.proto.body for element in page.get("html") if 'class="bv-' in element.proto.body))


def figures(page):
    return [json.loads(chart.proto.spec) for chart in page.get("plotly_chart")]


def marked(figure):
    return any(note["text"] == "Simulated data" for note in figure["layout"].get("annotations", []))


def changed_copy(run, folder, change=lambda name, table: table, **manifest):
    """A valid run with other tables or another manifest."""
    shutil.copytree(run.path, folder)
    for file in folder.glob("*.tsv"):
        write_table(change(file.stem, run.table(file.stem)), file)
    files = {name: file_checksum(folder / name) for name in run.manifest.files}
    (folder / "run.json").write_text(run.manifest.model_copy(update=manifest | {"files": files}).model_dump_json())
    return folder


def test_every_script_in_pages_is_in_the_navigation():
    assert sorted(NAMES) == sorted(file.stem for file in (paths.BUNDLE / "pages").glob("*.py"))


def every_view(page):
    """The page as it opens, and then in each other choice of its View and Scored on controls."""
    yield page
    for key in ("comparison-view", "diagnosis-view", "sex-view", "anatomy-view"):
        for option in next((group.options for group in page.button_group if group.key == key), ()):
            page.session_state[key] = option
            yield page.run()
            if any(group.key == "scored-on" for group in page.button_group):
                page.session_state["scored-on"] = "External"
                yield page.run()
                page.session_state["scored-on"] = "Held out"


@pytest.fixture(scope="module")
def real_runs(progression_run, manifold_run, tmp_path_factory):
    """A folder of the tiny and the bundled runs, as if they were of real people with markup in every label."""

    def relabel(name, table):
        if name == "cohort":
            table = table.replace({"group": dict(zip(run.manifest.classes, real["classes"], strict=True))})
        labels = ["participant_id", "name", "atlas_label", "diagnosis", "stage", "subgroup", "trained_on", "tested_on"]
        labels += ["site", "network"]
        return table.assign(**{column: table[column] + MARKUP for column in table.columns.intersection(labels)})

    folder = tmp_path_factory.mktemp("real")
    real = {"simulated": False, "simulation": None, "classes": ("well", MARKUP), "cohort": MARKUP, "notes": [MARKUP]}
    for run in (
        progression_run,
        manifold_run,
        *(open_run(file.parent) for file in paths.PRETRAINED.glob("*/run.json")),
    ):
        settings, model = run.manifest.settings, run.manifest.model
        contrast = settings.contrast and tuple(label + MARKUP for label in settings.contrast)
        settings = settings.model_copy(update={"contrast": contrast, "test_on": settings.test_on and MARKUP})
        model = model | {"cohorts": [MARKUP, MARKUP]}
        changed_copy(run, folder / run.path.name, relabel, **real, settings=settings, model=model)
    return folder


@pytest.mark.parametrize("name", VIEWS)
def test_each_view_marks_its_figures_as_simulated_and_has_a_download(open_page, name):
    for page in every_view(open_page(name, paths.PRETRAINED / "discovery") if name in LARGE else open_page(name)):
        assert not page.exception and 'role="alert"' not in words(page)
        assert figures(page) and all(map(marked, figures(page)))
        assert page.get("download_button")


@pytest.mark.parametrize("name", NAMES)
def test_real_data_is_unmarked_and_its_labels_stay_text(open_page, name, real_runs, monkeypatch):
    monkeypatch.setattr(paths, "PRETRAINED", real_runs)
    progression = real_runs / ("discovery" if name in LARGE else "progression")
    for page in every_view(open_page(name, progression, real_runs / "manifold")):
        assert not page.exception
        assert not any(marked(figure) or "<a href" in str(figure) for figure in figures(page))
        assert not any("<a href" in element.proto.body for element in page.get("html"))
        assert not any("y.png" in item.value for item in [*page.markdown, *page.caption, *page.header, *page.title])
    if name == "manifold":
        assert "no example for this run" in words(page)


@pytest.mark.parametrize(
    ("name", "command"), [("comparison", "compare"), ("replication", "replicate"), ("diagnosis", "--contrast")]
)
def test_a_page_without_a_run_shows_the_command_that_makes_one(open_page, name, command, tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "PRETRAINED", tmp_path / "none")
    page = open_page(name)
    assert not page.exception and command in page.code[0].value


def test_the_overview_leads_to_a_named_run_of_another_kind(open_page, monkeypatch):
    monkeypatch.setenv("BRAINVIZ_RUNS", str(paths.PRETRAINED / "discovery-and-replication"))
    assert open_page("overview").button(key="named-0").click().run().title[0].value == "Does it replicate?"


def test_a_contrast_opens_on_the_ordinary_pages(open_page):
    page = open_page("diagnosis")
    page.session_state["diagnosis-view"] = "Networks"
    page.run().selectbox[1].set_value("HC vs AD")
    page.button[0].click().run()
    assert page.title[0].value == "Networks involved"
    assert page.selectbox(key="picker-progression").value == str(paths.PRETRAINED / "diagnosis-hc-ad")


def test_a_missing_clinical_column_is_named(open_page):
    page = open_page("clinical", paths.PRETRAINED / "discovery")
    page.session_state["measure"] = "csf_abeta"
    assert not page.run().exception and 'role="alert"' not in words(page)
    assert """bv-caution" role="note">The cohort's visits.tsv has no csf_abeta column""" in words(page)


@pytest.mark.parametrize(("name", "expected"), [("sex", "Skipped"), ("clinical", "Only"), ("regions", "too small")])
def test_a_thin_cohort_is_told_why(open_page, name, expected):
    page = open_page(name)
    assert not page.exception and expected in words(page)


def test_a_damaged_run_shows_its_message_and_keeps_the_picker(open_page, progression_run, tmp_path):
    damaged = shutil.copytree(progression_run.path, tmp_path / "damaged")
    page = open_page("regions", damaged)
    assert figures(page)
    (damaged / "edges.tsv").write_text("edited")
    page.run()
    assert "edges.tsv has changed" in words(page) and not figures(page)
    assert page.selectbox(key="picker-progression").value == str(damaged)


def test_an_unfinished_run_cannot_be_opened(open_page, tmp_path):
    (tmp_path / "half" / ".unfinished").mkdir(parents=True)
    page = open_page("regions")
    page.text_input[0].set_value(str(tmp_path / "half"))
    page.button[0].click().run()
    assert "is not finished" in words(page) and figures(page)


def test_an_atlas_without_networks_says_what_is_missing(open_page, progression_run, tmp_path):
    bare = changed_copy(progression_run, tmp_path / "bare", lambda n, t: t.assign(network="") if n == "atlas" else t)
    assert open_run(bare).atlas.networks == ()
    assert "network column" in words(open_page("networks", bare))


def test_withheld_metrics_are_named_and_never_drawn(open_page, progression_run, tmp_path):
    def withhold(name, table):
        if name == "timesteps":
            return table.assign(withheld="Only 3 events.", auc=None, ci_low=None, ci_high=None)
        return table.iloc[:0] if name == "metrics" else table

    thin = changed_copy(progression_run, tmp_path / "thin", withhold)
    page = open_page("predictions", thin)
    assert "withheld. Only 3 events." in words(page) and not figures(page) and page.dataframe
    assert "metrics are withheld" in words(open_page("overview", thin))
    assert "may be noise" in words(open_page("regions", thin))


def test_a_wrong_upload_names_the_file(open_page):
    page = open_page("manifold")
    page.file_uploader[0].set_value([("small.csv", b"0,1\n1,0\n", "text/csv")]).run()
    assert "small.csv" in words(page) and 'role="alert"' in words(page) and figures(page)


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """A folder of the bundled runs, each as it is exported."""
    folder = tmp_path_factory.mktemp("exports")
    for file in paths.PRETRAINED.glob("*/run.json"):
        run = open_run(file.parent)
        manifest, files = export_contents(run, run.manifest.cohort, weights=run.path.name == "structural")
        manifest.files = {name: sha256(content).hexdigest() for name, content in files.items()}
        for name, content in (files | {"run.json": manifest.model_dump_json().encode()}).items():
            (path := folder / run.path.name / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return folder


@pytest.mark.parametrize("name", [name for name in VIEWS if name != "subject"])
def test_an_export_shows_what_it_can_and_says_what_is_left_out(open_page, name, exports, monkeypatch):
    monkeypatch.setattr(paths, "PRETRAINED", exports)
    page = open_page(name, exports / "discovery", exports / "structural")
    if name in ("overview", "predictions", "manifold", "sex", "clinical", "reconstruction", "manifold_comparison"):
        assert "That leaves out" in words(page)
    for view in every_view(page):
        assert not view.exception and 'role="alert"' not in words(view)
        assert figures(view) or "each person's map" in words(view)


def test_an_exported_manifold_places_new_people(open_page, exports):
    page = open_page("manifold", manifold=exports / "structural")
    next(button for button in page.button if button.label == "Add an example").click().run()
    assert len(next(trace for trace in figures(page)[0]["data"] if trace.get("name") == "New")["customdata"]) == 1
    page.selectbox(key="find-scan").set_value(0).run()
    assert not page.exception and "leaves out the nearest people" in words(page)
    assert any("template" in figure["layout"]["title"]["text"] for figure in figures(page))


def test_a_run_on_matrices_has_no_gaps_to_fill(open_page, progression_run, tmp_path):
    def empty(name, table):
        return table.iloc[:0] if name in ("reconstruction", "signals") else table

    page = open_page("reconstruction", changed_copy(progression_run, tmp_path / "matrices", empty))
    assert not page.exception and "no frames to fill" in words(page) and page.code


def test_browsing_imports_nothing_heavy(progression_run, manifold_run, tmp_path, monkeypatch):
    (tmp_path / "entry.py").write_text("from app import main\n\nmain()\n")
    script = f"""
import sys
from streamlit.testing.v1 import AppTest
from brainviz.ui.frame import page_file
page = AppTest.from_file({str(tmp_path / "entry.py")!r}, default_timeout=60).run()
for name in {NAMES!r}:
    assert not page.switch_page(str(page_file(name))).run().exception
print([name for name in ("torch", "nilearn", "statsmodels", "sklearn") if name in sys.modules])
"""
    monkeypatch.setenv("BRAINVIZ_RUNS", str(progression_run.path))
    result = subprocess.run([sys.executable, "-c", script], cwd=paths.BUNDLE, capture_output=True, text=True)
    assert result.stdout.strip() == "[]", result.stderr
