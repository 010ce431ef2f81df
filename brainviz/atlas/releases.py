"""Schaefer-100 as its other releases name and order it."""

from functools import cache

import pandas as pd

from brainviz.atlas.bundled import DATA


@cache
def schaefer_releases() -> pd.DataFrame:
    """A row a region: its ``label_before_2019``, and its place and label among 17 networks.

    >>> schaefer_releases().loc[0, ["region_17", "label_17"]].tolist()
    [49, '17Networks_LH_DefaultC_PHC_1']
    """
    return pd.read_csv(DATA / "Schaefer-100.releases.tsv", sep="\t")
