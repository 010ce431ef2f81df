"""One known cohort, laid out as each producer lays out its files.

``FUNCTIONAL[name](folder, visits)`` and ``STRUCTURAL[name](folder, visits)`` write a list of `Visit` under ``folder``.
`visits_of` makes that list from a cohort. Each layout also writes the files that lie beside real scans and must not
be taken for them. `NEEDS` has the options without which a layout is ambiguous.
"""

import json
from functools import partial
from typing import NamedTuple

import h5py
import nibabel as nib
import numpy as np
import pandas as pd
from nibabel import cifti2
from scipy.io import savemat

from brainviz.atlas import load_atlas
from brainviz.atlas.releases import schaefer_releases

LABELS = load_atlas("Schaefer-100").regions.atlas_label.tolist()
SHORT = [label.removeprefix("7Networks_") for label in LABELS]
SUBCORTEX = [f"LH_Nucleus{letter}{other}" for letter in "ABCDEFG" for other in "abcdefgh"]
DESTRIEUX = ("ctx_" + load_atlas("Destrieux-148").regions.atlas_label).tolist()
#: The columns of a 7-network series, in 17-network order.
TO_17 = np.argsort(schaefer_releases().region_17.to_numpy())
LABELS_17 = schaefer_releases().label_17[TO_17].tolist()


class Visit(NamedTuple):
    """``person`` has letters and digits only, without ``sub-``; ``session`` likewise, and may be empty."""

    person: str
    session: str
    values: np.ndarray
    tr: float = 2.2
    mean_fd: float = 0.2

    @property
    def stem(self):
        return f"sub-{self.person}" + f"_ses-{self.session}" * bool(self.session)

    def bids(self, folder, datatype="func"):
        return made(folder / self.stem.replace("_", "/") / datatype)

    @property
    def censored(self):
        return np.isnan(self.values).all(axis=1)

    @property
    def kept(self):
        return self.values[~self.censored]

    @property
    def r(self):
        with np.errstate(invalid="ignore"):
            return np.corrcoef(self.kept.T)

    @property
    def z(self):
        return np.where(np.eye(len(self.r)), np.inf, np.arctanh(self.r * (1 - np.eye(len(self.r)))))


def visits_of(cohort):
    """A cohort's scans, in the order of ``cohort.scans``, with sessions named for their months: ``M000``, ``M014``."""
    rows = cohort.visits.loc[list(cohort.scans)].fillna({"tr": 2.2, "mean_fd": 0.2})
    return [
        Visit(row.participant_id.removeprefix("sub-"), f"M{row.months:03.0f}", cohort.scans[at], row.tr, row.mean_fd)
        for at, row in rows.iterrows()
    ]


def made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def save(path, values, header=(), sep="\t", missing="n/a", end="", index=None):
    rows = [[missing if cell != cell else f"{cell:.7g}" for cell in row] for row in np.asarray(values).tolist()]
    rows = [[name, *row] for name, row in zip(index, rows, strict=True)] if index else rows
    path.write_text("".join(sep.join(map(str, row)) + end + "\n" for row in [header] * bool(len(header)) + rows))


def noise(frames, regions):
    return np.random.default_rng(frames).normal(size=(frames, regions)).round(2)


def save_v73(path, **variables):
    """As MATLAB saves with -v7.3: HDF5 after 512 bytes, transposed, with cells as references."""
    with h5py.File(path, "w", userblock_size=512) as file:

        def put(group, name, value):
            if isinstance(value, list):
                cells = [put(file.require_group("#refs#"), f"{name}{at}", cell).ref for at, cell in enumerate(value)]
                return group.create_dataset(name, data=np.array(cells, h5py.ref_dtype)[:, None])
            text = isinstance(value, str)
            array = np.array([list(map(ord, value))], np.uint16) if text else np.atleast_2d(value)
            dataset = group.create_dataset(name, data=array.T, compression="gzip")
            dataset.attrs["MATLAB_class"] = np.bytes_("char" if text else "double")
            return dataset

        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_cifti(path, values, names, tr):
    vertices = [cifti2.BrainModelAxis.from_surface([at], len(names), "cortex_left") for at in range(len(names))]
    parcels = cifti2.ParcelsAxis.from_brain_models(list(zip(names, vertices, strict=True)))
    cifti2.Cifti2Image(values.astype(np.float32), (cifti2.SeriesAxis(0, tr, len(values)), parcels)).to_filename(path)


