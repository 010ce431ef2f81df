"""Work that the server does ahead of time, once, while its first visitor's browser is busy."""

import gc
from contextlib import suppress
from importlib import import_module
from threading import Event, Thread

from brainviz.errors import InputError

page_sent = Event()


def warm_up() -> None:
    Thread(target=_prepare, daemon=True).start()


def _prepare() -> None:
    """Import what every page needs. After the first, build the default runs' talk and pictures of the cortex."""
    import_module("brainviz.ui.frame")
    gc.freeze()  # What is imported by now stays for good, so no collection need pause a click to look through it.
    page_sent.wait()
    from brainviz.figures.region_maps import prepare_pictures
    from brainviz.runs.catalog import find_runs
    from brainviz.ui.picker import cached_run
    from brainviz.ui.present import SHOWN, talk_of

    with suppress(InputError):  # The page of a damaged run says what is wrong with it.
        first = {entry.kind: entry.path for entry in reversed(find_runs())}
        runs = {kind: cached_run(first[kind]) for kind in SHOWN if kind in first}
        talk_of(runs)
        if "manifold" in runs:
            prepare_pictures(runs["manifold"].atlas)
