"""The trainings started from this workspace, followed live."""

from html import escape
from pathlib import Path

import streamlit as st

from brainviz.figures.training import fold_name, loss_figure
from brainviz.runs.background import LIVE, State, Training, find_trainings
from brainviz.runs.curves import read_curves
from brainviz.runs.estimate import duration_text
from brainviz.runs.progress import Progress, read_progress
from brainviz.ui.charts import Source, chart, pixels
from brainviz.ui.frame import go_to_run
from brainviz.ui.kinds import KINDS
from brainviz.ui.text import aside, problem, say

#: With more folds than this, their bars go without names.
_MOST_NAMED = 7
_STYLE = """<style>
.bv-training { margin: 0; display: flex; flex-wrap: wrap; gap: 0 1rem; justify-content: space-between; }
.bv-training b { font-size: 1.1rem; font-weight: 650; overflow-wrap: anywhere; }
.bv-folds { display: flex; gap: min(0.35rem, 20% / var(--folds)); font-size: 0.87rem; white-space: nowrap; }
.bv-folds label { flex: 1; min-width: 0; }
.bv-folds progress { display: block; width: 100%; height: 0.5rem; appearance: none; border: 0; border-radius: 1rem;
  overflow: hidden; background: #8792a240; }
.bv-folds progress::-webkit-progress-bar { background: none; }
.bv-folds progress::-webkit-progress-value { background: #4a72cc; transition: width 0.4s; }
.bv-folds progress::-moz-progress-bar { background: #4a72cc; }
</style>"""


def follow_trainings() -> None:
    """A card for each training. While one is under way, only these cards redraw, once a second."""
    st.html(_STYLE)
    live = {training.folder for training in find_trainings() if training.state() in LIVE}
    st.fragment(_cards, run_every=1 if live else None)(live)


def _cards(live: set[Path]) -> None:
    trainings = [(training, training.state()) for training in find_trainings()]
    under_way = [(training, state) for training, state in reversed(trainings) if state in LIVE]
    if live != {training.folder for training, _ in under_way}:
        st.rerun()  # the whole page, so that the picker gains the finished run
    if not trainings:
        with st.container(border=True):
            say("Nothing has been trained here yet.")
            aside(
                "A training shows its folds, loss curves and time left here. It carries on if you close the tab or "
                "stop the dashboard, and a second one waits for the first."
            )
    for place, (training, state) in enumerate([*under_way, *(pair for pair in trainings if pair[1] not in LIVE)]):
        with st.container(border=True):
            _card(training, state, place)


def _card(training: Training, state: State, ahead: int) -> None:
    request, progress = training.request, read_progress(training.request.out)
    if state == "running" and progress and not progress.running:  # left by an earlier attempt
        progress = None
    status = _time_left(training, progress) if state == "running" else state.capitalize()
    st.html(f'<p class="bv-training"><b>{escape(request.out.name)}</b><span>{status}</span></p>')
    if state == "running":
        _running(training, progress)
    elif state == "queued":
        aside(f"Waits for {'the training' if ahead == 1 else f'the {ahead} trainings'} above.")
    elif state == "failed":
        problem(training.failure())
    elif state == "stopped":
        if progress:
            _bars(progress)
        aside("Any finished folds are kept, and resuming starts from them.")
    else:
        aside(f"A {KINDS[request.kind].name} run of {request.cohort.name}. It is now in the picker.")
    with st.container(horizontal=True, gap="xsmall"):
        _actions(training, state)
        with st.popover("Command", type="tertiary", key=f"command-{training.folder.name}"):
            st.code(request.command(), language=None, wrap_lines=True)


def _time_left(training: Training, progress: Progress | None) -> str:
    left = training.seconds_left(progress)
    return "Running" if left is None else f"About {duration_text(left)} left"


def _running(training: Training, progress: Progress | None) -> None:
    if progress is None:
        aside("Starting, and reading the cohort…")
        return
    count = f": {progress.done:.0f} of {progress.total:.0f}" if progress.total > 1 else "…"
    aside(f"On the {'GPU' if progress.device == 'cuda' else 'CPU'}. {progress.step}{count}")
    _bars(progress)
    if len(curves := read_curves(training.request.out)):
        source = Source(training.request.out.name, progress.simulated)
        chart(loss_figure(curves), source, "loss", pixels(290))


def _bars(progress: Progress) -> None:
    """A bar for each fold of the present step."""
    if not progress.folds:
        return
    named = len(progress.folds) <= _MOST_NAMED
    bars = (
        f'<label><progress value="{done}" max="{total}" aria-label="{escape(fold_name(fold))}"></progress>'
        f"{escape(fold_name(fold)) if named else ''}</label>"
        for fold, (done, total) in progress.folds.items()
    )
    st.html(f'<div class="bv-folds" style="--folds: {len(progress.folds)}">{"".join(bars)}</div>')


def _actions(training: Training, state: State) -> None:
    key = training.folder.name
    if state in LIVE:
        st.button("Cancel", key=f"stop-{key}", icon=":material/close:", on_click=training.stop)
        return
    if state != "finished":
        label = "Resume" if state == "stopped" else "Try again"
        st.button(label, key=f"resume-{key}", icon=":material/play_arrow:", on_click=training.resume)
    elif st.button("Open the result", key=f"result-{key}", type="primary", icon=":material/arrow_forward:"):
        go_to_run(training.request.out)
    st.button("Dismiss", key=f"dismiss-{key}", help="Take it off this list. The run stays.", on_click=training.forget)