def xcpd(folder, visits, series="seg-{}_stat-mean_timeseries", delete=False, runs=1, cifti=False):
    """Outliers are interpolated over, or with ``delete`` left out. Several ``runs`` also get a concatenated file."""
    for visit in visits:
        parts = [(f"_run-{n + 1}", part) for n, part in enumerate(np.array_split(visit.values, runs))] * (runs > 1)
        for run, values in [("", visit.values), *parts]:
            out, stem, flags = visit.bids(folder), f"{visit.stem}_task-rest{run}", np.isnan(values).all(axis=1)
            values = values[~flags] if delete else np.where(flags[:, None], np.nanmean(values[~flags]), values)
            values, spaced = np.hstack([values, noise(len(values), 56)]), f"{stem}_space-MNI152NLin2009cAsym"
            name = f"{spaced}_{series.format('4S156Parcels')}"
            if cifti:
                save_cifti(out / f"{name}.ptseries.nii", values, LABELS + SUBCORTEX, visit.tr)
            else:
                save(out / f"{name}.tsv", values, SHORT + SUBCORTEX)
            save(out / f"{spaced}_{series.format('4S456Parcels')}.tsv", noise(2, 100), SHORT)
            save(out / f"{spaced}_seg-4S156Parcels_stat-pearsoncorrelation_relmat.tsv", np.eye(3))
            save(out / f"{spaced}_seg-4S156Parcels_stat-coverage_bold.tsv", np.ones((1, 156)), SHORT + SUBCORTEX)
            save(out / f"{stem}_outliers.tsv", flags[:, None] * 1, ["framewise_displacement"])
            save(out / f"{stem}_motion.tsv", np.full((len(flags), 1), visit.mean_fd), ["framewise_displacement"])
            (out / f"{spaced}_desc-denoised_bold.json").write_text(json.dumps({"RepetitionTime": visit.tr}))


def xcpd_05(folder, visits):
    for visit in visits:
        stem = f"{visit.stem}_task-rest_space-MNI152NLin2009cAsym_atlas-"
        save(visit.bids(folder) / f"{stem}Schaefer117_timeseries.tsv", visit.kept[:, TO_17], LABELS_17)
        save(visit.bids(folder) / f"{stem}Gordon_timeseries.tsv", noise(2, 333))


def xcpd_matrices(folder, visits):
    for visit in visits:
        matrix = np.eye(156)
        matrix[:100, :100] = visit.r
        name = f"{visit.stem}_task-rest_space-fsLR_seg-4S156Parcels_stat-pearsoncorrelation_relmat.tsv"
        save(visit.bids(folder) / name, matrix, ["Node", *SHORT, *SUBCORTEX], index=SHORT + SUBCORTEX)


def giga(folder, visits):
    for visit in visits:
        out, stem = visit.bids(folder), f"{visit.stem}_task-rest"
        atlas = f"{stem}_seg-Schaefer2018100Parcels7Networks"
        for strategy, values in (("Simple", np.nan_to_num(visit.kept)), ("Simple+gsr", noise(2, 100))):
            save(out / f"{atlas}_desc-denoise{strategy}_timeseries.tsv", values, range(100))
            save(out / f"{atlas}_meas-PearsonCorrelation_desc-denoise{strategy}_relmat.tsv", np.eye(3), range(3))
            fields = {"SamplingFrequency": 1 / visit.tr, "MeanFramewiseDisplacement": visit.mean_fd}
            (out / f"{stem}_desc-denoise{strategy}_timeseries.json").write_text(json.dumps(fields))


def halfpipe(folder, visits):
    for visit in visits:
        out = visit.bids(folder, "func/task-rest")
        stem = f"{visit.stem}_task-rest_feature-corrMatrix_atlas-schaefer100"
        save(out / f"{stem}_timeseries.tsv", visit.values, missing="nan")
        (out / f"{stem}_timeseries.json").write_text(json.dumps({"RepetitionTime": visit.tr, "FDMean": visit.mean_fd}))
        for measure in ("correlation", "covariance"):
            save(out / f"{stem}_desc-{measure}_matrix.tsv", np.eye(3))


