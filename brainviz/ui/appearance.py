"""The style sheet and the script that every page loads.

Figures are always built for white paper, and saved so. In the dark theme the browser recolours them by CSS, so they
follow a change of theme at once: the server learns of one only at the next click.
"""

import json
from functools import cache
from pathlib import Path

import streamlit as st

from brainviz.figures.theme import DARK_PAPER, ON_DARK
from brainviz.ui.glossary import TERMS

ASSETS = Path(__file__).parent / "assets"


def dress_page() -> None:
    st.html(_style())
    with st.container(key="bv-script"):
        st.html(_script(), unsafe_allow_javascript=True)


@cache
def _style() -> str:
    return f"<style>{(ASSETS / 'style.css').read_text(encoding='utf-8')}{dark_figures()}</style>"


@cache
def _script() -> str:
    return f"<script>{(ASSETS / 'page.js').read_text(encoding='utf-8')}({json.dumps(TERMS)})</script>"


def dark_figures() -> str:
    """Plotly writes each colour into a style attribute, with its opacity apart. White text stays white."""
    rules = []
    for light, dark in (ON_DARK | {"#ffffff": DARK_PAPER}).items():
        rgb = f"rgb{tuple(bytes.fromhex(light[1:]))}"
        shapes = ":is(path, rect, circle)" if dark == DARK_PAPER else ""
        rules += [
            f'{shapes}[style*="fill: {rgb}"], tspan[style*="fill:{light}"] {{ fill: {dark} !important; }}',
            f'[style*="stroke: {rgb}"] {{ stroke: {dark} !important; }}',
        ]
    return f'@media screen {{ [data-theme="dark"] .main-svg {{ {" ".join(rules)} }} }}'
