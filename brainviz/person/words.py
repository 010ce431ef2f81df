"""An assessment in plain words. The page and the report say the same things."""

from datetime import timedelta
from math import ceil, floor

import pandas as pd

from brainviz.cohort.diagnoses import SEVERITY, canonical
from brainviz.cohort.rules import DAYS_PER_MONTH
from brainviz.figures.manifold_stages import percent
from brainviz.person.assessment import Assessment
from brainviz.progression.histories import model_step
from brainviz.progression.risk import horizons, main_horizon
from brainviz.progression.risk.apply import uses_score
from brainviz.progression.risk.wording import scans_text, span, verdict

DEMONSTRATION = (
    "Demonstration only. This run learned from simulated data, so its numbers say nothing about this person."
)


def within(years: int) -> str:
    return f"within {span(years)}"


def when(person: Assessment, months: float) -> str:
    if person.began is None:
        return f"month {months:.0f}"
    day = person.began + timedelta(round(months * DAYS_PER_MONTH))
    return f"{day.day} {day:%b %Y}"


def who(person: Assessment, scan: int) -> str:
    """Such as "Scan 2, month 14: female, aged 81, MCI"."""
    row = person.scans.loc[scan]
    sex = {"F": "female", "M": "male"}.get(person.visits.sex.max(), "")
    # Rounded first, as a calendar year can be a day short of 365.25.
    age = f"aged {floor(round(row.age, 2))}" if pd.notna(row.age) else ""
    details = ", ".join(filter(None, [sex, age, row.diagnosis]))
    return f"Scan {scan}, {when(person, row.months)}" + (f": {details}" if details else "")


def reason(withheld: str) -> str:
    return withheld.replace(" (--demo)", "")


def headline(person: Assessment, scan: int) -> str:
    """The result or why there is none, then what the record shows since, which may already have settled it."""
    shown = person.demonstration and not person.scans.withheld[scan]
    return " ".join(filter(None, ["Demonstration:" * shown, _result(person, scan), since(person, scan)]))


def _result(person: Assessment, scan: int) -> str:
    row, manifest, years = person.scans.loc[scan], person.run.manifest, main_horizon(person.run)
    if row.withheld:
        return (
            f"No {'score' if manifest.settings.contrast else 'risk'} is given for scan {scan}. {reason(row.withheld)}"
        )
    if manifest.settings.contrast:
        weighting = " It takes the two as equally common." if manifest.settings.preset == "default" else ""
        return (
            f"The model puts {manifest.classes[1]}, as against {manifest.classes[0]}, at {percent(row.probability)}. "
            f"This is a score, not a diagnosis or a forecast.{weighting}"
        )
    table = horizons(person.run).set_index("years")
    if years is None:
        return f"No risk is given, as the cohort's follow-up supports no horizon. {table.withheld.iloc[0]}"
    return (
        f"Of 100 people with scans like these, {_of_100(row[f'risk_{years}y'])} would progress to a worse diagnosis "
        f"{within(years)} of scan {scan}. In the whole cohort, {_of_100(table.base_rate[years])} did."
    )


def risk_tiles(person: Assessment, scan: int) -> list[tuple[str, str, str]]:
    """A label, a value and a detail for each horizon, or for a contrast's score. None if the scan is withheld."""
    row, manifest = person.scans.loc[scan], person.run.manifest
    if row.withheld:
        return []
    prefix = "Demonstration" if person.demonstration else ""
    if manifest.settings.contrast:
        label = f"{prefix} score" if prefix else "Score"
        return [(f"{label} for {manifest.classes[1]}", percent(row.probability), f"against {manifest.classes[0]}")]
    tiles = []
    for years, base_rate, withheld in horizons(person.run)[["years", "base_rate", "withheld"]].to_numpy():
        label = f"{prefix} risk {within(years)}".strip().capitalize()
        if withheld:
            tiles.append((label, "Withheld", "too little follow-up in the cohort"))
            continue
        risk, low, high = (row[f"risk_{years}y{end}"] for end in ("", "_low", "_high"))
        detail = f"95% interval {floor(100 * low)}–{ceil(100 * high)}% · cohort {percent(base_rate)}"
        tiles.append((label, percent(risk), detail))
    return tiles


