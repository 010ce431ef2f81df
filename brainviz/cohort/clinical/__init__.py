"""Clinical tables: from the files that studies hand out to one table of records."""

from brainviz.cohort.clinical.options import FIELDS, TableOptions
from brainviz.cohort.clinical.records import TableReport, read_records
from brainviz.cohort.clinical.sheets import TableFile

__all__ = ["FIELDS", "TableFile", "TableOptions", "TableReport", "read_records"]
