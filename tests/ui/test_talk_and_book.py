import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from brainviz import paths
from brainviz.atlas import Atlas
from brainviz.errors import InputError
from brainviz.figures.space import brain_in_space
from brainviz.figures.story import crowd
from brainviz.progression.risk import risk_at
from brainviz.runs.export import export_run
from brainviz.runs.run import Run, open_run
from brainviz.ui import story
from brainviz.ui.book import book_html
from brainviz.ui.talk import make_talk


def bundled(name):
    return open_run(paths.PRETRAINED / name)


def changed(run, tables=(), **manifest):
    return Run(run.path, run.manifest.model_copy(update=manifest), dict(tables))


def data_of(page):
    return json.loads(re.search(r"<script>const DATA = (.*?);</script>", page)[1])


def is_marked(figure):
    return any(note["text"] == "Simulated data" for note in figure["layout"].get("annotations", ()))


def test_the_talk_opens_without_torch():
    script = """
import sys
from brainviz import paths
from brainviz.runs.run import open_run
from brainviz.ui.talk import make_talk

runs = [open_run(paths.PRETRAINED / name) for name in ("discovery", "structural")]
talk = make_talk({run.manifest.kind: run for run in runs})
assert not talk.skipped and "sub-0" not in talk.page(offline=False)
assert not {"torch", "nilearn", "statsmodels", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=paths.BUNDLE)


def test_a_real_runs_talk_is_unmarked_and_names_nobody(progression_run, manifold_run):
    runs = {
        run.manifest.kind: changed(run, simulated=False, cohort="Clinic") for run in (progression_run, manifold_run)
    }
    page = make_talk(runs).page(offline=False)
    assert {"The problem", "Regions", "The manifold"} <= {slide["name"] for slide in data_of(page)}
    assert "Simulated" not in page
    assert not any(person in page for run in runs.values() for person in run.table("visits")["participant_id"])


def test_the_example_is_chosen_by_score_alone():
    run = bundled("discovery")
    people = run.table("predictions").query("timesteps == 1")
    person = people[people["probability"] == people["probability"].quantile(0.9, "lower")]
    risk = risk_at(run, person["probability"], 1, person["fold"])["risk_5y"].iloc[0]
    slide = story.one_person(run)
    assert f"5-year risk: {risk:.0%}" in slide.headline
    assert ("later progressed" in slide.remark) == bool(person["label"].iloc[0])


def test_a_slide_that_a_run_cannot_fill_says_why():
    talk = make_talk({"progression": bundled("diagnosis-mci-ad")})
    assert "does not forecast" in talk.skipped["One person"]
    assert "manifold run" in talk.skipped["The manifold"]
    assert len(talk.sections) + len(talk.skipped) == len(story.STORY)
    assert all(is_marked(figure) for slide in talk.data for figure in slide["figures"])


def test_an_export_has_a_talk_and_a_book(progression_run, manifold_run, tmp_path):
    for run in (progression_run, manifold_run):
        export_run(run, tmp_path / f"{run.manifest.kind}.zip", weights=False)
    runs = {kind: open_run(tmp_path / f"{kind}.zip") for kind in ("progression", "manifold")}
    talk = make_talk(runs)
    assert "exported" in talk.skipped["The manifold"] and "Regions" not in talk.skipped
    for run in runs.values():
        assert len(data_of(book_html(run, participants=True))["figures"]) > 3


@pytest.mark.parametrize("name", ["discovery-comparison", "structural-comparison", "discovery-and-replication"])
def test_every_kind_of_run_has_a_book_that_names_nobody(name):
    page = book_html(bundled(name))
    figures = data_of(page)["figures"]
    assert len(figures) == page.count("<figure>") > 2 and all(map(is_marked, figures))
    assert page.count("* plotly.js v") == 1
    assert "sub-0" not in page and "participant_id" not in page


def test_a_book_holds_participants_only_on_request(manifold_run):
    person = manifold_run.table("visits")["participant_id"].iloc[0]
    run = changed(manifold_run, notes=[f"{person} moved."])
    assert person not in book_html(run)
    tables = data_of(book_html(run, participants=True))["tables"]
    assert person in tables["coordinates"]
    assert {f"{name}.tsv" for name in tables} == {name for name in run.manifest.files if name.endswith(".tsv")}


def test_a_book_of_a_tiny_class_is_refused(manifold_run):
    cohort = manifold_run.table("cohort")
    cohort.loc[cohort["measure"] == "People", "summary"] = "2"
    with pytest.raises(InputError, match="only 2"):
        book_html(changed(manifold_run, {"cohort": cohort}))


@pytest.mark.parametrize(("counts", "dots"), [((3, 1), [1, 3]), ((554, 193), [193, 554]), ((5600, 1904), [238, 700])])
def test_the_crowd_has_a_place_for_each_dot(counts, dots):
    classes = crowd(counts, ("a", "b"), known=False).data[:2]
    assert [len(trace.x) for trace in classes] == dots
    assert len({place for trace in classes for place in zip(trace.x, trace.y, strict=True)}) == sum(dots)


def test_a_region_is_painted_on_the_cortex_where_its_centre_is():
    atlas = bundled("discovery").atlas
    for region in atlas.regions.iloc[[3, 80]].itertuples():
        rows = atlas.regions.assign(importance=1.0 * (atlas.regions["region"] == region.region), rank=1)
        figure = brain_in_space("", atlas, rows, pd.DataFrame(), ("a", "b"), "cortex")
        painted = np.concatenate([np.column_stack([m.x, m.y, m.z])[m.intensity == 1] for m in figure.data])
        assert np.linalg.norm(painted.mean(axis=0) - (region.x, region.y, region.z)) < 10
    assert {mark.text: np.sign(mark.x) for mark in figure.layout.scene.annotations} == {"L": -1, "R": 1}


def test_an_atlas_with_no_surface_gets_its_nodes_and_edges_alone():
    atlas = Atlas.from_table(pd.DataFrame({"name": list("abc"), "x": [-30, -10, 30], "y": 0, "z": [0, 5, 9]}))
    rows = atlas.regions.assign(importance=0.5, rank=1)
    edges = pd.DataFrame({"region_a": [1, 1], "region_b": [2, 3], "t": [4.0, -5.0]})
    both, left = (
        brain_in_space("", atlas, rows, edges, ("a", "b"), "cortex", sides) for sides in (("left", "right"), ("left",))
    )
    assert [(trace.name, list(trace.x[:2])) for trace in both.data] == [
        ("Higher in b", [-30, -10]),
        ("Lower in b", [-30, 30]),
        ("regions", [-30, -10]),
    ]
    assert [trace.name for trace in left.data] == ["Higher in b", "regions"]
