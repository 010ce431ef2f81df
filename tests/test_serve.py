"""The launcher, on a stand-in for app.py that reports the settings it runs under."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from brainviz import serve as launcher
from brainviz.errors import InputError
from brainviz.hosting import is_public

# A script that holds an st.App runs as the server starts, so no browser is needed.
APP = """
import json, os, pathlib
import streamlit as st

options = ("server.address", "server.headless", "server.showEmailPrompt", "browser.gatherUsageStats")
report = {name: st.get_option(name) for name in options} | {name: os.environ.get(name) for name in VARIABLES}
pathlib.Path("report.json").write_text(json.dumps(report))
app = st.App(lambda: None)
""".replace("VARIABLES", '("BRAINVIZ_WORKSPACE", "BRAINVIZ_RUNS")')
LAUNCH = """
import signal, sys
from pathlib import Path
from brainviz import paths
from brainviz.serve import serve

assert "streamlit" not in sys.modules
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with it ignored.
paths.BUNDLE = Path("bundle").resolve()
serve(int(sys.argv[1]), Path("space"), [Path("one"), Path("two")])
"""


@pytest.fixture
def taken():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_the_server_is_private_whatever_the_users_settings_say(tmp_path):
    (tmp_path / "bundle").mkdir()
    (tmp_path / "bundle/app.py").write_text(APP)
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text('[server]\naddress = "localhost"\nshowEmailPrompt = true\n')
    environment = os.environ | {
        "PYTHONPATH": str(Path(launcher.__file__).parents[1]),
        "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true",
        "DISPLAY": "",
        "WAYLAND_DISPLAY": "",
        "SSH_CONNECTION": "test",
    }
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-c", LAUNCH, str(port)], cwd=tmp_path, env=environment)
    try:
        deadline = time.monotonic() + 60
        while not listening(port) or not (tmp_path / "report.json").exists():
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
    finally:
        server.send_signal(signal.SIGINT)
        server.wait(30)
    assert server.returncode == 0
    assert not listening(port)
    assert json.loads((tmp_path / "report.json").read_text()) == {
        "server.address": "127.0.0.1",
        "server.headless": True,
        "server.showEmailPrompt": False,
        "browser.gatherUsageStats": False,
        "BRAINVIZ_WORKSPACE": str(tmp_path / "space"),
        "BRAINVIZ_RUNS": f"{tmp_path / 'one'}{os.pathsep}{tmp_path / 'two'}",
    }


def test_a_taken_port_is_refused(taken):
    with pytest.raises(InputError, match=f"Port {taken} cannot be used.*--port"):
        launcher.serve(taken)


def test_an_impossible_port_is_refused():
    with pytest.raises(InputError, match="no port 70000"):
        launcher.serve(70000)


def test_a_file_is_no_workspace():
    with pytest.raises(InputError, match="is a file"):
        launcher.serve(workspace=Path(__file__))


def test_by_default_a_taken_port_is_passed_over_and_a_display_gets_a_browser(taken, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free = probe.getsockname()[1]
    options = {}
    monkeypatch.setattr(launcher, "_DEFAULT_PORTS", [taken, free])
    monkeypatch.setattr("streamlit.web.cli.main_run.callback", options.update)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    launcher.serve()
    assert (options["server_port"], options["server_headless"]) == (free, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": ["talk.invalid"]}, "--name goes with --host"),
        ({"host": "127.0.0.1", "workspace": Path("space")}, "SSH tunnel"),
        ({"host": "127.0.0.1", "runs": [Path("run")]}, "SSH tunnel"),
        ({"host": "talk.invalid"}, "takes an IP address"),
        ({"host": ""}, "takes an IP address"),
        ({"host": "0.0.0.0"}, "visitors will type"),
        ({"host": "127.0.0.1", "names": ["*"]}, "--name takes"),
        ({"host": "127.0.0.1", "names": ["talk.invalid:8501"]}, "--name takes"),
    ],
)
def test_a_mistaken_public_server_is_refused_before_it_listens(options, message, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(InputError, match=message):
        launcher.serve(**options)
    assert not is_public()
