"""Adding an exported run to the workspace, and deleting its runs and cohorts."""

import re
import shutil
from pathlib import Path
from tempfile import mkdtemp
from typing import IO

from brainviz import paths
from brainviz.errors import InputError
from brainviz.runs.archive import unpack
from brainviz.runs.background import LIVE, find_trainings, unused_run_folder
from brainviz.runs.catalog import private_folder
from brainviz.runs.progress import read_progress
from brainviz.runs.run import MANIFEST, UNFINISHED


def folder_name(text: str) -> str:
    """A name for a folder in the workspace, as near to ``text`` as is safe on any system."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:60] or "run"


def load_export(source: Path | IO[bytes], name: str) -> Path:
    """Check an exported zip file, and keep it as a run of the workspace. No other run is replaced."""
    folder = unused_run_folder(folder_name(name.removesuffix(".zip")))
    private_folder(folder.parent)
    unpack(source, folder)
    return folder


def unfinished_runs() -> list[Path]:
    found = (paths.workspace() / "runs").glob(f"[!.]*/{UNFINISHED}")
    return sorted(work.parent for work in found if not (work.parent / MANIFEST).exists())


def delete_folder(folder: Path) -> None:
    """Delete a run or a cohort of the workspace for good. Links inside it go, and what they point to stays."""
    if reason := why_kept(folder):
        raise InputError(f"{folder.name} was not deleted. {reason}")
    try:
        # Out of sight first, so that an interruption never leaves half of it on offer.
        doomed = Path(mkdtemp(prefix=".deleting-", dir=folder.parent))
        try:
            folder.rename(doomed / folder.name)
        finally:
            shutil.rmtree(doomed)
    except OSError as error:
        raise InputError(f"{folder} could not be deleted ({error.strerror}). Check its permissions.") from error
    for training in find_trainings():
        if training.request.out == folder:
            training.forget()


def why_kept(folder: Path) -> str:
    """Why a folder may not be deleted, or nothing."""
    if folder != folder.resolve():
        return "It is reached through a link, so its files are somewhere else."
    if folder.is_relative_to(paths.PRETRAINED.resolve()) or paths.PRETRAINED.resolve().is_relative_to(folder):
        return "It comes with brainviz."
    if paths.workspace() not in folder.parents:
        return "It is not inside the workspace."
    if not any((folder / name).exists() for name in (MANIFEST, UNFINISHED, "visits.tsv")):
        return "It is neither a run nor a cohort."
    requests = [training.request for training in find_trainings() if training.state() in LIVE]
    in_use = [path for request in requests for path in (request.out, request.cohort, request.test_on) if path]
    progress = read_progress(folder)
    if any(path.is_relative_to(folder) for path in in_use) or (progress and progress.running):
        return "A training is using it. Wait for that, or cancel it."
    return ""
