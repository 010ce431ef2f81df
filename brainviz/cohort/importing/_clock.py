"""One person's records and scans on one clock, in days, whether their tables give dates, days or session codes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import isnan, nan
from typing import Any, NamedTuple

#: A row of the records, or of the scans. What is unknown is None.
Row = dict[str, Any]

NO_TIME = (
    "has no known time, as neither its name nor a table gives one for its session. "
    "Add a table with the participant, the session and its date, days or months."
)
NO_SESSION = (
    "could be from any of this person's visits. Put its visit in its name, such as _ses-M000 or _2024-03-31, or give "
    "the table a file column."
)
NO_INTERVAL = (
    "is a further session at an unknown interval, so only the first was kept. "
    "Add a table with the participant, the session and its date, days or months."
)
UNSURE = "is of someone whose worst diagnosis has no time, or shares its visit with another. Give it its own date."
OTHER_CLOCK = (
    "is timed by a date where the diagnoses are timed from entry, or the other way round. "
    "Add a table that gives both for one visit."
)


class Timeline(NamedTuple):
    """The time of each record and each scan, NaN where there is none, and that of the person's entry."""

    records: list[float]
    scans: list[float]
    entry: float


def timeline(records: Sequence[Row], scans: Sequence[Row]) -> Timeline:
    """``scans`` are in the order of their sessions. One that a table lists has that table's row as its ``record``."""
    sessions = _sessions(records)
    stamps = [_stamp(record, sessions.get(record["session"], [])) for record in records]
    both = [
        (abs(elapsed), -date, date - elapsed) for date, elapsed in stamps if date is not None and elapsed is not None
    ]
    offset = min(both)[2] if both else nan
    diagnosed = [stamp for stamp, record in zip(stamps, records, strict=True) if record["diagnosis"]]
    candidates = [*diagnosed, *((scan["date"], scan["elapsed"]) for scan in scans), *stamps]
    dated = bool(both) or next((date is not None for date, days in candidates if (date, days) != (None, None)), False)

    def clock(date: float | None, elapsed: float | None) -> float:
        if dated and date is not None:
            return date
        return nan if elapsed is None else elapsed + (offset if dated else 0.0)

    times = {id(record): clock(*stamp) for record, stamp in zip(records, stamps, strict=True)}
    for same in sessions.values():  # Two tables' diagnoses for one session are one visit, and no follow-up.
        reports = [id(record) for record in same if record["diagnosis"] and not isnan(times[id(record)])]
        times.update(dict.fromkeys(reports, times[reports[0]]) if reports else {})

    def scan_time(scan: Row) -> float:
        if scan["record"] is not None:
            return times[id(scan["record"])]
        same = sorted(sessions.get(scan["session"], []), key=lambda record: record["clinical"])
        known = [time for record in same if not isnan(time := times[id(record)])]
        return known[0] if known else clock(scan["date"], scan["elapsed"])

    placed = list(map(scan_time, scans))
    if all(map(isnan, placed)) and (scans[0]["date"], scans[0]["elapsed"]) == (None, None):
        placed[0] = _place_alone(scans[0], records, times)
    return Timeline([times[id(record)] for record in records], placed, offset if dated else 0.0)


def why_unplaced(scan: Row, line: Timeline) -> str:
    if (scan["date"], scan["elapsed"]) != (None, None):
        return OTHER_CLOCK
    if not scan["session"]:
        return NO_TIME if scan["record"] else NO_SESSION
    return NO_INTERVAL if sum(not isnan(time) for time in line.scans) == 1 else NO_TIME


def _sessions(records: Sequence[Row]) -> dict[str, list[Row]]:
    """The records of each session, but for a code such as "unscheduled" that one table gives to several days."""
    days = {(record["table"], record["session"], record["date"], record["elapsed"]) for record in records}
    repeated = {session for (_, session), count in Counter(day[:2] for day in days).items() if count > 1}
    sessions = defaultdict(list)
    for record in records:
        if record["session"] and record["session"] not in repeated:
            sessions[record["session"]].append(record)
    return sessions


def _stamp(record: Row, same: Sequence[Row]) -> tuple[float | None, float | None]:
    """Its date and days from entry, each taken from another record of its session if it has none."""
    date, elapsed = (
        next((row[name] for row in (record, *same) if row[name] is not None), None) for name in ("date", "elapsed")
    )
    return date, elapsed


def _place_alone(scan: Row, records: Sequence[Row], times: dict[int, float]) -> float:
    """A scan with no time belongs to the person's only visit. Where nothing has a time, its own rows get 0 too."""
    visits = [record for record in records if record["timed"]]
    fitting = [row for row in visits if not (row["session"] and scan["session"]) or row["session"] == scan["session"]]
    known = {times[id(record)] for record in visits if not isnan(times[id(record)])}
    if known:
        return known.pop() if len(known) == 1 and len(fitting) == len(visits) else nan
    rows = Counter(record["table"] for record in fitting)
    times.update({id(record): 0.0 for record in fitting if rows[record["table"]] == 1 or record is scan["record"]})
    return 0.0
