"""All runs of an fMRIPrep folder, side by side and resumably."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from brainviz.errors import InputError
from brainviz.extract.images import find_images, run_name
from brainviz.extract.parcellation import Parcellation, fetch_schaefer, read_parcellation
from brainviz.extract.series import extract_run
from brainviz.extract.settings import Denoising
from brainviz.runs.disk import write_whole

_RECIPE = "extraction.json"
#: Each worker holds a whole image, often a gigabyte or two, so more are started only on request.
_MOST_WORKERS = 4


@dataclass(frozen=True)
class Extraction:
    """The series that were ``written``, those ``kept`` from an earlier call, and why each other image ``failed``."""

    space: str
    written: list[Path]
    kept: list[Path]
    failed: dict[Path, str]


def extract_series(
    source: Path | str,
    out: Path | str,
    *,
    atlas_image: Path | str | None = None,
    space: str | None = None,
    task: str | None = None,
    denoising: Denoising | None = None,
    jobs: int | None = None,
    announce: Callable[[str], None] = print,
    progress: Callable[[int, int], None] | None = None,
) -> Extraction:
    """Write a time series for each run in fMRIPrep's folder ``source``, skipping those that ``out`` already has.

    Parameters
    ----------
    atlas_image
        A volume with a whole number for each region. Without it, Schaefer-100 is fetched for the images' space.
    space
        The space of the images to read, where the atlas image's name does not give it.
    announce
        Is told before the atlas is downloaded.
    progress
        Called after each run with the number done so far and the total.
    """
    source, out, denoising = Path(source).expanduser(), Path(out).expanduser(), denoising or Denoising()
    atlas_image = Path(atlas_image).expanduser() if atlas_image else None
    space, images = find_images(source, space, task, atlas_image)
    if out.exists() and not (out / _RECIPE).is_file() and (out.is_file() or any(out.glob("[!.]*"))):
        raise InputError(f"{out} already holds other files. Give --out a new folder.")
    atlas = read_parcellation(atlas_image or fetch_schaefer(space, announce))
    _begin(out, {"space": space, "atlas_sha256": atlas.digest, **denoising.model_dump()}, atlas)

    name = f"space-{space}_atlas-{'Schaefer100' if atlas.regions is None else 'custom'}_desc-brainviz_timeseries.tsv"
    targets = {image: out / run_name(image).partition("_")[0] / f"{run_name(image)}_{name}" for image in images}
    # An image that fMRIPrep has written again since is extracted again.
    kept = {image for image, file in targets.items() if file.is_file() and file.stat().st_mtime >= _changed(image)}
    waiting = [image for image in images if image not in kept]
    workers = max(1, min(jobs or min(cpu_count(), _MOST_WORKERS), len(waiting)))
    pool = Parallel(n_jobs=workers, batch_size=1, return_as="generator_unordered")
    results = pool(delayed(_write)(image, targets[image], atlas, denoising) for image in waiting)
    failed = {}
    for done, (image, problem) in enumerate(results, start=len(kept) + 1):
        if problem:
            failed[image] = problem
        if progress:
            progress(done, len(images))
    written = [targets[image] for image in waiting if image not in failed]
    return Extraction(space, written, [targets[image] for image in sorted(kept)], dict(sorted(failed.items())))


def _changed(image: Path) -> float:
    return image.stat().st_mtime if image.exists() else 0


def _begin(out: Path, recipe: dict[str, object], atlas: Parcellation) -> None:
    """Record how ``out`` is made, so that series made in two ways never share a folder."""
    out.mkdir(parents=True, exist_ok=True)
    text = json.dumps(recipe, indent=2).encode()
    if any(out.glob("sub-*/*.tsv")):
        if (out / _RECIPE).read_bytes() != text:
            raise InputError(
                f"{out} was begun with another atlas or other settings ({_RECIPE}). Use those, or a new folder."
            )
        return
    write_whole(out / _RECIPE, text, out)
    if atlas.regions is None:
        (out / "regions.tsv").unlink(missing_ok=True)
    else:
        write_whole(out / "regions.tsv", atlas.regions.to_csv(sep="\t", index=False).encode(), out)


def _write(image: Path, file: Path, atlas: Parcellation, denoising: Denoising) -> tuple[Path, str]:
    """Extract one run, and return what kept it from being written, if anything. The series is written last."""
    try:
        with threadpool_limits(1):
            series, fields = extract_run(image, atlas, denoising)
    except InputError as error:
        return image, str(error)
    file.parent.mkdir(exist_ok=True)
    write_whole(file.with_suffix(".json"), json.dumps(fields, indent=2).encode(), file.parent)
    write_whole(file, series.to_csv(sep="\t", index=False, na_rep="n/a", float_format="%.5f").encode(), file.parent)
    return image, ""
