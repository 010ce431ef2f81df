"""The small process that looks after one background training: ``python -m brainviz.runs.supervisor FOLDER COMMAND...``.

It holds the folder's lock for as long as it lives, waits for the trainings that were started before it, runs the
``brainviz`` command at a low priority, ends it when a ``stop`` file appears, and records how it ended. So any server
can follow or stop a training, and none ever signals a process ID that may have been reused.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

#: The files of a training's folder. ``ticket`` holds its place in the queue, and ``began`` appears with its turn.
LOCK, TICKET, BEGAN, STOP, STATUS, LOG = "lock", "ticket", "began", "stop", "status", "errors.log"
_POLL = 0.2


def is_alive(folder: Path) -> bool:
    """Whether a supervisor is looking after this training."""
    if (folder / STATUS).exists() or not (folder / LOCK).exists():
        return False
    try:
        with FileLock(folder / LOCK).acquire(timeout=0.02, poll_interval=0.005):  # outlasts another onlooker's turn
            return False
    except Timeout:
        return True


def ticket(folder: Path) -> int:
    try:
        return int((folder / TICKET).read_text())
    except (OSError, ValueError):
        return 0


def _supervise(folder: Path, arguments: list[str]) -> None:
    with FileLock(folder / LOCK, timeout=5):
        print("started", flush=True)
        while not (folder / STOP).exists() and _has_to_wait(folder):
            time.sleep(_POLL)
        status = 0 if (folder / STOP).exists() else _run(folder, arguments)
        (folder / STATUS).write_text(str(status))


def _has_to_wait(folder: Path) -> bool:
    return any(ticket(other) < ticket(folder) and is_alive(other) for other in folder.parent.glob("*/"))


def _run(folder: Path, arguments: list[str]) -> int:
    (folder / BEGAN).touch()
    if sys.platform != "win32":
        os.nice(10)
    with (folder / LOG).open("wb") as log:
        command = subprocess.Popen(
            [sys.executable, "-m", "brainviz", *arguments],
            stdout=subprocess.DEVNULL,
            stderr=log,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
    while command.poll() is None:
        if (folder / STOP).exists():
            command.kill()  # safe at any moment; its workers then end by themselves and clear their shared memory
        with suppress(subprocess.TimeoutExpired):
            command.wait(_POLL)
    return command.returncode


if __name__ == "__main__":
    _supervise(Path(sys.argv[1]), sys.argv[2:])
