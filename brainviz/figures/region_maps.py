"""A value for every region, on the cortical surface, or on a glass brain where the atlas has no surface."""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.atlas import Atlas
from brainviz.atlas.surface import vertex_regions
from brainviz.figures.cortex import HEIGHT, WIDTH, Face, Hemisphere, picture
from brainviz.figures.glass import TWO_VIEWS, glass_grid, in_slots, region_hover
from brainviz.figures.theme import IMPORTANCE_SCALE, MUTED, colour_bar, new_figure

_NEUTRAL = "#f7f6f2"
_RISING = (_NEUTRAL, "#f9f3de", *IMPORTANCE_SCALE)
_SIGNED = ("#0b3c78", "#2f7fc1", "#9ccbe8", _NEUTRAL, "#f8b98c", "#dd5a32", "#8a1a12")
_WALL = (214, 218, 225)
_ROW: list[list[tuple[Hemisphere, Face]]] = [
    [("left", "lateral"), ("left", "medial"), ("right", "medial"), ("right", "lateral")]
]
_SQUARE = [[_ROW[0][0], _ROW[0][3]], [_ROW[0][1], _ROW[0][2]]]
#: In the pictures' pixels: the room for a heading above a map, and for the name of a view under it.
_HEADING, _CAPTION = 62, 56


class Scale(NamedTuple):
    """The column to colour by, its name, and the values at the two ends. One that starts below 0 has two hues."""

    column: str
    title: str
    low: float
    high: float
    style: str = ".2f"

    @property
    def colours(self) -> tuple[str, ...]:
        return _SIGNED if self.low < 0 else _RISING

    def rgb(self, values: np.ndarray) -> np.ndarray:
        stops = np.array([list(bytes.fromhex(colour[1:])) for colour in self.colours])
        at = np.linspace(self.low, self.high, len(stops))
        return np.column_stack([np.interp(values, at, channel) for channel in stops.T])


def region_maps(title: str, maps: Mapping[str, pd.DataFrame], atlas: Atlas, scale: Scale) -> go.Figure:
    """Under each heading (Plotly HTML), a table of every ``region`` with its ``rank`` and the scale's column."""
    tables = {
        heading: atlas.regions.merge(table[["region", "rank", scale.column]], on="region")
        for heading, table in maps.items()
    }
    draw = _on_glass if vertex_regions(atlas.name) is None else _on_cortex
    figure, dots, marker = draw(title, tables, atlas, scale)
    figure.add_scatter(
        name="regions",
        x=dots["across"],
        y=dots["up"],
        mode="markers",
        hovertext=[
            f"{region}<br>{scale.title}: {value:{scale.style}}, rank {rank}"
            for region, value, rank in zip(region_hover(dots), dots[scale.column], dots["rank"], strict=True)
        ],
        hoverinfo="text",
        showlegend=False,
        marker=marker | {"color": dots[scale.column], "coloraxis": "coloraxis"},
    )
    bar = colour_bar(scale.title) | {"tickformat": "~%" if scale.style.endswith("%") else "~g"}
    colours = {"colorscale": scale.colours, "cmin": scale.low, "cmax": scale.high, "colorbar": bar}
    return figure.update_layout(coloraxis=colours, margin_b=54, hoverdistance=30)


def prepare_pictures(atlas: Atlas) -> None:
    """Do now what would hold up an atlas's first `region_maps`."""
    if vertex_regions(atlas.name) is not None:
        for view in _ROW[0]:
            picture(atlas.name, *view)


def _on_glass(
    title: str, tables: Mapping[str, pd.DataFrame], atlas: Atlas, scale: Scale
) -> tuple[go.Figure, pd.DataFrame, dict[str, object]]:
    figure, brains = glass_grid(title, list(tables), TWO_VIEWS, min(len(tables), 2))
    dots = pd.concat(in_slots(table, slots) for table, slots in zip(tables.values(), brains, strict=True))
    values, start = dots[scale.column].clip(scale.low, scale.high), max(scale.low, 0)
    dots = dots.assign(strength=(values.abs() - start) / (scale.high - start)).sort_values("strength")
    line = {"color": "rgba(23,33,47,0.3)", "width": 0.6}
    return figure, dots, {"size": 4 + 17 * dots["strength"].to_numpy() ** 1.6, "opacity": 1, "line": line}


def _on_cortex(
    title: str, tables: Mapping[str, pd.DataFrame], atlas: Atlas, scale: Scale
) -> tuple[go.Figure, pd.DataFrame, dict[str, object]]:
    """A lone map has its four views in a square, and several take a row each. Invisible dots carry the hover."""
    views = _SQUARE if len(tables) == 1 else _ROW
    columns = 1 if len(tables) <= 3 else 2
    heading_room = _HEADING * any(tables)
    width, pitch = WIDTH * len(views[0]), heading_room + (HEIGHT + _CAPTION) * len(views)
    axis = {"visible": False, "constrain": "domain"}
    figure = new_figure(
        title,
        xaxis=axis | {"range": (0, width * columns)},
        yaxis=axis | {"range": (-pitch * ceil(len(tables) / columns), 0), "scaleanchor": "x"},
    )
    dots, images, words = [], [], []
    for index, (heading, table) in enumerate(tables.items()):
        left, top = index % columns * width, -(index // columns) * pitch - heading_room
        if heading:
            words.append({"text": heading, "x": left + width / 2, "y": top + heading_room / 2, "font": {"size": 15}})
        colours = np.vstack([_WALL, scale.rgb(table[scale.column].to_numpy())])
        for row, column in np.ndindex(len(views), len(views[0])):
            hemisphere, face = views[row][column]
            view, x, y = picture(atlas.name, hemisphere, face), left + column * WIDTH, top - row * (HEIGHT + _CAPTION)
            place = {"xref": "x", "yref": "y", "x": x, "y": y, "sizex": WIDTH, "sizey": HEIGHT, "layer": "below"}
            # Of two images in the very same place, Plotly draws only one.
            images += [place | {"source": view.painted(colours)}, place | {"source": view.shading, "x": x + 0.01}]
            caption = {"x": x + WIDTH / 2, "y": y - HEIGHT - _CAPTION / 3, "font": {"size": 12, "color": MUTED}}
            words.append(caption | {"text": f"<b>{hemisphere.capitalize()}</b> {face}"})
            region, across, down = view.centres.T
            dots.append(table.iloc[region - 1].assign(across=x + across, up=y - down))
    figure.layout.images, figure.layout.annotations = images, words
    return figure, pd.concat(dots), {"size": 10, "opacity": 0, "maxdisplayed": 1}
