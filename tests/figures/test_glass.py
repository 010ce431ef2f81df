import numpy as np
import pytest
from scipy.spatial import ConvexHull, Delaunay

from brainviz.atlas import ATLASES, load_atlas
from brainviz.figures.glass import Slot
from brainviz.figures.outlines import outline


@pytest.mark.parametrize("name", ATLASES)
@pytest.mark.parametrize("view", ["left", "right", "side", "top"])
def test_the_regions_fill_the_outline_and_stay_inside_it(name, view):
    slot = Slot(view, 300, -200)
    edge, points = slot.place(outline(slot.drawing).silhouette), slot.project(load_atlas(name).regions)
    edge, points = edge[~np.isnan(edge[:, 0])], points[~np.isnan(points[:, 0])]
    assert (Delaunay(edge).find_simplex(points) >= 0).all()
    assert ConvexHull(points).volume > 0.5 * ConvexHull(edge).volume


def test_left_is_on_the_left_and_each_hemisphere_faces_outward(atlas):
    top, left, right = (Slot(view, 0, 0).project(atlas.regions) for view in ("top", "left", "right"))
    assert (top[:3, 0] < 0).all() and (top[3:, 0] > 0).all()
    assert np.isnan(left[3:]).all() and np.isnan(right[:3]).all()
    back, front = 0, 2
    assert top[front, 1] > top[back, 1]
    assert left[front, 0] < left[back, 0] and right[front + 3, 0] > right[back + 3, 0]
