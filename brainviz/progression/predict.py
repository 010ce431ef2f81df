"""Scoring people with a finished progression run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.progression.histories import TOO_LATE, have_progressed, most_scans, scans_in_time
from brainviz.progression.risk import HORIZONS, risk_at
from brainviz.progression.scoring import History, Window, score_histories
from brainviz.runs.recognition import recognise_scans
from brainviz.runs.run import Run

#: A member's probability is taken for the stored one when no further from it than rounding puts it.
_ROUNDING = 1e-4


def predict_progression(run: Run, cohort: Cohort, *, score: bool = True) -> pd.DataFrame:
    """One row a person, as of their latest scan from before progression. Without ``score``, it only screens."""
    scans = screen_visits(run, cohort)
    latest = scans[scans.withheld != TOO_LATE].drop_duplicates("participant_id", keep="last")
    usable = scans[scans.withheld == ""]
    rows = usable.groupby("participant_id").indices
    scored = latest[(latest.withheld == "") & score]
    most = most_scans(run)
    histories = [history_of(cohort, usable.iloc[rows[person][-most:]], most) for person in scored.participant_id]
    scored = scored.assign(
        probability=score_histories(run, histories), timesteps=[len(history.series) for history in histories]
    )
    results = with_risks(run, scored).set_index(scored.participant_id)

    table = pd.DataFrame(
        {"withheld": "No scan."}, pd.Index(cohort.visits.participant_id.unique(), name="participant_id")
    )
    table.loc[scans.participant_id, "withheld"] = "No scan from before progression or dementia."
    table.loc[latest.participant_id, "withheld"] = latest.withheld.to_numpy()
    first = ["probability", *(f"risk_{years}y" for years in HORIZONS)]
    table = table.join(results[first]).join(results.drop(columns=first))
    by_person = scans.assign(left_out=~scans.withheld.isin(["", TOO_LATE])).groupby("participant_id")
    table = table.assign(
        months=latest.set_index("participant_id").months,
        left_out=by_person.left_out.sum(),
        member=by_person.fold.max().clip(upper=1),
        progressed=have_progressed(run, cohort),
    )
    counts = ["timesteps", "left_out", "member", "progressed"]
    return table.fillna(dict.fromkeys(counts, 0)).astype(dict.fromkeys(counts, int)).reset_index()


def screen_visits(run: Run, cohort: Cohort) -> pd.DataFrame:
    """The visits with a scan, and why each is ``withheld``. One known scan gives all of a person's their ``fold``."""
    scans = cohort.visits[cohort.visits.index.isin(cohort.scans)]
    known = recognise_scans(run, cohort, scans.index)
    identity = known[["fold", "known_as"]].loc[known.fold.groupby(scans.participant_id).transform("idxmax")]
    withheld = known.unlike.where(scans.index.isin(scans_in_time(run, cohort)), TOO_LATE)
    return scans.assign(withheld=withheld).join(identity.set_axis(scans.index))


def history_of(cohort: Cohort, scans: pd.DataFrame, most: int, stops: Sequence[int] = ()) -> History:
    """One person's usable ``scans``, with a window of the latest ``most`` up to each of ``stops``, or else the end."""
    windows = [Window(max(stop - most, 0), stop, min(stop, most)) for stop in stops or [len(scans)]]
    series = [cohort.scans[row] for row in scans.index]
    return History(series, scans.months.to_numpy(), scans.tr.to_numpy(), int(scans.fold.iloc[0]), windows)


def with_risks(run: Run, scored: pd.DataFrame) -> pd.DataFrame:
    """``probability``, the risks and ``timesteps``, for rows of `screen_visits` that have the first and the last.

    Training scored people in batches, which rounds differently, so a member gets the very number in predictions.tsv.
    """
    probability = scored.probability.to_numpy(float)
    if scored.fold.any():
        stored = run.table("predictions").set_index(["participant_id", "timesteps"]).probability
        stored = stored.reindex(pd.MultiIndex.from_frame(scored[["known_as", "timesteps"]])).to_numpy()
        probability = np.where(np.abs(stored - probability) < _ROUNDING, stored, probability)
    risks = risk_at(run, probability, scored.timesteps, scored.fold).set_axis(scored.index)
    return risks.assign(probability=probability, timesteps=scored.timesteps)
