"""The talk on a page, and the button that saves it."""

from collections.abc import Mapping

import streamlit as st

from brainviz.runs.run import Run
from brainviz.runs.settings import RunKind
from brainviz.ui.charts import box
from brainviz.ui.talk import Talk, make_talk

SHOWN: tuple[RunKind, ...] = ("progression", "manifold")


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


@st.cache_resource(max_entries=4, show_spinner=False)
def _talk(_runs: Mapping[RunKind, Run], manifests: list[str]) -> Talk:
    """``manifests`` is only a cache key. Each holds its run's checksums."""
    return make_talk(_runs)
