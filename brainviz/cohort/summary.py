"""A cohort in a sentence, and its groups side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from brainviz.cohort.cohort import Cohort

_MEASURES = {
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


def group_table(scans: pd.DataFrame, group: pd.Series, order: Sequence[str]) -> pd.DataFrame:
    """The cohort table: each group's size, sex and measures, with a test across groups.

    ``scans`` are rows of visits and ``group`` names each row's group. A person counts once, with the first value
    that they have of each measure.
    """
    by_person = scans.assign(group=group).groupby("participant_id", sort=False)
    people = by_person[["group", "sex", *_MEASURES]].first().assign(scans=by_person.size())
    groups = {name: people[people.group == name] for name in order if (people.group == name).any()}
    blocks = [_block("People", {name: f"{len(members):,}" for name, members in groups.items()})]
    if (people.sex != "").any():
        blocks.append(_sex({name: members.sex[members.sex != ""] for name, members in groups.items()}))
    measures = _MEASURES | ({"scans": ("Scans a person", 1)} if people.scans.max() > 1 else {})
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
    result = stats.chi2_contingency(counts)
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
        return _block(measure, summary, "Welch t", *stats.ttest_ind_from_stats(*last, *first, equal_var=False))
    return _block(measure, summary, "ANOVA F", *stats.f_oneway(*testable))


def _block(
    measure: str, summary: dict[str, str], test: str = "", statistic: float = np.nan, p: float = np.nan
) -> pd.DataFrame:
    table = pd.DataFrame({"measure": measure, "group": list(summary), "summary": list(summary.values())})
    return table.assign(test=test, statistic=statistic, p=p)
