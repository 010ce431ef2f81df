"""What surrounds every page: the style, the logo, the title with the run picker, and errors."""

from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from brainviz import paths
from brainviz.errors import InputError
from brainviz.runs.run import Run
from brainviz.runs.settings import RunKind
from brainviz.ui.picker import load_run, pick_run
from brainviz.ui.text import problem

DISCLAIMER = "Research software, not a medical device."
_ASSETS = Path(__file__).parent / "assets"


def page_file(name: str) -> Path:
    return paths.BUNDLE / "pages" / f"{name}.py"


def show_page(sections: dict[str, list[StreamlitPage]]) -> None:
    """Draw the navigation, and run the chosen page inside the frame. Bad input ends the page with its message."""
    # Our icon must come before the navigation, or the browser fetches the page's own icon from Google.
    st.set_page_config(page_icon=_ASSETS / "icon.svg", layout="wide", initial_sidebar_state=220)
    page = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{page.title} · brainviz")
    st.logo(_ASSETS / "logo.svg", size="large", icon_image=_ASSETS / "icon.svg")
    st.html(_ASSETS / "style.css")
    st.sidebar.caption(f"{DISCLAIMER} Nothing leaves this machine.")
    try:
        page.run()
    except InputError as error:
        problem(str(error))


def show_unexpected(error: Exception) -> bool:
    """Stand in for the traceback, which Streamlit has already written to the log. Callbacks end up here too."""
    generic = f"Something went wrong ({type(error).__name__}). The details are in the terminal that started brainviz."
    problem(str(error) if isinstance(error, InputError) else generic)
    return True


def title_with_picker(title: str, kind: RunKind) -> Path | None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False)
        with st.container(width=410):
            return pick_run(kind)


def begin(title: str, kind: RunKind) -> Run:
    """A page's first line: draw the title and the picker, and return the run in use."""
    return load_run(title_with_picker(title, kind), kind)
