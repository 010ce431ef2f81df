"""How far each region's connections lie from the template of the first stage. Nothing here imports torch."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from safetensors.numpy import load_file
from scipy.special import erfc

from brainviz.atlas import Atlas
from brainviz.errors import InputError, RunError
from brainviz.runs.run import Run

_FILE = "weights/template.safetensors"
#: An edge's variance is drawn toward the typical edge's, as if this many more people had shown that one.
_PRIOR_PEOPLE = 4
#: No edge counts as further from the template than this many SDs.
_MOST_Z = 4.0
#: A region with fewer edges than this share of the median region's is averaged as if it had that many.
_FEWEST_EDGES = 0.25


def weight_unit(pairs: np.ndarray) -> float:
    """A small weight, which takes the place of one streamline when weights are not counts."""
    return float(np.quantile(pairs[pairs > 0], 0.05))


def log_weights(pairs: np.ndarray, unit: float | np.ndarray) -> np.ndarray:
    return np.log1p(pairs / np.float32(unit))


class Template(NamedTuple):
    """A Gaussian for each edge's log weight, as sums from which a member can be taken out again."""

    unit: np.ndarray
    #: (3, pairs): how many members have the edge, and the sums of their log weights and of its squares.
    sums: np.ndarray
    #: (members, 3): the same over each member's edges, by which their scan is known again.
    signatures: np.ndarray

    @classmethod
    def fit(cls, pairs: np.ndarray) -> Self:
        """From one scan a person, (people, pairs)."""
        unit = np.array([weight_unit(pairs)])
        sums = sum(_terms(scan, unit) for scan in pairs)
        return cls(unit, np.asarray(sums), np.stack([_terms(scan, unit).sum(axis=1) for scan in pairs]))

    def holds(self, scan: np.ndarray) -> bool:
        return bool(np.isclose(self.signatures, _terms(scan, self.unit).sum(axis=1), rtol=1e-6).all(axis=1).any())

    def scores(self, scan: np.ndarray, without: np.ndarray | None = None) -> np.ndarray:
        """Each edge's z, and the share of the template that has it, (2, pairs), ``without`` one member's scan."""
        people = len(self.signatures) - (without is not None)
        present, mean, square = (self.sums - (0 if without is None else _terms(without, self.unit))) / people
        scatter = np.maximum(square - mean**2, 0) * people
        varying = scatter[(scatter > 1e-9) & (present >= present.max() / 2)]
        typical = np.median(varying) / (people - 1) if len(varying) else 1.0
        variance = (scatter + _PRIOR_PEOPLE * typical) / (people - 1 + _PRIOR_PEOPLE) * (1 + 1 / people)
        z = np.clip((log_weights(scan, self.unit) - mean) / np.sqrt(variance), -_MOST_Z, _MOST_Z)
        return np.stack([z, present])


def by_region(scores: np.ndarray, regions: int) -> np.ndarray:
    """Each region's mean −log10 p and mean z, (2, regions), from `Template.scores`.

    An edge counts by the share of the template that has it, so one that nobody there has counts for nothing.
    """
    (z, present), ends = scores, np.triu_indices(regions, 1)
    edges, *totals = (
        sum(np.bincount(end, present * value, regions) for end in ends)
        for value in (1, -np.log10(erfc(np.abs(z) / np.sqrt(2))), z)
    )
    return np.array(totals) / np.maximum(edges, max(_FEWEST_EDGES * float(np.median(edges)), 1))


def deviation_tables(
    scans: pd.DataFrame, pairs: np.ndarray, stages: Sequence[str], atlas: Atlas
) -> tuple[dict[str, np.ndarray], dict[str, pd.DataFrame]]:
    """The template's arrays, with deviations.tsv and scan_deviations.tsv. ``scans`` is indexed by row of ``pairs``."""
    members = scans[scans.diagnosis == stages[0]].drop_duplicates("participant_id")
    template = Template.fit(pairs[members.index])
    own = {person: pairs[row] for row, person in members.participant_id.items()}
    by_person = scans.groupby(["diagnosis", "participant_id"]).months
    weight = 1 / by_person.transform("size") / scans.groupby("diagnosis").participant_id.transform("nunique")
    # A stage's map is that of its mean connectome. The mean of its people's maps would be mostly their own quirks.
    means = {stage: np.zeros((2, pairs.shape[1])) for stage in stages[1:]}
    maps = []
    for scan in scans.itertuples():
        scores = template.scores(pairs[scan.Index], own.get(scan.participant_id))
        maps.append(by_region(scores, len(atlas)))
        if scan.diagnosis in means:
            means[scan.diagnosis] += weight[scan.Index] * scores
    each = scans[["participant_id", "months"]].merge(atlas.regions.region, how="cross")
    each["deviation"], each["change"] = np.concatenate(maps, axis=1).round(3)
    by_stage = pd.concat({stage: _map(atlas, scores) for stage, scores in means.items()}, names=["stage"])
    return template._asdict(), {"deviations": by_stage.reset_index("stage"), "scan_deviations": each}


def scan_deviation(run: Run, scan: np.ndarray) -> pd.DataFrame:
    """The deviation map of one structural ``scan`` (regions, regions) from a manifold run's template.

    A scan that is part of the template is compared with the template without it. The map means nothing for a scan that
    `brainviz.predict` finds unlike the training scans.

    Returns
    -------
    ``region``, ``name``, ``deviation``, ``change`` and ``rank``, the most deviant region first.
    """
    regions = len(run.atlas)
    if _FILE not in run.manifest.files:
        raise RunError(f"The run {run.source} has no template. Choose a run that `brainviz train manifold` wrote.")
    if scan.shape != (regions, regions) or not (np.isfinite(scan) & (scan >= 0)).all():
        raise InputError(
            f"A deviation map from the run {run.source} needs a {regions} × {regions} matrix of weights from 0 "
            f"({run.atlas.name}). Parcellate the scan with the run's atlas, whose regions are in its atlas.tsv."
        )
    template, pairs = Template(**load_file(run.path / _FILE)), scan[np.triu_indices(regions, 1)]
    return _map(run.atlas, template.scores(pairs, pairs if template.holds(pairs) else None))


def _terms(scan: np.ndarray, unit: np.ndarray) -> np.ndarray:
    logs = log_weights(scan, unit).astype(np.float64)
    return np.stack([logs > 0, logs, logs**2])


def _map(atlas: Atlas, scores: np.ndarray) -> pd.DataFrame:
    deviation, change = by_region(scores, len(atlas))
    table = atlas.regions[["region", "name"]].assign(deviation=deviation, change=change)
    table = table.sort_values("deviation", ascending=False, kind="stable", ignore_index=True)
    return table.assign(rank=table.index + 1)
