"""The report's pictures: those of the Subject page, drawn small for paper."""

from typing import Any

import numpy as np
import pandas as pd

from brainviz.figures import subject, subject_reasons, theme
from brainviz.figures.glass import Slot, in_slots
from brainviz.figures.manifold_stages import percent
from brainviz.figures.outlines import outline
from brainviz.figures.theme import ACCENT, FAINT, GRID, INK, MUTED, VERMILION, WASH
from brainviz.person import words
from brainviz.person.assessment import Assessment
from brainviz.person.placement import Placement
from brainviz.person.report.svg import Picture, scale
from brainviz.progression.risk import HORIZONS

#: The width of the page's text, in the pictures' units.
_PAGE = 700
_STRONG: dict[str, Any] = {"fill": INK, "font_weight": 600}
_DASHED: dict[str, Any] = {"stroke_dasharray": "4 3"}


def risk_picture(person: Assessment, scan: int) -> str:
    curve = person.curve(scan)
    if curve.empty:
        return ""
    picture = Picture(subject.titled(person, "Risk after this scan"), 290, 215, person.marked)
    top = subject.risk_ceiling(max(curve.high.max(), curve.base_rate.max()))
    x, y = scale((0, curve.months.max()), (30, 280)), scale((0, top), (186, 26))
    for risk in np.linspace(0, top, 5):
        picture.line([30, 280], y(risk), GRID)
        picture.text(26, y(risk) + 3, f"{risk:.0%}", "end")
    for year in range(int(curve.months.max()) // 12 + 1):
        picture.text(x(12 * year), 199, str(year))
    picture.text(155, 212, "Years after the scan, with the 95% interval")
    months = [*curve.months, *curve.months[::-1]]
    picture.line(x(months), y([*curve.high, *curve.low[::-1]]), "none", fill=VERMILION, opacity=0.16)
    for place, (name, column, colour, style) in enumerate(
        [("This person", "risk", VERMILION, {}), ("Whole cohort", "base_rate", MUTED, _DASHED)]
    ):
        picture.line(x(curve.months), y(curve[column]), colour, 1.8, **style)
        picture.line([36, 54], 36 + 13 * place, colour, 1.8, **style)
        picture.text(58, 39 + 13 * place, name, "start", font_weight=400)
    for row in curve[curve.months.isin([12 * years for years in HORIZONS])].itertuples():
        picture.dot(x(row.months), y(row.risk), 3.5, VERMILION)
        lift = 6 if row.risk < 0.93 * top else -14  # clear of the simulated mark
        picture.text(x(row.months) - 3, y(row.risk) - lift, percent(row.risk), "end", **_STRONG)
    return picture.svg()


def connectome_picture(person: Assessment, scan: int) -> str:
    picture = Picture("This scan's connectome", 290, 215, person.simulated)
    matrix, middles = subject_reasons.by_network(person.connectomes[scan], person.run.atlas)
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in subject_reasons.CORRELATION_SCALE]).T
    colours = np.dstack([np.interp(np.nan_to_num(matrix), (-1, 0, 1), channel) for channel in channels])
    picture.image(50, 22, 176, colours.astype(np.uint8))
    for network, middle in middles.items():
        picture.text(46, 25 + 176 * (middle + 0.5) / len(matrix), network[:8], "end", font_size=8)
    picture.text(138, 212, "Correlation: red is positive, blue negative")
    return picture.svg()


