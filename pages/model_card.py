"""What a run's model is for, what it learned from, and how well it does."""

import streamlit as st

from brainviz.model_card import card_html, model_card
from brainviz.model_card.render import STYLE, card_body
from brainviz.ui import controls
from brainviz.ui.frame import show_how, title_row
from brainviz.ui.kinds import KINDS
from brainviz.ui.picker import cached_run, no_run_yet, pick_run

picker = title_row("Model card")
with (bar := controls.toolbar()):
    names = {kind: described.name.capitalize() for kind, described in KINDS.items()}
    chosen = controls.choice("Kind of run", names, "card-kind", label_visibility="collapsed")
    kind = next(kind for kind in KINDS if kind == chosen)
with picker:
    folder = pick_run(kind)
if folder is None:
    show_how(no_run_yet(kind), KINDS[kind].command)

run = cached_run(folder)
card = model_card(run)
with bar, st.container(horizontal=True, horizontal_alignment="right"):
    name = f"{run.path.name}-model-card{'-simulated' * card.simulated}.html"
    st.download_button(
        "Download card", card_html(card), name, "text/html", on_click="ignore", icon=":material/download:"
    )
st.html(STYLE)
st.html(card_body(card))
