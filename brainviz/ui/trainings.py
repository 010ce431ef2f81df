"""The trainings started from this workspace, followed live."""

import streamlit as st

from brainviz.runs.background import State, Training, find_trainings
from brainviz.runs.progress import read_progress
from brainviz.ui.frame import go_to_run
from brainviz.ui.kinds import KINDS
from brainviz.ui.text import Fact, aside, facts, problem


def follow_trainings() -> None:
    """A card for each training. While one runs, only these cards redraw, once a second."""
    live = any(training.state() == "running" for training in find_trainings())
    st.fragment(_cards, run_every=1 if live else None)(live)


def _cards(live: bool) -> None:
    trainings = [(training, training.state()) for training in find_trainings()]
    if live != any(state == "running" for _, state in trainings):
        st.rerun()
    if not trainings:
        aside("Nothing has been trained from this page yet. A training carries on if you close the tab.")
    for training, state in trainings:
        with st.container(border=True):
            request = training.request
            kind = KINDS[request.kind].name.capitalize()
            facts([Fact(f"{kind} · {state}", request.out.name, f"from {request.cohort.name}")])
            if state == "failed":
                problem(training.failure())
            elif state != "finished":
                _progress(training, state)
            with st.container(horizontal=True, gap="xsmall"):
                _actions(training, state)
            with st.expander("Its command", type="compact"):
                st.code(request.command(), language=None, wrap_lines=True)


def _progress(training: Training, state: State) -> None:
    progress = read_progress(training.request.out)
    share = min(max(progress.done / progress.total, 0), 1) if progress and progress.total else 0.0
    st.progress(float(share))
    if state == "stopped":
        aside("Its finished folds are kept, and resuming starts from them.")
    else:
        aside(
            f"{progress.step}: {progress.done:.0f} of {progress.total:.0f}"
            if progress and progress.running
            else "Reading the cohort…"
        )


def _actions(training: Training, state: State) -> None:
    key = training.folder.name
    if state == "running":
        st.button("Stop", key=f"stop-{key}", icon=":material/stop:", on_click=training.stop)
        return
    if state != "finished":
        label = "Resume" if state == "stopped" else "Try again"
        st.button(label, key=f"resume-{key}", icon=":material/play_arrow:", on_click=training.resume)
    elif st.button("Open the result", key=f"result-{key}", type="primary", icon=":material/arrow_forward:"):
        go_to_run(training.request.out)
    st.button("Dismiss", key=f"dismiss-{key}", help="Take it off this list. The run stays.", on_click=training.forget)
