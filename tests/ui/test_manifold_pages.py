import json
from dataclasses import replace
from html import unescape
from io import BytesIO

import numpy as np
import pytest

import brainviz
from brainviz.cohort.simulate import example_people
from brainviz.prediction import doubt

LATER_VIEWS = {
    "manifold_anatomy": [
        {"deviation-measure": "change"},
        {"anatomy-view": "One person"},
        {"anatomy-view": "Axes"},
        {"manifold-axis": "pc2"},
    ],
    "manifold_comparison": [
        {"manifold-picture": "training", "manifold-preset": "paper"},
        *({"controls-view": view} for view in ("Manifolds", "Permutations", "Tasks", "Ablations")),
    ],
}


def text_of(page):
    return unescape("\n".join(element.proto.body for element in page.get("html")))


def titles(page):
    """Of the figures, each of which has to carry the simulated mark."""
    layouts = [json.loads(chart.proto.spec)["layout"] for chart in page.get("plotly_chart")]
    assert not page.exception and all("Simulated data" in str(layout["annotations"]) for layout in layouts)
    return [layout["title"]["text"] for layout in layouts]


@pytest.mark.parametrize("name", LATER_VIEWS)
def test_the_later_views_draw_and_download(open_page, name):
    page = open_page(name)
    for choices in LATER_VIEWS[name]:
        for key, choice in choices.items():
            page.session_state[key] = choice
        assert titles(page.run()) and page.get("download_button") and 'role="alert"' not in text_of(page)


def test_a_real_upload_gets_no_stage_map_or_neighbours_from_a_simulated_run(open_page, manifold_run):
    file = BytesIO()
    np.save(file, example_people(brainviz.Simulation(**manifold_run.manifest.simulation), 1).scans[0])
    page, place = open_page("manifold"), len(manifold_run.table("coordinates"))
    page.file_uploader[0].set_value([("patient.npy", file.getvalue(), "application/octet-stream")]).run()
    page.selectbox(key="find-scan").set_value(place).run()
    assert "The scan lies at PC1" in text_of(page) and "Stage probabilities" not in titles(page)

    next(toggle for toggle in page.toggle if toggle.label == "Demonstration stage").set_value(True).run()
    page.selectbox(key="find-scan").set_value(place).run()
    assert "Demonstration only" in text_of(page) and "This scan against the SCI template" in titles(page)


def test_a_folder_is_projected_whole(open_page, manifold_run, structural_folder, tmp_path):
    page = open_page("manifold")
    folder = next(box for box in page.text_input if box.label == "A cohort's folder")
    assert "nowhere" in text_of(folder.set_value(str(tmp_path / "nowhere")).run())
    page.text_input(key=folder.key).set_value(str(structural_folder)).run()
    placed = page.dataframe[0].value
    np.testing.assert_allclose(placed["pc1"], manifold_run.table("coordinates")["pc1"], atol=1e-3)
    assert (placed["pc1_sd"] > 0).all()


def upload(name, scan):
    file = BytesIO()
    np.save(file, scan)
    return name, file.getvalue(), "application/octet-stream"


def test_a_bad_upload_holds_back_no_other_and_nobody_is_their_own_neighbour(open_page, manifold_run, structural_cohort):
    page = open_page("manifold")
    page.file_uploader[0].set_value(
        [upload("copy.npy", structural_cohort.scans[0]), upload("bad.npy", np.ones((5, 5)))]
    ).run()
    assert "bad.npy" in text_of(page)
    assert page.dataframe[0].value["participant_id"].tolist() == ["copy"]

    next(toggle for toggle in page.toggle if toggle.label == "Demonstration stage").set_value(True).run()
    page.selectbox(key="find-scan").set_value(len(manifold_run.table("coordinates"))).run()
    (neighbours,) = (table.value for table in page.dataframe if "distance" in table.value)
    assert structural_cohort.visits.participant_id[0] not in set(neighbours["participant_id"])


def test_a_run_without_skill_warns_and_one_that_is_backwards_gives_no_stage(manifold_run, structural_cohort):
    assert doubt(manifold_run) == ""
    stages, metrics = manifold_run.table("stages"), manifold_run.table("metrics")
    noise = replace(
        manifold_run, _tables={"stages": stages.assign(mean=-stages["mean"]), "metrics": metrics.assign(ci_low=0.3)}
    )
    placed = brainviz.predict(noise, structural_cohort)
    assert "chance" in doubt(noise)
    assert placed.withheld.str.contains("cannot stage").all() and (placed.stage == "").all()
