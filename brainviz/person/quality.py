"""A scan's quality beside the training scans'."""

import pandas as pd

from brainviz.person.assessment import Assessment

#: Each measure's name and format, and whether it is worse when lower.
_MEASURES = {
    "minutes": ("Usable minutes", "{:.1f}", True),
    "frames": ("Usable frames", "{:.0f}", True),
    "censored": ("Censored frames", "{:.0%}", False),
    "mean_fd": ("Head motion", "{:.2f} mm", False),
    "missing": ("Missing regions", "{:.0f}", False),
    "likeness": ("Likeness to training scans", "{:z.2f}", True),
}
LIKENESS = (
    "The usual range holds 96% of the training scans. Likeness is the correlation of this scan's connectome with "
    "their mean. Minutes need the TR, and motion the mean framewise displacement."
)


def quality_checks(person: Assessment, scan: int) -> pd.DataFrame:
    """``check``, ``value``, ``usual`` and ``verdict`` as text, and whether the scan is ``worse`` than usual."""
    row, ranges = person.scans.loc[scan], person.run.table("scan_ranges").set_index("measure")
    checks = []
    for measure, (name, form, lower) in _MEASURES.items():
        value, low, high = row[measure], ranges.low[measure], ranges.high[measure]
        shown = form.format(value) if pd.notna(value) else "not known"
        ends = list(dict.fromkeys(map(form.format, (low, high)))) if pd.notna(low) else ["not known"]
        worse = bool(value < low if lower else value > high) and shown not in ends
        verdict = f"{'Lower' if lower else 'Higher'} than usual" if worse else "Fine" if pd.notna(value + low) else ""
        checks.append((name, shown, " to ".join(ends), verdict, worse))
    return pd.DataFrame(checks, columns=["check", "value", "usual", "verdict", "worse"])


def quality_tile(person: Assessment, scan: int) -> tuple[str, str, str]:
    """A label, a verdict and a detail."""
    row, checks = person.scans.loc[scan], quality_checks(person, scan)
    worse = checks[checks.worse]
    if row.fault:
        return "Scan quality", "Failed", "the scan gets no result"
    if len(worse):
        first = worse.iloc[0]
        more = f", and {len(worse) - 1} more" if len(worse) > 1 else ""
        return (
            "Scan quality",
            "Borderline",
            f"{first.check.removesuffix(' to training scans').lower()} {first.value}{more}",
        )
    length = f"{row.minutes:.1f} usable minutes" if pd.notna(row.minutes) else f"{row.frames:.0f} usable frames"
    return "Scan quality", "Passed", length if pd.notna(row.frames) else "a matrix, so its length is unknown"
