"""One spelling for a person, and for a session, however tables and file names write them."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd

from brainviz.cohort._dates import certain_days
from brainviz.cohort.rules import DAYS_PER_MONTH

_SHORT = {"day": "d", "month": "m", "visit": "v", "ses": "", "session": ""}


def person_key(name: str) -> str:
    """Without ``sub-``, letter case, punctuation and leading zeros. An ADNI ID becomes its RID.

    >>> person_key("sub-007"), person_key("123_S_0567"), person_key("sub-ADNI123S0567"), person_key("OAS30001")
    ('7', '567', '567', 'oas30001')
    """
    bare = re.sub(r"^sub[-_]|(?<=\d)\.0$", "", normalize("NFKC", name).casefold())
    key = re.sub(r"[\W_]+", "", bare) or bare
    number = re.fullmatch(r"(?:(?:adni)?\d{3}s(?=\d{4,5}$))?0*(\d+)", key)
    return number[1] if number else key


def session_key(label: str) -> str:
    """
    >>> session_key("ses-M012"), session_key("bl"), session_key("OAS30001_UDSb4_d0129"), session_key("ses-02")
    ('m12', 'm0', 'd129', '2')
    """
    key = re.sub(r"^sess?[-_]|^.+_.+_(?=d-?\d+$)", "", normalize("NFKC", label).casefold())
    key = re.sub(r"^(\d+)[ _-]?(?:m|mo|months?)$", r"m\1", key)
    if number := re.fullmatch(r"([a-z]*)[ _]?(-?)0*(\d+)", key):
        word = _SHORT.get(number[1], number[1])
        return word + (number[2] if word == "d" else "") + number[3]
    key = re.sub(r"[\W_]+", "", key)
    return {"bl": "m0", "baseline": "m0", "scmri": "sc", "screening": "sc"}.get(key, key)


def session_times(keys: pd.Series) -> pd.DataFrame:
    """The ``date`` (days since 1970) or the days ``elapsed`` since entry that sessions' keys tell, else NaN."""
    parts = keys.replace("sc", "m0").str.extract(r"^([dm])(-?\d{1,5})$")
    unit = np.where(parts[0] == "m", DAYS_PER_MONTH, 1.0)
    dates = certain_days(keys[keys.str.fullmatch(r"(?:19|20)\d{6}")])
    return pd.DataFrame({"date": dates.reindex(keys.index), "elapsed": parts[1].astype(float) * unit})
