"""The button that saves a run's book."""

from typing import Literal

import streamlit as st

from brainviz.errors import InputError
from brainviz.runs.run import Run
from brainviz.runs.sharing import FEWEST_PEOPLE, check_classes
from brainviz.ui.charts import file_stem

_PARTICIPANTS = "Adds each person's ID and rows, and the figures drawn from them. Guard that file as patient data."


def book_button(
    run: Run,
    label: str = "Save figures and tables",
    participants: bool = False,
    look: Literal["secondary", "tertiary"] = "secondary",
) -> None:
    """Saves all of a run as one offline HTML file, which is made only on a click."""

    def book() -> str:
        from brainviz.ui.book import book_html

        return book_html(run, participants)

    meaning = "One HTML file that opens with no network."
    meaning += "" if participants else " It holds no participant's ID or rows."
    refused = not participants and _has_a_tiny_class(run)
    st.download_button(
        label,
        book,
        f"{file_stem(run, 'participants' if participants else 'figures')}.html",
        "text/html",
        key=f"book-{run.manifest.kind}",
        help=f"A class has under {FEWEST_PEOPLE} people, whom any result would describe." if refused else meaning,
        disabled=refused,
        type=look,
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
