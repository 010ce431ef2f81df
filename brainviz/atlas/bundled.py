"""The atlases that ship in the package. scripts/build_atlases.py makes their files."""

from functools import cache
from pathlib import Path

import pandas as pd

from brainviz.atlas.atlas import Atlas
from brainviz.errors import InputError

ATLASES = ("Schaefer-100", "Destrieux-148")
DATA = Path(__file__).parent / "data"


@cache
def load_atlas(name: str) -> Atlas:
    """One of ``ATLASES``.

    >>> load_atlas("Schaefer-100").regions["name"][0]
    'Left parahippocampal cortex'
    """
    if name not in ATLASES:
        raise InputError(
            f"There is no bundled atlas named {name!r}. Use {' or '.join(ATLASES)}, or give the cohort a regions.tsv."
        )
    return Atlas(name, pd.read_csv(DATA / f"{name}.tsv", sep="\t", keep_default_na=False))
