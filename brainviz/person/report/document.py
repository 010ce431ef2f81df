"""Filling in the report's template, and saving it."""

from datetime import date
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from brainviz.figures import theme
from brainviz.outputs import Output
from brainviz.person import words
from brainviz.person.assessment import Assessment
from brainviz.person.placement import Placement
from brainviz.person.provenance import manifold_facts, model_facts
from brainviz.person.quality import LIKENESS, quality_checks, quality_tile
from brainviz.person.report import pictures

REPORT = Output("a subject's report", b"<!doctype html>\n<!-- brainviz subject report -->")
_ROWS, _NETWORKS = 7, 12


def report_html(person: Assessment | None, placement: Placement | None = None, scan: int | None = None) -> str:
    """The report of an assessment at ``scan`` (by default its latest), of a placement, or of both."""
    about = [part for part in (person, placement) if part]
    context = {
        "subject": about[0].subject,
        "mark": _mark(about),
        "written": f"{date.today():%d %b %Y}".lstrip("0"),
        "theme": theme,
        "person": person and _person(person, scan or person.latest),
        "placement": placement,
        "manifold": placement and pictures.manifold_picture(placement),
        "facts": (model_facts(person, scan or person.latest) if person else {})
        | (manifold_facts(placement) if placement else {}),
    }
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("report.html").render(context)


def write_report(out: Path | str, person: Assessment | None, placement: Placement | None = None) -> None:
    """Save `report_html` whole or not at all, for its owner alone. It replaces only an earlier report."""
    REPORT.write(out, report_html(person, placement))


def _mark(about: list[Assessment | Placement]) -> str:
    if any(part.simulated for part in about):
        return theme.SIMULATED_MARK
    return "Model from simulated data" if any(part.marked for part in about) else ""


def _person(person: Assessment, scan: int) -> dict[str, object]:
    regions, connections = person.regions_at(scan).head(_ROWS), person.connections_at(scan).head(_ROWS)
    peers, risk = person.peers_at(scan), pictures.risk_picture(person, scan)
    if not risk and person.connectomes:
        risk = pictures.connectome_picture(person, scan)
    shown = _most_unusual(peers)
    omitted = f" These are the {len(shown)} most unusual of {len(peers)} networks." * (len(shown) < len(peers))
    return {
        "who": words.who(person, scan),
        "withheld": person.scans.withheld[scan],
        "headline": words.headline(person, scan),
        "tiles": [*words.risk_tiles(person, scan), quality_tile(person, scan)],
        "cautions": words.cautions(person, scan),
        "basis": words.basis(person, scan),
        "beside": risk,
        "timeline": pictures.timeline_picture(person, scan, wide=not risk),
        "brain": pictures.brain_picture(person, regions, connections) if len(regions) else "",
        "regions": regions.to_dict("records"),
        "connections": connections.to_dict("records"),
        "reasons": words.reasons(person),
        "peers": pictures.peers_picture(person, shown) if len(shown) else "",
        "peer_group": words.peer_group(person, scan) + omitted,
        "checks": quality_checks(person, scan).to_dict("records"),
        "fault": person.scans.fault[scan],
        "likeness": LIKENESS,
    }


def _most_unusual(peers: pd.DataFrame) -> pd.DataFrame:
    return peers.loc[(peers.centile - 50).abs().fillna(0).nlargest(_NETWORKS).index].sort_index()
