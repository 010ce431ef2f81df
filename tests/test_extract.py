"""`brainviz extract`, on tiny images whose regions carry known signals. Nothing is downloaded."""

import json
import sys
from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn import datasets
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

from brainviz.atlas import load_atlas
from brainviz.atlas.releases import schaefer_releases
from brainviz.cohort.scans import find_scans, read_scans
from brainviz.commands.images import app
from brainviz.errors import InputError
from brainviz.extract import Denoising, extract_series

FRAMES, JOLT, SPACE = 90, 40, "MNI152NLin2009cAsym"
AFFINE = nib.affines.from_matvec(np.eye(3) * 8, [-72, -104, -40])
SHAPE = (19, 23, 16)
#: Each Schaefer parcel is the one voxel at its centre.
VOXELS = tuple(
    np.round(nib.affines.apply_affine(np.linalg.inv(AFFINE), load_atlas("Schaefer-100").coordinates)).astype(int).T
)


def save_atlas(path, labels=range(1, 101)):
    volume = np.zeros(SHAPE, np.int16)
    volume[VOXELS] = labels
    nib.Nifti1Image(volume, AFFINE).to_filename(path)
    return path


def save_run(source, person, space=SPACE, task="rest", jolts=(JOLT,)):
    """Returns what regressing the confounds out of the kept volumes leaves. Region 5 is outside the brain mask."""
    rng = np.random.default_rng(person)
    folder = source / f"sub-{person}/ses-1/func"
    folder.mkdir(parents=True, exist_ok=True)
    motion = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]
    terms = [name + suffix for name in motion for suffix in ("", "_derivative1", "_power2", "_derivative1_power2")]
    terms += ["cosine00", "white_matter", "csf"]
    confounds = pd.DataFrame(rng.normal(size=(FRAMES, len(terms))), columns=terms)
    signal = 1000 + rng.normal(size=(FRAMES, 100)) + 20 * confounds[["csf"]].to_numpy()
    fd = np.where(np.isin(range(FRAMES), jolts), 2, 0.1)
    table = confounds.assign(framewise_displacement=[np.nan, *fd[1:]], std_dvars=1.0, global_signal=signal[:, 0])
    table["non_steady_state_outlier00"] = (table.index == 0) * 1
    run = folder / f"sub-{person}_ses-1_task-{task}"
    table.to_csv(f"{run}_desc-confounds_timeseries.tsv", sep="\t", index=False, na_rep="n/a")

    volume, mask = np.zeros((*SHAPE, FRAMES), np.float32), np.ones(SHAPE, np.uint8)
    volume[VOXELS], mask[tuple(axis[4] for axis in VOXELS)] = signal.T, 0
    nib.Nifti1Image(volume, AFFINE).to_filename(f"{run}_space-{space}_desc-preproc_bold.nii.gz")
    nib.Nifti1Image(mask, AFFINE).to_filename(f"{run}_space-{space}_desc-brain_mask.nii.gz")
    (folder / f"{run.name}_space-{space}_desc-preproc_bold.json").write_text(json.dumps({"RepetitionTime": 2.2}))

    kept, expected = np.setdiff1d(range(1, FRAMES), jolts), np.full((FRAMES, 100), np.nan)
    design = confounds.assign(constant=1).to_numpy()[kept]
    residual = signal[kept] - design @ np.linalg.lstsq(design, signal[kept])[0]
    expected[kept] = residual / residual.std(axis=0, ddof=1)
    expected[:, 4] = np.nan
    return expected


@pytest.fixture
def source(tmp_path):
    return tmp_path / "fmriprep"


@pytest.fixture
def atlas(tmp_path):
    return save_atlas(tmp_path / "atlas.nii.gz")


def read(out):
    return read_scans(find_scans(out).visits, root=out)


@pytest.mark.parametrize("order", ["region", "region_17"])
def test_the_command_writes_clean_series_that_import_finds(source, tmp_path, order):
    expected = save_run(source, 1)
    save_run(source, 1, task="nback")
    save_run(source, 2, jolts=range(5, 60, 3))
    atlas, out = save_atlas(tmp_path / "atlas.nii.gz", schaefer_releases()[order]), tmp_path / "out"
    result = CliRunner().invoke(app, [str(source), "--out", str(out), "--atlas-image", str(atlas), "--jobs", "1"])
    assert "1 written, 1 left out" in result.output
    assert "after censoring" in result.output
    found = read(out)
    (scan,) = found.scans
    assert (found.atlas.name, scan.group.participant, scan.group.session) == ("Schaefer-100", "sub-1", "1")
    assert_allclose(scan.values, expected, atol=1e-3)
    assert (scan.tr, scan.mean_fd) == pytest.approx((2.2, 0.1 + 1.9 / 89), abs=1e-4)


