"""The server's guards. A real server here listens on loopback, under a hook that blocks every way beyond it."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest
import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from streamlit import net_util
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from brainviz import paths
from brainviz.hosting import HOST_VARIABLE, is_public, note_address
from brainviz.runs.run import file_checksum
from brainviz.ui.guard import lock_down, refusal

CONFINED = """
import runpy, sys

def confine(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"):
        place = arguments[1]
    elif event.startswith(("socket.get", "urllib.Request")) and arguments:
        place = arguments[0]
    else:
        return
    if (place[0] if isinstance(place, tuple) else place) not in ("127.0.0.1", "localhost", "::1", None):
        print("BLOCKED", event, place, flush=True)
        raise PermissionError(event)

sys.addaudithook(confine)
try:
    sys.audit("socket.connect", None, ("pretend.invalid", 80))  # The event alone: no socket is behind it.
except PermissionError:
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""
ROUTES = [
    ("GET", "/"),
    ("GET", "/subject"),
    ("GET", "/_stcore/health"),
    ("GET", "/_stcore/host-config"),
    ("GET", "/_stcore/metrics"),
    ("GET", "/media/report.html"),
    ("OPTIONS", "/_stcore/upload_file/session/file"),
]


@contextmanager
def confined(folder, module, *arguments):
    """Run a command that ends with the port's option, and check afterwards that it tried nothing beyond loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log, environment = folder / "log", {"PYTHONPATH": str(paths.BUNDLE), "STREAMLIT_SERVER_HEADLESS": "true"}
    with log.open("wb") as output:
        command = [sys.executable, "-c", CONFINED, module, *arguments, str(port)]
        server = subprocess.Popen(command, cwd=folder, env=os.environ | environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 90
        while "URL" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield port
    finally:
        server.kill()
        server.wait()
    blocked = [line for line in log.read_text().splitlines() if line.startswith("BLOCKED")]
    assert blocked == ["BLOCKED socket.connect ('pretend.invalid', 80)"]


def ask(port, method="GET", path="/", **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=90)) as connection:
        connection.request(method, path, headers=headers)
        return connection.getresponse()


def opens_a_websocket(port, host, origin):
    """``host`` only names the server in the handshake: the socket is already connected."""
    with socket.create_connection(("127.0.0.1", port)) as connection:
        try:
            with connect(f"ws://{host}:{port}/_stcore/stream", sock=connection, origin=origin, proxy=None):
                return True
        except InvalidStatus as error:
            assert error.response.status_code == 403
            return False


def sent_for(port, page):
    """All that the server sends a browser to draw a page."""
    with connect(f"ws://127.0.0.1:{port}/_stcore/stream", proxy=None, max_size=None) as websocket:
        websocket.send(BackMsg(rerun_script={"page_name": page}).SerializeToString())
        sent = [websocket.recv(90)]
        while not ForwardMsg.FromString(sent[-1]).HasField("script_finished"):
            sent.append(websocket.recv(90))
    return b"".join(sent)


def test_streamlit_run_answers_its_own_pages_on_this_machine_only(tmp_path):
    with confined(tmp_path, "streamlit", "run", str(paths.BUNDLE / "app.py"), "--server.port") as port:
        for route in ROUTES:
            assert ask(port, *route).status in (200, 204, 404)
            assert ask(port, *route, Host=f"rebound.invalid:{port}").status == 403
            assert ask(port, *route, Origin="http://other.invalid").status == 403
        assert ask(port, Host="localhost:9000").status == 200  # the near end of a tunnel
        assert "default-src 'self'" in ask(port).headers["Content-Security-Policy"]
        assert ask(port, path="/media/report.html").headers["Cache-Control"] == "no-store"
        assert opens_a_websocket(port, "127.0.0.1", f"http://127.0.0.1:{port}")
        assert not opens_a_websocket(port, "127.0.0.1", "http://other.invalid")
        assert not opens_a_websocket(port, "127.0.0.1", "http://127.0.0.1:9000")
        assert not opens_a_websocket(port, "rebound.invalid", f"http://rebound.invalid:{port}")


def test_a_public_server_answers_to_its_names_and_takes_no_upload(tmp_path):
    with confined(tmp_path, "brainviz", "serve", "--host", "127.0.0.1", "--name", "Talk.invalid", "--port") as port:
        assert ask(port, Host="talk.invalid").status == 200
        assert ask(port, Host="other.invalid").status == 403
        assert ask(port, *ROUTES[-1]).status == 403
        assert opens_a_websocket(port, "talk.invalid", f"https://talk.invalid:{port}")
        assert not opens_a_websocket(port, "talk.invalid", "http://other.invalid")


def test_an_unexpected_error_is_a_short_message_with_its_traceback_in_the_log(tmp_path):
    run = shutil.copytree(paths.PRETRAINED / "structural", tmp_path / "run")
    (run / "coordinates.tsv").write_text("odd\n1\n")
    manifest = json.loads((run / "run.json").read_text())
    manifest["files"]["coordinates.tsv"] = file_checksum(run / "coordinates.tsv")
    (run / "run.json").write_text(json.dumps(manifest))
    with confined(tmp_path, "brainviz", "--run", str(run), "--port") as port:
        sent = sent_for(port, "manifold")
    assert b"Something went wrong" in sent and b"manifold.py" not in sent
    assert "manifold.py" in (tmp_path / "log").read_text().partition("Traceback")[2]


def test_streamlit_told_to_listen_everywhere_looks_up_no_address_before_the_app_loads(tmp_path):
    """It prints its addresses before it imports app.py, so only the bundled settings can stop that. Nothing binds."""
    script = f"""
from streamlit import config, net_util
from streamlit.web import bootstrap

net_util.get_internal_ip = net_util.get_external_ip = lambda: exit("looked up")
config._main_script_path = {str(paths.BUNDLE / "app.py")!r}
bootstrap.load_config_options(dict(server_address="0.0.0.0", server_headless=True))
bootstrap._print_url(False)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, "Set browser.serverAddress in .streamlit/config.toml."


@pytest.fixture
def start(monkeypatch):
    """Run the server's first step in this process, as if it had bound an address, and undo that afterwards."""
    monkeypatch.setenv(HOST_VARIABLE, "")
    monkeypatch.setattr(MultiPartParser, "spool_max_size", MultiPartParser.spool_max_size)
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: pytest.fail("An address was looked up."))

    def run(address):
        monkeypatch.setattr(st, "get_option", {"server.address": address, "server.allowedHosts": []}.get)
        lock_down()

    return run


