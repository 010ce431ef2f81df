"""Whom the dashboard is served to."""

import os
from ipaddress import ip_address

HOST_VARIABLE = "BRAINVIZ_PUBLIC_HOST"
LOOPBACK = "127.0.0.1"
#: The names that a browser on this machine, or at the near end of an SSH tunnel, calls the server by.
LOCAL_NAMES = (LOOPBACK, "localhost", "::1")


def is_public() -> bool:
    """Whether other machines can reach it. It then offers the bundled runs alone: no folders, uploads or training."""
    return bool(os.environ.get(HOST_VARIABLE))


def note_address(address: str | None) -> None:
    """Make the server public if it listens anywhere but on loopback. No address means every one.

    Nothing makes it private again: its settings may be edited while it runs, but its socket stays where it is.
    """
    if not is_loopback(address):
        os.environ[HOST_VARIABLE] = address or "0.0.0.0"


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ip_address((address or "").removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False
