"""Turn scans and clinical tables into a cohort, after a dry run."""

import streamlit as st

from brainviz.hosting import is_public
from brainviz.ui.frame import title_row
from brainviz.ui.import_review import explain_import, review
from brainviz.ui.import_source import current_import, offer_downloads
from brainviz.ui.text import note

with title_row("Bring your own cohort"):
    offer_downloads()
if is_public():
    note("This server takes no data. Run brainviz on your own machine to import a cohort.")
    st.stop()

if state := current_import():
    review(state)
else:
    explain_import()
