"""One scan of a manifold: choosing it, and its stage probabilities, deviation map and nearest neighbours."""

from typing import Any

import pandas as pd
import streamlit as st

from brainviz.figures.manifold_anatomy import deviation_scale
from brainviz.figures.region_maps import region_maps
from brainviz.manifold.neighbours import nearest_people
from brainviz.runs.run import Run
from brainviz.ui import manifold_findings
from brainviz.ui.charts import chart, download, number, pixels, show_table
from brainviz.ui.frame import DISCLAIMER
from brainviz.ui.projection import MAP, UNCERTAINTY, draw_chances, probability_columns, result_sentence
from brainviz.ui.text import aside, left_out, note, say

_SEXES = {"F": "female", "M": "male"}
_SAME_PLACE = 1e-3


def scan_labels(scans: pd.DataFrame) -> list[str]:
    """Each row's person, with the month for those who have several scans."""
    several = scans["participant_id"].duplicated(keep=False)
    rows = zip(scans["participant_id"].tolist(), scans["months"].tolist(), several.tolist(), strict=True)
    return [f"{person}, month {month:g}" if dated else person for person, month, dated in rows]


def find_scan(coordinates: pd.DataFrame, new: pd.DataFrame | None) -> int | None:
    """A search box. Returns, once, the scan that was just chosen, counted as `manifold_map` counts its points."""

    def keep() -> None:
        st.session_state["found-scan"], st.session_state["find-scan"] = st.session_state["find-scan"], None

    labels = scan_labels(coordinates) + ([] if new is None else [f"{label} (new)" for label in scan_labels(new)])
    if not labels:
        return None
    st.selectbox(
        "Find a person",
        range(len(labels)),
        index=None,
        format_func=labels.__getitem__,
        key="find-scan",
        on_change=keep,
        placeholder="Find a person",
        label_visibility="collapsed",
        icon=":material/search:",
    )
    return st.session_state.pop("found-scan", None)


def stored_map(run: Run, scan: pd.Series) -> pd.DataFrame:
    """The deviation map of one of the run's own scans, like that of `scan_deviation`."""
    table = run.table("scan_deviations")
    table = table[(table["participant_id"] == scan["participant_id"]) & (table["months"] == scan["months"])]
    table = run.atlas.regions[["region", "name"]].merge(table[["region", "deviation", "change"]], on="region")
    table = table.sort_values("deviation", ascending=False, kind="stable", ignore_index=True)
    return table.assign(rank=table.index + 1)


def describe(scan: pd.Series) -> str:
    """Who one of the run's own scans belongs to."""
    details = [f"diagnosis {scan['diagnosis']}" if scan["diagnosis"] else "no diagnosis", _SEXES.get(scan["sex"], "")]
    details += [f"{name} {scan[key]:.0f}" for key, name in (("age", "age"), ("mmse", "MMSE")) if pd.notna(scan[key])]
    return f"{scan['participant_id']} ({', '.join(filter(None, details))})"


def draw_map(run: Run, deviations: pd.DataFrame, measure: str, height: str) -> None:
    scans = run.table("scan_deviations") if run.has("scan_deviations") else deviations
    scale = deviation_scale(measure, run.table("deviations"), scans, one_scan=True)
    title = f"This scan against the {run.manifest.classes[0]} template"
    chart(region_maps(title, {"": deviations}, run.atlas, scale), run, "scan-deviation", height)


def _neighbours(run: Run, scan: pd.Series, new: bool) -> pd.DataFrame:
    coordinates, themself = run.table("coordinates"), scan["participant_id"]
    if new:  # whose ID says nothing: a scan from the run's own cohort is known by landing on itself
        nearest = nearest_people(coordinates, scan["pc1"], scan["pc2"]).iloc[0]
        themself = nearest["participant_id"] if nearest["distance"] < _SAME_PLACE else None
    return nearest_people(coordinates, scan["pc1"], scan["pc2"], exclude=themself)


@st.dialog("One scan", width="large")
def scan_details(run: Run, scans: pd.DataFrame, place: int) -> None:
    """``scans`` is coordinates.tsv, or the new people of `projection.add_people`."""
    scan, new = scans.iloc[place], MAP in scans
    theirs = scans[scans["participant_id"] == scan["participant_id"]].drop(columns=MAP, errors="ignore")
    spread = {axis: f" ± {scan[f'{axis}_sd']:.2f}" if new else "" for axis in ("pc1", "pc2")}
    position = " and ".join(f"{axis.upper()} {scan[axis]:z.2f}{sd}" for axis, sd in spread.items()).replace("-", "−")
    if len(theirs) > 1:
        position += f", in month {scan['months']:g}"
    if new:
        result_sentence(scan)
    else:
        note(f"{describe(scan)} is most likely {scan['stage']}, held out, at {position}.")
    if new and scan["withheld"]:
        say(f"The scan lies at {position}. A deviation map or neighbours would mislead as much as a stage.")
        download(theirs, run, "scan-stage", "Download position")
        return

    deviations = pd.DataFrame(scan[MAP]) if new else stored_map(run, scan)
    neighbours = _neighbours(run, scan, new) if run.has("coordinates") else None
    left, right = st.columns((1, 1.15), gap="medium")
    with left:
        draw_chances(run, scan, "scan-stage")
        if neighbours is None:
            left_out("the nearest people")
        else:
            st.header("Nearest people", anchor=False)
            columns: dict[str, Any] = {"participant_id": "Person", "diagnosis": "Diagnosis"}
            columns |= {"age": number("Age", "%.0f"), "mmse": number("MMSE", "%.0f"), "distance": number("Distance")}
            known = {column: title for column, title in columns.items() if neighbours[column].notna().any()}
            show_table(neighbours, known, row_height=28)
    with right:
        draw_map(run, deviations, "deviation", pixels(385))
        aside(f"Darker regions deviate more. Most of all: {manifold_findings.most_deviant(deviations)}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        download(theirs, run, "scan-stage", "Stage")
        if neighbours is not None:
            download(neighbours, run, "scan-neighbours", "Neighbours")
        download(deviations, run, "scan-deviation", "Regions")
        aside(DISCLAIMER)
    if new:
        aside(f"The scan lies at {position} (SD). {UNCERTAINTY}")
    if len(theirs) > 1:
        st.header("Their path", anchor=False)
        path = {"months": number("Month", "%g"), "stage": "Stage", "pc1": number("PC1"), "pc2": number("PC2")}
        show_table(theirs, path | probability_columns(theirs))
