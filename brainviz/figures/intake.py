"""A cohort on its way in: who is left at each step, when people were seen, and how good their scans are."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.cohort.diagnoses import SEVERITY, canonical
from brainviz.figures import theme
from brainviz.figures.theme import new_figure, plain

#: More lines than this merge into a block.
MOST_PEOPLE = 36
_STEPS_BEFORE_CLASSES = 4
_NO_DIAGNOSIS = "No diagnosis"


def flow_figure(flow: pd.DataFrame) -> go.Figure:
    """People and scans at each step, then in each class."""
    classes = flow.step[_STEPS_BEFORE_CLASSES:].tolist()
    colours = theme.CLASS_COLOURS if classes == ["Stable", "Progressive"] else _colours(classes).values()
    figure = new_figure("Participant flow", showlegend=False, bargap=0.35)
    figure.add_bar(
        x=flow.people,
        y=flow.index,
        orientation="h",
        marker_color=[*[theme.FAINT] * _STEPS_BEFORE_CLASSES, *colours],
        text=[f"<b>{row.people:,}</b> ({row.scans:,} scans)" for row in flow.itertuples()],
        textposition="outside",
        textfont_color=theme.INK,
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure.update_xaxes(range=(0, flow.people.max() * 1.9), visible=False)
    figure.update_yaxes(tickvals=flow.index, ticktext=list(map(plain, flow.step)), autorange="reversed", showgrid=False)
    return figure


def timeline_figure(visits: pd.DataFrame) -> go.Figure:
    """A line a person, from the longest followed down, with a dot for a scan and a tick for any other visit."""
    spans = visits.groupby("participant_id").months.max().sort_values(ascending=False, kind="stable")
    shown = spans.iloc[np.unique(np.linspace(0, len(spans) - 1, MOST_PEOPLE).round().astype(int))]
    place = pd.Series(np.arange(len(shown)), index=shown.index)
    visits = visits[visits.participant_id.isin(shown.index)]
    title = "Visits" if len(shown) == len(spans) else f"Visits of {len(shown)} of the {len(spans):,} people"
    figure = new_figure(title, legend_itemsizing="constant")
    figure.add_scatter(
        x=[years for span in shown for years in (0, span / 12, None)],
        y=[row for row in place for _ in range(3)],
        mode="lines",
        line={"color": theme.GRID, "width": 1},
        hoverinfo="skip",
        showlegend=False,
    )
    size = float(np.clip(240 / len(shown), 6, 10))
    colours = _colours([label for label in visits.diagnosis.value_counts().index if label]) | {"": theme.FAINT}
    for label, colour in colours.items():
        if len(rows := visits[visits.diagnosis == label]):
            scanned, name = rows.file != "", plain(label or _NO_DIAGNOSIS)
            rows = pd.concat([rows[scanned], rows[~scanned]])
            figure.add_scatter(
                x=rows.months / 12,
                y=rows.participant_id.map(place),
                mode="markers",
                name=name,
                marker={
                    "color": colour,
                    "size": size,
                    "line": {"width": np.where(rows.file != "", 0, 2)},
                    "symbol": np.where(rows.file != "", "circle", "line-ns-open"),
                },
                hovertext=[
                    f"{plain(row.participant_id)}, month {row.months:.0f}<br>{name}{'' if row.file else ', no scan'}"
                    for row in rows.itertuples()
                ],
                hoverinfo="text",
            )
    figure.update_xaxes(title="Years from the first visit (dot: a scan; tick: a visit without one)", showgrid=False)
    figure.update_yaxes(visible=False, range=(len(shown), -1))
    return figure


def quality_figure(scans: pd.DataFrame) -> go.Figure:
    """A histogram of each measure of quality that the scans have."""
    measures = {
        "Usable frames": scans.frames - scans.censored,
        "Censored frames (%)": 100 * scans.censored / scans.frames,
        "Density (%)": 100 * scans.density,
        "Missing regions": scans.missing_regions,
        "Head motion (mm)": scans.mean_fd,
    }
    measures = {name: values.dropna() for name, values in measures.items() if values.notna().any()}
    figure = new_figure("Scan quality", showlegend=False, bargap=0.08)
    for panel, (name, values) in enumerate(measures.items(), start=1):
        figure.add_histogram(
            x=values,
            nbinsx=30,
            xaxis=f"x{panel}",
            yaxis=f"y{panel}",
            marker_color=theme.ACCENT,
            hovertemplate="%{x}: %{y} scans<extra></extra>",
        )
        across = {"domain": theme.share(panel - 1, len(measures), 0.06), "anchor": f"y{panel}", "title": name}
        if values.nunique() == 1:
            across |= {"tickvals": [round(values.iloc[0], 2)], "range": (values.iloc[0] - 5, values.iloc[0] + 5)}
        up = {"anchor": f"x{panel}", "title": "Scans" if panel == 1 else None}
        figure.update_layout({f"xaxis{panel}": across, f"yaxis{panel}": up})
    return figure


def _colours(labels: list[str]) -> dict[str, str]:
    return theme.stage_colours((), sorted(labels, key=lambda label: SEVERITY.get(canonical(label), len(SEVERITY))))
