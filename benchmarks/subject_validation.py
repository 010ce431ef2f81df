"""The figures in docs/subject.md: screening, faithfulness, centiles and speed, on people whom the run never saw.

python benchmarks/subject_validation.py [--people N] [--real COHORT]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

import brainviz
from brainviz.cohort.outcomes import progression_outcomes
from brainviz.paths import PRETRAINED
from brainviz.person.assess import assess
from brainviz.person.measures import describe_quality
from brainviz.person.peers import against_peers
from brainviz.person.report import report_html
from brainviz.person.sources import one_person
from brainviz.progression.histories import most_scans
from brainviz.progression.predict import history_of, screen_visits
from brainviz.progression.scoring import scorer_for
from brainviz.runs.devices import one_thread
from brainviz.runs.orders import mistaken_orders
from brainviz.runs.recognition import remember_scans
from brainviz.runs.screening import measure_scans, scan_profiles, screen_scans
from brainviz.runs.weights import read_weights
from brainviz.runs.writer import Arrays

EXPLAINED, RANDOM_DRAWS, TIMED = 30, 5, 5


def screening(cohort: brainviz.Cohort, rows: pd.Index, typical: Arrays) -> pd.Series:
    """The share of scans withheld, as they are and after each way of spoiling them."""
    rng = np.random.default_rng(0)
    spoilers: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "ordinary": lambda scan: scan,
        "shuffled": lambda scan: scan[:, rng.permutation(scan.shape[1])],
        "noise": lambda scan: rng.normal(size=scan.shape),
    }
    spoilers |= {
        name: lambda scan, order=order: scan[:, order] for name, order in mistaken_orders(cohort.atlas).items()
    }
    shares = {"scans": len(rows)}
    for name, spoil in spoilers.items():
        spoilt = replace(cohort, scans={row: spoil(cohort.scans[row]) for row in rows})
        profiles = scan_profiles(spoilt, rows)
        measures = measure_scans(spoilt, rows, profiles, typical["profile"])
        shares[name] = np.mean([bool(why) for why in screen_scans(spoilt, measures, profiles, typical)])
    return pd.Series(shares)


def faithfulness(run: brainviz.Run, cohort: brainviz.Cohort) -> pd.DataFrame:
    """How far log odds move when the ten strongest that push one way, or ten at random, are set to the mean."""
    scorer, rng, rows = scorer_for(run), np.random.default_rng(0), []
    a, b = np.triu_indices(len(run.atlas), 1)
    masks = {
        "regions": lambda some: np.isin(a, some) | np.isin(b, some),
        "pairs": lambda some: np.isin(range(len(a)), some),
    }
    for subject in cohort.visits.participant_id.unique()[:EXPLAINED]:
        person = one_person(cohort, subject)
        history = history_of(person, screen_visits(run, person).query("withheld == ''"), most_scans(run))
        [score] = scorer.score(history, explain=True)
        for part, mask in masks.items():
            order = np.argsort(getattr(score, part))
            choices = [("raising", order[-10:]), ("lowering", order[:10])]
            for choice, some in choices + [("random", rng.permutation(order)[:10]) for _ in range(RANDOM_DRAWS)]:
                shift = logit(scorer.score(history, neutralised=mask(some))[0].probability) - logit(score.probability)
                rows.append({"part": part, "choice": choice, "size": abs(shift), "fell": shift < 0})
    return pd.DataFrame(rows).groupby(["part", "choice"]).mean()


def centiles(run: brainviz.Run, cohort: brainviz.Cohort) -> pd.Series:
    """The share of fresh stable people's networks at or below some centiles."""
    first = progression_outcomes(cohort).scans.query("label == 0 and timestep == 1")
    scans = describe_quality(cohort, first.index, read_weights(run, "typical")).join(first[["age", "sex"]])
    found = against_peers(scans, run.table("norms"), run.atlas).centile
    return pd.Series({"people": len(first)} | {centile: (found <= centile).mean() for centile in (5, 25, 50, 75, 95)})


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=1000)
    parser.add_argument("--real", help="A real fMRI cohort: half its people set the norm, and the rest are screened.")
    options = parser.parse_args()
    run = brainviz.open_run(PRETRAINED / "discovery")
    fresh = brainviz.simulate(
        brainviz.Simulation(**run.manifest.simulation | {"seed": 2024, "subjects": options.people})
    )

    with one_thread():
        shares = {"simulated": screening(fresh, pd.Index(fresh.scans), read_weights(run, "typical"))}
        if options.real:
            real = brainviz.read_cohort(options.real)
            people = real.visits.participant_id[list(real.scans)]
            known = people.unique()[::2]
            typical = remember_scans(real, pd.Series(1, known))[1]
            shares["real"] = screening(real, people.index[~people.isin(known)], typical)
        print(f"Share withheld:\n{pd.DataFrame(shares).round(3)}\n")
        print(f"Shift in log odds, {EXPLAINED} people:\n{faithfulness(run, fresh).round(3)}\n")
        print(f"Share at or below each centile:\n{centiles(run, fresh).round(3).to_string()}\n")

    six = progression_outcomes(fresh).scans.query("timestep == 6").participant_id.tolist()[: TIMED + 1]
    person = assess(run, fresh, six[0])
    times = [seconds(lambda subject=subject: assess(run, fresh, subject)) for subject in six[1:]]
    print(f"Six visits scored and explained: median {np.median(times):.2f} s, slowest {max(times):.2f} s")
    print(f"Report: {seconds(lambda: report_html(person)):.2f} s, {len(report_html(person).encode()) / 1000:.0f} kB")
    taken = seconds(lambda: brainviz.predict(run, fresh))
    print(f"predict, {options.people} people with {len(fresh.scans)} scans: {taken:.0f} s")


if __name__ == "__main__":
    main()
