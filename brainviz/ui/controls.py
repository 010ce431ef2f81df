"""The controls that several pages share. Each keeps its value from page to page."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import streamlit as st

from brainviz.figures.performance import METRIC_NAMES
from brainviz.figures.selection import MAX_FDR

DEFAULT_TOP_REGIONS = 20
DEFAULT_TOP_EDGES = 30
DEFAULT_FDR = 0.05
_ALL = "All"


def toolbar() -> st.delta_generator.DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


def choice(label: str, options: Iterable[str], key: str, start: str | None = None, **extra: Any) -> str:
    """One of a few options. A mapping from options to words shows the words. A lone option needs no control."""
    keys = list(options)
    if len(keys) == 1:
        return keys[0]
    words = (
        {key: word for key, word in options.items() if isinstance(word, str)} if isinstance(options, Mapping) else {}
    )
    return st.segmented_control(
        label,
        keys,
        default=start or keys[0],
        format_func=lambda option: words.get(option, option),
        required=True,
        key=key,
        persist_state="session",
        **extra,
    )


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


def top_regions_count(regions: int) -> int:
    most = min(regions, 50)
    return st.slider(
        "Top regions",
        1,
        most,
        min(DEFAULT_TOP_REGIONS, most),
        key=f"top-regions-{most}",
        width=150,
        persist_state="session",
    )


def top_edges_count() -> int:
    return st.slider(
        "Top edges", 5, 100, DEFAULT_TOP_EDGES, step=5, key="top-edges", width=150, persist_state="session"
    )


def fdr_level() -> float:
    return st.select_slider(
        "FDR level",
        (0.001, 0.005, 0.01, 0.05, 0.1, MAX_FDR),
        DEFAULT_FDR,
        key="fdr",
        help="The false discovery rate: the share of the significant edges that is expected to be false.",
        width=150,
        persist_state="session",
    )


def fdr_in_use() -> float:
    """The level that `fdr_level` has, wherever on the page that is drawn."""
    return st.session_state.get("fdr", DEFAULT_FDR)


def _timestep(options: list[str], name: str, start: str) -> str:
    meaning = "Timestep k has a model of its own, which sees a person's first k scans."
    return choice("Timestep", options, f"timestep-{name}-{'-'.join(options)}", start, help=meaning)
