"""The two-dimensional manifold of structural connectomes: one picture with new people on it, or several in a row."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.theme import (
    FAINT,
    GREEN,
    IMPORTANCE_SCALE,
    INK,
    MOST_VECTOR_POINTS,
    MUTED,
    PINK,
    SKY,
    colour_bar,
    new_figure,
    plain,
    share,
    stage_colours,
    translucent,
)

#: The columns of coordinates.tsv that can colour the points.
COLOUR_BY = {"diagnosis": "Diagnosis", "stage": "Stage", "sex": "Sex", "age": "Age", "site": "Site", "mmse": "MMSE"}
_COLOURED = {"stage": ", by the stage given", "sex": ", by sex", "site": ", by site"}
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "x")
#: Sexes and sites keep clear of the stages' colours.
_OTHER_COLOURS = ("#6f4e9c", GREEN, PINK, "#8c613c", SKY, "#3d5a5b", "#b5a300")
_MOST_LABELS, _MOST_WHISKERS = 6, 30
#: The share of PC1's span that a letter takes.
_LETTER = 0.012
_MOST_LARGE_POINTS = 250
_CROWDED = 4  # the size of points that WebGL draws
_HALO = "0 0 3px white, 0 0 3px white, 0 0 3px white"
_RIM = {"color": "white", "width": 1}
_QUIET = {"showlegend": False, "hoverinfo": "skip"}


class _Axes(NamedTuple):
    """A panel's axes: PC1, PC2, and the height of the Gaussians above them."""

    x: str
    y: str
    density: str


def manifold_map(
    coordinates: pd.DataFrame,
    stages: list[str],
    new: pd.DataFrame | None = None,
    *,
    training: bool = False,
    colour: str = "diagnosis",
    paths: bool = True,
    gaussians: pd.DataFrame | None = None,
) -> go.Figure:
    """Every scan, coloured by one of `COLOUR_BY`, under each stage's Gaussian on the first component.

    ``new`` is what `brainviz.predict` returns. ``training`` draws the paper's picture, from one model that has seen the
    end stages; new people are placed in the held-out frame, so it leaves them out. A point's ``customdata`` is its
    place in ``coordinates``, with ``new`` counted on from there. ``gaussians`` is stages.tsv, for a run without scans.
    """
    scans = _positions(coordinates, training)
    new = None if new is None or training else new.assign(row=len(scans) + np.arange(len(new))).dropna(subset="pc1")
    figure = new_figure(picture_name(training) + _COLOURED.get(colour, "") if len(scans) else "The stages on PC1")
    axes = _add_panel(figure, 0, 1, f"PC1 ({stages[0]} → {stages[-1]})")
    _draw_gaussians(figure, axes, scans, stages, named=True, given=gaussians)
    if paths:
        _draw_paths(figure, axes, scans, translucent(MUTED, 0.5))
    size = 12 if len(scans) <= _MOST_LARGE_POINTS else 7 if len(scans) <= MOST_VECTOR_POINTS else _CROWDED
    if pd.api.types.is_numeric_dtype(scans[colour]):
        _draw_graded(figure, axes, scans, colour, size)
    else:
        _draw_groups(figure, axes, scans, colour, stages, size, counted=True)
    if new is not None:
        if paths:
            _draw_paths(figure, axes, new, INK)
        _draw_new(figure, new)
    elif scans.empty:
        figure.update_layout(yaxis_visible=False, yaxis2_domain=(0, 1))
    return figure


def manifold_row(title: str, pictures: Mapping[str, pd.DataFrame], stages: list[str], training: bool) -> go.Figure:
    """Pictures side by side, each under its heading (Plotly HTML, up to two lines) and on axes of its own."""
    figure = new_figure(title, margin_t=86)
    for index, (heading, coordinates) in enumerate(pictures.items()):
        scans, axes = (
            _positions(coordinates, training),
            _add_panel(figure, index, len(pictures), f"PC1 (→ {stages[-1]})"),
        )
        _draw_gaussians(figure, axes, scans, stages)
        _draw_groups(figure, axes, scans, "diagnosis", stages, 9 if len(scans) <= _MOST_LARGE_POINTS else 5)
        place = {"xref": f"{axes.x} domain", "x": 0.5, "yref": "paper", "y": 1, "yanchor": "bottom"}
        figure.add_annotation(text=heading, **place, font_size=15)
    return figure


def picture_name(training: bool) -> str:
    return "Training positions (the paper's picture)" if training else "Held-out positions"


def colour_choices(coordinates: pd.DataFrame) -> dict[str, str]:
    """Those of `COLOUR_BY` in which this cohort's people differ."""
    known = coordinates[list(COLOUR_BY)].replace("", None).nunique()
    return {column: name for column, name in COLOUR_BY.items() if column == "diagnosis" or known[column] > 1}


def _positions(coordinates: pd.DataFrame, training: bool) -> pd.DataFrame:
    scans = coordinates.assign(row=np.arange(len(coordinates)))
    return scans.assign(pc1=scans["pc1_training"], pc2=scans["pc2_training"]) if training else scans


