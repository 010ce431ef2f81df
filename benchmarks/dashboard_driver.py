"""A server and a visitor's browser for dashboard.py. Times are taken inside the page, from the input to the paint."""

import os
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Browser, Locator, Page
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from brainviz.paths import WORKSPACE_VARIABLE

_WATCH = """
window.drawn = () => [...document.querySelectorAll('.js-plotly-plot .cartesianlayer, .js-plotly-plot .gl-container')]
    .map(layer => layer.closest('.js-plotly-plot')).filter(plot => plot.querySelector('.gtitle'));
window.idle = () => document.querySelector('[data-test-script-state=notRunning]')
    && (!document.querySelector('.st-key-talk')
        || document.querySelector('.st-key-talk iframe')?.contentDocument?.querySelector('.current .gtitle'))
    && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
    && [...document.querySelectorAll('.stPlotlyChart')].every(chart => chart.querySelector('.gtitle'));
window.watch = goal => {
    const pictures = () => [...document.querySelectorAll('[data-testid=stImage] img')].filter(img => img.naturalWidth);
    const old = new Set([...drawn().map(plot => plot.data), ...pictures()]);
    const fresh = () => drawn().some(plot => !old.has(plot.data)), state = document.querySelector('.stApp');
    // A quick script may never be shown as running, but then a figure has gone.
    let running = false;
    const shown = [...drawn(), ...pictures()], ran = () => running || shown.some(figure => !figure.isConnected);
    const observer = new MutationObserver(() => { running = true; });
    observer.observe(state, {attributeFilter: ['data-test-script-state']});
    const goals = {
        first: () => fresh() || (ran() && idle()),
        all: () => ran() && idle(),
        pictures: () => ran() && idle() && pictures().filter(img => !old.has(img)).length === 6,
    };
    window.taken = new Promise(resolve => {
        const stop = new AbortController();
        const start = ({timeStamp}) => {
            stop.abort();
            const check = () => {
                if (!goals[goal]()) return requestAnimationFrame(check);
                observer.disconnect();
                setTimeout(() => resolve((performance.now() - timeStamp) / 1000));  // after this frame's paint
            };
            requestAnimationFrame(check);
        };
        const options = {capture: true, signal: stop.signal};
        for (const input of ['pointerdown', 'keydown']) addEventListener(input, start, options);
    });
    window.seconds = null;
    taken.then(seconds => { window.seconds = seconds; });
};
"""


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process
    #: Of `time.perf_counter`, just before the command.
    started: float

    def megabytes(self) -> float:
        return sum(part.memory_info().rss for part in (self.process, *self.process.children(recursive=True))) / 1e6


@contextmanager
def serving(*runs: Path, script: Path | None = None) -> Iterator[Server]:
    """``brainviz serve`` on a free port of loopback with an empty workspace, or Streamlit with another ``script``."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["brainviz", "serve", f"--port={port}", *(f"--run={run}" for run in runs)]
    if script:
        flags = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
        command = ["streamlit", "run", str(script), *flags]
    with TemporaryDirectory() as folder, (Path(folder) / "log").open("w+") as log:
        headless = {"DISPLAY": "", "WAYLAND_DISPLAY": "", WORKSPACE_VARIABLE: f"{folder}/workspace"}
        started = time.perf_counter()
        process = psutil.Popen([sys.executable, "-m", *command], env=os.environ | headless, stdout=log, stderr=log)
        try:
            while not _listening(port):
                if process.poll() is not None:
                    raise RuntimeError(Path(log.name).read_text())
                time.sleep(0.02)
            yield Server(f"http://127.0.0.1:{port}", process, started)
        finally:
            process.kill()
            process.wait()
        if "Traceback" in (text := Path(log.name).read_text()):
            raise RuntimeError(text)


class Visitor:
    """A browser window of 1280 × 720 with an empty cache, which notes every error and each message it sends."""

    def __init__(self, browser: Browser) -> None:
        self.page: Page = browser.new_context(viewport={"width": 1280, "height": 720}).new_page()
        self.page.set_default_timeout(60_000)
        self.page.add_init_script(_WATCH)
        self.errors: list[str] = []
        #: The address of each request, and the bytes of each message.
        self.sent: list[str | bytes] = []
        self.page.on("pageerror", lambda error: self.errors.append(error.message))
        self.page.on("request", lambda request: self.sent.append(request.url))
        self.page.on("websocket", lambda websocket: websocket.on("framesent", lambda frame: self.sent.append(frame)))

    def open(self, url: str) -> None:
        self.page.goto(url)
        self.page.wait_for_function("drawn().length")
        self.settle()

    def settle(self) -> None:
        self.page.wait_for_function("idle()")
        self.errors += self.page.locator("[data-testid=stException], .bv-problem").all_inner_texts()

    def begin(self, target: Locator, goal: str = "all", key: str | None = None) -> None:
        """Click, or press a key. The ``goal`` is the ``first`` new figure, ``all`` of the page, or six ``pictures``."""
        self.page.evaluate("goal => watch(goal)", goal)
        if key:
            target.press(key)
        else:
            target.click()

    def finish(self) -> float:
        seconds = self.page.wait_for_function("window.seconds", polling=100).json_value()
        self.settle()
        return seconds

    def time(self, target: Locator, goal: str = "all", key: str | None = None) -> float:
        self.begin(target, goal, key)
        return self.finish()

    def link(self, title: str) -> Locator:
        return self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True)

    def go(self, title: str) -> float:
        """The seconds to a page's first figure, or to its end if it has none."""
        return self.time(self.link(title), "first")

    def reruns(self) -> list[bytes]:
        """The message that each interaction so far sent to the server."""
        frames = [sent for sent in self.sent if isinstance(sent, bytes)]
        return [frame for frame in frames if BackMsg.FromString(frame).HasField("rerun_script")]


def replay(server: Server, reruns: Iterable[bytes]) -> Iterator[float]:
    """Send `Visitor.reruns` as one visitor, and yield the server's megabytes after it has answered each."""
    with connect(f"{server.url.replace('http', 'ws')}/_stcore/stream", proxy=None, max_size=None) as websocket:
        for rerun in reruns:
            websocket.send(rerun)
            while not (answer := ForwardMsg.FromString(websocket.recv(60, decode=False))).HasField("script_finished"):
                if "bv-callout bv-problem" in (html := answer.delta.new_element.html.body):
                    raise RuntimeError(html)
            yield server.megabytes()


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
