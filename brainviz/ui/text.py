"""Words on a page. Streamlit reads most strings as Markdown, so anything from a run or a user is shown through here."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

import streamlit as st

from brainviz.errors import InputError


class Fact(NamedTuple):
    label: str
    value: str
    detail: str = ""


def say(text: str) -> None:
    st.html(f'<p class="bv-text">{escape(text)}</p>')


def aside(text: str) -> None:
    st.html(f'<p class="bv-text bv-small">{escape(text)}</p>')


def note(text: str) -> None:
    _callout(text, "note", "note")


def caution(text: str) -> None:
    _callout(text, "caution", "note")


def problem(text: str) -> None:
    _callout(text, "problem", "alert")


def left_out(what: str) -> None:
    """Say what a page cannot show of an export."""
    note(f"This run is an export, which holds no participant's rows. That leaves out {what}.")


def facts(items: Iterable[Fact]) -> None:
    """A row of large numbers."""
    tiles = (
        f'<div><dt>{escape(label)}</dt><dd class="bv-value">{escape(value)}</dd><dd>{escape(detail)}</dd></div>'
        for label, value, detail in items
    )
    st.html(f'<dl class="bv-facts">{"".join(tiles)}</dl>')


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _callout(text: str, tone: str, role: str) -> None:
    if text:
        st.html(f'<p class="bv-callout bv-{tone}" role="{role}">{escape(text)}</p>')


def show_unexpected(error: Exception) -> bool:
    """Stand in for the traceback, which Streamlit has already written to the log. Callbacks end up here too."""
    generic = f"Something went wrong ({type(error).__name__}). The details are in the terminal that started brainviz."
    problem(str(error) if isinstance(error, InputError) else generic)
    return True
