"""Cohorts: the type that every model starts from, and the readers that make one from files."""

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.read import cohort_from_files, read_cohort

__all__ = ["Cohort", "cohort_from_files", "read_cohort"]
