"""Work that the server does ahead of time, once, while its first visitor reads their first page."""

import gc
from contextlib import suppress
from threading import Event, Thread

from brainviz.errors import InputError
from brainviz.runs.catalog import find_runs
from brainviz.ui.picker import cached_run

page_sent = Event()


def warm_up() -> None:
    gc.freeze()  # What is imported by now stays for good, so no collection need pause a click to look through it.
    Thread(target=_prepare, daemon=True).start()


def _prepare() -> None:
    """The two slow things that the default runs need: their talk, and the pictures of the cortex."""
    page_sent.wait()
    from brainviz.figures.region_maps import prepare_pictures
    from brainviz.ui.present import SHOWN, talk_of

    with suppress(InputError):  # The page of a damaged run says what is wrong with it.
        first = {entry.kind: entry.path for entry in reversed(find_runs())}
        runs = {kind: cached_run(first[kind]) for kind in SHOWN if kind in first}
        talk_of(runs)
        if "manifold" in runs:
            prepare_pictures(runs["manifold"].atlas)
