"""Uploads and zip archives as a private folder that is removed afterwards. Nothing is ever written outside it."""

import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from brainviz.cohort._findings import quoted
from brainviz.errors import InputError

MAX_MEMBERS = 200_000
MAX_UNPACKED_GB = 20
#: Tables of numbers pack to no less than a fiftieth. The ratio is checked from this size on.
MAX_RATIO, RATIO_FROM_MB = 200, 100

#: File names, which may hold folders, and their contents.
Uploads = Mapping[str, IO[bytes]]


@contextmanager
def as_folder(source: Path | Uploads) -> Iterator[Path]:
    """A folder itself, or else a temporary one with the archive's or the uploads' files, less any that wraps them."""
    if isinstance(source, Path) and source.is_dir():
        yield source
        return
    if isinstance(source, Path) and not (source.is_file() and source.suffix.lower() == ".zip"):
        raise InputError(f"{source} is not a folder or a .zip file. Name the folder that holds the scans.")
    with tempfile.TemporaryDirectory(prefix="brainviz-import-") as temporary:
        folder = Path(temporary, "upload").resolve()
        folder.mkdir()
        if isinstance(source, Path):
            _unpack(source.name, source, folder)
        else:
            _save(source, folder)
        while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir() and not _means_something(inside[0]):
            folder = inside[0]
        yield folder


def stays_inside(name: str) -> bool:
    """Whether a relative path leads nowhere but downward, on any system."""
    path = PureWindowsPath(name)
    return not (path.drive or path.root or "\0" in name or any(not part.strip(". ") for part in path.parts))


def _means_something(folder: Path) -> bool:
    """Whether the folder may be all that names the participant or the session of the files in it."""
    return folder.name.startswith(("sub-", "ses-"))


def _save(uploads: Uploads, folder: Path) -> None:
    if len(uploads) > MAX_MEMBERS:
        raise InputError(f"{len(uploads):,} files were uploaded, over the limit of {MAX_MEMBERS:,}. Name a folder.")
    for name, content in uploads.items():
        content.seek(0)
        if name.lower().endswith(".zip") and "/" not in name:
            _unpack(name, content, folder)
        else:
            _write(name, content, folder)


def _unpack(name: str, file: Path | IO[bytes], folder: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            _check(members, folder)
            for member in members:
                if not member.is_dir():
                    with archive.open(member) as content:  # which never yields more than the size that was checked
                        _write(member.filename, content, folder)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError):
        raise InputError(f"{name} is damaged, or is not a plain zip archive. Unpack it, and name the folder.") from None


def _check(members: list[zipfile.ZipInfo], folder: Path) -> None:
    fix = "If you trust it, unpack it and name the folder."
    size, packed = sum(member.file_size for member in members), sum(member.compress_size for member in members)
    if len(members) > MAX_MEMBERS:
        raise InputError(f"it holds {len(members):,} files, over the limit of {MAX_MEMBERS:,}. {fix}")
    if size > MAX_UNPACKED_GB * 1e9:
        raise InputError(f"it unpacks to {size / 1e9:.0f} GB, over the limit of {MAX_UNPACKED_GB} GB. {fix}")
    if size > RATIO_FROM_MB * 1e6 and size > MAX_RATIO * packed:
        raise InputError(f"it unpacks to over {MAX_RATIO} times its size, which scans never do. {fix}")
    if size > shutil.disk_usage(folder).free:
        raise InputError(f"it unpacks to {size / 1e6:,.0f} MB, more than the temporary folder has room for. {fix}")
    for member in members:
        if stat.S_ISLNK(member.external_attr >> 16):
            raise InputError(f"{quoted(member.filename)} is a link. Zip the files themselves.")
        if member.flag_bits & 1:
            raise InputError(f"it needs a password. {fix}")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"it is packed by an unusual method. {fix}")
        _check_name(member.filename)


def _check_name(name: str) -> None:
    if not stays_inside(name):
        raise InputError(f"{quoted(name)} points outside its folder. Use plain, relative names.")


def _write(name: str, content: IO[bytes], folder: Path) -> None:
    _check_name(name)
    parts = PurePosixPath(name.replace("\\", "/")).parts
    if name.endswith("\\") or any(part.startswith(".") or part == "__MACOSX" for part in parts):
        return
    path = folder.joinpath(*parts)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
    except FileExistsError:
        raise InputError(f"{quoted(name)} is there twice. Keep one, or keep each in its own folder.") from None
    except OSError as error:
        raise InputError(f"{quoted(name)} cannot be stored ({error.strerror}).") from None
