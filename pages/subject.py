"""One person of the progression run."""

import streamlit as st

from brainviz.figures.subject import contribution_bars, contribution_brain, score_among_cohort, visit_timeline
from brainviz.ui import controls, findings
from brainviz.ui.charts import chart, download, pixels, rest_of_screen
from brainviz.ui.frame import DISCLAIMER, begin, page_file
from brainviz.ui.people import pick_person, pick_their_timestep
from brainviz.ui.text import aside, caution, facts

run = begin("Subject", "progression")
classes = run.manifest.classes
predictions, visits, contributions = run.table("predictions"), run.table("visits"), run.table("contributions")

with controls.toolbar():
    person = pick_person(predictions)
    scores = predictions[predictions["participant_id"] == person]
    own_visits = visits[visits["participant_id"] == person]
    step = pick_their_timestep(person, sorted(scores["timesteps"]))
    with st.container(horizontal=True, horizontal_alignment="right"):
        st.page_link(page_file("predictions"), label="Everyone", icon=":material/list:")

facts(findings.person_facts(predictions, own_visits, person, step, classes))
aside(f"{findings.score_meaning(run.manifest)} {DISCLAIMER}")
caveat = findings.score_caveat(run.table("timesteps"), step)
caution(caveat)

moved = contributions[(contributions["participant_id"] == person) & (contributions["timesteps"] == step)]
moved = moved.merge(run.atlas.regions, on="region")


def visits_view(height: str) -> None:
    chart(visit_timeline(own_visits, sorted(visits["diagnosis"].unique())), run, "visits", height)
    aside("Timestep k uses the scans numbered up to k.")
    download(own_visits, run, "subject-visits", "Download visits")


def reasons_view(height: str) -> None:
    chart(contribution_bars(moved, f"What moved the score at timestep {step}"), run, "reasons", height)
    aside(f"Red regions push the score toward “{classes[1]}”, and blue ones toward “{classes[0]}”.")
    download(moved, run, "subject-regions", "Download regions")


# A single visit makes no timeline, so it gives up the first screen.
first_view, second_view = (visits_view, reasons_view) if len(own_visits) > 1 else (reasons_view, visits_view)
height = rest_of_screen(350 if caveat else 305, least=350)
left, right = st.columns(2, gap="medium")
with left:
    chart(score_among_cohort(predictions, person, classes), run, "score", height)
    aside("The line is this person. Each shape is widest where most of that class scored.")
    download(scores, run, "subject-scores", "Download scores")
with right:
    first_view(height)

st.divider()
left, right = st.columns(2, gap="medium")
with left:
    second_view(pixels(380))
with right:
    chart(contribution_brain(moved), run, "reasons-brain", pixels(380))
