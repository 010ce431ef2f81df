"""The Data page's view of a dry run, and the step from it to training."""

import re
from dataclasses import replace

import pandas as pd
import streamlit as st

from brainviz import paths
from brainviz.cohort.cohort import Cohort
from brainviz.cohort.importing import DryRun
from brainviz.cohort.importing.dry_run import REPORT
from brainviz.cohort.summary import describe, describe_quality
from brainviz.figures.intake import flow_figure, quality_figure, timeline_figure
from brainviz.runs.catalog import private_folder, unused_folder
from brainviz.ui import controls
from brainviz.ui.charts import Source, chart, download, number, pixels, show_table
from brainviz.ui.frame import page_file
from brainviz.ui.import_settings import edit_settings
from brainviz.ui.import_source import Import, finish_import
from brainviz.ui.text import aside, caution, problem, say

_MOST_PROBLEMS = 8
_NEEDS = (
    (
        "Scans",
        "Regional time series or correlation matrices from fMRI, or structural connectomes. Give the folder as XCP-D, "
        "giga_connectome, HALFpipe, MRtrix or another pipeline wrote it. Your files are never changed.",
    ),
    (
        "Clinical tables",
        "CSV, TSV or Excel, with an ID, a time and a diagnosis for each visit. ADNI's, OASIS-3's, Clinica's and BIDS's "
        "tables are recognised. For any other, check the guessed columns, or fill in the template.",
    ),
    (
        "A dry run first",
        "You see every conversion, each scan that is left out and each ID without a match before anything is saved. "
        "Then save the cohort and train on it.",
    ),
)


def explain_import() -> None:
    st.space("small")
    for place, (title, text) in zip(st.columns(len(_NEEDS), gap="medium"), _NEEDS, strict=True):
        with place:
            st.subheader(title, anchor=False)
            say(text)


def review(state: Import) -> None:
    dry_run = state.dry_run
    assert dry_run is not None
    source = Source("import", dry_run.simulated)
    if dry_run.cohort is None:
        _problems(dry_run)
        edit_settings(state, dry_run)
        return
    _save(dry_run, dry_run.cohort, state.turn)
    left_out = _left_out(dry_run)
    titles = (
        "People",
        "Scans",
        f"Converted ({len(dry_run.notes)})",
        f"Left out ({len(left_out):,})",
        "Rules and columns",
    )
    people, scans, converted, excluded, settings = controls.tabs(titles, f"review-{state.turn}")
    if people.open:
        with people:
            _people(dry_run, dry_run.cohort, source)
    if scans.open:
        with scans:
            _scans(dry_run, source)
    with converted:
        for sentence in dry_run.notes:
            say(sentence)
        st.download_button("Download the whole report", dry_run.report, REPORT, on_click="ignore")
    with excluded:
        if left_out.empty:
            say("Nothing was left out: every scan was read and matched, and everyone has an outcome.")
        else:
            show_table(left_out, {"what": "What", "name": "Which", "reason": "Why"})
            download(left_out, source, "left-out")
        if len(dry_run.skipped):
            aside(f"{len(dry_run.skipped):,} other file(s) are not scans of this cohort:")
            show_table(dry_run.skipped, {"file": "File", "reason": "Why"})
    with settings:
        edit_settings(state, dry_run)


def _problems(dry_run: DryRun) -> None:
    for text in dry_run.problems[:_MOST_PROBLEMS]:
        problem(text)
    if rest := dry_run.problems[_MOST_PROBLEMS:]:
        show_table(pd.DataFrame({"problem": rest}), {"problem": f"{len(rest):,} more problems"})
    if len(left_out := dry_run.left_out) and len(left_out) < len(dry_run.scans):
        aside(f"Apart from that, {len(left_out):,} scan(s) would be left out:")
        show_table(left_out, {"file": "Scan", "reason": "Why"})


def _save(dry_run: DryRun, cohort: Cohort, turn: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        with st.container():
            say(describe(cohort))
        name = st.text_input(
            "Name of the cohort",
            cohort.name,
            80,
            f"name-{turn}",
            label_visibility="collapsed",
            width=220,
            persist_state="session",
        )
        saving = st.button("Save and train", type="primary", icon=":material/arrow_forward:")
    if lost := len(dry_run.left_out):
        caution(f"{lost:,} of {len(dry_run.scans):,} scans will be left out. The tab “Left out” says why.")
    if saving:
        name = name.strip() or cohort.name
        cohorts = private_folder(paths.workspace() / "cohorts")
        folder = unused_folder(cohorts, re.sub(r"[\W_]+", "-", name).strip("-").lower()[:60] or "cohort")
        with st.spinner("Saving"):
            replace(dry_run, cohort=replace(cohort, name=name)).save(folder)
        finish_import()
        st.session_state["train-cohort"] = str(folder)
        st.switch_page(page_file("train"))


def _people(dry_run: DryRun, cohort: Cohort, source: Source) -> None:
    flow, timeline = st.columns((1, 1.35), gap="medium")
    with flow:
        chart(flow_figure(dry_run.flow), source, "flow", pixels(350))
    with timeline:
        if cohort.visits.months.any():
            chart(timeline_figure(cohort.visits), source, "timeline", pixels(350))
        else:
            say("Everyone has one visit, so there is no timeline. A model can still tell diagnoses apart.")
    aside(" ".join(describe_quality(cohort)))


def _scans(dry_run: DryRun, source: Source) -> None:
    scans = dry_run.scans[dry_run.scans.left_out == ""].drop(columns=["person", "record", "left_out"])
    chart(quality_figure(scans), source, "quality", pixels(240))
    columns = {
        "participant_id": "Participant",
        "session": "Session",
        "months": number("Month", "%.1f"),
        "diagnosis": "Diagnosis",
        "diagnosis_days": number("Days to it", "%d", "From the scan to the visit whose diagnosis it takes."),
        "frames": number("Frames", "%d"),
        "censored": number("Censored", "%d"),
        "missing_regions": number("Missing regions", "%d"),
        "density": number("Density", "percent"),
        "mean_fd": number("Motion (mm)"),
        "file": "File",
        "conversions": "Conversions",
    }
    filled = scans.notna() & (scans != "")
    show_table(scans, {name: column for name, column in columns.items() if filled[name].any()})
    download(scans, source, "scans")


def _left_out(dry_run: DryRun) -> pd.DataFrame:
    tables = {
        "Scan": dry_run.left_out[["file", "reason"]],
        "No outcome": dry_run.outcomes.loc[dry_run.outcomes.reason != "", ["participant_id", "reason"]],
        "Unmatched ID": dry_run.unmatched.reindex(columns=["participant_id", "reason"]),
    }
    rows = [(what, *row) for what, table in tables.items() for row in table.itertuples(index=False)]
    return pd.DataFrame(rows, columns=["what", "name", "reason"])
