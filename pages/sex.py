"""Females and males side by side, the test of their difference, and performance by sex and site."""

import streamlit as st

from brainviz.figures.panels import INTERACTION, interaction_panel
from brainviz.figures.subgroups import scan_counts, scans_per_person, subgroup_aucs
from brainviz.ui import controls, findings, verdicts
from brainviz.ui.biomarkers import HOW_TO_READ, VIEWS, panels_of, pick_panels
from brainviz.ui.charts import chart, download, pixels
from brainviz.ui.frame import begin, page_file
from brainviz.ui.text import aside, left_out, note, say

run = begin("Females and males", "progression")
panels, differences = panels_of(run, ("F", "M")), run.table("sex_differences")
if any(panel.analysed for panel in panels):
    with (top := st.container(horizontal=True, vertical_alignment="center", wrap=False)):
        view = controls.choice("View", VIEWS, "sex-view", start="Connections", label_visibility="collapsed")
    with (bar := controls.toolbar()):
        panels = pick_panels(panels, "sex", start_with_all=False)
    steps = sorted({panel.timesteps for panel in panels})
    with top:
        note(verdicts.sexes_differ(differences, steps, controls.fdr_in_use()))
    if view != "Regions" and len(steps) == 1 and steps[0] in set(differences["timesteps"]):
        panels = [*panels, interaction_panel(panels)]
    with st.container():  # which keeps the figures below in their places, so that they are not drawn again
        VIEWS[view](run, panels, bar, 228)
    aside(
        f"{HOW_TO_READ[view]} Each sex has its own models and tests, drawn on shared scales. A finding in one sex and "
        f"not the other is no test of a difference, as the larger group finds more: “{INTERACTION}” is that test. "
        f"{findings.edge_adjustment(run)}"
    )
    download(differences, run, "sex-differences", "Download the group × sex tests")
else:
    note(f"{findings.skipped(panels)} This view needs a sex column in visits.tsv, and both classes within a sex.")
    st.page_link(page_file("connections"), label="See everyone together", icon=":material/hub:")
    steps = [panels[0].timesteps]

st.header("Does it work as well for everyone?", anchor=False)
subgroups = run.table("subgroups")
shown = subgroups[subgroups["timesteps"] == steps[0]]
height = pixels(max(330, 100 + 26 * len(shown)))
left, right = st.columns((1.3, 1), gap="medium")
with left:
    if shown.empty:
        say("Performance by sex and site needs a sex or a site column in visits.tsv.")
    else:
        chart(subgroup_aucs(shown), run, "subgroups", height)
        aside("The model for everyone, scored within each subgroup. One with too few of either class is withheld.")
        download(subgroups, run, "subgroups")
with right:
    if run.has("visits"):
        counts = scan_counts(run.table("visits"))
        chart(scans_per_person(counts), run, "scans", height)
        aside("Every scan counts here, those after progression too. Later timesteps rest on the people at the right.")
        download(counts, run, "scans-per-person")
    else:
        left_out("the count of scans per person")