def timeline_picture(person: Assessment, scan: int, *, wide: bool) -> str:
    visits, (name, history, base_rate) = person.visits, subject.result_history(person)
    measures = [measure for measure in subject.MEASURES if visits[measure].notna().any()]
    diagnoses = subject.diagnosis_changes(visits)
    rows = {name: 3.0 * bool(len(history)), "Scan": 0.8, "Diagnosis": 1.1 * bool(len(diagnoses))}
    rows = {row: share for row, share in rows.items() if share} | {subject.MEASURES[key][0]: 1.2 for key in measures}
    width, bottom = _PAGE if wide else 395, int(min(22 + 40 * sum(rows.values()), 186))
    marked = person.marked if len(history) else person.simulated
    title = subject.titled(person, f"{name} after each scan") if len(history) else "Visits"
    picture, last = Picture(title, width, bottom + 29, marked), max(visits.months.max(), 12)
    x, room = scale((0, last), (76, width - 16)), last * 27 / (width - 92)
    chosen = float(x(person.scans.months[scan]))
    picture.box((chosen - 9, chosen + 9), (22, bottom), ACCENT, opacity=0.1)
    edges = scale((0, sum(rows.values())), (22, bottom))(np.cumsum([0, *rows.values()]))
    bands = {row: (edges[place + 1], edges[place]) for place, row in enumerate(rows)}
    for row, (low, high) in bands.items():
        picture.text(0, (low + high) / 2 + 3, row, "start")
        picture.line([60, width], low, GRID)
    step = 12 * max(round(last / 72), 1)
    for month in np.arange(0, last + 1, step):
        picture.text(x(month), bottom + 13, f"{month:.0f}")
    start = words.when(person, 0) if person.began else "the first visit"
    picture.text(x(last / 2), bottom + 26, f"Months from {start}")

    if len(history):
        top = subject.risk_ceiling(max(history.high.max(), base_rate)) if pd.notna(base_rate) else 1
        y = scale((-0.05 * top, 1.15 * top), bands[name])
        picture.line([60, width], y(base_rate), MUTED, **_DASHED)
        picture.line(x(history.months), y(history.value), VERMILION, 1.8)
        for row, label in zip(
            history.itertuples(), subject.spaced(history.months, history.index == scan, room), strict=True
        ):
            picture.line(x(row.months), y([row.low, row.high]), VERMILION, 4, opacity=0.25)
            picture.dot(x(row.months), y(row.value), 3, VERMILION)
            picture.text(
                x(row.months), y(row.high) - 5, percent(row.value).replace("under ", "<") * int(label), **_STRONG
            )
    for row in person.scans.itertuples():
        failed = {"fill": VERMILION, "text_decoration": "line-through"} if row.fault else {}
        picture.text(x(row.months), np.mean(bands["Scan"]) + 3.5, str(row.Index), **_STRONG | failed)
    for row in diagnoses.itertuples():
        picture.dot(x(row.months), bands["Diagnosis"][0] - 7, 3.5, row.colour)
        picture.text(x(row.months), bands["Diagnosis"][0] - 13, row.diagnosis[:12] * row.new, font_size=9)
    for measure in measures:
        known, (low, high) = visits.dropna(subset=measure), bands[subject.MEASURES[measure][0]]
        y = scale(subject.measure_limits(known[measure], measure), (low, high + 9))
        picture.line(x(known.months), y(known[measure]), ACCENT)
        labelled = subject.spaced(known.months, known.index == known.index[-1], room)
        for month, value, label in zip(known.months, known[measure], labelled, strict=True):
            picture.dot(x(month), y(value), 2, ACCENT)
            picture.text(x(month), y(value) - 4, f"{value:z.0f}" * int(label), font_size=9)
    return picture.svg()


def brain_picture(person: Assessment, regions: pd.DataFrame, connections: pd.DataFrame) -> str:
    """Numbered regions and their connections, in the left, top and right views."""
    picture = Picture(subject.titled(person, "What moves the score"), _PAGE, 178, person.marked)
    slots = [Slot("left", -215, 0), Slot("top", 0, 0), Slot("right", 215, 0)]
    x, y = scale((0, 1), (_PAGE / 2, _PAGE / 2 + 0.88)), scale((0, 1), (98, 97.12))
    for slot in slots:
        silhouette, folds = (slot.place(part).T for part in vars(outline(slot.drawing)).values())
        picture.line(x(silhouette[0]), y(silhouette[1]), theme.BRAIN_OUTLINE, fill=WASH)
        picture.line(x(folds[0]), y(folds[1]), theme.BRAIN_FOLDS, 0.7)
        ends = subject_reasons.connection_ends(connections, person.run.atlas, slot)
        shares = subject_reasons.relative_size(connections.contribution)
        for points, share, contribution in zip(ends, shares, connections.contribution, strict=True):
            colour, style = subject_reasons.direction_colour(contribution), _DASHED if contribution < 0 else {}
            picture.line(x(points[:, 0]), y(points[:, 1]), colour, 0.8 + 2 * share, opacity=0.75, **style)
        for point in ends[~np.isnan(ends).any(axis=(1, 2))].reshape(-1, 2):
            picture.dot(x(point[0]), y(point[1]), 1.8, INK)
    for across, side in ((-290, "L"), (-62, "L"), (62, "R"), (290, "R")):
        picture.text(x(across), y(72), side, font_weight=600)
    ranked = regions.assign(rank=np.arange(len(regions)) + 1, share=subject_reasons.relative_size(regions.contribution))
    for dot in in_slots(ranked[::-1], slots).itertuples():
        colour = subject_reasons.direction_colour(dot.contribution)
        picture.dot(x(dot.across), y(dot.up), 3 + 5 * dot.share**0.5, colour)
        picture.text(x(dot.across), y(dot.up) + 3, str(dot.rank), fill=WASH, font_size=8.5, font_weight=600)
    return picture.svg()


