"""The dashboard's speed, memory and isolation, measured in Chromium. Name the parts to run; the default is all."""

import argparse
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from math import ceil
from pathlib import Path
from runpy import run_path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from dashboard_driver import Visitor, replay, serving
from playwright.sync_api import Browser, Locator, sync_playwright

from brainviz import open_run, paths
from brainviz.runs.run import MANIFEST, file_checksum
from brainviz.runs.tables import write_table

START_S, FIRST_FIGURE_S, REDRAW_S, TIMES_SOONER, MEGABYTES = 4, 2, 0.5, 7, 1000
LARGE = 7500
TITLES = [title for pages in run_path(str(paths.BUNDLE / "app.py"))["PAGES"].values() for _, title, _ in pages]
#: Each page's controls: a row of choices, which is clicked through, or a slider, which is moved by key.
CONTROLS = {
    "Predictions": ["Timestep"],
    "Regions": ["Timestep", "Top regions"],
    "Connections": ["Top edges", "FDR level", "Timestep"],
    "Networks": ["FDR level", "Timestep"],
    "Sex differences": ["Timestep", "View"],
    "Diagnosis": ["View"],
    "Clinical measures": ["Measure"],
    "Manifold": ["Colour by"],
    "Deviation maps": ["Show", "View"],
    "Comparison": ["View"],
    "Replication": ["Metric"],
    "Reconstruction": ["Reconstruction"],
    "Manifold controls": ["View"],
}
#: The interactions of each part that has run.
_RECORDED: dict[str, list[bytes]] = {}


def report(what: str, value: float, limit: float | None = None, unit: str = "s", least: bool = False) -> None:
    met = limit is not None and (value >= limit if least else value <= limit)
    verdict = "" if limit is None else f"{'met' if met else 'MISSED'}: {'at least' if least else 'at most'} {limit:g}"
    print(f"  {what:<58}{value:8.2f} {unit:<3} {verdict}", flush=True)


def start(browser: Browser, options: argparse.Namespace, runs: tuple[Path, ...] = ()) -> None:
    """From the command to an overview with its figures drawn, in a browser that is open and has an empty cache."""
    times = []
    for _ in range(options.repeats):
        visitor = Visitor(browser)
        with serving(*runs) as server:
            visitor.open(server.url)
            times.append(time.perf_counter() - server.started)
        _leave(visitor)
    report(f"Command to overview, median of {len(times)}", median(times), START_S * (1 + bool(runs)))


def pages(browser: Browser, options: argparse.Namespace, runs: tuple[Path, ...] = ()) -> None:
    """From a click in the navigation to the first figure, on a server that has shown only the overview."""
    visitor = Visitor(browser)
    with serving(*runs) as server:
        visitor.open(server.url)
        for title in options.page or [*TITLES[1:], TITLES[0]]:
            with _carrying_on(title):
                report(title, visitor.go(title), FIRST_FIGURE_S * (1 + bool(runs)))
    _leave(visitor, "pages" * (not runs))


def redraw(browser: Browser, options: argparse.Namespace, runs: tuple[Path, ...] = ()) -> None:
    """From changing a control until every figure of the page is drawn, those below the first screen too."""
    visitor, times = Visitor(browser), []
    with serving(*runs) as server:
        visitor.open(server.url)
        for title in filter(CONTROLS.get, options.page or CONTROLS):
            with _carrying_on(title):
                visitor.go(title)
                for label in CONTROLS[title]:
                    times += (own := [visitor.time(target, key=key) for target, key in _moves(visitor, label)])
                    if own:
                        report(f"{title}, {label}: median (slowest {max(own):.2f})", median(own))
    _leave(visitor, "redraw" * (not runs))
    report(f"Median of {len(times)} changes", median(times))
    report(f"95th percentile of {len(times)} changes", float(np.quantile(times, 0.95)), REDRAW_S * (1 + bool(runs)))


