"""A run at a glance, and the cohort behind it."""

import pandas as pd
import streamlit as st

from brainviz.errors import RunError
from brainviz.figures.edges import edge_brains
from brainviz.figures.manifold import manifold_map
from brainviz.figures.performance import MAIN_MODELS
from brainviz.figures.selection import significant_edges
from brainviz.runs.catalog import named_runs
from brainviz.runs.run import Run
from brainviz.runs.settings import RunKind
from brainviz.ui import findings
from brainviz.ui.biomarkers import panels_of
from brainviz.ui.book_button import book_button
from brainviz.ui.charts import chart, download, number, rest_of_screen, show_table
from brainviz.ui.controls import DEFAULT_FDR, DEFAULT_TOP_EDGES
from brainviz.ui.frame import go_to_run, link
from brainviz.ui.kinds import KINDS
from brainviz.ui.manifold_scans import scans_of
from brainviz.ui.picker import known_runs, load_run, pick_run
from brainviz.ui.text import aside, left_out, note, problem


def way_in(who: str, page: str, label: str, icon: str, text: str) -> None:
    """A card that leads one kind of user to their page."""
    with st.container(key=f"way-{page}", height="stretch"):
        link(page, label, icon)
        aside(f"For {who}: {text}")


def ways_to_named_runs() -> None:
    """Lead to each run named at start-up whose kind this page does not show."""
    for index, entry in enumerate(known_runs()):
        if entry.path in named_runs() and entry.kind and entry.kind not in MAIN_MODELS:
            with st.container(horizontal=True, vertical_alignment="center"):
                note(f"The {KINDS[entry.kind].name} run {entry.label} has a page of its own.")
                if st.button("Show it", key=f"named-{index}", type="primary", icon=":material/arrow_forward:"):
                    go_to_run(entry.path)


def run_at_a_glance(kind: RunKind) -> Run | None:
    """The picker, the run's leading figure and its held-out AUC. A run that cannot be opened shows why."""
    with (heading := st.container(horizontal=True, vertical_alignment="center", wrap=False, key=f"heading-{kind}")):
        st.subheader(f"{kind.capitalize()} run", anchor=False)
    folder = pick_run(kind)
    try:
        run = load_run(folder, kind)
    except RunError as error:
        problem(str(error))
        return None
    with heading:
        book_button(run, look="tertiary")
    classes = run.manifest.classes
    if kind == "progression":
        first = panels_of(run)[:1]
        edges = significant_edges(run.table("edges"), run.atlas.regions, first, DEFAULT_FDR)
        title = f"Connections that differ at timestep {first[0].timesteps}"
        figure = edge_brains(edges, run.atlas, first, classes, top=DEFAULT_TOP_EDGES, title=title, inset=True)
    else:
        scans, stages = scans_of(run), run.table("stages")
        figure = manifold_map(scans, list(stages["stage"]), gaussians=stages if scans.empty else None)
    chart(figure, run, f"glance-{kind}", rest_of_screen(425, least=280))
    delong = run.table("delong") if kind == "progression" else None
    aside(findings.headline(run.table("metrics"), MAIN_MODELS[kind], classes, delong))
    return run


def cohort_section(run: Run) -> None:
    """The cohort table with its group tests, who was left out, and the run's notes."""
    kind, table = run.manifest.kind, run.table("cohort")
    aside(findings.provenance(run.manifest))
    groups = {f"group-{index}": group for index, group in enumerate(table["group"].unique())}
    columns = {"measure": "Measure", **groups, "test": "Test", "statistic": number("Statistic"), "p": "p"}
    show_table(_side_by_side(table, groups), columns, height="content")
    download(table, run, f"{kind}-cohort")
    run_notes(run)
    if not run.has("excluded"):
        left_out("the list of people who were not used")
        return
    if (excluded := run.table("excluded")).empty:
        aside("Nobody was left out.")
        return
    with st.expander(f"People left out ({len(excluded):,})"):
        show_table(excluded, {"participant_id": "Person", "reason": "Reason"})
        download(excluded, run, f"{kind}-excluded")


def run_notes(run: Run) -> None:
    if run.manifest.notes:
        with st.expander(f"Notes from training ({len(run.manifest.notes)})", expanded=True):
            for text in run.manifest.notes:
                aside(text)


def _side_by_side(table: pd.DataFrame, groups: dict[str, str]) -> pd.DataFrame:
    wide = table.drop_duplicates("measure").set_index("measure")
    summaries = {key: table[table["group"] == group].set_index("measure")["summary"] for key, group in groups.items()}
    p = ["" if pd.isna(value) else "< 0.001" if value < 0.001 else f"{value:.3f}" for value in wide["p"]]
    return wide.assign(**summaries, p=p).reset_index()
