"""Writing files that are whole or absent after a kill, a power cut or a full disk."""

import errno
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brainviz.errors import RunError


def write_whole(file: Path, data: bytes, drafts: Path, *, durable: bool = True) -> None:
    """Put ``data`` in ``file`` in one step, for its owner only, by way of a draft in ``drafts`` on the same disk.

    A ``durable`` file has reached the disk on return, so a later file never outlasts it in a power cut.
    """
    handle, name = tempfile.mkstemp(prefix=".draft-", dir=drafts)
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(data)
            stream.flush()
            if durable:
                os.fsync(handle)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    if durable and sys.platform != "win32":
        _flush_folder(file.parent)


def _flush_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network disks cannot flush a folder
            raise
    finally:
        os.close(handle)


@contextmanager
def explain_full_disk(place: Path, advice: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise RunError(f"The disk is full, so {place} could not be written. {advice}") from error
