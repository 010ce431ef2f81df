"""The views of a manifold's anatomy: each stage's deviation, one person's, and what lies behind each axis."""

from typing import Any

import pandas as pd
import streamlit as st

from brainviz.figures.manifold_anatomy import CHANCE_DEVIATION, MEASURES, axis_edges, deviation_scale, share_scale
from brainviz.figures.region_maps import region_maps
from brainviz.figures.selection import name_ends
from brainviz.figures.theme import MUTED, plain
from brainviz.runs.run import Run
from brainviz.ui import controls, manifold_findings
from brainviz.ui.charts import chart, download, number, rest_of_screen, show_table, table_button
from brainviz.ui.manifold_person import describe, draw_map, scan_labels, stored_map
from brainviz.ui.text import aside, caution, left_out, note

_HOW_TO_READ = {
    "deviation": "Darker regions have connections further from the template, in either direction.",
    "change": "Blue regions have weaker connections than the template, and red ones stronger.",
}
_AXES = {"pc1": "PC1", "pc2": "PC2"}
_RANK = st.column_config.NumberColumn("#", width=38)
_TABLE_PIXELS = 300
_SHARES = {
    "share": number("Share", "percent", "The shares of an axis add up to 100%."),
    "push": number("Push", "%+.3f", "How far a person moves when the log weight rises by one SD."),
    "r": number("r", "%+.2f", "The correlation with held-out positions."),
}


def stages_view(run: Run, bar: Any) -> None:
    deviations, people = run.table("deviations"), run.table("stages").set_index("stage")["people"]
    with bar:
        measure = _measure()
        table_button(deviations, run, "deviations")
    maps = {str(stage): rows for stage, rows in deviations.groupby("stage", sort=False) if people[stage]}
    first, last = people.index[0], people.index[-1]
    note(f"Against {first}, {last} differs most by {manifold_findings.most_deviant(maps[last])}.")
    headed = {
        f"<b>{plain(stage)}</b> <span style='color:{MUTED}'>{people[stage]:,} people</span>": rows
        for stage, rows in maps.items()
    }
    scans = run.table("scan_deviations") if measure == "change" and run.has("scan_deviations") else deviations
    scale = deviation_scale(measure, deviations, scans, one_scan=False)
    title = f"Each stage against the {first} template ({people[first]:,} people)"
    chart(region_maps(title, headed, run.atlas, scale), run, "stage-deviations", rest_of_screen(235))
    aside(
        f"{_HOW_TO_READ[measure]} The stages share one scale. Each map describes a stage's mean connectome, is no test "
        "of significance, and adjusts for neither age nor sex."
    )
    st.header("Regions by rank", anchor=False)
    for start in range(0, len(maps), 2):
        for column, stage in zip(st.columns(min(len(maps), 2), gap="medium"), list(maps)[start:], strict=False):
            with column:
                _ranked(maps[stage], f"Region, in {stage}", deviations["deviation"].max())


def person_view(run: Run, bar: Any) -> None:
    if not run.has("coordinates"):
        left_out("each person's map. For a new person's, place them on the Manifold page and click their star")
        return
    coordinates = run.table("coordinates")
    labels = [
        f"{label} ({diagnosis})" if diagnosis else label
        for label, diagnosis in zip(scan_labels(coordinates), coordinates["diagnosis"], strict=True)
    ]
    with bar:
        measure = _measure()
        start = int((coordinates["diagnosis"] == run.manifest.classes[1]).argmax())
        key = f"deviation-person-{hash(run.path)}"
        place = st.selectbox(
            "Person", range(len(labels)), start, labels.__getitem__, key=key, width=220, persist_state="session"
        )
        scan = coordinates.iloc[place]
        deviations = stored_map(run, scan)
        table_button(deviations, run, "scan-deviation")
    note(f"{describe(scan)} differs most by {manifold_findings.most_deviant(deviations)}.")
    left, right = st.columns(2, gap="medium")
    with left:
        draw_map(run, deviations, measure, rest_of_screen(265))
    with right:
        _ranked(deviations, "Region", deviations["deviation"].max(), height="stretch")
    shared = "Every person" if measure == "deviation" else "Every person and stage"
    aside(
        f"{_HOW_TO_READ[measure]} {shared} has this scale, and values beyond it take its last colour. Chance puts a "
        f"scan's deviation near {CHANCE_DEVIATION:.2f}, and some region always ranks first. For a new person's map, "
        "click them on the Manifold page."
    )


def axes_view(run: Run, bar: Any) -> None:
    regions, edges = run.table("axis_regions"), run.table("axis_edges")
    with bar:
        axis, top = controls.choice("Axis", _AXES, "manifold-axis"), controls.top_edges_count()
    regions, edges = regions[regions["axis"] == axis], _with_names(edges[edges["axis"] == axis], run)
    name, toward = _AXES[axis], run.manifest.classes[1] if axis == "pc1" else "higher PC2"
    note(manifold_findings.behind_axis(regions, name, toward))
    rough = axis == "pc2" or run.manifest.settings.preset == "paper"
    if rough:
        untrained = "PC2 is not trained to mean anything: it is whatever else varies most. " * (axis == "pc2")
        caution(f"{untrained}These are first-order estimates through the graph network, and so are rough.")
    height = rest_of_screen(310 if rough else 265, least=360)
    left, right = st.columns(2, gap="medium")
    with left:
        figure = region_maps(f"Regions behind {name}", {"": regions}, run.atlas, share_scale(regions))
        chart(figure, run, "axis-regions", height)
        aside("Darker regions carry more of the axis, through their connections.")
    with right:
        drawn = edges.head(top)
        title = f"{len(drawn)} connections with {manifold_findings.share_text(drawn['share'])} of {name}"
        chart(axis_edges(drawn, run.atlas.regions, title, toward), run, "axis-edges", height)
        aside("Thicker lines carry more. The colour is the change that moves a person on.")
    st.header("Regions and connections by rank", anchor=False)
    aside(
        "This is what the model reads, not what causes the disease. Push is how far a person moves when a log weight "
        "rises by one SD, and r is the correlation with held-out positions. A connection's share follows their "
        "product, and is negative where they disagree; a region has half of each of its connections' shares. It can "
        "have a high r and a low share when the model reads the same signal elsewhere."
    )
    show_table(regions, {"rank": _RANK, "name": "Region"} | _SHARES, height=_TABLE_PIXELS)
    download(regions, run, "axis-regions", "Download regions")
    show_table(edges, {"rank": _RANK, "name_a": "Region", "name_b": "Connected to"} | _SHARES, height=_TABLE_PIXELS)
    download(edges, run, "axis-edges", "Download connections")


def _with_names(edges: pd.DataFrame, run: Run) -> pd.DataFrame:
    unused = {"group": "", "timesteps": 1}
    return name_ends(edges.assign(**unused), run.atlas.regions).drop(columns=list(unused))


def _measure() -> str:
    return controls.choice("Show", MEASURES, "deviation-measure")


def _ranked(deviations: pd.DataFrame, title: str, most: float, **options: Any) -> None:
    bar = st.column_config.ProgressColumn("Deviation", format="%.2f", min_value=0, max_value=most, width=105)
    change = number("Change", "%+.2f", "The mean z of the region's connections, negative where weight is lost.")
    show_table(deviations, {"rank": _RANK, "name": title, "deviation": bar, "change": change}, **options)
