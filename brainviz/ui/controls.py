"""The controls that several pages share. Each keeps its value from page to page."""

from collections.abc import Sequence

import streamlit as st

from brainviz.figures.selection import MAX_FDR

DEFAULT_TOP_EDGES = 30
DEFAULT_FDR = 0.05
_ALL = "All"


def toolbar() -> st.delta_generator.DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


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
        "Top regions", 1, most, min(20, most), key=f"top-regions-{most}", width=150, persist_state="session"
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


def _timestep(options: list[str], name: str, start: str) -> str:
    if len(options) == 1:
        return options[0]
    return st.segmented_control(
        "Timestep",
        options,
        default=start,
        required=True,
        key=f"timestep-{name}-{'-'.join(options)}",
        help="Timestep k has a model of its own, which sees a person's first k scans.",
        persist_state="session",
    )
