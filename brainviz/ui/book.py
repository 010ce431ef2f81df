"""A run's figures and tables as one HTML file, for a colleague who has no brainviz and needs no network."""

from html import escape

import pandas as pd

import brainviz
from brainviz.figures.theme import SIMULATED_MARK
from brainviz.runs import sharing
from brainviz.runs.run import Run
from brainviz.runs.tables import table_to_text
from brainviz.ui import findings
from brainviz.ui.book_figures import CHAPTERS, Plate
from brainviz.ui.frame import DISCLAIMER
from brainviz.ui.kinds import KINDS
from brainviz.ui.standalone import document, marked

_SHOWN_ROWS = 100
_SAVE_FIGURE = '<span class="save"><button data-format="svg">SVG</button><button data-format="png">PNG</button></span>'


def book_html(run: Run, participants: bool = False) -> str:
    """Every figure of a run of any kind, then every table, each of which can be saved from the page.

    Parameters
    ----------
    participants
        By default the book is made from the tables that an export would hold, and like an export is refused if a class
        is tiny. This adds the rest: each person's ID and rows, the figures drawn from those, and the run's notes.
    """
    participants = participants and not run.manifest.exported
    run = run if participants or run.manifest.exported else _shareable(run)
    manifest, shown = run.manifest, {name: run.table(name) for name in _table_names(run)}
    chapters = {heading: plates for heading, make in CHAPTERS[manifest.kind].items() if (plates := list(make(run)))}

    parts = {heading: "".join(map(_figure, plates)) for heading, plates in chapters.items()}
    parts["Tables"] = "".join(_table(name, table, manifest.simulated) for name, table in shown.items())
    if manifest.notes:
        parts["Notes"] = "".join(f"<p>{escape(note)}</p>" for note in manifest.notes)
    title = f"{manifest.cohort}: {KINDS[manifest.kind].name} run"
    contents = "".join(f'<a href="#part-{index}">{heading}</a>' for index, heading in enumerate(parts))
    body = (
        f"<header><h1>{escape(title)}</h1><p>{escape(findings.provenance(manifest))}</p>"
        f"{_cautions(run, participants)}<nav>{contents}</nav></header>"
        + "".join(f'<h2 id="part-{index}">{heading}</h2>{html}' for index, (heading, html) in enumerate(parts.items()))
        + f"<footer>Made by brainviz {brainviz.__version__}. {DISCLAIMER}</footer>"
    )
    data = {
        "suffix": "-simulated" * manifest.simulated,
        "figures": [marked(plate.figure, manifest.simulated) for plates in chapters.values() for plate in plates],
        "tables": {name: table_to_text(table) for name, table in shown.items()},
    }
    return document("book", title, body, data)


def _shareable(run: Run) -> Run:
    sharing.check_classes(run)
    tables = {name: sharing.shared_table(run, name) for name in _table_names(run) if name in sharing.SHARED_TABLES}
    files = {f"{name}.tsv": "" for name in tables}
    return Run(run.path, run.manifest.model_copy(update={"files": files, "notes": []}), tables)


def _table_names(run: Run) -> list[str]:
    return [name.removesuffix(".tsv") for name in run.manifest.files if name.endswith(".tsv")]


def _cautions(run: Run, participants: bool) -> str:
    simulated = (
        f'<p class="caution"><b>{SIMULATED_MARK}.</b> These results show that the methods find the effects that were '
        "planted, and are no evidence about the disease.</p>"
    )
    people = '<p class="caution">This file holds participants\' IDs and rows. Guard it as patient data.</p>'
    nobody = "<p>This file holds no participant's ID or rows.</p>"
    return simulated * run.manifest.simulated + (people if participants else nobody)


def _figure(plate: Plate) -> str:
    return (
        f'<figure><div class="plot" style="height: {plate.figure.layout.height or plate.height}px"></div>'
        f"<figcaption><span>{escape(plate.caption)}</span>{_SAVE_FIGURE}</figcaption></figure>"
    )


def _table(name: str, table: pd.DataFrame, simulated: bool) -> str:
    size = f"{len(table):,} row{'s' * (len(table) != 1)}" + f", the first {_SHOWN_ROWS} shown" * (
        len(table) > _SHOWN_ROWS
    )
    with pd.option_context("display.max_colwidth", None):
        rows = table.head(_SHOWN_ROWS).to_html(index=False, na_rep="", float_format="{:.4g}".format, border=0)
    return (
        f"<details><summary><b>{escape(name)}</b> {size}{f' · {SIMULATED_MARK}' * simulated}"
        f'<button data-table="{escape(name)}">TSV</button></summary><div>{rows}</div></details>'
    )
