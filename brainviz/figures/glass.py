"""A grid of glass brains on one pair of axes, and where a point of MNI space falls in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.outlines import Drawing, outline
from brainviz.figures.theme import BRAIN_FILL, BRAIN_FOLDS, BRAIN_OUTLINE, MUTED, new_figure, plain

#: ``side`` looks through both hemispheres; ``left`` and ``right`` show one each.
View = Literal["left", "right", "side", "top"]

THREE_VIEWS: tuple[View, ...] = ("left", "top", "right")
TWO_VIEWS: tuple[View, ...] = ("side", "top")
ONE_VIEW: tuple[View, ...] = ("top",)

# In millimetres.
_WIDTH = {"side": 194.0, "top": 154.0}
_CENTRE = {"side": (-15.3, 5.5), "top": (1.0, -16.4)}
_HEIGHT, _HEADING, _GUTTER = 188.0, 54.0, 16.0


@dataclass(frozen=True)
class Slot:
    """One view of one brain, centred on ``(x, y)``."""

    view: View
    x: float
    y: float

    @property
    def drawing(self) -> Drawing:
        return _drawing(self.view)

    def place(self, points: np.ndarray) -> np.ndarray:
        """(points, 2) of the view's own MNI axes to the figure's."""
        mirror = (-1, 1) if self.view == "left" else (1, 1)
        return (points - _CENTRE[self.drawing]) * mirror + (self.x, self.y)

    def project(self, regions: pd.DataFrame) -> np.ndarray:
        """(regions, 2) positions in the figure, NaN for a region in the hemisphere that this view leaves out."""
        return self.project_points(regions[["x", "y", "z"]].to_numpy(float))

    def project_points(self, coordinates: np.ndarray) -> np.ndarray:
        points = self.place(coordinates[:, :2] if self.view == "top" else coordinates[:, 1:])
        if self.view in ("left", "right"):
            points[coordinates[:, 0] > 0 if self.view == "left" else coordinates[:, 0] < 0] = np.nan
        return points


def glass_grid(
    title: str, headings: Sequence[str], views: Sequence[View], columns: int
) -> tuple[go.Figure, list[list[Slot]]]:
    """An empty brain under each heading (Plotly HTML, up to two lines), and each brain's slots."""
    widths = np.array([_WIDTH[_drawing(view)] for view in views])
    centres = widths.cumsum() - widths / 2
    gutter = _GUTTER * len(views)
    pitch = widths.sum() + gutter
    brains, labels = [], []
    for index, heading in enumerate(headings):
        row, column = divmod(index, columns)
        left, middle = column * pitch, -row * (_HEIGHT + _HEADING)
        brains.append([Slot(view, left + centre, middle) for view, centre in zip(views, centres, strict=True)])
        if heading:
            labels.append(
                {"text": heading, "x": left + widths.sum() / 2, "y": middle + _HEIGHT / 2, "yanchor": "bottom"}
            )
    slots = [slot for brain in brains for slot in brain]
    rows = ceil(len(headings) / columns)
    top = _HEIGHT / 2 + (_HEADING * (0.8 if rows > 1 else 0.5) if labels else 0)
    bottom = -(rows - 1) * (_HEIGHT + _HEADING) - _HEIGHT / 2
    # Constraining the range instead would shrink the brains a little more at each resize.
    axis = {"visible": False, "constrain": "domain"}
    figure = new_figure(
        title,
        xaxis=axis | {"range": (0, columns * pitch - gutter)},
        yaxis=axis | {"range": (bottom, top), "scaleanchor": "x"},
        annotations=labels,
    )
    silhouettes = np.concatenate([slot.place(outline(slot.drawing).silhouette) for slot in slots])
    folds = np.concatenate([slot.place(outline(slot.drawing).folds) for slot in slots])
    figure.add_trace(strokes(silhouettes, BRAIN_OUTLINE, 1.5).update(fill="toself", fillcolor=BRAIN_FILL))
    figure.add_trace(strokes(folds, BRAIN_FOLDS, 1))
    return figure.add_trace(_side_marks(slots)), brains


def strokes(points: np.ndarray, colour: str, width: float, name: str | None = None) -> go.Scatter:
    """Lines through (points, 2), broken at each row of NaN."""
    x, y = points.astype(np.float32).T
    line = {"color": colour, "width": width}
    return go.Scatter(x=x, y=y, mode="lines", line=line, name=name, hoverinfo="skip", showlegend=False)


def in_slots(regions: pd.DataFrame, slots: Sequence[Slot]) -> pd.DataFrame:
    """The regions once for each slot that shows them, at ``across`` and ``up`` in the figure."""
    placed = [regions.assign(across=at[:, 0], up=at[:, 1]) for at in (slot.project(regions) for slot in slots)]
    return pd.concat(placed, ignore_index=True).dropna(subset="across")


def region_hover(regions: pd.DataFrame) -> list[str]:
    """Each region's plain name over its atlas label and network."""
    return [
        f"<b>{plain(name)}</b><br>{plain(' · '.join(filter(None, (label, network))))}"
        for name, label, network in zip(regions["name"], regions["atlas_label"], regions["network"], strict=True)
    ]


def _drawing(view: View) -> Drawing:
    return "top" if view == "top" else "side"


def _side_marks(slots: Sequence[Slot]) -> go.Scatter:
    """One trace, which the browser draws much sooner than an annotation for each letter."""
    marks = {"top": [("L", -62, 78), ("R", 62, 78)], "left": [("L", -76, 66)], "right": [("R", 76, 66)], "side": []}
    placed = [(slot.x + x, slot.y + y, text) for slot in slots for text, x, y in marks[slot.view]]
    x, y, text = ([mark[part] for mark in placed] for part in range(3))
    font = {"size": 13, "color": MUTED, "weight": 600}
    return go.Scatter(x=x, y=y, text=text, mode="text", textfont=font, name="sides", hoverinfo="skip", showlegend=False)
