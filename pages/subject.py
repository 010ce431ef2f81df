"""One person: their risk, how it has moved, why, and whether the scan can be trusted."""

import streamlit as st

from brainviz.hosting import is_public
from brainviz.ui import controls, subject
from brainviz.ui.frame import begin
from brainviz.ui.people import pick_person, pick_scan, scored_at
from brainviz.ui.subject_structure import structure

run = begin("Subject", "progression")
toolbar = controls.toolbar()
person = pick_person(run, toolbar)
if person is None:
    st.stop()
with toolbar:
    scan = pick_scan(person)
person = scored_at(person, scan)
with toolbar:
    subject.report_button(person, scan)

subject.answer(person, scan)

parts = {
    "Why: regions": subject.regions,
    "Why: connections": subject.connections,
    "Against peers": subject.peers,
    "Scan quality": subject.quality,
    **({} if is_public() else {"Structural connectome": structure}),
    "The model": subject.model,
}
for tab, draw in zip(controls.tabs(list(parts), "subject-part"), parts.values(), strict=True):
    if tab.open:
        with tab:
            draw(person, scan)
