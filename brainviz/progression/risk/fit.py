"""Fitting the survival step on held-out scores."""

import numpy as np
import pandas as pd

from brainviz.progression.risk.apply import COVARIANCES, HORIZONS, TERMS, fit_of, predictors
from brainviz.progression.risk.wording import span
from brainviz.progression.study import FEWEST_EVENTS
from brainviz.stats.survival import FollowUp, kaplan_meier
from brainviz.stats.survival_cox import Cox, fit_cox

MONTHS = np.arange(12 * max(HORIZONS) + 1)

#: A score counts when its coefficient is this many standard errors above 0: one-sided, at 5%.
_SHOWN = 1.645
#: Scores are held within these centiles. Beyond them, a few people would set risks near certainty.
_TAIL = 0.01
#: A training fold with fewer people who progress fits no coefficient.
_FEWEST_TO_FIT = 5


def follow_up_of(points: pd.DataFrame) -> FollowUp:
    # Rounded, so that a difference of two visits' months that should be 36 is.
    months = points.follow_up.to_numpy(float).round(6)
    return FollowUp(months, points.label.to_numpy() == 1, pd.factorize(points.participant_id, sort=True)[0])


def support(rows: FollowUp, years: int) -> dict[str, int | str]:
    """The people who inform a horizon, and why it is ``withheld`` if they are too few."""
    progressed = rows.until(12 * years).event
    events, followed = rows.people(progressed), rows.people(~progressed & (rows.time >= 12 * years))
    withheld = ""
    if followed < FEWEST_EVENTS:
        withheld = f"{_few(followed)} followed for {span(years)} after a scan without progressing"
    elif events < FEWEST_EVENTS:
        withheld = f"{_few(events)} seen to progress within {span(years)} of a scan"
    withheld = withheld and f"{withheld}; a risk needs {FEWEST_EVENTS} people."
    return {"withheld": withheld, "people": len(set(rows.person)), "events": events, "followed": followed}


def _few(count: int) -> str:
    return {0: "Nobody was", 1: "Only 1 person was"}.get(count, f"Only {count} people were")


def horizon_table(rows: FollowUp) -> pd.DataFrame:
    rates = kaplan_meier(rows, 12 * np.array(HORIZONS)).drop(columns="at_risk").rename(columns={"risk": "base_rate"})
    table = pd.DataFrame([support(rows, years) for years in HORIZONS]).assign(starting_points=len(rows.time))
    return pd.concat([pd.DataFrame({"years": HORIZONS}), rates.mask(table.withheld != "", axis=0), table], axis=1)


def model_table(points: pd.DataFrame, folds: np.ndarray) -> pd.DataFrame:
    """A fit on everyone, as fold 0, and one without each of ``folds``. A row holds one fit at one month."""
    rows, values = follow_up_of(points).until(MONTHS[-1]), predictors(points.probability, points.timesteps)
    base_rate, parts, shown = kaplan_meier(rows, MONTHS).risk, [], True
    for fold in [0, *np.unique(fit_of(folds))]:
        training = fit_of(points.fold) != fold
        low, high = np.quantile(values[training, 0], [_TAIL, 1 - _TAIL])
        cox = _fit(rows.where(training), values[training].clip([low, 0], [high, np.inf]), shown)
        if fold == 0:  # a score that shows nothing in everyone can pass in one fold only by luck
            shown = bool(len(cox.coefficients))
        part = {"fold": fold, "months": MONTHS, "base_rate": base_rate, "hazard": cox.hazard}
        missing = len(TERMS) - cox.covariance.shape[1]
        part |= dict(zip(TERMS[1:], np.pad(cox.coefficients, (0, missing)), strict=True))
        part |= {"score_low": low, "score_high": high}
        covariance = np.pad(cox.covariance, [(0, 0), (0, missing), (0, missing)])
        parts.append(pd.DataFrame(part | {name: covariance[:, a, b] for name, (a, b) in COVARIANCES.items()}))
    return pd.concat(parts, ignore_index=True)


def _fit(rows: FollowUp, values: np.ndarray, try_score: bool) -> Cox:
    """On the score and the number of scans; on neither, which gives the base rate, if the score shows nothing."""
    score, later = values[:, 0], values[:, 1] > 0
    if try_score and rows.people(rows.event) >= _FEWEST_TO_FIT and np.ptp(score) > 1e-3:
        both = min(rows.people(rows.event & later), rows.people(rows.event & ~later)) >= FEWEST_EVENTS
        cox = fit_cox(rows, values[:, : 1 + both], MONTHS)
        if cox.coefficients[0] > _SHOWN * np.sqrt(cox.covariance[0, 1, 1]):
            return cox
    return fit_cox(rows, values[:, :0], MONTHS)
