import numpy as np
import pytest
from scipy.spatial import Delaunay

from brainviz.atlas import ATLASES, load_atlas
from brainviz.figures.glass import THREE_VIEWS, Slot, glass_grid
from brainviz.figures.outlines import outline


@pytest.mark.parametrize("name", ATLASES)
@pytest.mark.parametrize("view", ["left", "right", "side", "top"])
def test_every_region_is_inside_the_outline(name, view):
    slot = Slot(view, 300, -200)
    edge, points = slot.place(outline(slot.drawing).silhouette), slot.project(load_atlas(name).regions)
    edge, points = edge[~np.isnan(edge[:, 0])], points[~np.isnan(points[:, 0])]
    assert (Delaunay(edge).find_simplex(points) >= 0).all()


@pytest.mark.parametrize(
    ("drawing", "extent"),
    [("side", [(-107.6, -71.6), (76.9, 81.9)]), ("top", [(-70.5, -106.6), (72.4, 74.4)])],
)
def test_the_outline_spans_what_nilearns_plot_connectome_draws(drawing, extent):
    points = outline(drawing).silhouette
    np.testing.assert_allclose([np.nanmin(points, axis=0), np.nanmax(points, axis=0)], extent, atol=1)


def test_left_is_on_the_left_and_each_hemisphere_faces_outward(atlas):
    top, left, right = (Slot(view, 0, 0).project(atlas.regions) for view in ("top", "left", "right"))
    assert (top[:3, 0] < 0).all() and (top[3:, 0] > 0).all()
    assert np.isnan(left[3:]).all() and np.isnan(right[:3]).all()
    back, front = 0, 2
    assert top[front, 1] > top[back, 1]
    assert left[front, 0] < left[back, 0] and right[front + 3, 0] > right[back + 3, 0]


def test_the_letters_say_which_side_is_which():
    figure, ((left, top, right),) = glass_grid("", [""], THREE_VIEWS, 1)
    (marks,) = figure.select_traces({"name": "sides"})
    assert marks.text == ("L", "L", "R", "R")
    assert marks.x[0] < left.x < marks.x[1] < top.x < marks.x[2] < right.x < marks.x[3]
