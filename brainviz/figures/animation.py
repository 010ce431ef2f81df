"""Timesteps that take turns in one figure. The browser has them all, so playing asks nothing of the server."""

from collections.abc import Sequence

import plotly.graph_objects as go

from brainviz.figures.theme import ACCENT, FAINT, GRID, MUTED, ON_PALE

_MILLISECONDS = 1100


def play_in_turn(
    figure: go.Figure, turns: Sequence[Sequence[go.Scatter]], labels: Sequence[str], headings: Sequence[str]
) -> None:
    """Add each turn's traces, a Play button and a slider. A turn's heading goes in the figure's first annotation."""
    owners = [index for index, traces in enumerate(turns) for _ in traces]
    places = list(range(len(figure.data), len(figure.data) + len(owners)))
    for index, traces in enumerate(turns):
        for trace in traces:
            trace.visible = index == 0
    figure.add_traces([trace for traces in turns for trace in traces])
    figure.frames = [
        {
            "name": label,
            "traces": places,
            "data": [{"visible": owner == index} for owner in owners],
            "layout": {"annotations": [{"text": heading}]},
        }
        for index, (label, heading) in enumerate(zip(labels, headings, strict=True))
    ]

    def show(names: Sequence[str], milliseconds: int) -> dict[str, object]:
        how = {"mode": "immediate", "frame": {"duration": milliseconds}, "transition": {"duration": 0}}
        return {"method": "animate", "args": [list(names), how]}

    below = {"y": 0, "yanchor": "top", "xanchor": "left"}
    # Plotly gives a button a pale fill under the pointer, so this one is pale in both themes.
    button = {
        "type": "buttons",
        "x": 0.16,
        "pad": {"t": 4},
        "bgcolor": "#dfe8fb",
        "borderwidth": 0,
        "showactive": False,
    }
    slider = {"x": 0.25, "len": 0.58, "pad": {"t": 6}, "currentvalue": {"visible": False}, "minorticklen": 0}
    colours = {"bgcolor": GRID, "bordercolor": FAINT, "activebgcolor": ACCENT, "tickcolor": FAINT}
    play = {"buttons": [show(labels, _MILLISECONDS) | {"label": "<b>Play</b>"}], "font": {"color": ON_PALE}}
    steps = {"steps": [show([label], 0) | {"label": label} for label in labels], "font": {"color": MUTED}}
    figure.update_layout(updatemenus=[below | button | play], sliders=[below | slider | colours | steps], margin_b=104)