def cautions(person: Assessment, scan: int) -> list[str]:
    """What a reader must know before relying on this scan's result."""
    row = person.scans.loc[scan]
    if row.withheld:
        return []
    said = [DEMONSTRATION] * person.demonstration
    model = model_row(person, scan)
    if model.withheld:
        said.append(f"How well the model does from {scans_text(model.timesteps)} is unknown. {model.withheld}")
    elif not model.ci_low > 0.5:
        said.append(
            f"From {scans_text(model.timesteps)} the model is not shown to beat chance (AUC {model.auc:.2f}), "
            "so give this result no weight."
        )
    elif (years := main_horizon(person.run)) and not (judged := verdict(person.run, years))[0]:
        said.append(judged[1])
    elif years and not uses_score(person.run.table("risk_model"), person.fold):
        said.append("Without this person's fold, the score is not shown to predict, so their risk is only a base rate.")
    recorded = person.visits.diagnosis[person.visits.months <= row.months].unique()
    other = [label for label in recorded if label and canonical(label) not in SEVERITY]
    if other and not person.run.manifest.settings.contrast:
        said.append(f"The model forecasts from HC, SCI or MCI, so it may not hold for someone with {other[-1]}.")
    if earlier := [str(number) for number in person.scans.index[person.scans.fault != ""] if number < scan]:
        said.append(f"This result leaves out scan {' and '.join(earlier)}, which failed the screening.")
    norm = person.peers_at(scan).iloc[0]
    if "age" in norm.adjusted_for and not norm.youngest <= person.scans.age.min() <= norm.oldest:
        said.append(
            f"This person's age at the first scan is outside that of the cohort's "
            f"{person.run.manifest.classes[0]} people ({norm.youngest:.0f} to {norm.oldest:.0f}), "
            "so the result may not hold for them."
        )
    return said


def since(person: Assessment, scan: int) -> str:
    """What the record shows to have happened after a scan. The result for that scan uses none of it."""
    months = person.scans.months[scan]
    known = person.visits[person.visits.diagnosis != ""]
    later = known[known.months > months]
    if later.empty:
        return ""
    changes = later[later.diagnosis != known.diagnosis.shift().loc[later.index]]
    if changes.empty:
        return f"Recorded since: still {later.diagnosis.iloc[-1]} at {when(person, later.months.iloc[-1])}."
    course = (f"{visit.diagnosis} at {when(person, visit.months)}" for visit in changes.head(3).itertuples())
    return f"Recorded since: {', then '.join(course)}."


def basis(person: Assessment, scan: int) -> str:
    """What went into a scan's result."""
    scored = person.scans.index[(person.scans.withheld == "") & (person.scans.index <= scan)]
    count = person.scans.timesteps[scan]
    if not count:
        return ""
    *earlier, last = map(str, scored[-count:])
    used = f"scans {', '.join(earlier)} and {last}" if earlier else f"scan {last}"
    most = ", the most that the model reads" if count < len(scored) else ""
    text = f"The result rests on {used}{most}, and not on age, diagnosis, MMSE or amyloid."
    if years := main_horizon(person.run):
        text += " Its interval covers the doubt in turning the model's score into a risk, not that of scanning again."
        checked = person.run.table("risk_calibration").query(f"years == {years}").predicted
        if len(checked) > 1 and person.scans[f"risk_{years}y"][scan] > checked.max():
            text += (
                f" The highest group in which risks were checked averaged {percent(checked.max())} {within(years)}, "
                "so this one is less sure than its interval says."
            )
    return text


def reasons(person: Assessment) -> str:
    negative, positive = person.run.manifest.classes
    return (
        f"Red pushes the score toward “{positive}” and blue toward “{negative}”, in log odds, against an average "
        "training scan. This shows what the model used, which need not be where the disease is."
    )


def membership(person: Assessment) -> str:
    if person.run.manifest.exported:
        return (
            "This run is an export, which remembers nobody, so whether this person was in its training cohort cannot "
            "be known. If they were, the result is overconfident."
        )
    if person.fold:
        return f"This person was in the training cohort. Their result is held out: fold {person.fold} never saw them."
    return "None of this person's scans was in the training cohort. A new person is scored by all the folds' models."


def model_row(person: Assessment, scan: int) -> pd.Series:
    """The row of timesteps.tsv for the model that scored a scan, or for the first model if none did."""
    table = person.run.table("timesteps").query("group == 'all'").set_index("timesteps", drop=False)
    return table.loc[model_step(person.run, person.scans.timesteps[scan])]


def peer_group(person: Assessment, scan: int) -> str:
    """Whom the centiles are among, or why there are none."""
    rows, peers = person.peers_at(scan), f"the cohort's {person.run.manifest.classes[0]} people"
    if rows.empty:
        return "A scan that failed the screening is not compared with anyone."
    if person.run.manifest.simulated and not (person.simulated or person.demonstration):
        return "There are no centiles, as this run's people are simulated."
    norm = rows.iloc[0]
    if not norm.adjusted_for:
        return f"There are no centiles, as {peers} are too few."
    allowing = (
        "with no allowance for age or sex" if norm.adjusted_for == "nothing" else f"allowing for {norm.adjusted_for}"
    )
    return (
        f"Centiles are among {norm.people:,.0f} of {peers}, {allowing}. Connectivity is a network's mean correlation."
    )


def ordinal(number: float) -> str:
    whole = int(number)
    return f"{whole}{'th' if whole // 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(whole % 10, 'th')}"


def _of_100(risk: float) -> str:
    return "fewer than 1" if risk < 0.005 else "more than 99" if risk >= 0.995 else f"about {risk * 100:.0f}"
