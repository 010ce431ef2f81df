"""The one visual language: colours, type, the simulated mark, and text that stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from brainviz.atlas import NETWORKS
from brainviz.cohort.diagnoses import canonical

INK = "#17212f"
MUTED = "#5b6676"
FAINT = "#aab3c0"
GRID = "#e9edf2"
WASH = "#f4f6f9"
ACCENT = "#2b4c9b"
CAUTION = "#9a5b00"
FONT = '"Source Sans", "Source Sans Pro", "Helvetica Neue", Arial, sans-serif'

# Okabe and Ito's colours, which people with any common colour blindness tell apart.
BLUE, AMBER, VERMILION, GREEN, PINK, SKY = "#0072b2", "#e69f00", "#c8431b", "#009e73", "#cc79a7", "#56b4e9"
#: Label 0, then label 1.
CLASS_COLOURS = (BLUE, VERMILION)
#: Sequential scales that darken steadily, so they also read in grey.
IMPORTANCE_SCALE = ("#fde9a9", "#fbb65c", "#ee7440", "#c93a55", "#862167", "#3b1160")
T_SCALE = ("#fdd9b5", "#fba56b", "#ea6140", "#bd2328", "#6d0a1a")

#: Yeo's colours. The limbic cream is deepened, as the original vanishes on white.
YEO_COLOURS = {
    "VIS": "#781286",
    "SMN": "#4682b4",
    "DAN": "#00760e",
    "VAN": "#c43afa",
    "LIM": "#aec455",
    "CON": "#e69422",
    "DMN": "#cd3e4e",
}
BETWEEN_NETWORKS = "#7d8795"
SIMULATED_MARK = "Simulated data"
#: Beyond this, points are drawn by WebGL, and are a bitmap in a saved SVG.
MOST_VECTOR_POINTS = 2000

#: Text on a pale cell or patch, which stays dark in the dark theme.
ON_PALE = "#18222f"
BRAIN_FILL, BRAIN_FOLDS, BRAIN_OUTLINE = "#f4f6fa", "#cfd5de", "#8792a2"
_MARK_FILL = "#fdf3dc"

DARK_PAPER = "#0f1623"
#: What the dark theme draws in place of each colour that would not show there. White shapes become `DARK_PAPER`.
ON_DARK = {
    INK: "#e8edf5",
    MUTED: "#a5b0c2",
    FAINT: "#66738a",
    GRID: "#232d40",
    WASH: "#1a2335",
    ACCENT: "#8fb0f7",
    CAUTION: "#f2bd62",
    BLUE: "#2f9be0",
    VERMILION: "#f0683c",
    BRAIN_FILL: "#1f293d",
    BRAIN_FOLDS: "#3d4a63",
    BETWEEN_NETWORKS: "#a3aebf",
    YEO_COLOURS["VIS"]: "#9a3aa8",
    YEO_COLOURS["DAN"]: "#1f9d34",
    YEO_COLOURS["VAN"]: "#d98bff",
    _MARK_FILL: "#3a2c10",
    "#6f4e9c": "#a585d6",
    "#8c613c": "#b98a60",
    "#3d5a5b": "#7aa3a5",
    "#1f3b73": "#6f8fd0",
}

_STAGE_COLOURS = {"HC": GREEN, "SCI": BLUE, "MCI": AMBER, "AD": VERMILION}
_SPARE = (GREEN, PINK, SKY, "#6f4e9c", "#8c613c", "#3d5a5b", "#b5a300", "#e0607e", "#1f3b73", "#7fb069")
_TEXT = {"family": FONT, "size": 14, "color": INK}
_AXIS = {
    "gridcolor": GRID,
    "linecolor": FAINT,
    "zeroline": False,
    "ticks": "",
    "ticklabelstandoff": 4,
    "fixedrange": True,
    "automargin": True,
    "tickfont": {"color": MUTED},
    "title": {"font": {"size": 14, "color": MUTED}, "standoff": 8},
}
_TEMPLATE = go.layout.Template(
    layout={
        "font": _TEXT,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": FAINT, "align": "left", "font": _TEXT},
        "annotationdefaults": {"showarrow": False},
    }
)


def plain(text: object) -> str:
    """Text that Plotly draws as it is, and not as HTML. Never put the result in a ``hovertemplate``."""
    return escape(str(text), quote=False)


def new_figure(title: str, **layout: Any) -> go.Figure:
    """An empty figure in the house style, with its legend along the bottom. ``title`` is plain text."""
    figure = go.Figure(
        layout={
            "template": _TEMPLATE,
            "paper_bgcolor": "white",
            "plot_bgcolor": "white",
            "title": {
                "text": plain(title),
                "font": {"size": 17, "weight": 600},
                "x": 0,
                "y": 1,
                "yanchor": "top",
                "pad": {"t": 8, "l": 2},
            },
            "margin": {"l": 4, "r": 4, "t": 40, "b": 4},
            "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        }
    )
    return figure.update_layout(**layout)


def mark_simulated(figure: go.Figure) -> go.Figure:
    """Draw the mark in the figure's top right corner, so that it survives a paste into slides."""
    margin = figure.layout.margin
    return figure.add_annotation(
        text=SIMULATED_MARK,
        xref="paper",
        yref="paper",
        x=1,
        y=1,
        xanchor="right",
        yanchor="top",
        xshift=margin.r - 2,
        yshift=margin.t - 4,
        font={"size": 12, "color": CAUTION},
        bgcolor=_MARK_FILL,
        borderpad=3,
    )


def colour_bar(title: str, below: bool = True) -> dict[str, Any]:
    """A slim colour bar: ``below``, in a bottom margin of 50 pixels, or else in a right margin of 70."""
    bar = {
        "title": {"text": title, "side": "top", "font": {"size": 13, "color": MUTED}},
        "tickfont": {"size": 12, "color": MUTED},
        "thickness": 9,
        "len": 240,
        "lenmode": "pixels",
        "outlinewidth": 0,
    }
    if below:
        return bar | {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom", "ypad": 2}
    return bar | {"x": 1, "xref": "container", "xanchor": "right", "xpad": 2}


def share(index: int, count: int, gap: float) -> tuple[float, float]:
    """The domain of one of ``count`` equal panels."""
    size = (1 - gap * (count - 1)) / count
    return index * (size + gap), min(index * (size + gap) + size, 1)


def r_text(r: float) -> str:
    return f"r = {r:z.2f}".replace("-", "−")


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def network_name(network: str) -> str:
    return NETWORKS.get(network, network)


def network_colours(networks: Iterable[str]) -> dict[str, str]:
    spare = cycle(_SPARE)
    return {network: YEO_COLOURS.get(network) or next(spare) for network in networks}


def stage_colours(stages: Sequence[str], others: Iterable[str] = ()) -> dict[str, str]:
    """A standard diagnosis always has the same colour. Other stages run from blue through amber to vermilion."""
    labels = list(dict.fromkeys([*stages, *others]))
    colours = {label: _STAGE_COLOURS[canonical(label)] for label in labels if canonical(label) in _STAGE_COLOURS}
    by_place = dict.fromkeys(stages, AMBER) | ({stages[0]: BLUE, stages[-1]: VERMILION} if stages else {})
    spare = cycle([colour for colour in _SPARE if colour not in colours.values()])
    for label in labels:
        if label not in colours:
            wanted = by_place.get(label)
            colours[label] = wanted if wanted and wanted not in colours.values() else next(spare)
    return {label: colours[label] for label in labels}


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