def _add_panel(figure: go.Figure, index: int, count: int, title: str) -> _Axes:
    x, y, density = (str(number) if number > 1 else "" for number in (index + 1, 2 * index + 1, 2 * index + 2))
    across = {"title": plain(title), "domain": share(index, count, 0.055)}
    up = {"title": None if index else "PC2", "domain": (0, 0.75), "nticks": 7}
    figure.layout[f"xaxis{x}"] = across | {"anchor": f"y{y}", "showline": True, "showgrid": False}
    figure.layout[f"yaxis{y}"] = up | {"anchor": f"x{x}", "showline": True}
    figure.layout[f"yaxis{density}"] = {"domain": (0.76, 1), "anchor": f"x{x}", "visible": False}
    return _Axes(f"x{x}", f"y{y}", f"y{density}")


def _draw_gaussians(
    figure: go.Figure,
    axes: _Axes,
    scans: pd.DataFrame,
    stages: list[str],
    named: bool = False,
    given: pd.DataFrame | None = None,
) -> None:
    """Each stage's curve over its ±1 SD bar, as in stages.tsv: a person counts once."""
    people = scans.groupby(["diagnosis", "participant_id"])["pc1"].mean().groupby("diagnosis")
    fits = people.agg(["mean", "std"]) if given is None else given.set_index("stage")[["mean", "sd"]]
    fits = fits.set_axis(["mean", "std"], axis=1).reindex(stages)
    fits = fits[fits["std"] > 0]
    reach = scans["pc1"] if len(scans) else pd.concat([fits["mean"] + side * fits["std"] for side in (-3, 3)])
    colours, on = stage_colours(stages, scans["diagnosis"].unique()), {"xaxis": axes.x, "yaxis": axes.density}
    step = 0.45 / len(stages)
    for place, (stage, mean, sd) in enumerate(fits.itertuples(), start=1):
        colour, z = colours[stage], np.linspace(-3, 3, 61)
        x, y = mean + sd * z, np.exp(-(z**2) / 2) * fits["std"].min() / sd
        # The tails stop at the last scan, so that they do not squeeze the points.
        drawn, band = (x >= reach.min() - sd / 4) & (x <= reach.max() + sd / 4), slice(20, 41)
        figure.add_scatter(x=x[drawn], y=y[drawn], mode="lines", line={"color": colour, "width": 2}, **on, **_QUIET)
        fill = {"fill": "tozeroy", "fillcolor": translucent(colour, 0.16)}
        figure.add_scatter(x=x[band], y=y[band], mode="none", **fill, **on, **_QUIET)
        figure.add_scatter(
            x=[mean],
            y=[-step * place],
            error_x={"array": [sd], "width": 0, "thickness": 3, "color": colour},
            mode="markers",
            marker={"color": colour, "size": 8},
            hovertext=f"<b>{plain(stage)}</b><br>PC1 {mean:z.2f} ± {sd:.2f} (mean ± SD)",
            hoverinfo="text",
            showlegend=False,
            **on,
        )
    figure.layout[f"yaxis{axes.density[1:]}"].range = (-0.45 - step / 2, 1.4 if named else 1.1)
    if named:
        _name_gaussians(figure, fits, colours, reach.max() - reach.min())


def _name_gaussians(figure: go.Figure, fits: pd.DataFrame, colours: dict[str, str], span: float) -> None:
    """Each above its peak, or all in the corner if they would collide there."""
    names = [f"<b style='color:{colours[stage]}'>{plain(stage)}</b>" for stage in fits.index]
    letters = max((len(stage) for stage in fits.index), default=0)
    if (np.diff(np.sort(fits["mean"])) < _LETTER * (letters + 1) * span).any():
        figure.add_annotation(text="  ".join(names), xref="paper", yref="paper", x=0, y=1, font_size=13)
        return
    for name, mean, height in zip(names, fits["mean"], fits["std"].min() / fits["std"], strict=True):
        figure.add_annotation(text=name, x=mean, y=height, yref="y2", yanchor="bottom", font_size=13)


def _draw_paths(figure: go.Figure, axes: _Axes, scans: pd.DataFrame, colour: str) -> None:
    """An arrow from each of a person's scans to their next."""
    later = scans.groupby("participant_id")[["pc1", "pc2"]].shift(-1)
    steps = scans[["pc1", "pc2"]].join(later.add_suffix("_next")).dropna()
    if steps.empty or len(steps) > MOST_VECTOR_POINTS:
        return
    x, y = steps.assign(gap_x=np.nan, gap_y=np.nan).to_numpy().reshape(-1, 2).T
    heads = {"symbol": "arrow", "angleref": "previous", "standoff": 6, "size": [0, 9, 0] * len(steps), "color": colour}
    figure.add_scatter(
        x=x,
        y=y,
        xaxis=axes.x,
        yaxis=axes.y,
        mode="lines+markers",
        line={"color": colour, "width": 1.2},
        marker=heads | {"opacity": 1, "line": {"width": 0}},
        **_QUIET,
    )


