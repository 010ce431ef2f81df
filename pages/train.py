"""Start a training in the background, and follow it."""

import streamlit as st

from brainviz.errors import InputError
from brainviz.runs.background import start_training
from brainviz.ui.frame import title_with_picker
from brainviz.ui.text import aside, problem, say
from brainviz.ui.train_cohort import pick_cohort
from brainviz.ui.train_form import estimate_text, make_request, quick_start
from brainviz.ui.trainings import follow_trainings

title_with_picker("Train on a cohort", "progression")
say("fMRI time series train the progression model, and structural matrices train the manifold.")

form, trainings = st.columns((1.2, 1), gap="medium")
with form:
    try:
        quick_start()
    except InputError as error:
        problem(str(error))
    try:
        if survey := pick_cohort():
            request = make_request(survey)
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                start = st.button("Start training", type="primary", icon=":material/play_arrow:", key="start")
                say(estimate_text(request))
            aside("The same from a terminal:")
            st.code(request.command(), language=None, wrap_lines=True)
            if start:
                start_training(request)
    except InputError as error:
        problem(str(error))
with trainings:
    follow_trainings()
