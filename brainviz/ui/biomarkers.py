"""The region, connection and network views, for everyone or for each sex, with what a click on them opens."""

from typing import Any

import pandas as pd
import streamlit as st

from brainviz.figures import selection
from brainviz.figures.edges import edge_brains
from brainviz.figures.networks import network_matrices
from brainviz.figures.panels import GROUP_NAMES, INTERACTION, Panel, make_panels
from brainviz.figures.regions import region_brains, region_heatmap
from brainviz.figures.replication import stability_curve
from brainviz.figures.theme import network_name
from brainviz.runs.run import Run
from brainviz.ui import controls, findings
from brainviz.ui.charts import chart, download, number, pixels, rest_of_screen, show_table, table_button
from brainviz.ui.text import Fact, aside, caution, facts, note, say

HOW_TO_READ = {
    "Regions": "Darker regions count for more in that timestep's model. A cell gives the rank, and is blank outside "
    "the top.",
    "Connections": "Thicker lines differ more. A line within a network takes its colour, and one between networks is "
    "grey. Click a line for its details.",
    "Networks": "Darker cells hold edges that differ more, and a blank cell has no significant edge. Click a cell to "
    "list its edges.",
}
_TESTED = {"default": "Tangent-space connectivity", "paper": "The edge, weighted by its learned importance,"}
_CAVEAT_PIXELS = 45


def panels_of(run: Run, groups: tuple[str, ...] = ("all",)) -> list[Panel]:
    return make_panels(run.table("timesteps"), run.table("regions"), groups)


def pick_panels(panels: list[Panel], name: str = "biomarkers", start_with_all: bool = True) -> list[Panel]:
    steps = controls.some_timesteps(sorted({panel.timesteps for panel in panels}), name, start_with_all)
    return [panel for panel in panels if panel.timesteps in steps]


def regions_view(run: Run, panels: list[Panel], bar: Any, above: int) -> None:
    """``bar`` takes the view's controls, and ``above`` is the height in pixels of the page down to its figures."""
    with bar:
        top = controls.top_regions_count(len(run.atlas))
        regions = selection.top_regions(run.table("regions"), run.atlas.regions, panels, top)
        table_button(regions[regions["in_top"]].drop(columns="in_top"), run, "regions")
    height = _caveat(f"{findings.skipped(panels)} {findings.ranking_caveat(panels)}".strip(), above)
    if regions.empty:
        return
    if len(panels) == 3 or len(panels) > 6:
        chart(region_brains(regions, panels), run, "region-brains", height)
        chart(region_heatmap(regions, panels), run, "region-ranks", height)
        return
    left, right = st.columns((1.08, 1), gap="medium")
    with left:
        chart(region_heatmap(regions, panels), run, "region-ranks", height)
    with right:
        chart(region_brains(regions, panels), run, "region-brains", height)


def edges_view(run: Run, panels: list[Panel], bar: Any, above: int, play: bool = False) -> None:
    with bar:
        top, fdr = controls.top_edges_count(), controls.fdr_level()
        significant = selection.significant_edges(_edges(run, panels), run.atlas.regions, panels, fdr)
        drawn = selection.top_edges(significant, top)
        table_button(drawn, run, "edges")
    height = _caveat(findings.skipped(panels) or _none_significant(significant, fdr), above)
    classes = run.manifest.classes
    title = f"Strongest edges, {classes[1]} against {classes[0]} (FDR < {fdr:g})"
    figure = edge_brains(significant, run.atlas, panels, classes, top=top, title=title, play=play)
    clicked = chart(figure, run, "edges", height, clickable=True)
    if len(drawn):
        _edge_table(drawn, run, where=True)
    if clicked in significant.index:
        _edge_details(run, significant.loc[clicked], panels)


def networks_view(run: Run, panels: list[Panel], bar: Any, above: int) -> None:
    networks = list(run.atlas.networks)
    if not networks:
        note(
            "This run's atlas assigns no region to a network. Add a network column to the cohort's regions.tsv and "
            "train again, or see single connections on the Connections page."
        )
        return
    with bar:
        fdr = controls.fdr_level()
        edges = selection.significant_edges(_edges(run, panels), run.atlas.regions, panels, fdr)
        scope = "significant"
        if controls.switch("Top only", "top-only", help="As in the paper: only the top edges."):
            top = controls.top_edges_count()
            edges, scope = selection.top_edges(edges, top), f"the top {top} significant"
        cells = selection.network_means(edges, networks)
        table_button(cells, run, "networks")
    height = _caveat(findings.skipped(panels) or _none_significant(edges, fdr), above + 22)
    classes = run.manifest.classes
    title = f"Mean |t| of {scope} edges, {classes[1]} against {classes[0]} (FDR < {fdr:g})"
    clicked = chart(network_matrices(cells, networks, panels, title), run, "networks", height, clickable=True)
    aside(" · ".join(f"{network} {network_name(network)}" for network in networks if network_name(network) != network))
    if clicked in cells.index:
        _cell_details(run, cells.loc[clicked], edges, panels)


VIEWS = {"Regions": regions_view, "Connections": edges_view, "Networks": networks_view}