def test_another_atlas_gets_a_table_of_regions(source, tmp_path):
    expected = save_run(source, 1)
    atlas = save_atlas(tmp_path / "mine.nii.gz", np.where(np.arange(100) < 8, 2000 - 10 * np.arange(100), 0))
    extract_series(source, tmp_path / "out", atlas_image=atlas, jobs=1)
    found = read(tmp_path / "out")
    assert_allclose(found.atlas.coordinates, load_atlas("Schaefer-100").coordinates[7::-1], atol=4.1)
    assert_allclose(found.scans[0].values, expected[:, 7::-1], atol=1e-3)


def test_extraction_resumes_and_never_mixes_settings(source, atlas, tmp_path):
    for person in (1, 2):
        save_run(source, person)
    first, second = extract_series(source, tmp_path / "out", atlas_image=atlas, jobs=1).written
    content = second.read_bytes()
    second.unlink()
    again = extract_series(source, tmp_path / "out", atlas_image=atlas, jobs=1)
    assert (again.kept, again.written, second.read_bytes()) == ([first], [second], content)
    with pytest.raises(InputError, match="other settings"):
        extract_series(source, tmp_path / "out", atlas_image=atlas, denoising=Denoising(fd=0.2))
    with pytest.raises(InputError, match="already holds other files"):
        extract_series(source, source, atlas_image=atlas)


def test_the_thresholds_and_the_global_signal_take_effect(source, atlas, tmp_path):
    save_run(source, 1)
    extract_series(source, tmp_path / "out", atlas_image=atlas, denoising=Denoising(fd=3), jobs=1)
    assert_array_equal(np.flatnonzero(np.isnan(read(tmp_path / "out").scans[0].values[:, 0])), [0])
    extract_series(source, tmp_path / "gsr", atlas_image=atlas, denoising=Denoising(fd=3, global_signal=True), jobs=1)
    plain, regressed = (read(tmp_path / name).scans[0].values[1:] for name in ("out", "gsr"))
    assert_allclose(plain[:, 0] @ regressed[:, 5:], 0, atol=0.05)


def test_a_broken_run_does_not_stop_the_others(source, atlas, tmp_path):
    for person in (1, 2, 3):
        save_run(source, person)
    next(source.rglob("sub-1*confounds*")).unlink()
    next(source.rglob("sub-2*bold.nii.gz")).write_bytes(b"cut short")
    done = extract_series(source, tmp_path / "out", atlas_image=atlas, jobs=1)
    assert len(done.written) == 1
    assert [problem[:10] for problem in done.failed.values()] == ["has no sub", "is damaged"]


@pytest.mark.parametrize(
    ("spaces", "name", "message"),
    [
        (["T1w"], "atlas.nii.gz", "own space"),
        ([SPACE], "Schaefer2018_FSLMNI152_2mm.nii.gz", f"atlas is in MNI152NLin6Asym, and the images in {SPACE}"),
        ([SPACE, "MNI152NLin6Asym"], "atlas.nii.gz", "with --space"),
        (["MNIPediatricAsym"], None, "not published in MNIPediatricAsym"),
        ([], None, "--level minimal"),
    ],
)
def test_an_atlas_is_never_laid_over_another_space(source, tmp_path, spaces, name, message):
    source.mkdir()
    for space in spaces:
        (source / f"sub-1_task-rest_space-{space}_desc-preproc_bold.nii.gz").touch()
    with pytest.raises(InputError, match=message):
        extract_series(source, tmp_path / "out", atlas_image=name and save_atlas(tmp_path / name))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("space", "library"), [(SPACE, "TemplateFlow"), ("MNI152NLin6Asym", "nilearn")])
def test_the_atlas_is_announced_and_then_fetched_once(source, atlas, tmp_path, monkeypatch, space, library):
    events = []

    def fetcher(name, result):
        return lambda *arguments, **options: events.append(name) or result

    monkeypatch.setattr(datasets, "fetch_atlas_schaefer_2018", fetcher("nilearn", SimpleNamespace(maps=atlas)))
    templateflow = SimpleNamespace(api=SimpleNamespace(get=fetcher("TemplateFlow", atlas)))
    monkeypatch.setitem(sys.modules, "templateflow", templateflow)
    save_run(source, 1, space)
    for _ in range(2):
        extract_series(source, tmp_path / "out", announce=events.append, jobs=1)
    assert events[0].startswith(f"Downloading Schaefer-100 in {space} through {library}")
    assert events[1:] == [library]
