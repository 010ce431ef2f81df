"""Showing a run's figures and tables. Every figure passes through `chart`, which adds the simulated mark."""

from collections.abc import Mapping
from html import escape, unescape
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from brainviz.figures.theme import mark_simulated
from brainviz.runs.run import Run
from brainviz.runs.tables import table_to_text

_BASE_FONT_SIZE = 15  # as in .streamlit/config.toml
_MARK_PIXELS = 100
_LETTER_WIDTH = 0.48  # of a title's size, on average


class Source(NamedTuple):
    """Stands in for the run, for a figure or table that belongs to none. ``name`` begins the names of saved files."""

    name: str
    simulated: bool


def rest_of_screen(above: int, least: int = 380) -> str:
    """A CSS height that reaches the bottom of the window from ``above`` pixels down it.

    Pixels are those of a laptop's screen. On a large one, style.css enlarges the page.
    """
    return f"clamp({pixels(least)}, 100vh - {pixels(above)}, 62vw)"


def pixels(count: int) -> str:
    return f"{count / _BASE_FONT_SIZE:.2f}rem"


def chart(figure: go.Figure, run: Run | Source, name: str, height: str, clickable: bool = False) -> int | None:
    """Draw a figure, to fit a box of this CSS ``height``; one with a height of its own scrolls there.

    Returns the ``customdata`` of a point that was just clicked, once.
    """
    if _source(run).simulated:
        mark_simulated(figure)
    # A new key after each click clears the selection, so that the same point can be clicked again.
    clicks = st.session_state.get(f"clicks-{name}", 0)
    key = f"{'tall' if figure.layout.height else 'fitted'}-{name}-{clicks}"

    def keep_click() -> None:
        rows = [point["customdata"] for point in st.session_state[key].selection.points if "customdata" in point]
        st.session_state[f"clicks-{name}"] = clicks + 1
        st.session_state[f"clicked-{name}"] = int(rows[0][0]) if rows else None

    with box(f"chart-{name}", height):
        _fit_title(figure, name, _source(run).simulated)
        st.plotly_chart(
            figure.update_layout(dragmode=False),
            height=figure.layout.height or "stretch",
            theme=None,
            config={"displayModeBar": False},
            key=key,
            on_select=keep_click if clickable else "ignore",
            selection_mode="points",
            alt=unescape(figure.layout.title.text or name),
        )
        _save_buttons(file_stem(run, name))
    return st.session_state.pop(f"clicked-{name}", None)


def box(key: str, height: str) -> Any:
    """A container whose height is any CSS length, where Streamlit itself takes only pixels."""
    st.html(f"<style>div:has(> .st-key-{key}) {{ height: {height} !important; flex: none !important; }}</style>")
    return st.container(key=key, height=450, border=False)


def download(table: pd.DataFrame, run: Run | Source, name: str, label: str = "Download table") -> None:
    st.download_button(
        label,
        lambda: table_to_text(table),
        file_name=f"{file_stem(run, name)}.tsv",
        mime="text/tab-separated-values",
        key=f"download-{name}",
        on_click="ignore",
        icon=":material/download:",
    )


def table_button(table: pd.DataFrame, run: Run | Source, name: str) -> None:
    """A download at the right end of a toolbar."""
    with st.container(horizontal=True, horizontal_alignment="right"):
        download(table, run, name, "Table")


def show_table(table: pd.DataFrame, columns: Mapping[str, Any], **options: Any) -> None:
    """Only the given columns, in their order, each under its title or column configuration."""
    st.dataframe(table[list(columns)], column_config=dict(columns), hide_index=True, placeholder="", **options)


def number(title: str, style: str = "%.2f", help: str | None = None) -> Any:
    return st.column_config.NumberColumn(title, format=style, help=help)


def _fit_title(figure: go.Figure, name: str, marked: bool) -> None:
    """Plotly neither wraps nor shrinks a title, so in a narrow box this makes it small enough to clear the mark."""
    title = figure.layout.title
    if title.text and title.font.size:
        room = f"100cqw / var(--bv-zoom) - {_MARK_PIXELS if marked else 6}px"
        size = f"min({title.font.size}px, ({room}) / {_LETTER_WIDTH * len(unescape(title.text)):.1f})"
        st.html(f"<style>.st-key-chart-{name} .gtitle {{ font-size: {size} !important; }}</style>")


def _save_buttons(file_name: str) -> None:
    """assets/page.js does the saving, in the browser."""
    name = escape(file_name)
    buttons = (
        f'<button data-format="{kind.lower()}" data-name="{name}" aria-label="Save as {kind}">{kind}</button>'
        for kind in ("SVG", "PNG")
    )
    st.html(f'<div class="bv-save">{"".join(buttons)}</div>')


def _source(run: Run | Source) -> Source:
    return run if isinstance(run, Source) else Source(run.path.name, run.manifest.simulated)


def file_stem(run: Run | Source, name: str) -> str:
    source = _source(run)
    return f"{source.name}-{name}{'-simulated' if source.simulated else ''}"
