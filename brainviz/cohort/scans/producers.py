"""The programs whose files are known by their names, and the files that lie beside scans without being any."""

import re
from typing import Literal, NamedTuple

from brainviz.cohort.scans.names import FileName
from brainviz.cohort.scans.options import MatrixValues, Rows


class Producer(NamedTuple):
    """A kind of file: a series with frames or regions ``down`` its rows, or a matrix that ``holds`` some values."""

    name: str
    pattern: str
    down: Rows | None = None
    holds: MatrixValues | Literal["weights"] | None = None


#: The first that matches counts, and of two files of one run the earlier here is read.
PRODUCERS = (
    Producer("brainviz extract", r"_desc-brainviz_timeseries\.tsv$", "frames"),
    Producer("giga_connectome", r"_desc-denoise[A-Z].*_timeseries\.tsv$", "frames"),
    Producer("HALFpipe", r"_feature-.*_timeseries\.(tsv|txt)$", "frames"),
    Producer(
        "XCP-D", r"(_space-.*_(atlas|seg)-.*|_(atlas|seg)-.*_stat-mean|-4S\d+Parcels.*)_timeseries\.tsv$", "frames"
    ),
    Producer("XCP-D", r"_(atlas|seg)-.*_timeseries\.ptseries\.nii$", "frames"),
    Producer("C-PAC", r"_desc-Mean\d*_timeseries\.1D$", "frames"),
    Producer("AFNI", r"\.netts$", "regions"),
    Producer("DPABI", r"^ROISignals_.*\.mat$", "frames"),
    Producer("DPABI", r"^ROISignals_", "frames"),
    Producer("CONN", r"^ROI_Subject\d+_Condition000\.mat$", "frames"),
    Producer("CIFTI", r"\.ptseries\.nii$", "frames"),
    Producer("giga_connectome", r"_meas-PearsonCorrelation.*_relmat\.tsv$", holds="r"),
    Producer("HALFpipe", r"_feature-.*_desc-correlation_matrix\.(tsv|txt)$", holds="r"),
    Producer("XCP-D", r"-pearsoncorrelation.*_(conmat|relmat)\.tsv$", holds="r"),
    Producer("XCP-D", r"-pearsoncorrelation.*\.pconn\.nii$", holds="r"),
    Producer("C-PAC", r"_desc-Pearson\w*_correlations\.tsv$", holds="r"),
    Producer("AFNI", r"\.netcc$", holds="r"),
    Producer("DPABI", r"^ROICorrelation_(?!FisherZ).*\.mat$", holds="r"),
    Producer("DPABI", r"^ROICorrelation_(?!FisherZ)", holds="r"),
    Producer("DPABI", r"^ROICorrelation_FisherZ.*\.mat$", holds="z"),
    Producer("DPABI", r"^ROICorrelation_FisherZ", holds="z"),
    Producer("CONN", r"^resultsROI_Subject\d+_Condition\d+\.mat$", holds="z"),
    Producer("DSI Studio", r"\.connectivity\.mat$", holds="weights"),
    Producer("QSIRecon", r"^sub-.*_space-.*_connectivity\.mat$", holds="weights"),
    Producer("micapipe", r"_full-connectome\.(shape\.gii|txt)$", holds="weights"),
    Producer("probtrackx", r"^fdt_network_matrix$", holds="weights"),
)
UNKNOWN = Producer("", "")

_NO_SCANS = {
    "is a table of confounds": r"desc-confounds|(^|[_-])(confounds|regressors)\.|_design\.tsv$",
    "records head motion": r"_(motion|outliers)\.tsv$|^rp_.*\.txt$",
    "holds one value a region": r"_coverage\.|_stat-(coverage|reho|alff)_|_(reho|alff)\.tsv$|^waytotal",
    "lists an atlas's regions": r"_dseg\.tsv$|^ROI_(OrderKey|CenterOfMass)|^regions\.(tsv|csv|txt)$",
    "holds tract lengths": r"_matrix_lengths$|edgeLengths|[._]mean_?length[._]",
    "holds covariances or partial correlations": r"_desc-(covariance_matrix|Partial\w*_correlations)\.",
    "is an image, which `brainviz extract` turns into time series": r"_bold\.nii(\.gz)?$",
    "describes people or sessions": r"(^participants|^visits|(^|_)sessions|_scans|_events|_qc)\.(tsv|csv|txt)$",
}


def recognise(name: FileName) -> Producer:
    return next((producer for producer in PRODUCERS if re.search(producer.pattern, name.text)), UNKNOWN)


def why_no_scan(name: FileName) -> str:
    """What a file is, if its name shows that it is no scan."""
    return next((reason for reason, pattern in _NO_SCANS.items() if re.search(pattern, name.text)), "")


def schaefer_release(atlas: str) -> tuple[int | None, int | None]:
    """The numbers of cortical parcels and of networks that an atlas's name gives, if it is one of Schaefer's.

    >>> [schaefer_release(name) for name in ("4S456Parcels", "Schaefer117", "Schaefer20187Networks100Parcels", "AAL")]
    [(400, 7), (100, 17), (100, 7), (None, None)]
    """
    name = re.sub(r"[\W_]|2018", "", atlas.casefold())
    if found := re.fullmatch(r"4s(\d{1,2})56(parcels)?", name):
        return int(found[1]) * 100, 7
    if found := re.fullmatch(r"schaefer([1-9]|10)17", name):
        return int(found[1]) * 100, 17
    if not re.search("schaefer|7networks", name):
        return None, None
    name = name.rpartition("schaefer")[2]
    parcels, networks = re.search(r"(10|[1-9])00", name), re.search(r"1?7", name)
    return parcels and int(parcels[0]), networks and int(networks[0])
