"""One person's risk: after a scan month by month, and over their visits."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.manifold_stages import percent
from brainviz.figures.theme import (
    ACCENT,
    FAINT,
    INK,
    MUTED,
    VERMILION,
    new_figure,
    plain,
    stage_colours,
    translucent,
)
from brainviz.person import words
from brainviz.person.assessment import Assessment
from brainviz.progression.risk import HORIZONS, horizons, main_horizon

#: Each measure's name, and a least margin that keeps a change of one point from looking like a collapse. Centiloid and
#: CSF amyloid run in opposite directions, so each has its own row.
MEASURES = {"mmse": ("MMSE", 3), "centiloid": ("Centiloid", 15), "csf_abeta": ("CSF Aβ", 100)}
_HALO = "0 0 3px white, 0 0 3px white, 0 0 3px white"
_QUIET = {"showlegend": False, "hoverinfo": "skip"}


def titled(person: Assessment, title: str) -> str:
    """A demonstration says so inside each figure."""
    return f"Demonstration: {title[0].lower()}{title[1:]}" if person.demonstration else title


def risk_ceiling(highest: float) -> float:
    """The top of a risk axis. It is never so low that a small risk fills the picture."""
    return next(top for top in (0.2, 0.4, 0.6, 0.8, 1.0) if highest < 0.96 * top or top == 1)


def result_history(person: Assessment) -> tuple[str, pd.DataFrame, float]:
    """What the timeline follows: its name, each scored scan's ``value``, ``low`` and ``high``, and the base rate."""
    scored, years = person.scans[person.scans.withheld == ""], main_horizon(person.run)
    if years:
        ends = {
            name: scored[f"risk_{years}y{end}"] for name, end in (("value", ""), ("low", "_low"), ("high", "_high"))
        }
        return f"{years}-year risk", scored.assign(**ends), horizons(person.run).set_index("years").base_rate[years]
    shown = scored if person.run.manifest.settings.contrast else scored[:0]
    return "Score", shown.assign(value=shown.probability, low=shown.probability, high=shown.probability), np.nan


def diagnosis_changes(visits: pd.DataFrame) -> pd.DataFrame:
    """The visits with a diagnosis, each with its ``colour`` and whether it is ``new``."""
    known = visits[visits.diagnosis != ""]
    colours = stage_colours([], known.diagnosis)
    return known.assign(colour=known.diagnosis.map(colours), new=known.diagnosis != known.diagnosis.shift())


def measure_limits(values: pd.Series, measure: str) -> tuple[float, float]:
    margin = max((values.max() - values.min()) * 0.25, MEASURES[measure][1])
    return values.min() - margin, 32 if measure == "mmse" else values.max() + margin


def risk_over_years(person: Assessment, scan: int) -> go.Figure:
    """The chance of having progressed at each time after a scan, with its interval, over the cohort's."""
    curve = person.curve(scan)
    years, marked = curve.months / 12, curve[curve.months.isin([12 * years for years in HORIZONS])]
    figure = new_figure(
        titled(person, f"Risk after scan {scan}"),
        xaxis={"title": "Years after the scan", "dtick": 1, "range": (0, years.max() * 1.07), "showgrid": False},
        yaxis={
            "title": "Progressed",
            "tickformat": ".0%",
            "range": (0, risk_ceiling(max(curve.high.max(), curve.base_rate.max()))),
        },
        legend={"traceorder": "reversed", "font_size": 12},
    )
    figure.add_scatter(
        x=years,
        y=curve.base_rate,
        name="Whole cohort",
        mode="lines",
        line={"color": MUTED, "width": 2, "dash": "dash"},
        hovertemplate="Whole cohort: %{y:.0%} within %{x:.1f} years<extra></extra>",
    )
    figure.add_scatter(
        x=[*years, *years[::-1]],
        y=[*curve.high, *curve.low[::-1]],
        name="95% interval",
        mode="none",
        fill="toself",
        fillcolor=translucent(VERMILION, 0.16),
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=years,
        y=curve.risk,
        name="This person",
        mode="lines",
        line={"color": VERMILION, "width": 3},
        hovertemplate="%{y:.0%} within %{x:.1f} years<extra></extra>",
    )
    return figure.add_scatter(
        x=marked.months / 12,
        y=marked.risk,
        mode="markers+text",
        text=[f"<b>{percent(risk)}</b>" for risk in marked.risk],
        textposition=np.select([marked.risk > 0.99, marked.risk > 0.9], ["bottom left", "bottom center"], "top left"),
        textfont={"size": 15, "shadow": _HALO},
        marker={"size": 11, "color": VERMILION},
        cliponaxis=False,
        **_QUIET,
    )