def animation(browser: Browser, options: argparse.Namespace) -> None:
    """Play the timesteps of the Connections page, counting the frames shown and the messages to the server."""
    visitor = Visitor(browser)
    with serving() as server:
        visitor.open(f"{server.url}/connections?animate=True")
        plot = visitor.page.locator(".js-plotly-plot").first
        plot.evaluate("plot => { window.shown = []; plot.on('plotly_animatingframe', ({name}) => shown.push(name)); }")
        frames, before = plot.evaluate("plot => plot._transitionData._frames.length"), len(visitor.sent)
        plot.locator(".updatemenu-button").first.click()
        visitor.page.wait_for_function(f"new Set(shown).size >= {frames - 1}")
        report(f"Messages and requests while {frames} timesteps play", len(visitor.sent) - before, 0, "")
    _leave(visitor)


def glass(browser: Browser, options: argparse.Namespace) -> None:
    """From a click to six glass brains on screen, beside nilearn's, after one untimed drawing of each."""
    import dashboard_glass

    visitor, times = Visitor(browser), {name: [] for name in ("brainviz", *dashboard_glass.MODES)}
    with serving(script=Path(dashboard_glass.__file__)) as server:
        visitor.page.goto(server.url)
        for _ in range(1 + options.repeats):
            for name, own in times.items():
                button = visitor.page.get_by_role("button", name=name)
                button.wait_for()
                visitor.settle()
                own.append(visitor.time(button, "all" if name == "brainviz" else "pictures"))
                visitor.time(visitor.page.get_by_role("button", name="Clear"))
    _leave(visitor)
    medians = {name: median(own[1:]) for name, own in times.items()}
    for name, seconds in medians.items():
        report(name, seconds)
    for name in dashboard_glass.MODES:
        report(f"Times sooner than {name}", medians[name] / medians["brainviz"], TIMES_SOONER, "×", least=True)
    for view, offset in dashboard_glass.node_offsets(open_run(paths.PRETRAINED / "discovery").atlas.regions).items():
        report(f"Farthest node from nilearn's, {view} view", offset, unit="mm")


def large(browser: Browser, options: argparse.Namespace) -> None:
    """The start, the pages and the redraws for large runs, against twice the limits."""
    with TemporaryDirectory() as folder:
        runs = tuple(options.run or (_replicated(name, Path(folder)) for name in ("discovery", "structural")))
        if not options.run:
            print(
                f"  These are bundled runs whose rows are REPLICATED to {LARGE:,} people, not runs trained on so many."
            )
        for part in (start, pages, redraw):
            with _carrying_on(part.__name__):
                part(browser, options, runs)


def visitors(browser: Browser, options: argparse.Namespace) -> None:
    """A crowd of visitors upload a scan each, then change page together."""
    from brainviz.cohort.simulate import Simulation, example_people

    simulation = Simulation(**open_run(paths.PRETRAINED / "structural").manifest.simulation)
    crowd = {f"visitor{index}scan": Visitor(browser) for index in range(options.visitors)}
    with serving() as server, TemporaryDirectory() as folder:
        for visitor in crowd.values():
            visitor.open(f"{server.url}/manifold")
        for (name, visitor), scan in zip(
            crowd.items(), example_people(simulation, len(crowd)).scans.values(), strict=True
        ):
            np.save(file := Path(folder) / f"{name}.npy", scan)
            visitor.page.locator("input[type=file]").set_input_files(file)
        seen = 0
        for name, visitor in crowd.items():
            visitor.page.get_by_text(f"{name} gets no stage").wait_for()
            visitor.settle()
        for name, visitor in crowd.items():
            shown = visitor.page.evaluate("document.body.textContent + JSON.stringify(drawn().map(plot => plot.data))")
            seen += sum(other in shown for other in crowd if other != name)
        times = []
        for title in ("Connections", "Manifold"):
            for visitor in crowd.values():
                visitor.begin(visitor.link(title), "first")
            times += [visitor.finish() for visitor in crowd.values()]
        report(f"Errors among {len(crowd)} visitors", sum(len(visitor.errors) for visitor in crowd.values()), 0, "")
        report("Uploads seen by another visitor", seen, 0, "")
        report("Median first figure, all browsers on this machine too", median(times))
        report("Server memory, with torch loaded for the uploads", server.megabytes(), MEGABYTES, "MB")
    for visitor in crowd.values():
        _leave(visitor)


