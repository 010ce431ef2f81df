"""Finding scans in a pipeline's output, and reading them in any format."""

from brainviz.cohort.scans.find import find_scans
from brainviz.cohort.scans.options import ScanOptions
from brainviz.cohort.scans.read import read_scans
from brainviz.cohort.scans.records import Found, Scan, ScanGroup, ScanSet

__all__ = ["Found", "Scan", "ScanGroup", "ScanOptions", "ScanSet", "find_scans", "read_scans"]
