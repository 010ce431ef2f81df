"""The parts of the Subject page, each for one person at one scan."""

import re

import pandas as pd
import streamlit as st

from brainviz.figures import subject_reasons
from brainviz.figures.subject import risk_over_years, timeline, titled
from brainviz.figures.theme import network_name
from brainviz.person import words
from brainviz.person.assessment import NEEDS_SCANS, Assessment
from brainviz.person.provenance import model_facts
from brainviz.person.quality import LIKENESS, quality_checks, quality_tile
from brainviz.prediction import SIMULATED_RUN
from brainviz.ui.charts import Source, chart, download, number, pixels, rest_of_screen, show_table
from brainviz.ui.frame import DISCLAIMER, link
from brainviz.ui.people import ask_for_folder, go_to_scan, scan_finder, with_scans
from brainviz.ui.subject_structure import placed
from brainviz.ui.text import Fact, aside, caution, facts, note, problem, say

_EFFECT = number("Effect", "%+.2f", "In log odds. A positive effect raises the score.")
_PANEL = pixels(330)
#: The letters in a line of the headline, on a laptop.
_LINE = 145


def report_button(person: Assessment, scan: int) -> None:
    placement, finder = placed(person), scan_finder()

    def build() -> str:
        from brainviz.person.report import report_html

        return report_html(person if person.connectomes else finder.search(person) or person, placement, scan)

    name = re.sub(r"[^\w-]+", "-", person.subject).strip("-")
    with st.container(horizontal=True, horizontal_alignment="right"):
        st.download_button(
            "Report",
            build,
            f"report-{name}.html",
            "text/html",
            on_click="ignore",
            type="primary",
            icon=":material/print:",
        )


def answer(person: Assessment, scan: int) -> None:
    """The first screen. A scan with no risk to draw shows its connectome instead."""
    withheld, warnings, headline = (
        person.scans.withheld[scan],
        words.cautions(person, scan),
        words.headline(person, scan),
    )
    (caution if withheld else note)(headline)
    if withheld == SIMULATED_RUN:
        link("train", "Train on your own cohort", "model_training")
    if withheld == NEEDS_SCANS:
        ask_for_folder(person, "Scoring it needs")
    caution(" ".join(warnings))
    facts(Fact(*tile) for tile in [*words.risk_tiles(person, scan), quality_tile(person, scan)])
    height = rest_of_screen(375 + 20 * (len(headline) // _LINE) + 48 * bool(warnings or withheld), least=330)
    place, curve = st.container(), not person.curve(scan).empty
    if curve or person.connectomes:
        left, place = place.columns((2, 3), gap="medium")
        with left:
            if curve:
                chart(risk_over_years(person, scan), _source(person), "risk", height)
            else:
                _connectome(person, scan, height)
    with place:
        source = _source(person) if person.scans.timesteps.any() else _own(person)
        clicked = chart(timeline(person, scan), source, "timeline", height, clickable=True)
    aside(f"{words.who(person, scan)}. {words.basis(person, scan)} {DISCLAIMER}")
    if clicked:
        go_to_scan(clicked)


def regions(person: Assessment, scan: int) -> None:
    rows = person.regions_at(scan)
    if rows.empty:
        say("This scan has no score to explain.")
        return
    left, right = st.columns((3, 2), gap="medium")
    with left:
        figure = subject_reasons.region_brain(rows, titled(person, f"Regions that move the score at scan {scan}"))
        chart(figure, _source(person), "reasons", _PANEL)
    with right:
        columns = {"rank": number("", "%d"), "name": "Region", "contribution": _EFFECT}
        show_table(rows.assign(rank=rows.index + 1), columns, row_height=28)
    _foot(words.reasons(person), rows, person, "subject-regions")


def connections(person: Assessment, scan: int) -> None:
    if person.scans.withheld[scan]:
        say("This scan has no score to explain.")
        return
    if person.run.manifest.settings.preset == "paper":
        say("The paper's model reads each region's signal, so its score has no part for each connection.")
        return
    if (found := _with_scans(person)) is None:
        return
    rows = found.connections_at(scan)
    title = titled(person, f"Connections that move the score at scan {scan}")
    chart(subject_reasons.connection_brain(rows, person.run.atlas, title), _source(person), "connections", _PANEL)
    usual = number("Usual r", help="The mean of the training scans.")
    columns = {"name_a": "Between", "name_b": "And", "r": number("r in this scan"), "usual_r": usual}
    show_table(rows, columns | {"contribution": _EFFECT}, row_height=28, height=318)
    meaning = "The model reads each connection in the light of the others, so an effect need not follow the plain r."
    _foot(f"{words.reasons(person)} {meaning}", rows, person, "subject-connections")


def peers(person: Assessment, scan: int) -> None:
    rows, meaning = person.peers_at(scan), words.peer_group(person, scan)
    if rows.empty:
        say(meaning)
        return
    left, right = st.columns(2, gap="medium")
    height = pixels(max(330, 100 + 22 * len(rows)))
    with left:
        if rows.centile.notna().any():
            figure = subject_reasons.centile_dots(rows, titled(person, f"Network connectivity at scan {scan}"))
            chart(figure, _source(person), "centiles", height)
            meaning += " The bands hold half and nine tenths of them."
        else:
            show_table(
                rows.assign(network=rows.network.map(network_name)), {"network": "Network", "r": number("Mean r")}
            )
    with right:
        if rows.change.notna().any():
            title = titled(person, f"Change since scan {person.peers.scan.min()}")
            source = _source(person) if rows.centile.notna().any() else _own(person)
            chart(subject_reasons.change_dots(rows, title), source, "changes", height)
            meaning += " A grey bar holds 95% of their changes from first scan to last." * int(
                rows.change_low.notna().any()
            )
        else:
            say("This is their first usable scan, so there is no change to show.")
    _foot(meaning, person.peers, person, "subject-networks")


def quality(person: Assessment, scan: int) -> None:
    problem(person.scans.fault[scan])
    beside = person.connectomes and not person.curve(scan).empty
    left, right = st.columns((3, 2), gap="medium") if beside else (st.container(), None)
    with left:
        columns = {"check": "Check", "value": "This scan", "usual": "Usual range", "verdict": "Verdict"}
        show_table(quality_checks(person, scan), columns)
        _foot(LIKENESS, person.scans.reset_index(), person, "subject-scans")
    if right:
        with right:
            _connectome(person, scan, _PANEL)


def model(person: Assessment, scan: int) -> None:
    for heading, text in model_facts(person, scan).items():
        say(f"{heading}: {text}")
    link("model_card", "Model card", "description")


def _connectome(person: Assessment, scan: int, height: str) -> None:
    figure = subject_reasons.connectome_matrix(person.connectomes[scan], person.run.atlas, f"Scan {scan}'s connectome")
    chart(figure, _own(person), "connectome", height)


def _own(person: Assessment) -> Source:
    """For a figure that shows the person's own data and nothing of the run."""
    return Source(person.run.path.name, person.simulated)


def _source(person: Assessment) -> Source:
    return Source(f"{person.run.path.name}{'-demonstration' * person.demonstration}", person.marked)


def _foot(meaning: str, table: pd.DataFrame, person: Assessment, name: str) -> None:
    aside(meaning)
    download(table.assign(demonstration=1) if person.demonstration else table, _source(person), name)


def _with_scans(person: Assessment) -> Assessment | None:
    if person.connectomes:
        return person
    if (found := with_scans(person)) is None:
        ask_for_folder(person, "Connections need")
    return found