@pytest.mark.parametrize("address", ["0.0.0.0", "::", None, "", "192.0.2.7", "::ffff:192.0.2.7", "gpu.invalid"])
def test_any_address_but_loopback_makes_the_server_public_for_good(start, address):
    start(address)
    note_address("127.0.0.1")
    assert is_public()


@pytest.mark.parametrize("address", ["127.0.0.1", "localhost", "::1"])
def test_loopback_stays_private(start, address):
    start(address)
    assert not is_public()


def test_streamlits_own_check_of_an_origin_looks_nothing_up(start):
    from streamlit.web.server.server_util import is_url_from_allowed_origins

    start("127.0.0.1")
    assert not is_url_from_allowed_origins("http://other.invalid")


@pytest.mark.parametrize(
    ("arrived_at", "host", "allowed"),
    [
        ("127.0.0.1", "LocalHost:8501", True),
        ("::1", "[::1]:8501", True),
        ("::ffff:127.0.0.1", "127.0.0.1", True),
        ("192.0.2.7", "localhost", False),
        ("127.0.0.1", "localhost.other.invalid", False),
        ("127.0.0.1", "localhost:80@other.invalid", False),
        ("127.0.0.1", "", False),
    ],
)
def test_a_private_server_needs_both_a_local_socket_and_a_local_name(arrived_at, host, allowed):
    scope = {"path": "/", "server": (arrived_at, 8501), "headers": [(b"host", host.encode())]}
    assert (refusal(scope) == "") == allowed


def test_a_large_upload_never_reaches_the_disk(start, monkeypatch):
    start("127.0.0.1")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **options: pytest.fail("The upload went to a file."))
    scan = b"0.5," * 1_000_000
    body = b'--b\r\nContent-Disposition: form-data; name="a"; filename="a.csv"\r\n\r\n' + scan + b"\r\n--b--\r\n"

    async def receive():
        return {"type": "http.request", "body": body}

    async def upload():
        request = Request({"type": "http", "headers": [(b"content-type", b"multipart/form-data; boundary=b")]}, receive)
        async with request.form() as form:
            return await form["a"].read()

    assert asyncio.run(upload()) == scan
