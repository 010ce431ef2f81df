"""The manifold of structural connectomes, with new people projected onto it."""

import streamlit as st

from brainviz.figures.manifold import manifold_map
from brainviz.figures.performance import model_comparison
from brainviz.ui import findings
from brainviz.ui.charts import chart, download, number, pixels, rest_of_screen, show_table
from brainviz.ui.frame import begin
from brainviz.ui.projection import add_people, latest_result, results_table
from brainviz.ui.text import aside, caution, facts, note, say

run = begin("Stages on the manifold", "manifold")
coordinates, stage_table, metrics = run.table("coordinates"), run.table("stages"), run.table("metrics")
stages = list(stage_table["stage"])
say(
    f"Each point is a structural scan. A held-out position comes from a model that never saw it, and learned only "
    f"{stages[0]} against {stages[-1]}. The bars show each stage's mean ± SD."
)

figure, side = st.columns((2.3, 1), gap="medium")
with side:
    st.subheader("Place a new person", anchor=False)
    new = add_people(run)
    if new is not None:
        latest_result(new)
    training = st.toggle("The paper's picture", help="Positions from one model that was trained on these very people.")
    if training:
        caution(
            "This model has seen both end stages, so it would pull them apart even with shuffled labels. "
            "New people belong with the held-out positions, and are not drawn here."
        )
    aside(findings.headline(metrics, "gin_gat", run.manifest.classes))
with figure:
    chart(manifold_map(coordinates, stages, new, training=training), run, "manifold", rest_of_screen(150))

if new is not None:
    st.header("New people", anchor=False)
    results_table(run, new, stages)

st.header("How well it separates the end stages", anchor=False)
facts(findings.metric_facts(metrics, "gin_gat"))
note(findings.verdict(metrics, "gin_gat"))
left, right = st.columns((1.4, 1), gap="medium")
with left:
    chart(model_comparison(metrics, "auc", "gin_gat"), run, "models", pixels(280))
with right:
    columns = {"stage": "Stage", "people": "People", "mean": number("Mean PC1"), "sd": number("SD")}
    show_table(stage_table, columns | {"trained": st.column_config.CheckboxColumn("Trained on")})
    with st.container(horizontal=True):
        download(coordinates, run, "coordinates", "Download positions")
        download(metrics, run, "metrics", "Download metrics")