def memory(browser: Browser, options: argparse.Namespace) -> None:
    """The server's resident memory while Chromium's messages from `pages` and `redraw` are sent again, in a loop."""
    for part in (pages, redraw):
        if part.__name__ not in _RECORDED:
            part(browser, options)
    tour = [*_RECORDED["pages"], *_RECORDED["redraw"]]
    with serving() as server:
        sizes = list(replay(server, islice(cycle(tour), len(tour) + options.interactions)))
    report(f"Peak over a tour of {len(tour)} interactions and {options.interactions} more", max(sizes), MEGABYTES, "MB")
    first, *_, last = (np.median(part) for part in np.array_split(sizes[len(tour) :], 5))
    report(f"Growth from the first fifth of those ({first:.0f} MB) to the last", last - first, unit="MB")


def _moves(visitor: Visitor, label: str) -> list[tuple[Locator, str | None]]:
    """What works a control through its values and back. A run with one option shows no control."""
    slider = visitor.page.get_by_role("slider", name=label)
    if slider.count():
        return [(slider, "ArrowRight"), (slider, "ArrowLeft")]
    choices = visitor.page.get_by_role("radiogroup", name=label).first.get_by_role("radio").all()
    if not choices:
        return []
    now = [choice.is_checked() for choice in choices].index(True)
    return [(choice, None) for choice in islice(cycle(choices), now + 1, now + 1 + len(choices))]


def _replicated(name: str, parent: Path) -> Path:
    """A bundled run in which everyone has namesakes, up to `LARGE` people. Positions are jittered."""
    run, rng = open_run(paths.PRETRAINED / name), np.random.default_rng(0)
    folder, people = (
        shutil.copytree(run.path, parent / f"{name}-replicated"),
        run.table("predictions")["participant_id"],
    )
    copies = ceil(LARGE / (run.table("coordinates")["participant_id"] if name == "structural" else people).nunique())
    for file in folder.glob("*.tsv"):
        if "participant_id" in (table := run.table(file.stem)) and file.stem != "signals":
            others = (table.assign(participant_id=table["participant_id"] + f"-{copy}") for copy in range(1, copies))
            table = pd.concat([table, *others], ignore_index=True)
            jittered = {axis: table[axis] + rng.normal(0, 0.1, len(table)) for axis in table.filter(regex="^pc[12]$")}
            write_table(table.assign(**jittered), file)
    files = {file: file_checksum(folder / file) for file in run.manifest.files}
    (folder / MANIFEST).write_text(run.manifest.model_copy(update={"files": files}).model_dump_json())
    return folder


@contextmanager
def _carrying_on(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        print(f"  FAILED, {what}: {type(error).__name__}: {error}", flush=True)


def _leave(visitor: Visitor, record_as: str = "") -> None:
    if record_as:
        _RECORDED[record_as] = visitor.reruns()
    visitor.page.context.close()
    for error in dict.fromkeys(visitor.errors):
        print(f"  ERROR on a page: {error}")


def main() -> None:
    parts = {part.__name__: part for part in (start, pages, redraw, animation, glass, large, visitors, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--repeats", type=int, default=3, help="for the parts `start` and `glass`")
    parser.add_argument("--page", action="append", choices=TITLES, help="visit only this page; repeatable")
    parser.add_argument("--visitors", type=int, default=10, help="for the part `visitors`")
    parser.add_argument("--interactions", type=int, default=500, help="for the part `memory`")
    parser.add_argument("--run", type=Path, action="append", help="a run for the part `large`; repeatable")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"There is no part {unknown.pop()}.")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        for name in options.parts or parts:
            print(f"{name}: {parts[name].__doc__}", flush=True)
            began = time.perf_counter()
            with _carrying_on(name):
                parts[name](browser, options)
            for context in browser.contexts:
                context.close()
            print(f"  ({time.perf_counter() - began:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
