"""The workspace's runs and cohorts: open, export, load and delete."""

import streamlit as st

from brainviz import paths
from brainviz.ui.frame import title_row
from brainviz.ui.text import say
from brainviz.ui.workspace import list_cohorts, list_runs, load_form

title_row("Your runs and cohorts")
say(f"They are kept in {paths.workspace()}.")

runs, side = st.columns((1.6, 1), gap="medium")
with runs:
    st.subheader("Runs", anchor=False)
    list_runs()
with side:
    st.subheader("Load a shared run", anchor=False)
    load_form()
    st.subheader("Cohorts", anchor=False)
    list_cohorts()
