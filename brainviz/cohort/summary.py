"""A cohort in a few sentences, the flow of its people, and its groups side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from brainviz.cohort.cohort import Cohort, Kind
from brainviz.cohort.diagnoses import SEVERITY, canonical
from brainviz.cohort.outcomes import days_off, progression_outcomes

SUMMARISED = {
    "age": ("Age", 1),
    "mmse": ("MMSE", 1),
    "centiloid": ("Amyloid PET (centiloid)", 1),
    "csf_abeta": ("CSF amyloid-β", 0),
    "mean_fd": ("Head motion (mm)", 2),
}


def describe(cohort: Cohort) -> str:
    """What a cohort holds, in one sentence."""
    people = cohort.visits.participant_id.nunique()
    unmarked = cohort.simulated and "simulated" not in cohort.name.casefold()
    return (
        f"{cohort.name}{' (simulated)' if unmarked else ''}: {people:,} people, "
        f"{len(cohort.visits):,} visits and {len(cohort.scans):,} {cohort.kind} scans "
        f"of {len(cohort.atlas)} regions ({cohort.atlas.name})."
    )


def describe_quality(cohort: Cohort) -> list[str]:
    """Sentences on the cohort's diagnoses, its timeline and the quality of its scans."""
    visits = cohort.visits
    counts = visits.diagnosis[list(cohort.scans)].replace("", "none").value_counts()
    sentences = ["Scans by diagnosis: " + ", ".join(f"{label} {count:,}" for label, count in counts.items()) + "."]
    if visits.months.any():
        person = visits.participant_id
        scans, months = person[list(cohort.scans)].value_counts(), visits.months.groupby(person).max()
        sentences.append(f"Scans a person: {_spread(scans)}. Months of follow-up: {_spread(months)}.")
    quality = scan_quality([scan for row, scan in cohort.scans.items() if row not in cohort.matrices], cohort.kind)
    measures = {
        "Usable frames": quality.frames - quality.censored,
        "Censored frames": quality.censored,
        "Missing regions": quality.missing_regions,
        "Density (%)": 100 * quality.density,
    }
    said = [f"{name}: {_spread(values)}." for name, values in measures.items() if values.notna().any()]
    return [*sentences, " ".join(said)] if said else sentences


def scan_quality(scans: Sequence[np.ndarray | None], kind: Kind) -> pd.DataFrame:
    """Each scan's ``frames``, those ``censored``, its ``missing_regions`` and ``density``; NaN where it has none."""

    def measure(scan: np.ndarray | None) -> tuple[float, float, float, float]:
        if scan is None:
            return np.nan, np.nan, np.nan, np.nan
        if kind == "structural":
            return np.nan, np.nan, (~scan.any(axis=0)).sum(), np.count_nonzero(scan) / (scan.size - len(scan))
        blank = np.isnan(scan)
        return len(scan), blank.all(axis=1).sum(), blank.all(axis=0).sum(), np.nan

    return pd.DataFrame(map(measure, scans), columns=["frames", "censored", "missing_regions", "density"], dtype=float)


