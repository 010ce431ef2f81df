"""Start a training in the background, and follow it."""

import streamlit as st

from brainviz.errors import InputError
from brainviz.runs.background import start_training
from brainviz.ui.frame import title_with_picker
from brainviz.ui.text import aside, problem, say
from brainviz.ui.train_form import explain_cohorts, make_request, pick_cohort
from brainviz.ui.trainings import follow_trainings

title_with_picker("Train on a cohort", "progression")
say("A cohort of fMRI time series trains the progression model, and one of structural matrices trains the manifold.")

form, trainings = st.columns((1.75, 1), gap="large")
with form:
    try:
        if survey := pick_cohort():
            request = make_request(survey)
            if st.button("Start training", type="primary", icon=":material/play_arrow:"):
                start_training(request)
            aside("The same from a terminal:")
            st.code(request.command(), language=None, wrap_lines=True)
        else:
            explain_cohorts()
    except InputError as error:
        problem(str(error))
with trainings:
    st.subheader("Trainings", anchor=False)
    follow_trainings()
