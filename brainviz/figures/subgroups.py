"""Who is in a cohort, and how well the model does for each part of it."""

import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.forest import forest
from brainviz.figures.panels import GROUP_NAMES
from brainviz.figures.theme import ACCENT, AMBER, FAINT, GREEN, new_figure


def subgroup_aucs(subgroups: pd.DataFrame) -> go.Figure:
    """One timestep's rows of subgroups.tsv. One that is withheld keeps its row, without a dot."""
    rows = subgroups.assign(
        label=[subgroup_name(row.by, row.subgroup) for row in subgroups.itertuples()],
        value=subgroups["auc"],
        colour=subgroups["by"].map({"sex": ACCENT, "site": GREEN}),
        note=[
            f"{'withheld' if row.withheld else f'{row.auc:.2f}'}  ·  n = {row.people:,}"
            for row in subgroups.itertuples()
        ],
        versus=0.5,
    )
    title = f"By sex and site, timestep {subgroups['timesteps'].iloc[0]}"
    return forest(title, rows, "Held-out AUC, 95% interval", limits=(0, 1))


def subgroup_name(by: str, subgroup: str) -> str:
    return GROUP_NAMES.get(subgroup, subgroup) if by == "sex" else f"Site {subgroup}"


def scan_counts(visits: pd.DataFrame) -> pd.DataFrame:
    """How many ``people`` of each ``sex`` have each number of ``scans``."""
    scans = visits.loc[visits["scanned"] == 1, ["participant_id", "scanned", "sex"]].sort_values("sex")  # blank first
    people = scans.groupby("participant_id").agg(scans=("scanned", "sum"), sex=("sex", "last"))
    return people.groupby(["scans", "sex"]).size().rename("people").reset_index()


def scans_per_person(counts: pd.DataFrame) -> go.Figure:
    """Draw `scan_counts`, stacked by sex."""
    totals = counts.groupby("scans")["people"].sum()
    figure = new_figure(
        "Scans per person",
        xaxis={"title": "Scans", "dtick": 1, "showgrid": False},
        yaxis={"title": "People", "range": (0, 1.15 * totals.max())},
        barmode="stack",
        legend_traceorder="normal",
    )
    for sex, own in counts.groupby("sex"):
        name, colour = GROUP_NAMES.get(str(sex), "Sex unknown"), {"F": ACCENT, "M": AMBER}.get(str(sex), FAINT)
        figure.add_bar(x=own["scans"], y=own["people"], name=name, marker_color=colour, hovertemplate="%{y}")
    return figure.add_scatter(
        x=totals.index,
        y=totals,
        text=totals,
        mode="text",
        textposition="top center",
        showlegend=False,
        hoverinfo="skip",
    )