def peers_picture(person: Assessment, peers: pd.DataFrame) -> str:
    """A row a network: its connectivity, its centile, and its change over the peers' usual change."""
    pitch = min(19, 150 / len(peers))
    marked = person.marked if peers.centile.notna().any() else person.simulated
    bottom = 38 + pitch * len(peers)
    picture = Picture(subject.titled(person, "Network connectivity"), _PAGE, int(bottom) + 16, marked)
    reach = 1.15 * np.nanmax([0.05, *peers[["change", "change_low", "change_high"]].abs().max()])
    centile, change = scale((0, 100), (190, 400)), scale((-reach, reach), (460, 665))
    picture.text(155, 32, "Mean r")
    if peers.centile.notna().any():
        picture.text(295, 32, "Centile among peers")
        for band in (subject_reasons.UNUSUAL, (25, 75)):
            picture.box(centile(band), (38, bottom), FAINT, opacity=0.18)
        for tick in (5, 25, 50, 75, 95):
            picture.text(centile(tick), bottom + 12, str(tick))
    if peers.change.notna().any():
        picture.text(change(0), 32, f"Change since scan {person.peers.scan.min()}")
        picture.line(change(0), [38, bottom], FAINT)
        picture.text(
            change(0), bottom + 12, "Grey holds 95% of the peers' changes" * int(peers.change_low.notna().any())
        )
    for place, (_, row) in enumerate(peers.iterrows()):
        y = 38 + pitch * (place + 0.5)
        picture.text(0, y + 3.5, theme.network_name(row.network)[:24], "start", fill=INK)
        picture.text(155, y + 3.5, f"{row.r:z.2f}" if pd.notna(row.r) else "missing", fill=INK)
        if pd.notna(row.centile):
            picture.dot(centile(row.centile), y, 4, subject_reasons.centile_colour(row.centile))
            picture.text(centile(row.centile) + 7, y + 3.5, words.ordinal(row.centile), "start", fill=INK)
        if pd.notna(row.change + row.change_low):
            picture.box(change([row.change_low, row.change_high]), (y - 5, y + 5), FAINT, opacity=0.3)
        if pd.notna(row.change):
            picture.dot(change(row.change), y, 4, subject_reasons.change_colour(row))
            picture.text(change(row.change) + 7, y + 3.5, f"{row.change:+z.2f}".replace("-", "−"), "start", fill=INK)
    return picture.svg()


def manifold_picture(placement: Placement) -> str:
    """The person on the first component, under each stage's held-out Gaussian."""
    stages, at = placement.run.table("stages").query("sd > 0"), placement.scan.pc1
    picture = Picture("Place on the manifold", _PAGE, 104, placement.marked)
    grid = np.linspace(
        min([*stages["mean"] - 3 * stages.sd, at - 0.5]), max([*stages["mean"] + 3 * stages.sd, at + 0.5]), 90
    )
    x, y = scale((grid[0], grid[-1]), (20, _PAGE - 20)), scale((0, 1), (86, 34))
    colours = theme.stage_colours(stages.stage.tolist())
    for stage, mean, sd in stages[["stage", "mean", "sd"]].to_numpy():
        height = stages.sd.min() / sd
        picture.line(x(grid), y(height * np.exp(-(((grid - mean) / sd) ** 2) / 2)), colours[stage], 1.6)
        picture.text(x(mean), y(height) - 4, stage[:20], **_STRONG)
    picture.line(x(grid[[0, -1]]), 86, FAINT)
    picture.line(x(at), [40, 86], INK, 1.2, **_DASHED)
    picture.dot(x(at), 86, 4, INK)
    picture.text(x(at), 101, f"This person, PC1 {at:z.2f}".replace("-", "−"), **_STRONG)
    return picture.svg()
