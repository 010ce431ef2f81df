"""Assessing one person from their scans."""

from pathlib import Path

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.errors import InputError
from brainviz.person.assessment import (
    CONNECTION_COLUMNS,
    REGION_COLUMNS,
    Assessment,
    peer_table,
    scan_table,
    with_results,
)
from brainviz.person.measures import describe_quality
from brainviz.person.sources import one_person
from brainviz.prediction import SIMULATED_RUN, check_match, is_demonstration
from brainviz.progression.connectivity import correlation
from brainviz.progression.histories import most_scans
from brainviz.progression.predict import history_of, screen_visits, with_risks
from brainviz.progression.scoring import scorer_for
from brainviz.runs.devices import one_thread
from brainviz.runs.run import Run, open_run
from brainviz.runs.weights import read_weights

_REGIONS, _CONNECTIONS = 10, 20


def assess(run: Run | Path | str, cohort: Cohort, subject: str, *, demo: bool = False) -> Assessment:
    """The risk after each of one person's scans, its reasons, their centiles, and each scan's quality.

    A scan's result uses that scan and the usable ones before it. At `Assessment.latest` it equals `brainviz.predict`'s.
    A simulated run gives no result, reason or centile for someone not known to be simulated, unless ``demo``.
    """
    run = run if isinstance(run, Run) else open_run(run)
    check_match(run, cohort)
    if run.manifest.kind != "progression":
        raise InputError(f"The run {run.source} is a manifold run, which gives no risk. Place people with `predict`.")
    person, typical = one_person(cohort, subject), read_weights(run, "typical")
    barred = is_demonstration(run, person) and not demo
    with one_thread():
        screened = screen_visits(run, person)
        scans = scan_table(screened, describe_quality(person, screened.index, typical))
        peers = peer_table(run, scans, centiles=not barred)
        if barred:
            screened["withheld"] = screened.withheld.replace("", SIMULATED_RUN)
        usable, scores, most = screened[screened.withheld == ""], [], most_scans(run)
        if len(usable):
            scores = scorer_for(run).score(history_of(person, usable, most, range(1, len(usable) + 1)), explain=True)
        connectomes = {scan: correlation(person.scans[row]) for scan, row in enumerate(screened.index, start=1)}

    scans["withheld"] = screened.withheld.to_numpy()
    scored = usable.set_axis(scans.index[scans.withheld == ""]).assign(
        probability=[score.probability for score in scores], timesteps=np.arange(1, len(usable) + 1).clip(max=most)
    )
    regions, connections = [], []
    a, b = np.add(np.triu_indices(len(run.atlas), 1), 1)
    for scan, score in zip(scored.index, scores, strict=True):
        regions += [(scan, at + 1, round(float(score.regions[at]), 4)) for at in _strongest(score.regions, _REGIONS)]
        connections += [
            (scan, a[at], b[at], score.pairs[at], connectomes[scan][at], typical["profile"][at])
            for at in _strongest(score.pairs, _CONNECTIONS)
        ]
    return Assessment(
        run,
        subject,
        person.visits.drop(columns="file"),
        with_results(scans, with_risks(run, scored)),
        pd.DataFrame(regions, columns=REGION_COLUMNS),
        pd.DataFrame(connections, columns=CONNECTION_COLUMNS),
        peers,
        fold=int(screened.fold.iloc[0]),
        simulated=person.simulated,
        demonstration=demo and is_demonstration(run, person),
        connectomes=connectomes,
    )


def _strongest(contributions: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-np.abs(contributions), kind="stable")[:count]