def cpac(folder, visits):
    """A label that the image lacks has no column."""
    for visit in visits:
        live = np.flatnonzero(~np.isnan(visit.kept[0]))
        name = f"{visit.stem}_task-rest_atlas-Schaefer2018p100n7_space-MNI152NLin6ASym_reg-36P_desc-Mean1_timeseries.1D"
        save(visit.bids(folder) / name, visit.kept[:, live], [f"#{label}" for label in live + 1], sep=",")


def afni(folder, visits):
    for visit in visits:
        live = np.flatnonzero(~np.isnan(visit.kept[0]))
        save(made(folder) / f"{visit.stem}_000.netts", np.column_stack([live + 1, visit.kept[:, live].T]))
        (folder / f"{visit.stem}_000.netcc").write_text("# 100  # Number of network ROIs\n")


def afni_matrices(folder, visits):
    for visit in visits:
        blocks = [
            pd.DataFrame(np.nan_to_num(m, posinf=4)).to_csv(sep="\t", header=False, index=False)
            for m in (visit.r, visit.z)
        ]
        head = "# 100  # Number of network ROIs\n# 2  # Number of netcc matrices\n" + " \t".join(
            map(str, range(1, 101))
        )
        (made(folder) / f"{visit.stem}_000.netcc").write_text(f"{head}\n# CC\n{blocks[0]}# FZ\n{blocks[1]}")


def fsl(folder, visits):
    for visit in visits:
        save(visit.bids(folder, "rest.feat") / "meants.txt", np.nan_to_num(visit.kept), sep="  ", end="  ")


def dpabi(folder, visits, series=True):
    out = made(folder / "Results/ROISignals_FunImgARCWF")
    for visit in visits:
        if series:
            savemat(out / f"ROISignals_{visit.stem}.mat", {"ROISignals": visit.kept})
            save(out / f"ROISignals_{visit.stem}.txt", visit.kept, end="\t", missing="NaN")
        savemat(out / f"ROICorrelation_FisherZ_{visit.stem}.mat", {"ROICorrelation_FisherZ": visit.z})
        key = [[label, label, 0] for label in range(1, 101)]
        save(out / f"ROI_OrderKey_{visit.stem}.tsv", key, ["Order", "Label in Mask", "ROI Definition"])


def conn(folder, visits, hdf5=False, series=True):
    """CONN numbers its subjects, so here each visit has a folder that names it."""
    names = [f"schaefer.{label}" for label in LABELS]
    for visit in visits:
        frames = len(visit.kept)
        cells = [noise(frames, 1), noise(frames, 5), noise(frames, 5), *visit.kept.T[:, :, None], np.ones((frames, 1))]
        all_names = ["Grey Matter", "White Matter", "CSF", *names, "Effect of rest"]
        variables = {"data": cells, "names": all_names, "data_sessions": np.ones((frames, 1))}
        path = visit.bids(folder, "results") / "ROI_Subject001_Condition000.mat"
        if not series:
            z = np.column_stack([np.where(np.eye(100), np.nan, visit.z), noise(100, 1) / 9])
            variables = {"Z": z, "names": names, "names2": [*names, "Grey Matter"]}
            path = path.with_name("resultsROI_Subject001_Condition001.mat")
        if hdf5:
            save_v73(path, **variables)
        else:
            savemat(path, {k: np.fromiter(v, object) if isinstance(v, list) else v for k, v in variables.items()})


def ptseries(folder, visits):
    for visit in visits:
        save_cifti(made(folder) / f"{visit.stem}.ptseries.nii", visit.values[:, TO_17], LABELS_17, visit.tr)


def home_made(folder, visits):
    """Regions in rows, in a version 7.3 file."""
    for visit in visits:
        save_v73(made(folder) / f"{visit.stem}.mat", tc=visit.values.T, TR=visit.tr)


def among(values, size, rows):
    """A larger matrix, whose other regions have connections too."""
    matrix = np.ones((size, size))
    matrix[np.ix_(rows, rows)] = values
    return matrix


