"""One run's image as a cleaned series for each region."""

import json
import warnings
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from nilearn import signal
from nilearn.image import resample_to_img
from nilearn.interfaces.fmriprep import load_confounds
from nilearn.regions import img_to_signals_labels

from brainviz.cohort._limits import MIN_FRAMES
from brainviz.cohort.scans.binary import damaged
from brainviz.errors import InputError
from brainviz.extract.images import run_name
from brainviz.extract.parcellation import Parcellation
from brainviz.extract.settings import Denoising

#: A region is missing if less than this share of it is inside the run's brain mask.
_LEAST_COVERAGE = 0.5


def extract_run(image: Path, atlas: Parcellation, denoising: Denoising) -> tuple[pd.DataFrame, dict[str, float]]:
    """A row for every volume and a column for every region, NaN where censored or missing, and the sidecar's fields."""
    with warnings.catch_warnings(action="ignore"):  # of the very cases that are refused or marked missing here
        confounds, kept, mean_fd = _confounds(image, denoising)
        with damaged("is not a 4-D image, or its brain mask is. Run fMRIPrep again for it."):
            bold = nib.Nifti1Image.from_filename(image)
            if bold.shape[3] != len(confounds):
                raise InputError(f"has {bold.shape[3]} volumes, and its confounds {len(confounds)} rows.")
            means, labels = img_to_signals_labels(bold, _covered_labels(image, bold, atlas), return_masked_atlas=False)
    live = np.ptp(means[kept], axis=0) > 0
    cleaned = signal.clean(
        means[:, live].astype(float),
        confounds=confounds,
        sample_mask=kept,
        detrend=False,
        filter=False,
        standardize="zscore_sample",
    )
    series = pd.DataFrame(cleaned, kept, np.array(labels, int)[live]).reindex(range(len(means)), columns=atlas.labels)
    fields = {
        "RepetitionTime": _tr(image, bold),
        "MeanFramewiseDisplacement": round(mean_fd, 4),
        "CensoredVolumes": len(means) - len(kept),
    }
    return series.set_axis(atlas.names, axis=1), {key: value for key, value in fields.items() if np.isfinite(value)}


def _confounds(image: Path, denoising: Denoising) -> tuple[pd.DataFrame, np.ndarray, float]:
    """The regressors for every volume, the volumes to keep, and the mean displacement."""
    tables = sorted(image.parent.glob(f"{run_name(image)}_desc-confounds_*.tsv"))
    if not tables:
        raise InputError(f"has no {run_name(image)}_desc-confounds_timeseries.tsv beside it. Copy that from fMRIPrep.")
    try:
        confounds, kept = load_confounds(str(image), **denoising.for_nilearn())
        mean_fd = float(pd.read_csv(tables[-1], sep="\t")["framewise_displacement"].mean())
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise InputError(f"its confounds cannot be used: {' '.join(str(error).split())[:300]}") from None
    kept = np.arange(len(confounds)) if kept is None else kept
    if len(kept) < MIN_FRAMES + confounds.shape[1]:
        raise InputError(
            f"keeps {len(kept)} of {len(confounds)} volumes after censoring, and needs {MIN_FRAMES} more than its "
            f"{confounds.shape[1]} confounds. Leave it out, or raise --fd or --dvars."
        )
    return confounds, kept, mean_fd


def _covered_labels(image: Path, bold: nib.Nifti1Image, atlas: Parcellation) -> nib.Nifti1Image:
    """The atlas on the run's grid and inside its brain mask, less the regions that are mostly outside either."""
    whole = nib.squeeze_image(nib.load(atlas.path))
    first = nib.Nifti1Image(np.zeros(bold.shape[:3], np.uint8), bold.affine)
    labels = np.nan_to_num(resample_to_img(whole, first, interpolation="nearest").get_fdata()).astype(np.int32)
    for mask in image.parent.glob(image.name.partition("_desc-preproc")[0] + "_desc-brain_mask.nii*"):
        labels[resample_to_img(mask, first, interpolation="nearest").get_fdata() == 0] = 0
    coverage = _volumes(labels, bold.affine) / _volumes(np.asarray(whole.dataobj), whole.affine)
    covered = coverage.index[coverage >= _LEAST_COVERAGE].intersection(atlas.labels)
    if len(covered) <= len(atlas.labels) / 2:
        raise InputError(f"covers only {len(covered)} of the {len(atlas.labels)} regions. Check its registration.")
    return nib.Nifti1Image(np.where(np.isin(labels, covered), labels, 0), bold.affine)


def _volumes(labels: np.ndarray, affine: np.ndarray) -> pd.Series:
    return pd.Series(labels[labels > 0].astype(int)).value_counts() * abs(np.linalg.det(affine))


def _tr(image: Path, bold: nib.Nifti1Image) -> float:
    """From the sidecar, else from a header that gives its unit."""
    try:
        return float(
            json.loads(image.with_name(image.name.partition(".nii")[0] + ".json").read_bytes())["RepetitionTime"]
        )
    except (OSError, ValueError, KeyError, TypeError):
        unit = {"sec": 1, "msec": 0.001}.get(bold.header.get_xyzt_units()[1], np.nan)
        return round(float(bold.header.get_zooms()[3]) * unit, 4)