def outcome_flow(cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ``people`` and ``scans`` at each ``step`` toward training, and each person's ``outcome`` or the ``reason``.

    The outcome is progression where fMRI has later standard diagnoses, and else the diagnosis at the last scan.
    """
    scans = cohort.visits.loc[list(cohort.scans)]
    standard = cohort.visits.diagnosis.map(canonical).isin(SEVERITY) & (days_off(cohort.visits, "diagnosis") == 0)
    if cohort.kind == "functional" and cohort.visits.participant_id[standard].duplicated().any():
        outcomes = progression_outcomes(cohort)
        known = outcomes.scans.assign(outcome=outcomes.scans.label.map({0: "Stable", 1: "Progressive"}))
        step, order, excluded = "With a known outcome", ["Stable", "Progressive"], outcomes.excluded
    else:
        scans = scans.assign(outcome=scans.diagnosis.groupby(scans.participant_id).transform("last"))
        known, step = scans[scans.outcome != ""], "With a diagnosis"
        order = sorted(known.outcome.value_counts().index[:8], key=lambda label: SEVERITY.get(canonical(label), 3))
        excluded = scans.loc[scans.outcome == "", ["participant_id"]].assign(reason="No diagnosis at the last scan.")
    steps = [(step, known), *((name, known[known.outcome == name]) for name in order)]
    flow = [(name, rows.participant_id.nunique(), len(rows)) for name, rows in steps]
    people = pd.concat([known[["participant_id", "outcome"]].assign(reason=""), excluded.assign(outcome="")])
    return pd.DataFrame(flow, columns=["step", "people", "scans"]), people.drop_duplicates(ignore_index=True)


def _spread(values: pd.Series) -> str:
    low, middle, high = (f"{value:,.0f}" for value in values.quantile([0, 0.5, 1]))
    return low if low == high else f"median {middle} ({low} to {high})"


def group_table(scans: pd.DataFrame, group: pd.Series, order: Sequence[str]) -> pd.DataFrame:
    """The cohort table: each group's size, sex and measures, with a test across groups.

    ``scans`` are rows of visits and ``group`` names each row's group. A person counts once, with the first value
    that they have of each measure.
    """
    by_person = scans.assign(group=group).groupby("participant_id", sort=False)
    people = by_person[["group", "sex", *SUMMARISED]].first().assign(scans=by_person.size())
    groups = {name: people[people.group == name] for name in order if (people.group == name).any()}
    blocks = [_block("People", {name: f"{len(members):,}" for name, members in groups.items()})]
    if (people.sex != "").any():
        blocks.append(_sex({name: members.sex[members.sex != ""] for name, members in groups.items()}))
    measures = SUMMARISED | ({"scans": ("Scans a person", 1)} if people.scans.max() > 1 else {})
    for column, (measure, digits) in measures.items():
        if people[column].notna().any():
            blocks.append(_measure(measure, digits, {name: rows[column].dropna() for name, rows in groups.items()}))
    return pd.concat(blocks, ignore_index=True)


def _sex(sexes: dict[str, pd.Series]) -> pd.DataFrame:
    summary = {name: f"{(sex == 'F').sum():,} ({(sex == 'F').mean():.0%})" for name, sex in sexes.items() if len(sex)}
    counts = np.array([[(sex == "F").sum(), (sex == "M").sum()] for sex in sexes.values() if len(sex)])
    summary = {name: summary.get(name, "") for name in sexes}
    if len(counts) < 2 or not counts.sum(axis=0).all():
        return _block("Female", summary)
    result = scipy.stats.chi2_contingency(counts)
    return _block("Female", summary, "χ²", result.statistic, result.pvalue)


def _measure(measure: str, digits: int, samples: dict[str, pd.Series]) -> pd.DataFrame:
    summary = {
        name: " ± ".join(f"{part:.{digits}f}" for part in (values.mean(), values.std()) if pd.notna(part))
        for name, values in samples.items()
    }
    testable = [values for values in samples.values() if len(values) > 1]
    if len(testable) < 2 or all(values.nunique() == 1 for values in testable):
        return _block(measure, summary)
    if len(testable) == 2:
        first, last = ((values.mean(), values.std(), len(values)) for values in testable)
        return _block(measure, summary, "Welch t", *scipy.stats.ttest_ind_from_stats(*last, *first, equal_var=False))
    return _block(measure, summary, "ANOVA F", *scipy.stats.f_oneway(*testable))


def _block(
    measure: str, summary: dict[str, str], test: str = "", statistic: float = np.nan, p: float = np.nan
) -> pd.DataFrame:
    table = pd.DataFrame({"measure": measure, "group": list(summary), "summary": list(summary.values())})
    return table.assign(test=test, statistic=statistic, p=p)
