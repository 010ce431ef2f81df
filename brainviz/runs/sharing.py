"""What of a run may be shared. Anything that is not named here stays out of an export."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from brainviz.cohort.diagnoses import canonical
from brainviz.cohort.summary import SUMMARISED
from brainviz.errors import InputError
from brainviz.runs.ensemble import fold_numbers
from brainviz.runs.run import Run

#: An export describes no group of fewer people than this by its ages, test scores or site.
FEWEST_PEOPLE = 5
#: Nor does it give a result for fewer than this: the mean and SD of one or two people are their own values.
FEWEST_IN_A_RESULT = 3

#: Tables about groups, regions and models.
SHARED_TABLES = {
    *("atlas", "metrics", "cohort", "reconstruction", "clinical_fit", "delong", "external"),
    *("timesteps", "regions", "edges", "sex_differences", "subgroups", "stability", "norms", "scan_ranges"),
    *("risk_horizons", "risk_model", "risk_metrics", "risk_calibration", "risk_groups", "risk_decisions"),
    *("stages", "landing", "variance", "deviations", "axis_regions", "axis_edges"),
    *("repeats", "separation", "permutations", "permutation_test", "agreement", "null", "importance"),
}
#: Tables with a row for a person, a visit or a scan.
PRIVATE_TABLES = {
    *("predictions", "visits", "excluded", "members", "signals", "clinical", "contributions", "scans", "risk_points"),
    *("coordinates", "scan_deviations", "manifolds"),
}
#: The keys of run.json's ``model``.
SHARED_MODEL_KEYS = {"grid", "epochs_kept", "chosen", "most_density", "pc2_turned", "cohorts"}
#: Arrays that are results, and those that predicting needs.
RESULT_ARRAYS = re.compile(r"edge_t")
FOLD_MODELS = re.compile(r"(sde_gnn-\w+-t(?P<timesteps>\d)-all-|signal-\w+-)?fold(?P<fold>\d+)")
REFERENCE_ARRAYS = {
    "typical": {"profile", "range", "weighting", "degree", "rows", "misplaced"},
    "template": {"unit", "sums", "signatures"},
}


def shared_table(run: Run, name: str) -> pd.DataFrame:
    """One of `SHARED_TABLES`, without what it says of only a few people."""
    table = run.table(name)
    if "participant_id" in table:
        raise InputError(f"{name}.tsv of {run.source} has participants' rows, so this run cannot be exported.")
    if name == "cohort":
        return _cohort_table(run, table)
    if name == "stages":  # left as a stage that nobody is in, since staging needs the row
        few = table.people < FEWEST_IN_A_RESULT
        table.loc[few, ["mean", "sd", "low", "high"]] = np.nan
        return table.assign(people=table.people.mask(few, 0))
    if name in ("landing", "deviations"):
        sizes = _scanned(run).groupby("diagnosis").participant_id.nunique()
        stages = run.table("stages").groupby("stage").people.max()  # under the spelling that the run chose
        people = table["diagnosis" if name == "landing" else "stage"].map(sizes.to_dict() | stages.to_dict())
        return table[people >= FEWEST_IN_A_RESULT]
    if "by" in table:  # a site's row with no result would give only its name and its few events
        return table[(table.by != "site") | ((table.people >= FEWEST_PEOPLE) & (table.withheld == ""))]
    if name == "norms":  # the ends of the age range are two people's own ages
        return table.assign(youngest=table.youngest // 5 * 5, oldest=-(-table.oldest // 5) * 5)
    return table


def shared_reference(name: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """One of `REFERENCE_ARRAYS`, without the values by which a run knows its own scans."""
    shared = {key: array for key, array in arrays.items() if key in REFERENCE_ARRAYS[name]}
    if "signatures" in shared:  # only their number is still needed
        shared["signatures"] = np.zeros_like(shared["signatures"])
    if "weighting" in shared:  # the outer rows are the lowest and the highest scan's own
        shared["weighting"] = shared["weighting"][[1, 1, 2, 2]]
    return shared


def check_classes(run: Run) -> None:
    """Every result sets one class against the other, so neither may be tiny."""
    if run.has("predictions"):
        people = run.table("cohort").query("measure == 'People'").set_index("group").summary
        for name in run.manifest.classes:
            if (count := int(people[name].replace(",", ""))) < FEWEST_PEOPLE:
                raise InputError(
                    f"The run {run.source} has only {count} {name} people, so its results would describe them too "
                    f"closely to share. That needs {FEWEST_PEOPLE} in each class."
                )


class Models(NamedTuple):
    """Some of a run's fold models. A manifold has one timestep."""

    folds: list[int]
    timesteps: list[int]

    def hold(self, name: str) -> bool:
        """Whether the arrays called ``name`` are one of them."""
        match = FOLD_MODELS.fullmatch(name)
        if not match or int(match["fold"]) not in self.folds:
            return False
        return not match["timesteps"] or int(match["timesteps"]) in self.timesteps


def all_models(run: Run) -> Models:
    return Models(fold_numbers(run), list(run.manifest.settings.timesteps or [1]))


def safe_models(run: Run) -> Models:
    """The models that can be shared side by side. Simulated people need no care.

    Each model stores the mean of its training scans, so differences between models give the sum of the scans that a
    fold gains from one timestep to the next. Those must never be one person's alone.
    """
    folds, steps = all_models(run)
    if run.manifest.simulated:
        return Models(folds, steps)
    fold = run.table("members").groupby("participant_id").fold.first()
    if fold.value_counts().min() == 1:  # leave-one-out, where one model alone knows everyone else as a single group
        folds, fold = folds[:1], fold[fold != folds[0]].clip(upper=0)
    scans = _scanned(run)
    safe: list[int] = []
    for step in steps:
        added = scans.participant_id[(scans.timestep > max(safe, default=0)) & (scans.timestep <= step)]
        if (added.groupby(added.map(fold)).nunique() > 1).all():
            safe.append(step)
    return Models(folds, safe)


def _scanned(run: Run) -> pd.DataFrame:
    """The visits whose scans the run used."""
    visits = run.table("visits")
    return visits[visits.timestep.notna()].copy()


def _cohort_table(run: Run, table: pd.DataFrame) -> pd.DataFrame:
    """A large group may still have a measure for few people. The test goes too, as it would give their mean back."""
    scans = _scanned(run).replace({"sex": {"": None}})
    if run.manifest.kind.startswith("progression"):
        labels = run.table("predictions").groupby("participant_id").label.first()
        scans["diagnosis"] = scans.participant_id.map(labels.map(dict(enumerate(run.manifest.classes))))
    else:
        spelling = {canonical(stage): stage for stage in table.group}
        scans["diagnosis"] = scans.diagnosis.map(canonical).map(spelling)
    counts = scans.groupby("participant_id").first().groupby("diagnosis").count()
    columns = {measure: column for column, (measure, _) in SUMMARISED.items()} | {"Female": "sex"}
    people = [
        counts[columns.get(row.measure, "timestep")].get(row.group, 0) if row.summary else FEWEST_PEOPLE
        for row in table.itertuples()
    ]
    few = np.array(people) < FEWEST_PEOPLE
    table.loc[few, "summary"] = ""
    table.loc[table.measure.isin(table.measure[few]), ["test", "statistic", "p"]] = "", np.nan, np.nan
    return table
