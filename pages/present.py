"""The story of the runs in use, one large figure at a time."""

import streamlit as st

from brainviz.ui import present
from brainviz.ui.book_button import book_button, participants_switch
from brainviz.ui.charts import rest_of_screen
from brainviz.ui.frame import show_how
from brainviz.ui.kinds import KINDS
from brainviz.ui.picker import cached_run, no_run_yet, pick_run
from brainviz.ui.text import aside

runs = {}
title, *pickers = st.columns((1, 2, 2), vertical_alignment="center")
title.title("Present", anchor=False)
for kind, place in zip(present.SHOWN, pickers, strict=True):
    with place:
        if folder := pick_run(kind):
            runs[kind] = cached_run(folder)

talk = present.talk_of(runs)
if not talk.sections:
    show_how(no_run_yet("progression"), KINDS["progression"].command)
present.show_talk(talk, rest_of_screen(165))
aside("→ and ← change the slide, as a clicker does. F fills the screen, P pauses and D switches to dark and back.")

with st.container(horizontal=True, vertical_alignment="center"):
    present.talk_button(talk)
    books, participants = st.container(horizontal=True, width="content"), participants_switch()
    with books:
        for kind, run in runs.items():
            book_button(run, f"Save the {kind} run's figures and tables", participants)
for name, reason in talk.skipped.items():
    aside(f"“{name}” is left out. {reason}")