def _draw_groups(
    figure: go.Figure, axes: _Axes, scans: pd.DataFrame, by: str, stages: list[str], size: int, counted: bool = False
) -> None:
    values = sorted(scans[by].unique())
    staged = by in ("diagnosis", "stage")
    colours = stage_colours(stages, values) if staged else dict(zip(values, cycle(_OTHER_COLOURS)))
    for (value, colour), symbol in zip(colours.items(), cycle(_SYMBOLS)):
        rows, name = scans[scans[by] == value], plain(value or "Unknown")
        if len(rows):
            marker = {"color": colour if value else FAINT, "symbol": symbol, "size": size}
            legend = {"legendgroup": name, "showlegend": axes.x == "x"}
            _draw_points(figure, axes, rows, by, marker, name=f"{name} ({len(rows)})" if counted else name, **legend)


def _draw_graded(figure: go.Figure, axes: _Axes, scans: pd.DataFrame, by: str, size: int) -> None:
    """Darker is older, or more impaired."""
    known = scans[by].notna()
    if not known.all():
        hollow = {"color": FAINT, "symbol": "circle-open", "size": size - 2}
        _draw_points(figure, axes, scans[~known], by, hollow, name=f"Unknown ({(~known).sum()})", showlegend=True)
    scale = {"colorscale": IMPORTANCE_SCALE, "reversescale": by == "mmse", "colorbar": colour_bar(COLOUR_BY[by], False)}
    marker = {"color": scans.loc[known, by], "size": size, "line": {"color": translucent(INK, 0.35), "width": 0.7}}
    _draw_points(figure, axes, scans[known], by, marker | scale, name=COLOUR_BY[by], showlegend=False)
    figure.update_layout(margin_r=70)


def _draw_points(
    figure: go.Figure, axes: _Axes, rows: pd.DataFrame, by: str, marker: dict[str, Any], **legend: object
) -> None:
    crowded = marker["size"] <= _CROWDED
    shown = rows[
        list(dict.fromkeys(["participant_id", "diagnosis", "stage", by, *rows.columns.intersection(["months"])]))
    ]
    (figure.add_scattergl if crowded else figure.add_scatter)(
        x=rows["pc1"].to_numpy(np.float32) if crowded else rows["pc1"],
        y=rows["pc2"].to_numpy(np.float32) if crowded else rows["pc2"],
        xaxis=axes.x,
        yaxis=axes.y,
        mode="markers",
        marker=(marker | {"opacity": 0.6, "line": None}) if crowded else {"opacity": 0.88, "line": _RIM} | marker,
        customdata=rows[["row"]].to_numpy(object),
        hovertext=np.array([_hover(scan, by) for scan in shown.to_dict("records")], dtype=object),
        hoverinfo="text",
        **legend,
    )


def _hover(scan: dict[Any, Any], by: str) -> str:
    text = f"{_who(scan)}<br>Diagnosis: {plain(scan['diagnosis'] or 'none')}<br>Held-out stage: {plain(scan['stage'])}"
    if by in ("diagnosis", "stage") or pd.isna(scan[by]) or scan[by] == "":
        return text
    return f"{text}<br>{COLOUR_BY[by]}: {plain(scan[by]) if isinstance(scan[by], str) else format(scan[by], '.3g')}"


def _who(scan: dict[Any, Any]) -> str:
    return f"<b>{plain(scan['participant_id'])}</b>" + (f", month {scan['months']:.0f}" if scan.get("months") else "")


def _draw_new(figure: go.Figure, new: pd.DataFrame) -> None:
    """Stars, hollow where the stage is withheld, with the fold models' SD as whiskers unless they are many."""
    few, staged = len(new) <= _MOST_LABELS, new["stage"].fillna("") != ""
    whiskers = {
        f"error_{axis}": {"array": new[column], "width": 0, "thickness": 1.5, "color": translucent(INK, 0.6)}
        for axis, column in (("x", "pc1_sd"), ("y", "pc2_sd"))
        if column in new and len(new) <= _MOST_WHISKERS
    }
    figure.add_scatter(
        x=new["pc1"],
        y=new["pc2"],
        name="New",
        showlegend=True,
        mode="markers+text" if few else "markers",
        text=[plain(person) for person in new["participant_id"]],
        textposition="top center",
        textfont={"size": 13, "weight": 600, "shadow": _HALO},
        cliponaxis=False,
        marker={
            "symbol": "star",
            "size": 21 if few else 15,
            "color": np.where(staged, INK, "white"),
            "line": {"color": np.where(staged, "white", INK), "width": 1.3},
        },
        customdata=[[row] for row in new["row"]],
        hovertext=[
            f"{_who(scan)}<br>Stage: {plain(scan['stage'] or 'withheld')}"
            for scan in new.fillna({"stage": ""}).to_dict("records")
        ],
        hoverinfo="text",
        **whiskers,
    )