def timeline(person: Assessment, scan: int) -> go.Figure:
    """The result after each scan, over scans, diagnoses and measures. A scan's ``customdata`` is its number."""
    visits, (name, history, base_rate) = person.visits, result_history(person)
    measures = [measure for measure in MEASURES if visits[measure].notna().any()]
    diagnoses = diagnosis_changes(visits)
    heights = {"result": 3.6 * bool(len(history)), "scans": 0.9, "diagnoses": 1.1 * bool(len(diagnoses))}
    heights = {row: height for row, height in heights.items() if height} | dict.fromkeys(measures, 1.3)
    last = max(visits.months.max(), 12)
    start = words.when(person, 0) if person.began else "the first visit"
    figure = new_figure(
        titled(person, f"{name} after each scan") if len(history) else "Visits",
        xaxis={"title": f"Months from {start}", "range": (-0.07 * last, 1.07 * last), "anchor": "free", "position": 0},
        showlegend=False,
        margin_l=92,
    )
    figure.update_xaxes(showgrid=False, showline=True)
    edges = 1 - np.cumsum([0, *heights.values()]) / sum(heights.values())
    names = {"result": name, "scans": "Scan", "diagnoses": "Diagnosis"} | {key: MEASURES[key][0] for key in measures}
    axes = {}
    for place, row in enumerate(heights):
        number, top, bottom = str(place + 1) * bool(place), edges[place], max(edges[place + 1], 0)
        axes[row] = f"y{number}"
        figure.layout[f"yaxis{number}"] = {"domain": (bottom, top), "visible": False, "range": (-1, 1)}
        at = {"xref": "paper", "x": 0, "xanchor": "left", "xshift": -90, "yref": "paper", "y": (top + bottom) / 2}
        figure.add_annotation(text=names[row], **at, yanchor="middle", font_color=MUTED)
        if place:
            line = {"color": translucent(FAINT, 0.4), "width": 1}
            figure.add_shape(type="line", xref="paper", yref="paper", x0=0, x1=1, y0=top, y1=top, line=line)
    month, half = person.scans.months[scan], 0.028 * last
    band = {"fillcolor": translucent(ACCENT, 0.1), "line_width": 0, "layer": "below"}
    figure.add_shape(type="rect", yref="paper", x0=month - half, x1=month + half, y0=0, y1=1, **band)

    if len(history):
        _draw_results(figure, history, base_rate, scan)
    _draw_scans(figure, person, axes["scans"], scan)
    if len(diagnoses):
        _draw_diagnoses(figure, person, diagnoses, axes["diagnoses"])
    for measure in measures:
        _draw_measure(figure, visits.dropna(subset=measure), measure, axes[measure])
    return figure


