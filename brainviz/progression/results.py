"""From the jobs' held-out results to a progression run's tables."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from brainviz.progression import biomarkers, performance
from brainviz.progression.clinical import add_clinical
from brainviz.progression.connectivity import Scans
from brainviz.progression.fold import MAIN_MODEL, Job
from brainviz.progression.risk.tables import risk_tables
from brainviz.progression.signals import Signals
from brainviz.progression.study import GROUPS, HALVES, SEXES, Study, in_scope, latest_scans
from brainviz.progression.tangent import TangentSpace
from brainviz.runs.results import Tables, gather, held_out_probabilities, prediction_table
from brainviz.runs.writer import Arrays
from brainviz.stats.agreement import top_overlap

_LONGEST_TOP = 50


class _Stratum(NamedTuple):
    """One timestep and group, with a row for each of its people."""

    latest: Scans
    by_fold: Mapping[int, Arrays]
    #: (people, pairs): what the edge tests compare.
    values: np.ndarray
    #: (people, regions)
    contributions: np.ndarray
    #: (regions,): the mean P_X, and what the regions are ranked by.
    p_x: np.ndarray
    strength: np.ndarray
    tests: pd.DataFrame


def by_fold(results: Mapping[Job, Arrays]) -> dict[Job, dict[int, Arrays]]:
    """Collect the folds of each model, under its job with the fold set to 0."""
    models: dict[Job, dict[int, Arrays]] = defaultdict(dict)
    for job, result in results.items():
        models[job._replace(fold=0)][job.fold] = result
    return dict(sorted(models.items()))


def result_tables(study: Study, signals: Signals, results: Mapping[Job, Arrays]) -> tuple[Tables, Arrays]:
    """The tables, and every pair's t at each timestep, which comparing two runs needs."""
    tables, models, edge_t, halves = Tables(), by_fold(results), {}, []
    for group in GROUPS:
        own = {job.timesteps: folds for job, folds in models.items() if job.group == group}
        for timesteps, stratum in _strata(study, signals, group, own).items():
            if group in HALVES:
                halves.append(stratum)
                continue
            _add_biomarkers(tables, study, stratum, timesteps, group)
            if group == "all":
                _add_predictions(tables, study, stratum, timesteps)
                edge_t[str(timesteps)] = stratum.tests.t.to_numpy(np.float32)
        if group in SEXES and not own:
            for timesteps in study.timesteps:
                tables.add(
                    "timesteps", pd.DataFrame({"withheld": [study.too_thin(group)]}), timesteps=timesteps, group=group
                )

    longest = study.timesteps[-1]
    tables.add("stability", pd.DataFrame(columns=["timesteps", "of", "top", "shared", "chance"]))
    if halves:
        rankings = {"regions": [h.strength for h in halves], "edges": [h.tests.t.abs().to_numpy() for h in halves]}
        for of, (first, second) in rankings.items():
            tables.add("stability", top_overlap(first, second, _LONGEST_TOP), timesteps=longest, of=of)
    final = {job.fold: result["features"] for job, result in results.items() if job[:2] == (longest, "all")}
    add_clinical(tables, signals.table, MAIN_MODEL, final)
    if not study.settings.contrast:
        for name, table in risk_tables(_scored_scans(study, signals, results)).items():
            tables.add(name, table)
    return tables, edge_t


def _scored_scans(study: Study, signals: Signals, results: Mapping[Job, Arrays]) -> pd.DataFrame:
    """Every scan with its held-out probability, from the shortest model that takes that many scans, as in `predict`."""
    scans = signals.table
    model = np.take(study.timesteps, np.searchsorted(study.timesteps, scans.timestep))
    logit = np.full(len(scans), np.nan)
    for job, result in results.items():
        if job.group == "all":
            own = (model == job.timesteps) & (scans.fold == job.fold).to_numpy()
            logit[own] = result["features"][own[in_scope(scans, job.timesteps)], 0]
    return scans.assign(timesteps=scans.timestep, probability=expit(logit))


