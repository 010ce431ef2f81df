"""What surrounds every page: the style, the logo, the title with the run picker, and errors."""

from pathlib import Path
from typing import NoReturn

import streamlit as st
from streamlit.navigation.page import StreamlitPage

import brainviz
from brainviz import paths
from brainviz.errors import InputError
from brainviz.hosting import is_public
from brainviz.runs.run import Run
from brainviz.runs.settings import RunKind
from brainviz.ui.appearance import ASSETS, dress_page
from brainviz.ui.kinds import KINDS
from brainviz.ui.links import read_link
from brainviz.ui.picker import cached_run, no_run_yet, pick_run, use_run
from brainviz.ui.text import note, problem

DISCLAIMER = "Research software, not a medical device."
#: The pages that read or write this machine's folders. A public server has none of them.
LOCAL_PAGES = ("data", "train", "runs")
_COPY_LINK = (
    '<button class="bv-copy" aria-label="Copy a link to this view" '
    'data-meaning="Copy a link to this view. It holds the run and the settings, and never a person.">link</button>'
)


def page_file(name: str) -> Path:
    return paths.BUNDLE / "pages" / f"{name}.py"


def is_offered(page: str) -> bool:
    return not (is_public() and page in LOCAL_PAGES)


def link(page: str, label: str, icon: str) -> None:
    """A link to a page, unless this server does not offer it. ``icon`` is a Material icon's name."""
    if is_offered(page):
        st.page_link(page_file(page), label=label, icon=f":material/{icon}:")


def show_page(sections: dict[str, list[StreamlitPage]]) -> None:
    """Draw the navigation, and run the chosen page inside the frame. Bad input ends the page with its message."""
    # Our icon must come before the navigation, or the browser fetches the page's own icon from Google.
    # Without an item of ours, Streamlit hides the menu that has the choice of theme.
    about = f"brainviz {brainviz.__version__}. {DISCLAIMER}"
    st.set_page_config(
        page_icon=ASSETS / "icon.svg", layout="wide", initial_sidebar_state=220, menu_items={"About": about}
    )
    page = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{page.title} · brainviz")
    st.logo(ASSETS / "logo.svg", size="large", icon_image=ASSETS / "icon.svg")
    dress_page()
    read_link(personal=page.url_path in ("subject", *LOCAL_PAGES))
    privacy = "This server shows simulated data only." if is_public() else "Nothing leaves this machine."
    st.sidebar.caption(f"{DISCLAIMER} {privacy}")
    try:
        page.run()
    except InputError as error:
        problem(str(error))


def title_row(title: str) -> st.delta_generator.DeltaGenerator:
    """Draw the title, and return the place for a picker beside it."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="title-row"):
        st.title(title, anchor=False)
        place = st.container(key="title-picker")
        if not is_public():  # where a browser gives no access to the clipboard
            st.html(_COPY_LINK, width="content")
        return place


def title_with_picker(title: str, kind: RunKind) -> Path | None:
    with title_row(title):
        return pick_run(kind)


def begin(title: str, kind: RunKind) -> Run:
    """A page's first line: draw the title and the picker, and return the run in use."""
    folder = title_with_picker(title, kind)
    if folder is None:
        show_how(no_run_yet(kind), KINDS[kind].command)
    return cached_run(folder)


def show_how(text: str, command: str) -> NoReturn:
    """End a page that has nothing to show with the command that would give it something."""
    note(text)
    st.code(command, language=None, wrap_lines=True)
    link("train", "Train on a cohort", "model_training")
    st.stop()


def go_to_run(folder: Path, page: str | None = None) -> None:
    """Make a run the one in use, and open ``page`` or else the first page for its kind."""
    kind = use_run(folder).manifest.kind
    st.switch_page(page_file(page or KINDS[kind].page))