def _draw_results(figure: go.Figure, history: pd.DataFrame, base_rate: float, scan: int) -> None:
    top = risk_ceiling(np.nanmax([history.high.max(), base_rate])) if pd.notna(base_rate) else 1
    figure.update_layout(yaxis_range=(-0.05 * top, 1.15 * top))
    if pd.notna(base_rate):
        line = {"color": MUTED, "width": 1.5, "dash": "dash"}
        figure.add_shape(type="line", xref="paper", x0=0, x1=1, y0=base_rate, y1=base_rate, line=line, layer="below")
        at = {"xref": "paper", "x": 1, "xanchor": "left", "y": base_rate, "font": {"size": 12, "color": MUTED}}
        figure.add_annotation(text=f"cohort<br>{percent(base_rate)}", **at)
        figure.update_layout(margin_r=56)
    bars = {"array": history.high - history.value, "arrayminus": history.value - history.low}
    figure.add_scatter(
        x=history.months,
        y=history.value,
        name="result",
        customdata=history.index.to_numpy()[:, None].tolist(),
        error_y=bars | {"width": 0, "thickness": 6, "color": translucent(VERMILION, 0.25)},
        mode="lines+markers",
        line={"color": VERMILION, "width": 2.5},
        marker={"size": 9},
        hovertemplate="After scan %{customdata[0]}: %{y:.0%}<extra></extra>",
    )
    labelled = history[_spaced(history.months, history.index == scan, figure)]
    text = [f"<b>{percent(value)}</b>".replace("under ", "&lt;") for value in labelled.value]
    style = {"mode": "text", "textposition": "top center", "textfont_shadow": _HALO}
    figure.add_scatter(x=labelled.months, y=labelled.high, text=text, **style, **_QUIET)


def _draw_scans(figure: go.Figure, person: Assessment, axis: str, scan: int) -> None:
    scans = person.scans
    colours = np.select([scans.fault != "", scans.index == scan], [VERMILION, ACCENT], MUTED)
    figure.add_scatter(
        x=scans.months,
        y=np.zeros(len(scans)),
        yaxis=axis,
        name="scans",
        customdata=scans.index.to_numpy()[:, None].tolist(),
        mode="markers+text",
        text=[f"<b>{number}</b>" for number in scans.index],
        textfont={"size": 12, "color": colours},
        marker={
            "symbol": np.where(scans.fault != "", "diamond-open", "square-open"),
            "size": 19,
            "color": colours,
            "line_width": 1.5,
        },
        hovertext=[
            f"Scan {row.Index}, {words.when(person, row.months)}" + (": no result" if row.withheld else "")
            for row in scans.itertuples()
        ],
        hoverinfo="text",
    )


def _draw_diagnoses(figure: go.Figure, person: Assessment, rows: pd.DataFrame, axis: str) -> None:
    figure.add_scatter(
        x=rows.months,
        y=np.full(len(rows), -0.45),
        yaxis=axis,
        name="diagnoses",
        mode="markers+text",
        text=[plain(row.diagnosis) if row.new else "" for row in rows.itertuples()],
        textposition="top center",
        textfont={"size": 12, "color": INK},
        marker={"size": 11, "color": rows.colour},
        hovertext=[f"{plain(row.diagnosis)}, {words.when(person, row.months)}" for row in rows.itertuples()],
        hoverinfo="text",
    )


def _draw_measure(figure: go.Figure, rows: pd.DataFrame, measure: str, axis: str) -> None:
    low, high = measure_limits(rows[measure], measure)
    figure.layout[f"yaxis{axis[1:]}"].range = (low, high + 0.6 * (high - low))
    labelled = _spaced(rows.months, rows.index == rows.index[-1], figure)
    figure.add_scatter(
        x=rows.months,
        y=rows[measure],
        yaxis=axis,
        name=measure,
        mode="lines+markers+text",
        text=rows[measure].map("{:z.0f}".format).where(labelled, ""),
        textposition="top center",
        textfont={"size": 12, "color": MUTED},
        line={"color": ACCENT, "width": 1.5},
        marker={"size": 6},
        hovertemplate="%{y:.0f} at month %{x:.0f}<extra></extra>",
    )


def spaced(months: pd.Series, first: np.ndarray, least: float) -> np.ndarray:
    """Which points get a label: those in the mask ``first``, then any that are ``least`` months from the labelled."""
    labelled, at = np.array(first), months.to_numpy()
    for place, month in enumerate(at):
        labelled[place] |= bool((np.abs(at[labelled] - month) >= least).all())
    return labelled


def _spaced(months: pd.Series, first: np.ndarray, figure: go.Figure) -> np.ndarray:
    return spaced(months, first, 0.075 * figure.layout.xaxis.range[1])