def stability_section(run: Run, of: str, top: int) -> None:
    """How much of the ``top`` regions or edges two disjoint halves of the cohort share."""
    st.header(f"Would other people give the same {of}?", anchor=False)
    stability = run.table("stability")
    rows = stability[stability["of"] == of]
    if rows.empty:
        say("This cohort is too small to split in two, so the stability of its lists is unknown.")
        return
    marked = rows[rows["top"] <= top].iloc[-1]
    left, right = st.columns((2, 1), gap="medium")
    with left:
        chart(stability_curve(rows, marked["top"]), run, "stability", pixels(340))
    with right:
        chance = f"{marked['chance']:.2g} by chance"
        facts([Fact(f"Top {of} in both halves", f"{marked['shared']} of {marked['top']}", chance)])
        say(
            "The cohort was split into two halves that share nobody, and each was analysed alone. The nearer the "
            "curve is to identical lists, the more the ranking can be trusted. Half a cohort is noisier than the whole."
        )
        download(rows, run, "stability")


@st.dialog("Connection", width="large")
def _edge_details(run: Run, edge: pd.Series, panels: list[Panel]) -> None:
    panel = _panel_of(edge, panels)
    left, right = st.columns((1.1, 1), gap="medium")
    with left:
        facts([Fact(network_name(edge[f"network_{e}"]), edge[f"name_{e}"], edge[f"atlas_label_{e}"]) for e in "ab"])
        note(_edge_sentence(run, edge, panel))
    history = selection.edge_history(_edges(run, panels), run.atlas.regions, edge, {panel.group for panel in panels})
    with right:
        _small_brain(run, panel.rows(history), panel, "edge")
    aside("The same connection at each timestep. A row is missing where it was far from significant.")
    _edge_table(history, run, where=True, ends=False, height=250 if len(history) > 6 else "auto")


@st.dialog("Edges in this cell", width="large")
def _cell_details(run: Run, cell: pd.Series, edges: pd.DataFrame, panels: list[Panel]) -> None:
    panel = _panel_of(cell, panels)
    inside = selection.edges_between(panel.rows(edges), cell["network_a"], cell["network_b"])
    first, second = network_name(cell["network_a"]), network_name(cell["network_b"])
    left, right = st.columns((1.1, 1), gap="medium")
    with left:
        facts([Fact(panel.title(), f"Within {first}" if first == second else f"{first} and {second}")])
        facts([Fact("Edges", f"{len(inside):,}"), Fact("Mean |t|", f"{cell['mean_abs_t']:.1f}")])
        say("The strongest come first.")
        download(inside, run, "cell-edges")
    with right:
        _small_brain(run, inside, panel, "cell")
    _edge_table(inside, run, where=False, height=250 if len(inside) > 6 else "auto")


def _small_brain(run: Run, edges: pd.DataFrame, panel: Panel, name: str) -> None:
    figure = edge_brains(
        edges, run.atlas, [panel], run.manifest.classes, top=len(edges), title=panel.title(), inset=True
    )
    chart(figure, run, name, pixels(260))


def _edge_table(edges: pd.DataFrame, run: Run, where: bool, ends: bool = True, **options: Any) -> None:
    columns: dict[str, Any] = {"group": "Group", "timesteps": "Timestep"} if where else {}
    columns["rank"] = "Rank"
    if ends:
        columns |= {"name_a": "Region", "name_b": "Connected to"}
    columns |= {"t": number("t", "%.1f"), "q": number("q", "%.1e")}
    columns |= {f"r_{label}": number(f"Mean r, {name}") for label, name in enumerate(run.manifest.classes)}
    show_table(edges.assign(group=edges["group"].replace(GROUP_NAMES)), columns, **options)


def _panel_of(row: pd.Series, panels: list[Panel]) -> Panel:
    return next(panel for panel in panels if (panel.timesteps, panel.group) == (row["timesteps"], row["group"]))


def _edges(run: Run, panels: list[Panel]) -> pd.DataFrame:
    tables = [run.table("edges")]
    if any(panel.group == INTERACTION for panel in panels):
        tables.append(run.table("sex_differences").assign(group=INTERACTION))
    return pd.concat(tables, ignore_index=True)


def _edge_sentence(run: Run, edge: pd.Series, panel: Panel) -> str:
    classes, side = run.manifest.classes, "higher" if edge["t"] > 0 else "lower"
    test = f"(t = {edge['t']:.1f}, q = {edge['q']:.2g}, {panel.people:,} people)"
    if panel.group == INTERACTION:
        return f"The difference of {classes[1]} minus {classes[0]} is {side} in females than in males {test}."
    return (
        f"{_TESTED[run.manifest.settings.preset]} is {side} in {classes[1]} than in {classes[0]} {test}. "
        f"The plain correlation averages {edge['r_1']:.2f} against {edge['r_0']:.2f}."
    )


def _caveat(text: str, above: int) -> str:
    """Show a caveat, if there is one, and return the height that is left for the figure."""
    caution(text)
    return rest_of_screen(above + _CAVEAT_PIXELS * bool(text))


def _none_significant(edges: pd.DataFrame, fdr: float) -> str:
    return "" if len(edges) else f"No connection differs significantly between the groups at an FDR of {fdr:g}."
