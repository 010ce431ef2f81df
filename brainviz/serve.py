"""Starts the dashboard's server: for this machine only, or else with nothing but the bundled runs."""

import errno
import gc
import os
import re
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from brainviz import paths
from brainviz.errors import InputError
from brainviz.hosting import HOST_VARIABLE, LOCAL_NAMES, LOOPBACK

RUNS_VARIABLE = "BRAINVIZ_RUNS"
_DEFAULT_PORTS = range(8501, 8601)


def serve(
    port: int | None = None,
    workspace: Path | None = None,
    runs: Sequence[Path] = (),
    host: str | None = None,
    names: Sequence[str] = (),
) -> None:
    """Serve the dashboard until interrupted, opening a browser where there is a display.

    Parameters
    ----------
    port
        By default, the first free one from 8501.
    workspace
        The folder for the user's cohorts and runs, in place of the usual one.
    runs
        Run folders to offer beside the bundled ones and the workspace's.
    host
        An IP address of this machine at which to serve other machines. The dashboard then offers the bundled simulated
        runs alone, even if the address is a loopback one, as behind a proxy.
    names
        With ``host``, the other names or addresses that visitors call the server by. Any other is refused.
    """
    if host is None and names:
        raise InputError("--name goes with --host. Without that, the dashboard answers to 127.0.0.1 and localhost.")
    if host is not None and (workspace or runs):
        raise InputError(
            "With --host the dashboard offers the bundled simulated runs alone, so it takes no --workspace or --run. "
            "To reach your own data from another machine, leave out --host and use an SSH tunnel (docs/privacy.md)."
        )
    known_as = [LOOPBACK] if host is None else _public_names(host, names)
    address = host or LOOPBACK
    port = _free_port(address, port)
    if host is not None:
        os.environ[HOST_VARIABLE] = host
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
        f"--server.address={address}",
        f"--server.port={port}",
        f"--server.headless={host is not None or not _has_display()}",
        *(f"--server.allowedHosts={name}" for name in dict.fromkeys([*known_as, *LOCAL_NAMES])),
        "--server.baseUrlPath=",
        "--server.enableCORS=true",
        "--server.enableXsrfProtection=true",
        "--server.showEmailPrompt=false",
        # With no address to print, Streamlit would ask a public service for this machine's.
        f"--browser.serverAddress={f'[{known_as[0]}]' if ':' in known_as[0] else known_as[0]}",
        f"--browser.serverPort={port}",
        "--browser.gatherUsageStats=false",
    ]
    gc.set_threshold(20_000)  # At Python's own 700, collections take much of the time to import.
    from streamlit.web.cli import main  # In this process, so that a signal to the command stops the server.

    # Calling main() would turn Ctrl-C, the usual way to stop, into an error.
    with suppress(KeyboardInterrupt), main.make_context("streamlit", ["run", str(app), *flags]) as context:
        main.invoke(context)


def _public_names(host: str, names: Sequence[str]) -> list[str]:
    """What visitors may call a public server, the one to print first."""
    try:
        address = ip_address(host)
    except ValueError:
        raise InputError(
            f"--host takes an IP address of this machine, and {host!r} is not one. A name goes after --name."
        ) from None
    for name in names:
        if not re.fullmatch(r"[\w.-]+|[\da-fA-F]*(:[\da-fA-F]*){2,7}", name, re.ASCII):
            raise InputError(f"--name takes a host's name or address, with no http://, port or *. It got {name!r}.")
    if address.is_unspecified and not names:
        raise InputError(f"{host} is every address of this machine. Add the one that visitors will type, with --name.")
    return [*(name.lower() for name in names), *([] if address.is_unspecified else [str(address)])]


def _free_port(address: str, wanted: int | None) -> int:
    if wanted is not None and not 1 <= wanted <= 65535:
        raise InputError(f"There is no port {wanted}. Choose one from 1024 to 65535.")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in _DEFAULT_PORTS if wanted is None else [wanted]:
        try:
            socket.create_server((address, port), family=family).close()
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL:
                raise InputError(f"{address} is not an address of this machine. Choose another --host.") from error
            cause = os.strerror(error.errno or 0).lower()
        else:
            return port
    raise InputError(f"Port {port} cannot be used: {cause}. Choose another with --port, or stop what is using it.")


def _has_display() -> bool:
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
