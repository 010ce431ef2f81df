"""Starts the dashboard's server, for this machine only."""

import os
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from brainviz import paths
from brainviz.errors import InputError

RUNS_VARIABLE = "BRAINVIZ_RUNS"
HOST = "127.0.0.1"
_DEFAULT_PORTS = range(8501, 8601)


def serve(port: int | None = None, workspace: Path | None = None, runs: Sequence[Path] = ()) -> None:
    """Serve the dashboard until interrupted, opening a browser where there is a display.

    Parameters
    ----------
    port
        By default, the first free one from 8501.
    workspace
        The folder for the user's cohorts and runs, in place of the usual one.
    runs
        Run folders to offer beside the bundled ones and the workspace's.
    """
    port = _free_port(port)
    if workspace is not None:
        workspace = workspace.expanduser().resolve()
        if workspace.exists() and not workspace.is_dir():
            raise InputError(f"The workspace {workspace} is a file. Name a folder.")
        os.environ[paths.WORKSPACE_VARIABLE] = str(workspace)
    if runs:
        os.environ[RUNS_VARIABLE] = os.pathsep.join(str(run.expanduser().resolve()) for run in runs)

    app = paths.BUNDLE / "app.py"
    # Flags outrank every Streamlit configuration file and environment variable.
    flags = [
        f"--server.address={HOST}",
        f"--server.port={port}",
        f"--server.headless={not _has_display()}",
        f"--server.allowedHosts={HOST}",
        "--server.allowedHosts=localhost",
        "--server.baseUrlPath=",
        "--server.enableCORS=true",
        "--server.enableXsrfProtection=true",
        "--server.showEmailPrompt=false",
        f"--browser.serverAddress={HOST}",
        f"--browser.serverPort={port}",
        "--browser.gatherUsageStats=false",
    ]
    from streamlit.web.cli import main  # In this process, so that a signal to the command stops the server.

    # Calling main() would turn Ctrl-C, the usual way to stop, into an error.
    with suppress(KeyboardInterrupt), main.make_context("streamlit", ["run", str(app), *flags]) as context:
        main.invoke(context)


def _free_port(wanted: int | None) -> int:
    if wanted is not None and not 1 <= wanted <= 65535:
        raise InputError(f"There is no port {wanted}. Choose one from 1024 to 65535.")
    for port in _DEFAULT_PORTS if wanted is None else [wanted]:
        try:
            socket.create_server((HOST, port)).close()
        except OSError as error:
            cause = os.strerror(error.errno or 0).lower()
        else:
            return port
    raise InputError(f"Port {port} cannot be used: {cause}. Choose another with --port, or stop what is using it.")


def _has_display() -> bool:
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
