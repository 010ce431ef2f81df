"""Reading a source and its clinical tables into a dry run."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from pydantic import BaseModel

from brainviz.cohort._findings import Findings, quoted
from brainviz.cohort._folder import check_unused
from brainviz.cohort._text import find_table, read_bytes
from brainviz.cohort.clinical import TableFile, TableOptions, read_records
from brainviz.cohort.clinical.keys import person_key
from brainviz.cohort.cohort import Cohort
from brainviz.cohort.importing._matching import match_visits
from brainviz.cohort.importing._sources import Clinical, describe_source, gather_tables, listed_scans
from brainviz.cohort.importing.archives import Uploads, as_folder
from brainviz.cohort.importing.dry_run import NO_RECORD, NO_SCAN, DryRun
from brainviz.cohort.rules import OutcomeRules
from brainviz.cohort.scans import ScanGroup, ScanOptions, ScanSet, find_scans, read_scans
from brainviz.cohort.summary import outcome_flow, scan_quality
from brainviz.errors import InputError

Progress = Callable[[int, int], None]
_Settings = TypeVar("_Settings", bound=BaseModel)


def import_cohort(
    source: str | PathLike[str], clinical: Clinical | Sequence[Clinical] = (), *, out: str | PathLike[str], **how: Any
) -> DryRun:
    """Save the cohort that `preview_import` finds in the new folder ``out``, and return what was done."""
    check_unused(Path(out).expanduser())
    dry_run = preview_import(source, clinical, **how)
    dry_run.save(out)
    return dry_run


def preview_import(
    source: str | PathLike[str] | Uploads,
    clinical: Clinical | Sequence[Clinical] = (),
    *,
    name: str | None = None,
    rules: OutcomeRules | None = None,
    scans: ScanOptions | None = None,
    tables: TableOptions | None = None,
    progress: Progress | None = None,
) -> DryRun:
    """Read scans and clinical tables, and match them. Bad input is listed in the result, and nothing is written.

    Parameters
    ----------
    source
        A folder, a zip archive, or uploaded files by name.
    clinical
        Tables, or BIDS folders that hold them. Without any, those at the top of the source are read.
    rules, scans
        The fields that were given overrule the source's cohort.json.
    progress
        Called after each scan file with the number read so far and the total.
    """
    clinical = [clinical] if isinstance(clinical, str | PathLike | TableFile) else clinical
    place = source if isinstance(source, Mapping) else Path(source).expanduser()
    findings = Findings()
    dry_run = DryRun(rules or OutcomeRules(), scans or ScanOptions())
    try:
        with as_folder(place) as root:
            about = describe_source(root, findings)
            options = _overruled(about.scans.model_copy(update={"kind": about.scans.kind or about.kind}), scans)
            dry_run = DryRun(_overruled(about.rules, rules), options, about.simulated)
            files, not_scans = gather_tables(root, clinical, tables or TableOptions(), root != place, findings)
            records, reports = read_records(files, tables or TableOptions(), findings)
            dry_run = replace(dry_run, tables=tuple(reports))
            listed = listed_scans(records, files, root, findings)
            if not listed and findings.problems and any("file" in report.columns for report in reports):
                return replace(dry_run, problems=tuple(findings.problems), notes=findings.notes)
            groups, skipped = (list(listed.values()), []) if listed else _find(root, options, not_scans, findings)
            found = read_scans(groups, options, root, progress)
            regions = read_bytes(path) if (path := find_table(root, "regions")) else None
            title = root.resolve().name if root == place or not isinstance(place, Path) else place.stem
    except (InputError, OSError) as error:
        return replace(dry_run, problems=(*findings.problems, str(error)), notes=findings.notes)

    table = _scan_table(found, list(listed) or [-1] * len(groups), findings)
    dry_run = replace(dry_run, scans=table, skipped=pd.DataFrame(skipped, columns=["file", "reason"]), regions=regions)
    if files and not findings.problems:
        dry_run = replace(dry_run, unmatched=_unmatched(table, records, findings))
    if not findings.problems:
        named = (name or "").strip() or (about.name or "").strip() or title
        simulation = about.simulation if about.simulated else None
        dry_run = _with_cohort(dry_run, found, records, findings, name=named, simulation=simulation)
    return replace(dry_run, problems=tuple(findings.problems), notes=findings.notes)


def _overruled(base: _Settings, given: _Settings | None) -> _Settings:
    return base.model_copy(update=given.model_dump(exclude_unset=True)) if given else base


def _find(
    root: Path, options: ScanOptions, not_scans: set[Path], findings: Findings
) -> tuple[list[ScanGroup], list[tuple[str, str]]]:
    found = find_scans(root, options)
    for note in found.notes:
        findings.note(note)
    names = {path.name for path in not_scans}
    tables = [group for group in found.visits if group.files[0].name in names and group.files[0].resolve() in not_scans]
    groups = [group for group in found.visits if group not in tables]
    if not groups:
        raise InputError("There are tables of people, but no scans. Give the scans' files as well.")
    if producer := groups[0].producer:
        findings.note(f"The scans were recognised by their names as output of {producer}.")
    skipped = [*found.skipped, *((group.files[0], "") for group in tables)]
    return groups, [
        (path.relative_to(root).as_posix(), "is a table of people" if path.name in names else reason)
        for path, reason in skipped
    ]


def _scan_table(found: ScanSet, records: Sequence[int], findings: Findings) -> pd.DataFrame:
    for note in found.notes:
        findings.note(note)
    for scan in found.scans:
        for conversion in scan.conversions:
            findings.note_scan(scan.name, conversion)
    table = pd.DataFrame(
        [
            (scan.group.participant, scan.group.session, scan.name, "; ".join(scan.conversions), scan.problem)
            for scan in found.scans
        ],
        columns=["participant_id", "session", "file", "conversions", "left_out"],
    )
    table = table.join(scan_quality([scan.values for scan in found.scans], found.kind)).assign(
        tr=[scan.tr for scan in found.scans],
        mean_fd=[scan.mean_fd for scan in found.scans],
        person=table.participant_id.map(person_key),
        record=records,
    )
    table.loc[[scan.is_matrix for scan in found.scans], ["frames", "censored"]] = float("nan")
    spellings = table[~table.participant_id.str.casefold().duplicated()]
    for _, same in spellings[spellings.person.duplicated(keep=False)].groupby("person"):
        findings.problem(
            same.file.iloc[1],
            f"{' and '.join(map(quoted, same.participant_id))} may be one person or two. Spell each ID one way.",
        )
    if (table.left_out != "").all():
        _no_scan_left(table, findings)
    return table


def _no_scan_left(table: pd.DataFrame, findings: Findings) -> None:
    for reason, same in table.groupby("left_out", sort=False):
        findings.problem(same.file.iloc[0] + f" and {len(same) - 1:,} more" * (len(same) > 1), str(reason))


def _unmatched(scans: pd.DataFrame, records: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    scanned, listed = (rows.drop_duplicates("person").set_index("person").participant_id for rows in (scans, records))
    both = scanned.index.intersection(listed.index)
    if both.empty:
        findings.problem(
            "The IDs",
            f"none of the scans' ({', '.join(map(quoted, scanned[:3]))}) is among the tables' "
            f"({', '.join(map(quoted, listed[:3]))}). Name the right column with --column participant_id=COLUMN, or "
            "one with each scan's path with --column file=COLUMN.",
        )
    if len(differ := both[scanned[both] != listed[both]]):
        findings.note(
            f"{len(differ):,} ID(s) are spelt differently in the scans' names and the tables, such as "
            f"{quoted(scanned[differ[0]])} and {quoted(listed[differ[0]])}, and were taken for the same person."
        )
    lists = {NO_RECORD: scanned.drop(both), NO_SCAN: listed.drop(both)}
    rows = [(person, reason) for reason, people in lists.items() for person in people]
    return pd.DataFrame(rows, columns=["participant_id", "reason"])


def _with_cohort(dry_run: DryRun, found: ScanSet, records: pd.DataFrame, findings: Findings, **about: Any) -> DryRun:
    readable = dry_run.scans[dry_run.scans.left_out == ""]
    visits, reasons = match_visits(readable, records, dry_run.rules, findings)
    table = dry_run.scans.assign(left_out=[reasons.get(at, why) for at, why in dry_run.scans.left_out.items()])
    if visits.empty:
        _no_scan_left(table, findings)
        return replace(dry_run, scans=table)
    if not dry_run.tables:
        findings.note("There is no clinical table, so this cohort can be predicted for but cannot train a model.")
    elif (visits.diagnosis == "").all():
        findings.note("No table gave a diagnosis, which training needs. --column diagnosis=COLUMN names its column.")
    at = visits.pop("scan").loc[lambda scan: scan >= 0]
    # Numbered, since IDs need not make file names, or distinct ones.
    visits.loc[at.index, "file"] = [
        f"scans/{number:05}_{re.sub(r'[^A-Za-z0-9]+', '-', person)[:40]}.npy"
        for number, person in enumerate(visits.participant_id[at.index], start=1)
    ]
    scans = {row: found.scans[position] for row, position in at.items()}
    matrices = {row: scan.matrix for row, scan in scans.items() if scan.matrix is not None}
    cohort = Cohort(
        kind=found.kind,
        atlas=found.atlas,
        visits=visits,
        scans={row: scan.values for row, scan in scans.items() if scan.values is not None},
        simulated=dry_run.simulated,
        notes=findings.notes,
        rules=dry_run.rules,
        matrices=frozenset(matrices),
        **about,
    )
    later, outcomes = outcome_flow(cohort)
    steps = {"Found": table, "Readable": readable, "In the cohort": table[table.left_out == ""]}
    flow = pd.DataFrame(
        [(step, rows.person.nunique(), len(rows)) for step, rows in steps.items()], columns=later.columns
    )
    matched = visits.reindex(columns=["months", "diagnosis", "diagnosis_days", "mean_fd"]).loc[at.index].set_axis(at)
    table = table.join(matched.drop(columns="mean_fd")).assign(mean_fd=matched.mean_fd.combine_first(table.mean_fd))
    flow = pd.concat([flow, later], ignore_index=True)
    return replace(dry_run, cohort=cohort, scans=table, flow=flow, outcomes=outcomes, matrices=matrices)
