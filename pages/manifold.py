"""The manifold of structural connectomes, with new people projected onto it."""

import streamlit as st

from brainviz.figures.manifold import colour_choices, manifold_map
from brainviz.figures.manifold_stages import landing_matrix, variance_bars
from brainviz.figures.performance import model_comparison
from brainviz.ui import controls, findings, manifold_findings
from brainviz.ui.charts import chart, download, number, pixels, rest_of_screen, show_table
from brainviz.ui.frame import begin, page_file
from brainviz.ui.manifold_person import find_scan, scan_details
from brainviz.ui.manifold_scans import scans_of
from brainviz.ui.projection import add_people, latest_result, results_table
from brainviz.ui.text import aside, caution, facts, left_out, note, say

run = begin("Stages on the manifold", "manifold")
coordinates, stage_table, metrics = scans_of(run), run.table("stages"), run.table("metrics")
landing, variance = run.table("landing"), run.table("variance")
stages, default = list(stage_table["stage"]), run.manifest.settings.preset == "default"

figure, side = st.columns((2.3, 1), gap="medium")
with side:
    search = st.container()
    st.subheader("Place new people", anchor=False)
    new = add_people(run)
    if new is not None:
        latest_result(run, new)
    else:
        note(f"{manifold_findings.order_of_stages(stage_table)} {manifold_findings.agreement(landing)}".strip())
        aside(findings.headline(metrics, "gin_gat", run.manifest.classes))
with search:
    found = find_scan(coordinates, new)
with figure:
    if coordinates.empty:
        left_out("their positions. New people can still be placed")
    with st.container(horizontal=True, vertical_alignment="center"):
        choices = colour_choices(coordinates)
        colour = controls.choice("Colour by", choices, f"colour-{'-'.join(choices)}", label_visibility="collapsed")
        several = any(scans["participant_id"].duplicated().any() for scans in (coordinates, new) if scans is not None)
        paths = several and controls.switch(
            "Paths", "paths", on=True, help="An arrow leads from each scan to that person's next."
        )
        training = not coordinates.empty and controls.switch(
            "The paper's picture", "paper-picture", help="Positions from a model that trained on these very people."
        )
    if training:
        caution(
            f"{manifold_findings.TRAINING_PICTURE} New people belong with the held-out positions, and are left out."
        )
    gaussians = stage_table if coordinates.empty else None
    picture = manifold_map(coordinates, stages, new, training=training, colour=colour, paths=paths, gaussians=gaussians)
    clicked = chart(
        picture, run, "manifold", rest_of_screen(240 if training or coordinates.empty else 180), clickable=True
    )
    aside(
        f"{'Click a scan for its details. ' * (new is not None or len(coordinates) > 0)}"
        f"The model learned only {stages[0]} against {stages[-1]}"
        f"{'' if training else ', and never saw the scan that it places'}. Each curve is a diagnosis's Gaussian, with "
        f"its ±1 SD band. {'' if new is None else 'Stars are new, and hollow if they get no stage.'}"
    )

if new is not None:
    st.header("New people", anchor=False)
    results_table(run, new)

st.header("How far a stage can be trusted", anchor=False)
left, right = st.columns((1.15, 1), gap="medium")
with left:
    chart(landing_matrix(landing), run, "landing", pixels(110 + 70 * landing["diagnosis"].nunique()))
    aside("Each row's stages add up to 100%. The ±1 SD bands overlap, so a scan can lie in several, or in none.")
with right:
    say(manifold_findings.agreement(landing))
    columns = {"stage": "Stage", "people": "People", "mean": number("Mean PC1"), "sd": number("SD")}
    show_table(stage_table, columns | {"trained": st.column_config.CheckboxColumn("Trained on")})
    aside(
        "A scan gets the stage whose Gaussian is highest at its PC1, as if all stages were equally common."
        + f" For this the stages share one pooled SD, {stage_table['spread'].iloc[0]:.2f}." * default
    )
    with st.container(horizontal=True, gap="xsmall"):
        if len(coordinates):
            download(coordinates, run, "coordinates", "Positions")
        download(stage_table, run, "stages", "Gaussians")
        download(landing, run, "landing", "Who lands where")

st.header("How well it separates the end stages", anchor=False)
facts(findings.metric_facts(metrics, "gin_gat"))
note(findings.verdict(metrics, "gin_gat"))
left, right = st.columns((1.15, 1), gap="medium")
with left:
    if len(metrics):
        chart(model_comparison(metrics, "auc", "gin_gat"), run, "models", pixels(310))
    aside("Further right tells the end stages apart better. Where intervals overlap widely, no model is shown to win.")
    download(metrics, run, "metrics", "Download metrics")
with right:
    shares = {"The axes drawn": variance["share"], "The graph embedding alone": variance["embedding_share"]}
    chart(variance_bars("Variance explained", shares), run, "variance", pixels(310))
    aside(
        f"By the paper's measure, {manifold_findings.dimensions(variance)}."
        + " The drawn PC1 leads by construction, which is no evidence that the disease has one dimension." * default
    )
    download(variance, run, "variance", "Download variance")
with st.container(horizontal=True):
    st.page_link(page_file("manifold_anatomy"), label="The regions behind the stages", icon=":material/explore:")
    st.page_link(page_file("manifold_comparison"), label="Could this be chance?", icon=":material/fact_check:")

if (place := found if clicked is None else clicked) is not None:
    if place < len(coordinates):
        scan_details(run, coordinates, place)
    elif new is not None and place < len(coordinates) + len(new):
        scan_details(run, new, place - len(coordinates))
