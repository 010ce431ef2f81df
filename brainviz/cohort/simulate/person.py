"""One simulated person."""

from dataclasses import dataclass
from typing import Any

import numpy as np

#: Signals are rounded to this many decimals, so that a scan in memory equals its file.
DECIMALS = 3
#: The largest size of a signal, in units of its last decimal. That is ten standard deviations.
LARGEST = 9999


@dataclass(frozen=True)
class Visit:
    """A row of visits.tsv, less ``participant_id`` and ``file``, and the scan taken then, if any."""

    values: dict[str, Any]
    scan: np.ndarray | None


@dataclass(frozen=True)
class Person:
    """Someone's visits, in order."""

    participant_id: str
    visits: list[Visit]
