"""Check the risk by horizon on fresh simulated people, and against lifelines on real follow-up.

Usage: python benchmarks/risk_validation.py fresh [--run RUN] [--people N] [--seed N]
       python benchmarks/risk_validation.py paquid VISITS.tsv PYTHON

VISITS.tsv is the ``paquid`` table of the R package lcmm. PYTHON belongs to another environment, which has lifelines.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import brainviz
from brainviz import paths
from brainviz.cohort.outcomes import progression_outcomes
from brainviz.cohort.simulate import simulate_people
from brainviz.progression.predict import history_of
from brainviz.progression.risk import horizons, risk_at
from brainviz.progression.risk.apply import supported_years
from brainviz.progression.risk.fit import follow_up_of
from brainviz.progression.risk.tables import risk_tables
from brainviz.progression.scoring import score_histories
from brainviz.stats.survival import censoring_weights, kaplan_meier
from brainviz.stats.survival_metrics import accuracy, calibration_slope

#: No design choice was made on this seed.
SEED = 9100
_PEOPLE_AT_ONCE = 200

_LIFELINES = """
import sys
import numpy as np, pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter

points = pd.read_csv(sys.argv[1])
points["score"], points["scans"] = np.log(points.probability / (1 - points.probability)), points.timesteps - 1
points["event"], points["time"] = (points.label == 1) & (points.follow_up <= 60), points.follow_up.clip(upper=60)
columns = ["score", "scans", "time", "event", "participant_id"]
held = lambda rows, by: rows.assign(score=rows.score.clip(*by.score.quantile([0.01, 0.99])))
fit = lambda rows, **options: CoxPHFitter().fit(held(rows, rows), "time", "event", **options)
everyone = fit(points[columns], cluster_col="participant_id")
out = {**everyone.params_, **everyone.standard_errors_.add_prefix("se_")}
rates = KaplanMeierFitter().fit(points.follow_up, points.label)
out |= {f"base_rate_{years}y": 1 - rates.predict(12 * years) for years in (1, 3, 5)}
for fold, own in points.groupby("fold"):
    others = points.loc[points.fold != fold, columns[:4]]
    survival = fit(others).predict_survival_function(held(own, others))
    for years in (1, 3, 5):
        points.loc[own.index, f"risk_{years}y"] = 1 - survival.loc[: 12 * years].iloc[-1]
points.assign(**{f"all_{name}": value for name, value in out.items()}).to_csv(sys.stdout, index=False)
"""


def fresh_points(run: brainviz.Run, people: int, seed: int) -> pd.DataFrame:
    """Every starting point of new people from the run's own simulation, with the probability that it gives them."""
    simulation = brainviz.Simulation(**(run.manifest.simulation or {}) | {"subjects": people, "seed": seed})
    most, parts = max(run.manifest.settings.timesteps or ()), []
    for start in range(0, people, _PEOPLE_AT_ONCE):
        cohort = simulate_people(simulation, range(start, min(start + _PEOPLE_AT_ONCE, people)))
        scans = progression_outcomes(cohort).scans
        points = scans[(scans.timestep <= most) & (scans.follow_up > 0)].assign(timesteps=scans.timestep, fold=0)
        by_person = points.groupby("participant_id", sort=False)
        histories = [history_of(cohort, own, most, own.timestep.tolist()) for _, own in by_person]
        parts.append(points.assign(probability=score_histories(run, histories)))
    return pd.concat(parts, ignore_index=True)


def calibration(run: brainviz.Run, points: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The slope comes in both usual forms: Cox's, and a logistic regression's with censoring weights."""
    for years in supported_years(horizons(run)):
        for name, own in {"every scan": points, "first scans": points[points.timesteps == 1]}.items():
            rows, months = follow_up_of(own), 12 * years
            risk = risk_at(run, own.probability, own.timesteps, own.fold)[f"risk_{years}y"].to_numpy()
            logistic = LogisticRegression(C=np.inf).fit(
                logit(risk)[:, None], rows.until(months).event, censoring_weights(rows, months)[:, 0]
            )
            slope, scores = calibration_slope(rows, risk, months), accuracy(rows, risk, months)
            yield {
                "years": years,
                "from": name,
                "scans": len(own),
                "mean risk": risk.mean(),
                "Kaplan-Meier": kaplan_meier(rows, np.array([months])).risk[0],
                **dict(zip(("slope", "low", "high"), slope, strict=True)),
                "logistic slope": logistic.coef_[0, 0],
                **{metric: scores[metric].value for metric in ("concordance", "brier", "brier_no_model")},
            }


def paquid_points(file: Path) -> pd.DataFrame:
    """Up to six visits a person before dementia. A fixed blend of three cognitive tests stands in for the score."""
    visits = pd.read_csv(file, sep="\t").dropna(subset=["MMSE", "BVRT", "IST"])
    visits = visits[visits.age < visits.agedem]
    tests = visits[["MMSE", "BVRT", "IST"]]
    points = visits.assign(
        participant_id=visits.ID,
        timesteps=visits.groupby("ID").cumcount() + 1,
        fold=visits.ID % 5 + 1,
        follow_up=(12 * (visits.agedem - visits.age)).round(6),
        label=visits.dem,
        probability=expit(-((tests - tests.mean()) / tests.std()).mean(axis=1)),
        sex=visits.male.map({0: "F", 1: "M"}),
        site="",
    )
    return points[points.timesteps <= 6].reset_index(drop=True)


def against_lifelines(points: pd.DataFrame, python: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        points.to_csv(file := Path(folder) / "points.csv", index=False)
        answer = subprocess.run([python, "-c", _LIFELINES, file], check=True, stdout=subprocess.PIPE, text=True)
    theirs, tables = pd.read_csv(StringIO(answer.stdout)), risk_tables(points)
    fit, ours = tables["risk_model"].query("fold == 0").iloc[-1], tables["risk_points"]
    figures = {term: fit[term] for term in ("score", "scans")}
    figures |= {f"se_{term}": np.sqrt(fit[f"cov_{term}_{term}"]) for term in ("score", "scans")}
    years = supported_years(tables["risk_horizons"])
    figures |= {f"base_rate_{year}y": tables["risk_horizons"].set_index("years").base_rate[year] for year in years}
    rows = {name: (value, theirs[f"all_{name}"][0]) for name, value in figures.items()}
    for column in (f"risk_{year}y" for year in years):
        worst = (ours[column] - theirs[column]).abs().idxmax()
        rows[f"{column}, where they differ most"] = (ours[column][worst], theirs[column][worst])
    print(tables["risk_horizons"].round(4).to_string(index=False))
    print(tables["risk_metrics"].query("subgroup == 'Every scan'").iloc[:, [0, 3, 4, 5, 6]].round(3).to_string())
    return pd.DataFrame(rows, index=["brainviz", "lifelines"]).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    checks = parser.add_subparsers(dest="check", required=True)
    fresh, paquid = checks.add_parser("fresh"), checks.add_parser("paquid")
    fresh.add_argument("--run", type=Path, default=paths.PRETRAINED / "discovery")
    fresh.add_argument("--people", type=int, default=5000)
    fresh.add_argument("--seed", type=int, default=SEED)
    paquid.add_argument("visits", type=Path)
    paquid.add_argument("python")
    options = parser.parse_args()
    if options.check == "fresh":
        trained = brainviz.open_run(options.run)
        table = pd.DataFrame(calibration(trained, fresh_points(trained, options.people, options.seed)))
        print(table.round(3).to_string(index=False))
    else:
        print(against_lifelines(paquid_points(options.visits), options.python).round(5).to_string())