def mrtrix(folder, visits, unassigned=False):
    for visit in visits:
        matrix = among(visit.values + 3 * np.eye(148), 164 + unassigned, np.r_[0:74, 89:163] + unassigned)
        save(visit.bids(folder, "dwi") / "connectome.csv", np.triu(matrix), sep=" " if unassigned else ",")


def dsi_studio(folder, visits, variable="connectivity"):
    """The regions are in alphabetical order."""
    order = np.argsort(DESTRIEUX)
    names = np.frombuffer("".join(f"{DESTRIEUX[at]}\n" for at in order).encode(), np.uint8)
    for visit in visits:
        others = {} if variable == "connectivity" else {"mean length(mm) r2r": np.ones((148, 148))}
        variables = {variable: visit.values[np.ix_(order, order)], "name": names, **others}
        savemat(made(folder) / f"{visit.stem}.tt.gz.a2009s.count.pass.connectivity.mat", variables, format="4")


def qsirecon(folder, visits):
    for visit in visits:
        variables = {
            "atlas_a2009s_region_ids": np.arange(148, 0, -1),
            "atlas_a2009s_region_labels": DESTRIEUX[::-1],
            "atlas_a2009s_radius2_count_connectivity": visit.values[::-1, ::-1],
            "atlas_a2009s_radius2_meanlength_connectivity": np.ones((148, 148)),
        }
        savemat(visit.bids(folder, "dwi") / f"{visit.stem}_space-ACPC_connectivity.mat", variables, do_compression=True)


def micapipe(folder, visits):
    for visit in visits:
        matrix = np.triu(among(visit.values, 198, np.setdiff1d(np.arange(48, 198), [89, 164]))).astype(np.float32)
        image = nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(matrix, "NIFTI_INTENT_SHAPE")])
        for atlas, what in (("aparc-a2009s", "connectome"), ("aparc-a2009s", "edgeLengths"), ("aparc", "connectome")):
            name = f"{visit.stem}_space-dwi_atlas-{atlas}_desc-iFOD2-40M-SIFT2_full-{what}.shape.gii"
            image.to_filename(visit.bids(folder, "dwi/connectomes") / name)


def probtrackx(folder, visits):
    for visit in visits:
        out = visit.bids(folder, "probtrackx")
        save(out / "fdt_network_matrix", np.triu(visit.values) * 1.5 + np.tril(visit.values) / 2, sep="  ", end="  ")
        save(out / "fdt_network_matrix_lengths", np.ones((3, 3)))
        save(out / "waytotal", np.ones((148, 1)))


FUNCTIONAL = {
    "xcpd": xcpd,
    "xcpd-0.5": xcpd_05,
    "xcpd-0.6": partial(xcpd, series="atlas-{}_timeseries"),
    "xcpd-26-linc": partial(xcpd, series="atlas-{}_stat-mean_timeseries", delete=True),
    "xcpd-runs": partial(xcpd, runs=2),
    "xcpd-cifti": partial(xcpd, cifti=True),
    "xcpd-matrices": xcpd_matrices,
    "giga_connectome": giga,
    "halfpipe": halfpipe,
    "cpac": cpac,
    "afni": afni,
    "afni-matrices": afni_matrices,
    "fsl": fsl,
    "dpabi": dpabi,
    "dpabi-matrices": partial(dpabi, series=False),
    "conn": conn,
    "conn-7.3": partial(conn, hdf5=True),
    "conn-matrices": partial(conn, series=False),
    "cifti": ptseries,
    "matlab-7.3": home_made,
}
STRUCTURAL = {
    "mrtrix": mrtrix,
    "mrtrix-unassigned": partial(mrtrix, unassigned=True),
    "dsi-studio": dsi_studio,
    "dsi-studio-r2r": partial(dsi_studio, variable="number of tracts r2r"),
    "qsirecon": qsirecon,
    "micapipe": micapipe,
    "probtrackx": probtrackx,
}
NEEDS = {"giga_connectome": {"strategy": "Simple"}, "qsirecon": {"variable": "atlas_a2009s_radius2_count_connectivity"}}
