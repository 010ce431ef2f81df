"""Everyone's held-out score, and how well the scores separate the classes."""

import streamlit as st

from brainviz.figures.performance import metric_by_timestep, roc_curves
from brainviz.ui import controls, findings
from brainviz.ui.charts import box, chart, download, pixels, rest_of_screen
from brainviz.ui.frame import begin
from brainviz.ui.people import people_list
from brainviz.ui.text import aside, caution, facts, note, say

run = begin("Held-out predictions", "progression")
predictions, metrics, timesteps = run.table("predictions"), run.table("metrics"), run.table("timesteps")
steps = sorted(predictions["timesteps"].unique())
say(findings.score_meaning(run.manifest))

with controls.toolbar():
    step = controls.one_timestep(steps, "predictions")
    scored, measured = predictions[predictions["timesteps"] == step], metrics[metrics["timesteps"] == step]
    if measured.empty:
        caution(findings.withheld_metrics(timesteps[timesteps["timesteps"] == step]))
    else:
        facts(findings.metric_facts(measured, "sde_gnn"))
note(findings.verdict(measured, "sde_gnn", run.table("delong")))

height = rest_of_screen(290)
left, right = st.columns(2, gap="medium")
with left:
    with box("people-list", height):
        people_list(run, scored, step)
    download(predictions, run, "predictions", "Download scores")
with right:
    if measured.empty:
        aside("There is no ROC curve at this timestep. Choose an earlier one.")
    else:
        title = f"ROC and AUC, {len(scored):,} people"
        chart(roc_curves(scored, measured[measured["metric"] == "auc"], "sde_gnn", title), run, "roc", height)
        aside("A curve nearer the top left ranks people better. The diagonal is chance.")

st.header("By timestep, beside the simple models", anchor=False)
say(
    "Every model has the same people and folds. The people can differ from one timestep to the next, so compare "
    f"models within a timestep. An event is a person labelled “{run.manifest.classes[1]}”. Accuracy, sensitivity and "
    "specificity count a score above 0.5 as positive."
)
caution(findings.withheld_metrics(timesteps))
if len(metrics):
    with controls.toolbar():
        metric = controls.metric()
        download(metrics, run, "metrics", "Download metrics")
    chart(metric_by_timestep(metrics, metric, "sde_gnn", steps), run, "metrics", pixels(440 if len(steps) > 1 else 320))
    aside(findings.SIMPLE_MODELS_EXPLAINED)
