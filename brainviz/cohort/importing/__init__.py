"""From a pipeline's output and clinical tables to a cohort. docs/import.md describes it."""

from brainviz.cohort.importing.dry_run import DryRun
from brainviz.cohort.importing.preview import import_cohort, preview_import

__all__ = ["DryRun", "import_cohort", "preview_import"]