def _strata(
    study: Study, signals: Signals, group: str, models: Mapping[int, Mapping[int, Arrays]]
) -> dict[int, _Stratum]:
    if not models:
        return {}
    default = study.settings.preset == "default"
    # Statistics come from observed frames alone. The reference uses no label, and no score comes from it.
    scans = signals.scans(in_scope(signals.table, max(models), group))
    space = TangentSpace(len(study.cohort.atlas))
    space.fit(scans, np.arange(len(scans.table)))
    tangent = space(scans).numpy() if default else np.zeros_like(scans.correlation)
    strata = {}
    for timesteps, folds in models.items():
        rows = scans.table.index.isin(latest_scans(scans.table, timesteps).index)
        latest, values = scans.where(rows), tangent[rows]
        label, fold = latest.table.label.to_numpy(), latest.table.fold.to_numpy()
        if not default:
            np.put_along_axis(values, gather(folds, fold, "edges"), gather(folds, fold, "masked_weights"), axis=1)
        contributions = gather(folds, fold, "contributions")
        p_x = np.mean([result["p_x"] for result in folds.values()], axis=0)
        strength = biomarkers.separation(contributions, label) if default else p_x
        tests = biomarkers.compare_edges(values, latest.table, adjust=default)
        strata[timesteps] = _Stratum(latest, folds, values, contributions, p_x, strength, tests)
    return strata


def _scored(study: Study, stratum: _Stratum, timesteps: int) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
    """Who is scored, their rows, and each model's probabilities for them."""
    people = stratum.latest.table
    scored = performance.is_scored(people, timesteps, study.settings.preset)
    return scored, people[scored], held_out_probabilities(stratum.by_fold, people.fold.to_numpy(), MAIN_MODEL)[scored]


def _add_biomarkers(tables: Tables, study: Study, stratum: _Stratum, timesteps: int, group: str) -> None:
    everyone = stratum.latest.table
    _, people, probabilities = _scored(study, stratum, timesteps)
    summary = {"people": len(everyone), "events": everyone.label.sum(), "months": everyone.elapsed.mean()}
    summary |= {"scored": len(people), "scored_events": people.label.sum()}
    summary |= performance.auc_summary(
        people.label.to_numpy(), probabilities[MAIN_MODEL].to_numpy(), study.outcomes.classes
    )
    keys = {"timesteps": timesteps, "group": group}
    tables.add("timesteps", pd.DataFrame([summary]), **keys)
    tables.add(
        "regions", biomarkers.region_table(study.cohort.atlas.regions.name, stratum.strength, stratum.p_x), **keys
    )
    tables.add("edges", biomarkers.edge_table(stratum.tests.join(biomarkers.mean_correlations(stratum.latest))), **keys)


def _add_predictions(tables: Tables, study: Study, stratum: _Stratum, timesteps: int) -> None:
    scored, people, probabilities = _scored(study, stratum, timesteps)
    label, classes = people.label.to_numpy(), study.outcomes.classes
    tables.add("predictions", prediction_table(people, probabilities, timesteps))
    contributions = biomarkers.contribution_table(people.participant_id, stratum.contributions[scored])
    tables.add("contributions", contributions, timesteps=timesteps)
    tables.add("metrics", performance.model_metrics(label, probabilities, classes), timesteps=timesteps)
    tables.add("delong", performance.delong_table(label, probabilities, classes), timesteps=timesteps)
    subgroups = performance.subgroup_table(people, probabilities[MAIN_MODEL].to_numpy(), classes)
    tables.add("subgroups", subgroups, timesteps=timesteps)
    differences = pd.DataFrame(columns=["region_a", "region_b", "t", "p", "q", "rank"])
    if not any(map(study.too_thin, SEXES)):
        adjust = study.settings.preset == "default"
        differences = biomarkers.edge_table(
            biomarkers.compare_sexes(stratum.values, stratum.latest.table, adjust=adjust)
        )
    tables.add("sex_differences", differences, timesteps=timesteps)
