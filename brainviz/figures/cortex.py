"""Flat pictures of the inflated fsaverage5 cortex. They need no WebGL, and are drawn without importing nilearn."""

from base64 import b64encode
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import distribution
from io import BytesIO
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage, sparse

from brainviz.atlas.surface import vertex_regions

Hemisphere = Literal["left", "right"]
Face = Literal["lateral", "medial"]

#: Of one view, in pixels.
WIDTH, HEIGHT = 600, 430
OUTSIDE = -1
_MARGIN = 14
_LIGHT = np.array([0.0, 0.42, 0.91])
_LEAST_PIXELS = 40
_SHADE_STEP = 3


@dataclass(frozen=True)
class Picture:
    """One view. Its arrays are (HEIGHT, WIDTH), with the top row first."""

    #: From 1, with 0 for the medial wall and `OUTSIDE` around the brain.
    region: np.ndarray
    #: From 0 to 1: the lighting, the sulci and the regions' borders.
    shade: np.ndarray
    #: (visible regions, 3): each one's number, and the column and row of its innermost pixel.
    centres: np.ndarray

    def painted(self, colours: np.ndarray) -> str:
        """A PNG in flat ``colours``, (1 + regions, 3) from the medial wall's on, and clear around the brain."""
        return _png(self.region + 1, np.vstack([(255, 255, 255), colours]), transparency=0)

    @cached_property
    def shading(self) -> str:
        """A PNG of translucent black to lay over `painted`."""
        darkness = ((1 - self.shade) * 255 / _SHADE_STEP).round()
        opacities = bytes(range(0, 256, _SHADE_STEP))
        return _png(darkness, np.zeros((len(opacities), 3)), transparency=opacities)


def _png(indices: np.ndarray, palette: np.ndarray, transparency: int | bytes) -> str:
    image, file = Image.fromarray(indices.astype(np.uint8)), BytesIO()
    image.putpalette(palette.astype(np.uint8).tobytes())
    image.save(file, "PNG", transparency=transparency)
    return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"


@cache
def picture(atlas_name: str, hemisphere: Hemisphere, face: Face) -> Picture:
    """Raises ValueError for an atlas that `vertex_regions` does not have."""
    labels = vertex_regions(atlas_name)
    if labels is None:
        raise ValueError(f"The atlas {atlas_name} has no surface.")
    labels = np.split(labels, 2)[hemisphere == "right"]
    (vertices, triangles), (depth,) = read_surface(f"infl_{hemisphere}"), read_surface(f"sulc_{hemisphere}")
    side = -1 if (hemisphere == "left") == (face == "lateral") else 1
    points = vertices[:, [1, 2, 0]] * (side, 1, side)  # rightward, upward and toward the viewer
    normals = np.cross(*(points[triangles[:, corner]] - points[triangles[:, 0]] for corner in (1, 2)))
    inside, corners, weights = _rasterise(points, triangles[normals[:, 2] > 0])

    ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    neighbours = sparse.csr_array((np.ones(triangles.size), ends))
    # Each vertex votes with its neighbours, which rounds off the mesh's jagged borders.
    votes = (neighbours @ np.eye(labels.max() + 1)[labels]) + 2 * np.eye(labels.max() + 1)[labels]
    candidates = labels[corners]
    support = np.einsum("pc,pcl->pl", weights, votes[corners[:, :, None], candidates[:, None, :]])
    region = np.full(inside.shape, OUTSIDE, dtype=np.int16)
    region[inside] = candidates[np.arange(len(support)), support.argmax(axis=1)]

    facing = np.stack([np.bincount(ends[0], part.repeat(3)) for part in normals.T], axis=1)
    light = (facing @ _LIGHT / np.linalg.norm(facing, axis=1)).clip(0, 1)
    brightness = (0.7 + 0.3 * light) * (0.975 - 0.025 * np.tanh(3 * depth))
    shade = np.ones(inside.shape, dtype=np.float32)
    shade[inside] = (brightness[corners] * weights).sum(axis=1)
    border = ndimage.grey_dilation(region, size=2) != ndimage.grey_erosion(region, size=2)
    shade *= 1 - 0.24 * ndimage.gaussian_filter(border.astype(np.float32), 0.7)
    return Picture(region, shade, _centres(region, border))


def read_surface(name: str) -> list[np.ndarray]:
    from nibabel.gifti import GiftiImage

    file = distribution("nilearn").locate_file(f"nilearn/datasets/data/fsaverage5/{name}.gii.gz")
    return [np.asarray(array.data) for array in GiftiImage.from_filename(str(file)).darrays]


def _rasterise(points: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which pixels the mesh covers, and for each of those the nearest triangle's corners and their weights."""
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    size = np.array([WIDTH, HEIGHT])
    flat = (points[:, :2] - (low + high) / 2) * ((size - 2 * _MARGIN) / (high - low)).min() * (1, -1) + size / 2
    triangles = triangles[points[triangles, 2].mean(axis=1).argsort()]
    canvas = Image.new("I", (WIDTH, HEIGHT), OUTSIDE)
    draw = ImageDraw.Draw(canvas)
    for index, outline in enumerate(flat[triangles].round().reshape(-1, 6).tolist()):
        draw.polygon(outline, fill=index)
    nearest = np.asarray(canvas)
    inside = nearest != OUTSIDE
    corners = triangles[nearest[inside]]
    spokes = flat[corners] - np.argwhere(inside)[:, None, ::-1]
    first, second = np.roll(spokes, -1, axis=1), np.roll(spokes, -2, axis=1)
    areas = (first[..., 1] * second[..., 0] - first[..., 0] * second[..., 1]).clip(min=1e-9)
    return inside, corners, areas / areas.sum(axis=1, keepdims=True)


def _centres(region: np.ndarray, border: np.ndarray) -> np.ndarray:
    room, rows = ndimage.distance_transform_edt(~border), []
    for number, box in enumerate(ndimage.find_objects(region), start=1):
        if box and (own := region[box] == number).sum() >= _LEAST_PIXELS:
            row, column = np.unravel_index((room[box] * own).argmax(), own.shape)
            rows.append((number, box[1].start + column, box[0].start + row))
    return np.array(rows)
