"""The talk on a page, and the buttons that save it and a run's book."""

from collections.abc import Mapping

import streamlit as st

from brainviz.errors import InputError
from brainviz.runs.run import Run
from brainviz.runs.settings import RunKind
from brainviz.runs.sharing import FEWEST_PEOPLE, check_classes
from brainviz.ui.charts import _file_name, box
from brainviz.ui.talk import Talk, make_talk

_PARTICIPANTS = "Adds each person's ID and rows, and the figures drawn from them. Guard that file as patient data."


def talk_of(runs: Mapping[RunKind, Run]) -> Talk:
    return _talk(runs, [run.manifest.model_dump_json() for run in runs.values()])


def show_talk(talk: Talk, height: str) -> None:
    with box("talk", height):
        st.iframe(talk.page(offline=False), height="stretch", alt="The slides")


def talk_button(talk: Talk) -> None:
    meaning = "One HTML file that gives this talk in any browser, with no brainviz and no network."
    st.download_button(
        "Save the talk",
        talk.page,
        "brainviz-talk.html",
        "text/html",
        help=meaning,
        on_click="ignore",
        icon=":material/slideshow:",
    )


def book_button(run: Run, label: str = "Save figures and tables", participants: bool = False) -> None:
    """Saves all of a run as one offline HTML file, which is made only on a click."""

    def book() -> str:
        from brainviz.ui.book import book_html

        return book_html(run, participants)

    meaning = "One HTML file that opens with no network." + " It holds no participant's ID or rows." * (
        not participants
    )
    refused = not participants and _has_a_tiny_class(run)
    st.download_button(
        label,
        book,
        f"{_file_name(run, 'participants' if participants else 'figures')}.html",
        "text/html",
        key=f"book-{run.manifest.kind}",
        help=f"A class has under {FEWEST_PEOPLE} people, whom any result would describe." if refused else meaning,
        disabled=refused,
        on_click="ignore",
        icon=":material/menu_book:",
    )


def participants_switch() -> bool:
    """Whether a book may hold participants. No link can turn it on."""
    return st.toggle("With participants", key="book-participants", help=_PARTICIPANTS)


def _has_a_tiny_class(run: Run) -> bool:
    try:
        check_classes(run)
    except InputError:
        return True
    return False


@st.cache_resource(max_entries=4, show_spinner=False)
def _talk(_runs: Mapping[RunKind, Run], manifests: list[str]) -> Talk:
    """``manifests`` is only a cache key. Each holds its run's checksums."""
    return make_talk(_runs)
