"""The Train and Runs pages. Nothing is trained here: tests/runs/test_background.py does that."""

import json
import shlex
import shutil
from html import unescape

import pytest
from filelock import FileLock
from typer.main import get_command

from brainviz import paths
from brainviz.cli import app
from brainviz.runs.background import Training, find_trainings
from brainviz.runs.curves import recording, report_epoch
from brainviz.runs.examples import EXAMPLES
from brainviz.runs.export import export_run
from brainviz.runs.writer import begin_run


def words(page):
    assert not page.exception
    return unescape(" ".join(element.proto.body for element in page.get("html")))


def parsed(command):
    """The options that `brainviz train` reads from a command."""
    _, verb, kind, *arguments = shlex.split(command)
    return get_command(app).commands[verb].commands[kind].make_context(kind, arguments).params


@pytest.fixture(autouse=True)
def _no_process(monkeypatch):
    monkeypatch.setattr(Training, "_launch", lambda training: None)


def test_the_form_shows_the_command_for_its_choices(open_page, structural_folder, tmp_path):
    page = open_page("train")
    page.session_state["train-cohort"] = str(tmp_path / "nowhere")
    assert "nowhere" in words(page.run()) and not page.code
    page.text_input(key="cohort-folder").set_value(str(structural_folder)).run()
    assert "a first estimate" in words(page)
    options = parsed(page.toggle(key="search").set_value(True).run().code[0].value)
    assert (options["cohort"], options["stages"], options["search"]) == (structural_folder, "SCI,MCI,ADD", True)
    page.session_state["work"] = "compare"
    assert page.run().code[0].value.startswith(f"brainviz compare {structural_folder} --out ")
    page.text_input(key="run-name").set_value("../elsewhere").run()
    assert "cannot name a run" in words(page) and not page.code


def test_one_click_starts_a_training_whose_folds_and_curves_are_shown(open_page, structural_cohort, monkeypatch):
    monkeypatch.setitem(EXAMPLES, "functional", EXAMPLES["functional"]._replace(people=8))
    page = open_page("train").button(key="quick-functional").click().run()
    (training,) = find_trainings()
    request = training.request
    assert parsed(request.command())["by_group"] is False and (request.cohort / "visits.tsv").is_file()

    with FileLock(training.folder / "lock"):
        assert "Queued" in words(page.run())
        (training.folder / "began").touch()
        with begin_run(request.out, request.kind, structural_cohort, request.settings, "cpu", 1, None) as writer:
            writer.report("Training", 1, 4, folds={"fold1": (1, 2), "fold2": (0, 2)})
            with recording(request.out, ["sde_gnn-fold2"]):
                report_epoch(0, 1, 0.7, 0.8)
                report_epoch(0, 2, 0.6, 0.75)
            text = words(page.run())
    assert all(part in text for part in ("On the CPU. Training: 1 of 4", "Fold 2", " left"))
    figure = page.get("plotly_chart")[0].proto.spec
    assert [trace["name"] for trace in json.loads(figure)["data"]] == ["Fold 2"] * 2 and "Simulated data" in figure
    assert "Stopped" in words(page.run()) and page.button(key=f"resume-{training.folder.name}")


def test_an_export_loads_once_and_is_deleted_only_on_confirmation(open_page, manifold_run, tmp_path):
    export_run(manifold_run, tmp_path / "theirs.zip", name="<b>Their cohort</b>")
    page, folder = open_page("runs"), paths.workspace() / "runs" / "theirs"
    page.file_uploader[0].set_value(("junk.zip", b"junk", "application/zip")).run()
    assert "junk.zip is not a run" in words(page)
    page.file_uploader[0].set_value(("theirs.zip", (tmp_path / "theirs.zip").read_bytes(), "application/zip")).run()
    assert "Manifold export of <b>Their cohort</b>" in words(page.run())
    assert "<b>Their" not in " ".join(element.proto.body for element in page.get("html"))
    assert list(folder.parent.iterdir()) == [folder]

    page.button(key=f"delete-{folder}").click().run()
    assert "cannot be undone" in words(page) and folder.exists()
    page.button(key="delete-confirmed").click().run()
    assert "no run of your own" in words(page) and not list(folder.parent.iterdir())


def test_a_run_is_offered_as_an_export(open_page, manifold_run):
    folder = shutil.copytree(manifold_run.path, paths.workspace() / "runs" / "mine")
    page = open_page("runs").button(key=f"export-{folder}").click().run()
    assert "no participant's rows" in words(page) and page.get("download_button")
