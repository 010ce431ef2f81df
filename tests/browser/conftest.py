"""A real server on loopback and a real Chromium. Every test also fails on an error or a request to anywhere else."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from brainviz import paths

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PATIENCE_MS = 45_000
expect.set_options(timeout=PATIENCE_MS)


class Dashboard:
    """One visitor."""

    def __init__(self, page, url):
        self.page, self.url = page, url

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.page.locator("h1").wait_for()
        self.settle()

    def go(self, title):
        heading = self.page.locator("h1").inner_text()
        if (unfold := self.page.get_by_test_id("stExpandSidebarButton")).is_visible():
            unfold.click()
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        expect(self.page.locator("h1")).not_to_have_text(heading)
        self.settle()

    def settle(self):
        """Wait until the script has ended and its figures are drawn, and check that it showed no error."""
        self.page.wait_for_function(
            """() => document.querySelector('[data-test-script-state=notRunning]')
                && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
                && [...document.querySelectorAll('[data-testid=stPlotlyChart]')]
                    .every(chart => chart.querySelector('.gtitle'))"""
        )
        assert self.page.locator("[data-testid=stException], .bv-problem, [role=dialog]").all_inner_texts() == []

    def figure(self, name):
        """The newest, since the old figure lingers for a moment while it is redrawn."""
        return self.page.locator(f".st-key-chart-{name} .js-plotly-plot").last

    def press(self, name):
        self.page.get_by_role("button", name=name).click()

    def choose(self, label, option):
        """A scroll closes an open list, as does that of an expander while it opens. So the box comes to rest first."""
        self.settle()
        self.page.wait_for_function("!document.getAnimations().some(one => one.effect.target.matches('details'))")
        box = self.page.get_by_role("combobox", name=label)
        box.evaluate(
            """box => new Promise(done => {
                box.scrollIntoView({block: 'center', behavior: 'instant'});
                requestAnimationFrame(() => requestAnimationFrame(done));
            })"""
        )
        box.click()
        self.page.get_by_role("option", name=option).click()

    def click_at(self, x, y):
        """Plotly and the table both need a hover before a click."""
        self.page.mouse.move(x - 2, y)
        self.page.mouse.move(x, y, steps=3)
        self.page.wait_for_timeout(300)
        self.page.mouse.click(x, y, delay=50)


@contextmanager
def serving(folder, **variables):
    """``streamlit run app.py`` from another folder, with a workspace there. Nothing has asked it for a page yet."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
    log = folder / "server.log"
    # One worker for a training, since each further one would import torch again.
    variables |= {"BRAINVIZ_WORKSPACE": str(folder / "workspace"), "BRAINVIZ_RUNS": "", "LOKY_MAX_CPU_COUNT": "1"}
    with log.open("wb") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", "streamlit", "run", str(paths.BUNDLE / "app.py"), *flags],
            cwd=folder,
            env=os.environ | variables,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _listening(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()
    assert "Traceback" not in log.read_text()


def _listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def chromium():
    if (found := shutil.which("chromium")) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed.")
    return found


@pytest.fixture(scope="module")
def browser(chromium):
    """Not for the session, as Playwright's event loop would be in the way of other tests' own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="session")
def url(chromium, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as address:
        yield address


def is_elsewhere(address):
    return not address.startswith(("data:", "blob:")) and urlsplit(address).hostname != "127.0.0.1"


@pytest.fixture
def dashboard(browser, url):
    """The server's policy is off, as it would hide a stray request. Any such is stopped, and fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 720}, bypass_csp=True)
    context.set_default_timeout(PATIENCE_MS)
    context.route(re.compile(r"^(?!data:|blob:|http://127\.0\.0\.1[:/])"), lambda route: route.abort())
    page = context.new_page()
    requests, errors = [], []
    context.on("request", lambda request: requests.append(request.url))
    page.on("websocket", lambda websocket: requests.append(websocket.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    yield Dashboard(page, url)
    context.close()
    assert errors == []
    assert requests and list(filter(is_elsewhere, requests)) == []
