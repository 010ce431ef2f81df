"""Which of fMRIPrep's images to read: each run once, in the atlas's space."""

import re
from pathlib import Path

from brainviz.cohort.scans.names import FileName
from brainviz.errors import InputError

#: The spaces in which Schaefer-100 is published. The first is the one it was made in.
SPACES = ("MNI152NLin6Asym", "MNI152NLin2009cAsym")
_NATIVE = ("", "T1w", "T2w", "anat", "func", "run", "boldref", "sbref", "individual", "fsnative")


def find_images(source: Path, space: str | None, task: str | None, atlas_image: Path | None) -> tuple[str, list[Path]]:
    """The space to work in, and the preprocessed runs in it: those of ``task``, else at rest if any are, else all."""
    if not source.is_dir():
        raise InputError(f"{source} is not a folder. Name fMRIPrep's output folder.")
    names = {path: FileName.of(path.name) for path in sorted(source.rglob("sub-*_desc-preproc_bold.nii*"))}
    if not names:
        raise InputError(
            f"{source} has no file named like sub-*_desc-preproc_bold.nii.gz. Name fMRIPrep's output folder; with "
            "--level minimal it writes none."
        )
    space = _choose_space({name.entities.get("space", "") for name in names.values()}, space, atlas_image)
    tasks = {path: name.entities.get("task", "") for path, name in names.items() if name.entities.get("space") == space}
    present = sorted(set(tasks.values()))
    if task and task not in present:
        raise InputError(f"No image is of the task {task}. Choose among {', '.join(present)} with --task.")
    wanted = [task] if task else [name for name in present if name.lower().startswith("rest")] or present
    runs = {run_name(path): path for path in reversed(tasks) if tasks[path] in wanted}
    return space, sorted(runs.values())


def run_name(image: Path) -> str:
    """What all files of one run start with."""
    return image.name.partition("_space-")[0]


def _choose_space(present: set[str], stated: str | None, atlas_image: Path | None) -> str:
    """Regridding does not convert between spaces, so the images and the atlas must share one."""
    standard = sorted(present - set(_NATIVE))
    if not standard or stated in _NATIVE:
        raise InputError(
            "Images in each person's own space cannot be read, since no atlas lines up with them. Run fMRIPrep with "
            f"--output-spaces {SPACES[0]}."
        )
    named = _space_of(atlas_image.name) if atlas_image else ""
    if stated and named and stated != named:
        raise InputError(f"The atlas image is in {named}, going by its name, and --space says {stated}. Correct one.")
    listed = ", ".join(standard)
    if space := stated or named:
        if space not in standard:
            raise InputError(f"The atlas is in {space}, and the images in {listed}. Give an atlas in their space.")
    elif atlas_image and len(standard) > 1:
        raise InputError(f"The images are in {listed}. Say which of these the atlas image is in, with --space.")
    space = space or next(filter(standard.__contains__, SPACES), standard[0])
    if not atlas_image and space not in SPACES:
        raise InputError(f"Schaefer-100 is not published in {space}. Give an atlas in that space with --atlas-image.")
    return space


def _space_of(name: str) -> str:
    found = re.search(r"(?:^|_)(?:tpl|space)-([A-Za-z0-9]+)|(MNI152NLin\w+?[Ss]ym)", name)
    return SPACES[0] if "FSLMNI152" in name else (found[1] or found[2]) if found else ""
