from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from brainviz import paths
from brainviz.figures.cortex import WIDTH, picture
from brainviz.figures.region_maps import Scale, region_maps
from brainviz.runs.run import open_run

SCALE = Scale("value", "Value", 0, 1)


@pytest.fixture(scope="module")
def destrieux():
    return open_run(paths.PRETRAINED / "structural").atlas


def only(atlas, name):
    return atlas.regions.assign(value=(atlas.regions["name"] == name) * 1.0, rank=1)


@pytest.mark.parametrize(
    ("hemisphere", "face", "nose_on_the_right"),
    [("left", "lateral", False), ("left", "medial", True), ("right", "medial", False), ("right", "lateral", True)],
)
def test_each_view_shows_its_own_hemisphere_the_right_way_round(destrieux, hemisphere, face, nose_on_the_right):
    view = picture(destrieux.name, hemisphere, face)
    region, across, down = view.centres.T
    shown = destrieux.regions.iloc[region - 1]
    assert set(shown["hemisphere"]) == {hemisphere[0].upper()}
    assert np.corrcoef(across, shown["y"])[0, 1] * (1 if nose_on_the_right else -1) > 0.9
    assert np.corrcoef(down, shown["z"])[0, 1] < -0.85
    assert ((view.region == 0).mean() > 0.05) == (face == "medial")


def test_a_regions_colour_and_its_hover_are_in_the_same_place(destrieux):
    figure = region_maps("", {"": only(destrieux, "Right precuneus")}, destrieux, SCALE)
    dots = figure.data[-1]
    right_medial = figure.layout.images[6]  # each view is its colours, then its shading
    pixels = np.array(Image.open(BytesIO(b64decode(right_medial.source.split(",")[1]))).convert("RGB"))
    dark = [
        hover.split("</b>")[0]
        for x, y, hover in zip(dots.x, dots.y, dots.hovertext, strict=True)
        if x >= WIDTH and y <= right_medial.y and pixels[right_medial.y - y, x - right_medial.x].sum() < 250
    ]
    assert dark == ["<b>Right precuneus"]


def test_an_atlas_without_a_surface_gets_a_glass_brain_with_the_largest_value_on_top(atlas):
    figure = region_maps("", {"first": only(atlas, "Left a"), "second": only(atlas, "nowhere")}, atlas, SCALE)
    dots = figure.data[-1]
    assert not figure.layout.images and len(dots.x) == 2 * 2 * 6
    assert dots.hovertext[-1].startswith("<b>Left a</b>") and dots.marker.size[-1] == max(dots.marker.size)
    assert "<a href" not in str(dots.hovertext)
