"""The controls that several pages share. Each keeps its value from page to page, and in a link to the view."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import streamlit as st

from brainviz.figures.performance import METRIC_NAMES
from brainviz.figures.selection import MAX_FDR
from brainviz.ui import links
from brainviz.ui.glossary import TERMS

DEFAULT_TOP_REGIONS = 20
DEFAULT_TOP_EDGES = 30
DEFAULT_FDR = 0.05
_ALL = "All"
_FDR, _FDR_LEVELS = "FDR level", (0.001, 0.005, 0.01, 0.05, 0.1, MAX_FDR)


def toolbar() -> st.delta_generator.DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


def choice(label: str, options: Iterable[str], key: str, start: str | None = None, **extra: Any) -> str:
    """One of a few options. A mapping from options to words shows the words. A lone option needs no control.

    The label and the chosen option go into the address, so neither may name a person or a file.
    """
    keys = list(options)
    if len(keys) == 1:
        return keys[0]
    words = (
        {key: word for key, word in options.items() if isinstance(word, str)} if isinstance(options, Mapping) else {}
    )
    default = start or keys[0]
    chosen = st.segmented_control(
        label,
        keys,
        default=links.restored(label, key, keys, default),
        format_func=lambda option: words.get(option, option),
        required=True,
        key=key,
        persist_state="session",
        **extra,
    )
    return links.share(label, chosen, default)


def switch(label: str, key: str, on: bool = False, help: str | None = None) -> bool:
    start = links.restored(label, key, (False, True), on)
    return links.share(label, st.toggle(label, start, key=key, help=help, persist_state="session"), on)


def tabs(titles: Sequence[str], key: str) -> Sequence[Any]:
    """Tabs that say which of them is ``open``, and open there again after a change of page."""
    if key not in st.session_state and (left_open := st.session_state.get(f"open-{key}")) in titles:
        st.session_state[key] = left_open
    drawn = st.tabs(titles, key=key, on_change="rerun")
    st.session_state[f"open-{key}"] = st.session_state[key]
    return drawn


def metric() -> str:
    return choice("Metric", METRIC_NAMES, "metric")


def one_timestep(steps: Sequence[int], name: str, start: int | None = None) -> int:
    return int(_timestep([str(step) for step in steps], name, str(start or steps[0])))


def some_timesteps(steps: Sequence[int], name: str = "biomarkers", start_with_all: bool = True) -> list[int]:
    """One timestep, or all of them."""
    options = [str(step) for step in steps]
    if len(steps) > 1:
        options = [_ALL, *options] if start_with_all else [*options, _ALL]
    choice = _timestep(options, name, options[0])
    return list(steps) if choice == _ALL else [int(choice)]


def timesteps_or_play(steps: Sequence[int]) -> tuple[list[int], bool]:
    """`some_timesteps`, and whether all of them take turns in one figure."""
    shown = some_timesteps(steps)
    return shown, len(shown) > 1 and switch("Animate", "animate", help="One large brain that plays the timesteps.")


def top_regions_count(regions: int) -> int:
    most = min(regions, 50)
    return _count("Top regions", f"top-regions-{most}", range(1, most + 1), min(DEFAULT_TOP_REGIONS, most))


def top_edges_count() -> int:
    return _count("Top edges", "top-edges", range(5, 101, 5), DEFAULT_TOP_EDGES)


def fdr_level() -> float:
    level = st.select_slider(
        _FDR,
        _FDR_LEVELS,
        links.restored(_FDR, "fdr", _FDR_LEVELS, DEFAULT_FDR),
        key="fdr",
        help=TERMS["FDR"],
        width=150,
        persist_state="session",
    )
    return links.share(_FDR, level, DEFAULT_FDR)


def fdr_in_use() -> float:
    """The level that `fdr_level` has, wherever on the page that is drawn."""
    return st.session_state.get("fdr", links.restored(_FDR, "fdr", _FDR_LEVELS, DEFAULT_FDR))


def _count(label: str, key: str, options: range, default: int) -> int:
    start = links.restored(label, key, options, default)
    count = st.slider(label, options[0], options[-1], start, options.step, key=key, width=150, persist_state="session")
    return links.share(label, count, default)


def _timestep(options: list[str], name: str, start: str) -> str:
    meaning = "Timestep k has a model of its own, which sees a person's first k scans."
    return choice("Timestep", options, f"timestep-{name}-{'-'.join(options)}", start, help=meaning)
