"""Scans and clinical records as one table of visits.

A scan keeps its own day, and so does a diagnosis. A scan on a day with no diagnosis borrows the nearest within the
window, and records how far that is, so that the outcome rules can tell what was known when.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import isnan
from typing import Any

import pandas as pd

from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._table import one_spelling
from brainviz.cohort.clinical.keys import session_key, session_times
from brainviz.cohort.cohort import MEASURES, VISIT_COLUMNS
from brainviz.cohort.diagnoses import SEVERITY, canonical
from brainviz.cohort.importing._clock import UNSURE, Row, timeline, why_unplaced
from brainviz.cohort.rules import BORROWED, DAYS_PER_MONTH, OutcomeRules

_YEAR = 365.25
_MOST_YEARS_APART = 50
_AT_A_VISIT = ("diagnosis", "site", *MEASURES)
_CDR = {"mci": {0.0: "CN", 0.5: "MCI"}, "dementia": {0.0: "CN", 0.5: "Dementia"}}


def match_visits(
    scans: pd.DataFrame, records: pd.DataFrame, rules: OutcomeRules, findings: Findings
) -> tuple[pd.DataFrame, dict[int, str]]:
    """The visits, where ``scan`` is a row of ``scans`` or -1, and why any scan has none.

    ``scans`` has ``person``, ``participant_id``, ``session``, ``tr``, ``mean_fd`` and, for one that a table lists,
    its ``record``; else -1.
    """
    records = records[records.person.isin(scans.person)]
    rows = _rows(records.assign(diagnosis=_diagnoses(records, rules, findings)))
    by_person, scanned = defaultdict(list), defaultdict(list)
    for record in rows.values():
        by_person[record["person"]].append(record)
    keys = scans.session.map(session_key).astype("str")
    for number, scan in _rows(scans.assign(session=keys).join(session_times(keys))).items():
        scanned[scan["person"]].append(scan | {"number": number, "record": rows.get(scan["record"])})

    matcher = _Matcher(rules.window_days)
    visits = [visit for person in scanned for visit in matcher.visits(by_person[person], scanned[person])]
    for what, people in matcher.remarks.items():
        findings.note(f"For {len(people):,} participant(s), such as {min(people)}, {what}.")
    table = pd.DataFrame(visits, columns=[*VISIT_COLUMNS, *BORROWED.values(), "scan"])
    texts = ["participant_id", "diagnosis", "file", "sex", "site"]
    table = table.astype(dict.fromkeys(table, "float") | dict.fromkeys(texts, "str"))
    table = table.fillna(dict.fromkeys(texts, "") | {"scan": -1}).astype({"scan": int})
    table["age"] = table.age.round(6)
    table["diagnosis"] = one_spelling(table.diagnosis, "diagnosis", canonical, findings)
    table["site"] = one_spelling(table.site, "site", str.casefold, findings)
    if unknown := sorted({label for label in set(table.diagnosis) if label and canonical(label) not in SEVERITY}):
        findings.note(
            f"{', '.join(map(quoted, unknown[:12]))}{' and more' * (len(unknown) > 12)}: none of HC, SCI, MCI or AD, "
            "so kept as written and never taken for stable. --value diagnosis:LABEL=MCI would give one a meaning."
        )
    if len(gaps := table.diagnosis_days.dropna()):
        findings.note(
            f"{len(gaps):,} scan(s) took the diagnosis of a visit on another day, up to {gaps.abs().max():,.0f} days "
            f"away. For {(gaps > 0).sum():,} that visit came later, so a forecast will not see that diagnosis."
        )
    alone = table.participant_id[(table.scan >= 0) & (table.diagnosis == "")]
    if len(alone := alone[alone.isin(table.participant_id[table.diagnosis != ""])]):
        findings.note(
            f"{len(alone):,} scan(s), such as one of {alone.iloc[0]}, have no diagnosis within {rules.window_days} "
            "days. --window-days changes how near it must be."
        )
    unused = [column for column in BORROWED.values() if table[column].isna().all()]
    table = table.drop(columns=unused).sort_values(["participant_id", "months"], ignore_index=True)
    return table, matcher.left_out


def _rows(table: pd.DataFrame) -> dict[int, Row]:
    return table.astype(object).where(table.notna(), None).to_dict("index")


def _diagnoses(records: pd.DataFrame, rules: OutcomeRules, findings: Findings) -> pd.Series:
    """Never a mixture of diagnoses and ratings: where the two disagree, it would pass for progression."""
    if records.cdr.isna().all() or records.diagnosis[records.timed].notna().any() or rules.cdr_proxy == "off":
        return records.diagnosis
    if records.diagnosis.notna().any() and not records.timed[records.cdr.notna()].any():
        return records.diagnosis
    meaning = _CDR[rules.cdr_proxy]
    findings.note(
        f"No table gives each visit's diagnosis, so the global CDR stands in for it: 0 is CN, 0.5 is {meaning[0.5]}, "
        "and 1 or more is Dementia, of whatever cause. --cdr-proxy changes this."
    )
    return records.cdr.map(meaning | dict.fromkeys((1.0, 2.0, 3.0), "Dementia"))


class _Matcher:
    def __init__(self, window: int) -> None:
        self.window = window
        self.left_out: dict[int, str] = {}
        self.remarks: dict[str, set[str]] = defaultdict(set)
        self._person = ""

    def visits(self, records: Sequence[Row], scans: list[Row]) -> list[Row]:
        """One person's visits, in order."""
        scans.sort(key=lambda scan: [part.zfill(12) for part in re.split(r"(\d+)", scan["session"])])
        self._person = scans[0]["participant_id"]
        line = timeline(records, scans)
        placed = [time for time in line.scans if not isnan(time)]
        days, undated = self._days(records, line.records, placed)
        untimed = [record for record in records if not record["timed"]]
        if len(set(map(_severity, days.values())) - {-1}) == 1:  # which would pass for stable
            undated += [record for record in untimed if _severity(record) < len(SEVERITY)]
        worst = max((_severity(day) for day in days.values()), default=-1)
        unsure = worst >= 0 and len(days) > 1 and any(_severity(record) > worst for record in undated)
        for scan, time in zip(scans, line.scans, strict=True):
            if isnan(time):
                self.left_out[scan["number"]] = why_unplaced(scan, line)
            elif unsure:
                self.left_out[scan["number"]] = UNSURE
            elif "scan" in (day := _day(days, time)):
                self.left_out[scan["number"]] = "is on the same day as another of this person's scans. Keep one."
            else:
                day["scan"] = scan["number"]
                _fill(day, scan, ("tr", "mean_fd"))
        days = dict(sorted(days.items()))
        scanned = {time: day for time, day in days.items() if "scan" in day}
        if not scanned:
            return []
        self._borrow(days, scanned, untimed)
        kept = {time: day for time, day in days.items() if day.keys() & {"scan", "diagnosis", "mmse", "listed"}}
        first = min(kept)
        entry = first if isnan(line.entry) else line.entry
        ages = _known(days, "age") or _once(entry, records, "baseline_age") or _once(first, untimed, "age")
        sites = _known(days, "site") or _once(first, records, "site")
        sex = self._sex(records)
        for time, day in kept.items():
            day.update(participant_id=self._person, months=round((time - first) / DAYS_PER_MONTH, 6), sex=sex)
            day["site"] = sites[_nearest(sites, time)] if sites else None
            if ages and "age" not in day:
                then = _nearest(ages, time)
                day["age"] = min(max(ages[then] + round((time - then) / _YEAR, 2), 0), 125)
        return list(kept.values())

    def _remark(self, what: str) -> None:
        self.remarks[what].add(self._person)

    def _days(
        self, records: Sequence[Row], times: Sequence[float], scans: Sequence[float]
    ) -> tuple[dict[float, Row], list[Row]]:
        """What the tables say of each day, and the records that have no day."""
        days: dict[float, Row] = {}
        undated, reports = [], defaultdict(list)
        for record, time in zip(records, times, strict=True):
            if not record["timed"]:
                continue
            if isnan(time) or (scans and abs(time - scans[0]) > _MOST_YEARS_APART * _YEAR):
                undated.append(record)
                if record["clinical"]:
                    cause = "no time to place it by" if isnan(time) else f"a time over {_MOST_YEARS_APART} years off"
                    self._remark(f"a row of {record['table']} had {cause}, and was skipped")
                continue
            day = _day(days, time)
            _fill(day, record, _AT_A_VISIT)
            if record["lists_scans"]:
                day["listed"] = True
            if record["diagnosis"]:
                reports[id(day)].append((record["table"], canonical(record["diagnosis"])))
        for day in days.values():
            said = reports[id(day)]
            if len({label for table, label in said if table == said[0][0]}) > 1:
                self._remark(f"{said[0][0]} gives two diagnoses for one visit, so it was given none")
                undated += [{"diagnosis": label} for _, label in said]
                del day["diagnosis"]
            elif len({label for _, label in said}) > 1:
                self._remark(f"the tables disagree on a visit's diagnosis, and {said[0][0]} was believed")
        return days, undated

    def _borrow(self, days: dict[float, Row], scanned: dict[float, Row], untimed: Sequence[Row]) -> None:
        first = min(scanned)
        lasting = not any("diagnosis" in day for day in days.values()) and any(row["diagnosis"] for row in untimed)
        for record in untimed:
            _fill(scanned[first], record, ("mmse", "centiloid", "csf_abeta", "mean_fd", *["diagnosis"] * lasting))
            for day in scanned.values():
                _fill(day, record, ("tr",))
        if lasting and len(scanned) > 1:
            self._remark("a table gives one diagnosis for all visits, which labels each scan but shows no stability")
        for name in ("diagnosis", "mmse", "centiloid", "csf_abeta"):
            known = _known(days, name)
            for time, day in scanned.items():
                if name in day or not known:
                    continue
                then = _nearest(known, time)
                if round(abs(then - time)) > self.window and not (lasting and name == "diagnosis"):
                    continue
                if name in BORROWED:
                    day[name], day[BORROWED[name]] = known[then], round(then - time)
                elif _nearest(scanned, then) == time:  # so that one measurement is never counted twice
                    day[name] = known[then]

    def _sex(self, records: Sequence[Row]) -> str | None:
        sexes = {record["sex"] for record in records} - {None}
        if len(sexes) > 1:
            self._remark("the sex is F in one row and M in another, so it was left blank")
        return sexes.pop() if len(sexes) == 1 else None


def _day(days: dict[float, Row], time: float) -> Row:
    """The entry for the day of ``time``, added if there is none. Months with few decimals miss their day by hours."""
    if days and round(abs((near := _nearest(days, time)) - time), 6) < 1:
        return days[near]
    return days.setdefault(time, {})


def _known(days: dict[float, Row], name: str) -> dict[float, Any]:
    return {time: day[name] for time, day in days.items() if name in day}


def _once(time: float, records: Sequence[Row], name: str) -> dict[float, Any]:
    """The first value that the records give, as known at ``time``."""
    return next(({time: record[name]} for record in records if record[name] is not None), {})


def _nearest(times: dict[float, Any], time: float) -> float:
    return min(times, key=lambda other: (abs(other - time), other))


def _fill(day: Row, source: Row, names: Sequence[str]) -> None:
    for name in names:
        if source[name] is not None:
            day.setdefault(name, source[name])


def _severity(row: Row) -> int:
    """Another disease counts as worst, since it too rules out stability."""
    return SEVERITY.get(canonical(row["diagnosis"]), len(SEVERITY)) if row.get("diagnosis") else -1
