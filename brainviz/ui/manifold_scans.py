"""A manifold run's own scans."""

import pandas as pd

from brainviz.runs.run import Run


def scans_of(run: Run) -> pd.DataFrame:
    """coordinates.tsv. For an export, a table like it with no rows."""
    if run.has("coordinates"):
        return run.table("coordinates")
    text = dict.fromkeys(("participant_id", "diagnosis", "stage", "sex", "site"), "str")
    kinds = text | dict.fromkeys(("months", "pc1", "pc2", "age", "mmse"), "float")
    return pd.DataFrame({column: pd.Series(dtype=kind) for column, kind in kinds.items()})
