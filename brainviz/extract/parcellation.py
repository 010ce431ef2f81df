"""The atlas image: the user's, or Schaefer-100 fetched once."""

import hashlib
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from brainviz.atlas import load_atlas
from brainviz.atlas.releases import schaefer_releases
from brainviz.cohort._limits import MAX_REGIONS, MIN_REGIONS
from brainviz.cohort.scans.binary import damaged
from brainviz.errors import InputError
from brainviz.extract.images import SPACES
from brainviz.paths import workspace
from brainviz.runs.disk import write_whole

#: An image is Schaefer-100 if no parcel's centre is further than this from the bundled one, in mm.
_SAME_PARCEL = 15


@dataclass(frozen=True)
class Parcellation:
    """An atlas image, with the ``labels`` that make the columns of a series and their ``names``.

    ``regions`` is the table for regions.tsv, or None for Schaefer-100, which needs none.
    """

    path: Path
    digest: str
    labels: np.ndarray
    names: list[str]
    regions: pd.DataFrame | None


def read_parcellation(path: Path) -> Parcellation:
    """Schaefer-100 is known by where its parcels lie, in either order of networks, whatever the file is called."""
    try:
        with damaged("is not a NIfTI image."):
            if not path.is_file():
                raise InputError("there is no such file.")
            image = nib.squeeze_image(nib.load(path))
            if len(image.shape) != 3:
                raise InputError("is not one volume. Give an image with a whole number for each region.")
            volume, affine = np.nan_to_num(np.asarray(image.dataobj)), image.affine
        voxels = np.argwhere(volume > 0)
        centres = pd.DataFrame(nib.affines.apply_affine(affine, voxels), columns=list("xyz"))
        centres = centres.groupby(volume[volume > 0].astype(float)).mean()
        labels = centres.index.to_numpy()
        if (labels % 1).any() or not MIN_REGIONS <= len(labels) <= MAX_REGIONS:
            raise InputError(f"needs {MIN_REGIONS} to {MAX_REGIONS} regions, each marked with a whole number.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    digest, schaefer = hashlib.sha256(path.read_bytes()).hexdigest(), load_atlas("Schaefer-100")
    for order in (schaefer.regions["region"].to_numpy(), schaefer_releases()["region_17"].to_numpy()):
        apart = np.linalg.norm(centres.reindex(order).to_numpy() - schaefer.coordinates, axis=1)
        if labels.max() <= len(order) and (apart < _SAME_PARCEL).sum() == len(labels) >= 0.9 * len(order):
            return Parcellation(path, digest, order, schaefer.regions["atlas_label"].tolist(), None)
    names = [f"Region {label:.0f}" for label in labels]
    return Parcellation(path, digest, labels.astype(int), names, centres.round(1).assign(name=names)[["name", *"xyz"]])


def fetch_schaefer(space: str, announce: Callable[[str], None]) -> Path:
    """Schaefer-100 in one of ``SPACES``, from the workspace if it is there. This is brainviz's only download."""
    kept = workspace() / "atlases" / f"tpl-{space}_atlas-Schaefer100_dseg.nii.gz"
    if kept.is_file():
        return kept
    library, fetch = ("nilearn", _from_nilearn) if space == SPACES[0] else ("TemplateFlow", _from_templateflow)
    announce(
        f"Downloading Schaefer-100 in {space} through {library}, once, to {kept.parent}. None of your data is sent. "
        "To use a file of your own instead, give --atlas-image."
    )
    try:
        data = fetch(space)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"The atlas could not be downloaded ({error}). Try again, or give --atlas-image.") from None
    kept.parent.mkdir(parents=True, exist_ok=True)
    write_whole(kept, data, kept.parent)
    return kept


def _from_nilearn(space: str) -> bytes:
    from nilearn import datasets

    with tempfile.TemporaryDirectory() as folder:
        atlas = datasets.fetch_atlas_schaefer_2018(100, yeo_networks=7, resolution_mm=2, data_dir=folder, verbose=0)
        return Path(atlas.maps).read_bytes()


def _from_templateflow(space: str) -> bytes:
    from templateflow import api

    query = {"resolution": 2, "atlas": "Schaefer2018", "desc": "100Parcels7Networks", "suffix": "dseg"}
    return Path(api.get(space, extension=".nii.gz", **query)).read_bytes()
