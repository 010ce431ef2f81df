"""One person of the progression run."""

import streamlit as st

from brainviz.figures.subject import contribution_bars, contribution_brain, score_among_cohort, visit_timeline
from brainviz.ui import controls, findings
from brainviz.ui.charts import chart, download, rest_of_screen
from brainviz.ui.frame import DISCLAIMER, begin, page_file
from brainviz.ui.people import pick_person
from brainviz.ui.text import aside, caution, facts, say

run = begin("Subject", "progression")
classes = run.manifest.classes
predictions, visits, contributions = run.table("predictions"), run.table("visits"), run.table("contributions")

with controls.toolbar():
    person = pick_person(predictions)
    scores, own_visits = (
        predictions[predictions["participant_id"] == person],
        visits[visits["participant_id"] == person],
    )
    steps = sorted(scores["timesteps"])
    step = controls.one_timestep(steps, "subject", start=steps[-1])
    with st.container(horizontal=True, horizontal_alignment="right"):
        st.page_link(page_file("predictions"), label="Everyone", icon=":material/list:")

facts(findings.person_facts(predictions, own_visits, person, step, classes))
aside(f"{findings.score_meaning(run.manifest)} {DISCLAIMER}")
caveat = findings.score_caveat(run.table("timesteps"), step)
caution(caveat)

height = rest_of_screen(345 if caveat else 300, least=360)
left, right = st.columns(2, gap="medium")
with left:
    chart(score_among_cohort(predictions, person, classes), run, "score", height)
    aside("The line is this person. Each shape is widest where most of that class scored.")
    download(scores, run, "subject-scores", "Download scores")
with right:
    chart(visit_timeline(own_visits, sorted(visits["diagnosis"].unique())), run, "visits", height)
    aside("Timestep k uses the scans numbered up to k.")
    download(own_visits, run, "subject-visits", "Download visits")

st.header("What moved the score", anchor=False)
say(f"Red regions push this person's score toward “{classes[1]}”, and blue ones toward “{classes[0]}”.")
moved = contributions[(contributions["participant_id"] == person) & (contributions["timesteps"] == step)]
moved = moved.merge(run.atlas.regions, on="region")
left, right = st.columns(2, gap="medium")
with left:
    chart(contribution_bars(moved, f"The {len(moved)} strongest regions at timestep {step}"), run, "reasons", "380px")
with right:
    chart(contribution_brain(moved), run, "reasons-brain", "380px")
download(moved, run, "subject-regions", "Download regions")
