"""What a slide is, and what every slide of a talk keeps off the screen."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import plotly.graph_objects as go


class Frame(NamedTuple):
    """One moment of a slide, with the words on its button."""

    figure: go.Figure
    label: str = ""


class Slide(NamedTuple):
    """All its text is plain.

    Its frames follow one another in a ``loop`` or ``once``, their dots gliding to their new places; or ``cut`` from one
    to the next in a loop; or ``turn`` in three dimensions.
    """

    headline: str
    remark: str
    frames: Sequence[Frame]
    motion: Literal["loop", "once", "cut", "turn"] = "once"


class Unsupported(Exception):
    """A run cannot fill a slide. The message tells the speaker why."""


def without_hover(figure: go.Figure) -> go.Figure:
    """Hover text may name a participant, and a stray pointer should open nothing on a projector."""
    for trace in figure.data:
        trace.update(hovertext=None, customdata=None, hovertemplate=None, hoverinfo="skip")
    return figure
