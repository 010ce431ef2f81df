"""Two runs on two cohorts: each tested on the other's people, and their biomarkers side by side."""

import streamlit as st

from brainviz.figures.replication import importance_scatter, null_histogram, transfer
from brainviz.figures.theme import p_text, r_text
from brainviz.ui import controls, verdicts
from brainviz.ui.charts import chart, download, pixels, rest_of_screen
from brainviz.ui.frame import begin
from brainviz.ui.overview import run_notes
from brainviz.ui.text import Fact, aside, caution, facts, note, say

run = begin("Does it replicate?", "replication")
tables = {name: run.table(name) for name in ("metrics", "agreement", "null", "importance")}
with controls.toolbar():
    step = controls.one_timestep(sorted(tables["agreement"]["timesteps"].unique()), "replication")
    metrics, agreement, null, importance = (table[table["timesteps"] == step] for table in tables.values())
    metric = controls.metric()
    facts(Fact(f"Agreement of {row.of}", r_text(row.r), p_text(row.p)) for row in agreement.itertuples())
note(verdicts.replicated(metrics, agreement))

height = rest_of_screen(285)
left, right = st.columns(2, gap="medium")
with left:
    if metrics.empty:
        caution("Both cohorts have too few events to score at this timestep. Choose an earlier one.")
    else:
        chart(transfer(metrics, metric), run, "transfer", height)
        aside("A blue dot well left of its grey one is performance lost on new people.")
    download(tables["metrics"], run, "metrics", "Download metrics")
with right:
    chart(importance_scatter(importance, run.atlas.regions, run.manifest.model["cohorts"]), run, "importance", height)
    aside("Regions near the diagonal count alike in both runs. Colours are networks.")
    download(tables["importance"], run, "importance", "Download importance")

st.header("More agreement than chance?", anchor=False)
say(
    "Grey is the correlation after shuffling one run's regions, and the dashed line is the real one. Edges share "
    "regions, so they are shuffled by region too. Regions are compared by importance, and edges by t."
)
for column, (_, observed) in zip(st.columns(2, gap="medium"), agreement.iterrows(), strict=True):
    with column:
        chart(null_histogram(null[null["of"] == observed["of"]], observed), run, f"null-{observed['of']}", pixels(320))
with st.container(horizontal=True):
    download(tables["agreement"], run, "agreement", "Download correlations")
    download(tables["null"], run, "null", "Download histograms")
run_notes(run)
