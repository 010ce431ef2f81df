"""Scans in .mat, CIFTI and GIFTI files."""

import h5py
import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat
from scipy.sparse import csc_array

from brainviz.cohort.scans import ScanGroup, ScanOptions, grid, read_scans
from tests.cohort.layouts import LABELS, save_cifti, save_v73

SERIES = np.random.default_rng(0).normal(size=(40, 100))
SAVERS = {"classic": savemat, "7.3": lambda path, variables: save_v73(path, **variables)}


def read(path, **options):
    return read_scans([ScanGroup("a", "", (path,))], ScanOptions(**options), path.parent).scans[0]


@pytest.mark.parametrize("version", SAVERS)
def test_several_tables_need_a_choice(tmp_path, version):
    path = tmp_path / "a.mat"
    SAVERS[version](path, {"clean": SERIES, "raw": SERIES + 5, "TR": 2.0, "note": "rest"})
    assert "clean (40 × 100), raw (40 × 100). Choose one with --variable" in read(path).problem
    assert "no table called 'TR'" in read(path, variable="TR").problem
    assert_allclose(read(path, variable="raw").values, SERIES + 5, rtol=1e-6)


def test_a_field_of_a_struct_and_a_sparse_matrix(tmp_path):
    savemat(tmp_path / "a.mat", {"subject": {"id": "a", "series": SERIES}})
    assert_allclose(read(tmp_path / "a.mat").values, SERIES, rtol=1e-6)
    counts = csc_array(7 * (np.eye(148, k=1) + np.eye(148, k=-1)))
    savemat(tmp_path / "b.mat", {"sc": counts})
    with h5py.File(tmp_path / "c.mat", "w") as file:
        file.create_group("sc").attrs["MATLAB_sparse"] = 148
        file["sc"].update({"data": counts.data, "ir": counts.indices, "jc": counts.indptr})
    for name in ("b.mat", "c.mat"):
        assert_allclose(read(tmp_path / name).values, counts.toarray())


def test_conn_sessions_may_be_visits(tmp_path):
    path = tmp_path / "ROI_Subject001_Condition000.mat"
    save_v73(path, data=list(SERIES.T[:, :, None]), names=LABELS, data_sessions=np.repeat([1, 2], 20))
    assert "sessions 1, 2" in read(path).problem
    assert_allclose(read(path, conn_session=2).values, SERIES[20:], rtol=1e-6)
    assert_allclose(read(path, conn_session=0).values, SERIES, rtol=1e-6)


def test_hdf5_never_leads_to_another_file(tmp_path):
    save_v73(tmp_path / "other.mat", series=SERIES)
    layout = h5py.VirtualLayout((100, 40), float)
    layout[:] = h5py.VirtualSource(tmp_path / "other.mat", "series", (100, 40))
    for put in (
        lambda file: file.update(series=h5py.ExternalLink(tmp_path / "other.mat", "series")),
        lambda file: file.create_dataset("series", (100, 40), "u1", external=str(tmp_path / "other.mat")),
        lambda file: file.create_virtual_dataset("series", layout),
    ):
        with h5py.File(tmp_path / "a.mat", "w") as file:
            put(file)
        assert "links to data elsewhere" in read(tmp_path / "a.mat").problem


def test_what_a_file_would_unpack_to_is_checked_first(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file.create_dataset("series", (10**6, 10**6), float, chunks=True)
    assert "unpacks to more than the limit of 200 MB" in read(tmp_path / "a.mat").problem

    monkeypatch.setattr(grid, "MAX_UNPACKED_MB", 1)
    savemat(tmp_path / "b.mat", {"series": np.zeros((500, 500))}, do_compression=True)
    nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(np.zeros((600, 600), np.float32))]).to_filename(tmp_path / "c.gii")
    for name in ("b.mat", "c.gii"):
        assert "unpacks to more than the limit" in read(tmp_path / name).problem


def test_cifti_gives_its_tr_and_an_image_is_sent_to_extract(tmp_path):
    save_cifti(tmp_path / "a.ptseries.nii", SERIES, LABELS, 0.8)
    assert read(tmp_path / "a.ptseries.nii", tr=2).tr == 0.8
    nib.Nifti1Image(np.zeros((3, 3, 3, 30), np.float32), np.eye(4)).to_filename(tmp_path / "b.nii")
    assert "brainviz extract" in read(tmp_path / "b.nii").problem


@pytest.mark.parametrize("name", ["classic.mat", "7.3.mat", "a.ptseries.nii"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    path = tmp_path / name
    if path.stem in SAVERS:
        SAVERS[path.stem](path, {"series": SERIES})
    else:
        save_cifti(path, SERIES, LABELS, 2)
    data = path.read_bytes()
    for length in (0, 100, 600, len(data) - 50):
        path.write_bytes(data[:length])
        assert read(path).problem.startswith("is damaged")


def test_a_damaged_tag_is_refused_before_scipy_trusts_it(tmp_path):
    savemat(path := tmp_path / "a.mat", {"x": SERIES})
    data = bytearray(path.read_bytes())
    data[-SERIES.nbytes - 8] = 99
    path.write_bytes(data)
    assert read(path).problem.startswith("is damaged")
