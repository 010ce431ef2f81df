"""From the jobs' held-out results to a progression run's tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from brainviz.atlas import Atlas
from brainviz.learning.pairs import count_regions
from brainviz.progression import biomarkers
from brainviz.progression.connectivity import Scans
from brainviz.progression.fold import Job, in_scope
from brainviz.progression.tangent import TangentSpace
from brainviz.runs.results import gather, held_out_probabilities, prediction_table
from brainviz.runs.settings import Preset
from brainviz.runs.writer import Arrays
from brainviz.stats.metrics import auc, metrics_table

#: Metrics, and a sex's own analysis, need this many people in each class.
FEWEST_EVENTS = 10


def result_tables(
    scans: Scans, results: Mapping[Job, Arrays], atlas: Atlas, preset: Preset, classes: tuple[str, str]
) -> dict[str, pd.DataFrame]:
    by_stratum: dict[str, dict[int, dict[int, Arrays]]] = defaultdict(lambda: defaultdict(dict))
    for job, result in results.items():
        by_stratum[job.group][job.timesteps][job.fold] = result
    parts = defaultdict(list)
    for group, by_timesteps in by_stratum.items():
        members = scans.where(in_scope(scans.table, max(by_timesteps), group))
        tangent = _tangent(members) if preset == "default" else None
        for timesteps, by_fold in by_timesteps.items():
            latest = members.table.timestep.eq(timesteps) | (members.table.timestep.lt(timesteps) & members.latest)
            values = None if tangent is None else tangent[latest.to_numpy()]
            for name, table in _stratum(members.where(latest), values, by_fold, timesteps, group, atlas, classes):
                parts[name].append(table)
    tables = {name: pd.concat(pieces, ignore_index=True) for name, pieces in parts.items()}
    columns = ["model", "timesteps", "metric", "value", "ci_low", "ci_high", "people", "events"]
    return tables | {"metrics": tables.get("metrics", pd.DataFrame()).reindex(columns=columns)}


def _tangent(scans: Scans) -> np.ndarray:
    """Tangent values about a whole group's reference. No label goes into it, and no score comes from it."""
    space = TangentSpace(count_regions(scans.correlation.shape[1]))
    space.fit(scans, np.arange(len(scans.table)))
    return space(scans).numpy()


def _stratum(
    latest: Scans,
    tangent: np.ndarray | None,
    by_fold: Mapping[int, Arrays],
    timesteps: int,
    group: str,
    atlas: Atlas,
    classes: tuple[str, str],
) -> Iterator[tuple[str, pd.DataFrame]]:
    """One timestep and group's part of each table. ``latest`` has a scan a person; the paper preset has no tangent."""
    people = latest.table
    label, fold = people.label.to_numpy(), people.fold.to_numpy()
    contributions = gather(by_fold, fold, "contributions")
    p_x = np.mean([result["p_x"] for result in by_fold.values()], axis=0)
    if tangent is None:
        scored, strength, values = np.full(len(people), True), p_x, np.zeros_like(latest.correlation)
        np.put_along_axis(values, gather(by_fold, fold, "edges"), gather(by_fold, fold, "masked_weights"), axis=1)
    else:
        scored, values = (people.timestep == timesteps).to_numpy(), tangent
        strength = biomarkers.separation(contributions, label)

    probabilities = held_out_probabilities(by_fold, fold, "sde_gnn")[scored]
    sizes = np.bincount(label[scored], minlength=2)
    summary = {"people": len(people), "events": label.sum(), "months": people.elapsed.mean()}
    summary |= {"scored": sizes.sum(), "scored_events": sizes[1]}
    if sizes.min() >= FEWEST_EVENTS:
        estimate = auc(label[scored], probabilities.sde_gnn.to_numpy())
        summary |= {"auc": estimate.value, "ci_low": estimate.ci_low, "ci_high": estimate.ci_high, "withheld": ""}
    else:
        summary |= dict.fromkeys(("auc", "ci_low", "ci_high"), np.nan) | {"withheld": too_few(sizes, classes, "scored")}

    keys = {"timesteps": timesteps, "group": group}
    yield "timesteps", pd.DataFrame([keys | summary])
    yield "regions", _keyed(keys, biomarkers.region_table(atlas.regions.name, strength, p_x))
    yield "edges", _keyed(keys, biomarkers.edge_table(values, latest, adjust=tangent is not None))
    if group == "all":
        yield "predictions", prediction_table(people[scored], probabilities, timesteps)
        table = biomarkers.contribution_table(people.participant_id[scored], contributions[scored])
        yield "contributions", table.assign(timesteps=timesteps).iloc[:, [0, 3, 1, 2]]
        if not summary["withheld"]:
            yield "metrics", metrics_table(label[scored], probabilities).assign(timesteps=timesteps)


def too_few(sizes: np.ndarray, classes: tuple[str, str], what: str) -> str:
    found = f"{sizes[0]} {classes[0]} and {sizes[1]} {classes[1]} people"
    return f"Only {found} can be {what}; each class needs {FEWEST_EVENTS}."


def _keyed(keys: dict[str, object], table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**keys)[[*keys, *table.columns]]
