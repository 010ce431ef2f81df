"""The two-dimensional manifold of structural connectomes, with new people on it."""

import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.theme import INK, new_figure, plain, stage_colours

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "x")
_MOST_LABELS = 8


def manifold_map(
    coordinates: pd.DataFrame, stages: list[str], new: pd.DataFrame | None = None, *, training: bool = False
) -> go.Figure:
    """Every scan by diagnosis, under each stage's mean ± SD on the first component.

    ``new`` is what `brainviz.predict` returns. ``training`` draws the paper's picture, from one model that has seen the
    end stages; new people are placed in the held-out frame, so it leaves them out.
    """
    x, y = ("pc1_training", "pc2_training") if training else ("pc1", "pc2")
    figure = new_figure(
        "Training positions (the paper's picture)" if training else "Held-out positions",
        xaxis={"title": plain(f"PC1 ({stages[0]} → {stages[-1]})"), "showline": True},
        yaxis={"title": "PC2", "domain": (0, 0.83), "showline": True},
        yaxis2={"domain": (0.86, 1), "visible": False, "range": (len(stages) - 0.4, -0.6)},
    )
    colours = stage_colours(stages, sorted(coordinates["diagnosis"].unique()))
    size = 12 if len(coordinates) <= 250 else 7
    for index, (diagnosis, colour) in enumerate(colours.items()):
        rows = coordinates[coordinates["diagnosis"] == diagnosis]
        if rows.empty:
            continue
        name = plain(diagnosis or "No diagnosis")
        marker = {"color": colour, "symbol": _SYMBOLS[index % len(_SYMBOLS)], "line": {"color": "white", "width": 1}}
        figure.add_scatter(
            x=rows[x],
            y=rows[y],
            name=f"{name} ({len(rows)})",
            legendgroup=name,
            mode="markers",
            marker=marker | {"size": size, "opacity": 0.85},
            hovertext=[
                f"<b>{plain(person)}</b><br>Diagnosis: {name}<br>Held-out stage: {plain(stage)}"
                for person, stage in zip(rows["participant_id"], rows["stage"], strict=True)
            ],
            hoverinfo="text",
        )
        if diagnosis in stages:
            figure.add_scatter(
                x=[rows[x].mean()],
                y=[index],
                yaxis="y2",
                error_x={"array": [rows[x].std()], "width": 0, "thickness": 3, "color": colour},
                legendgroup=name,
                showlegend=False,
                mode="markers",
                marker=marker | {"size": 11},
                hovertext=f"<b>{name}</b><br>PC1 {rows[x].mean():.2f} ± {rows[x].std():.2f} (mean ± SD)",
                hoverinfo="text",
            )
    if new is not None and not training:
        _draw_new(figure, new.dropna(subset="pc1"))
    return figure


def _draw_new(figure: go.Figure, new: pd.DataFrame) -> None:
    names = [plain(person) for person in new["participant_id"]]
    figure.add_scatter(
        x=new["pc1"],
        y=new["pc2"],
        name="New",
        mode="markers+text" if len(new) <= _MOST_LABELS else "markers",
        text=names,
        textposition="top center",
        textfont={"size": 13, "weight": 600, "shadow": "0 0 3px white, 0 0 3px white, 0 0 3px white"},
        cliponaxis=False,
        marker={"symbol": "star", "size": 22, "color": INK, "line": {"color": "white", "width": 1.5}},
        hovertext=[
            f"<b>{name}</b><br>Stage: {plain(stage or 'withheld')}"
            for name, stage in zip(names, new["stage"].fillna(""), strict=True)
        ],
        hoverinfo="text",
    )
