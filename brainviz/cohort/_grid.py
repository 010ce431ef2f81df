"""What every scan reader returns."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Grid:
    """A file's numbers before anything is known of what they mean, with any labels along their top and side.

    ``notes`` gathers what was done to them, each in the past tense so that it can follow "12 scans".
    """

    values: np.ndarray
    columns: list[str] | None = None
    rows: list[str] | None = None
    notes: list[str] = field(default_factory=list)
