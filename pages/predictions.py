"""Everyone's held-out score, and how well the scores separate the classes."""

import streamlit as st

from brainviz.figures.performance import by_model, metric_by_timestep, metric_panels, roc_curves
from brainviz.ui import controls, findings
from brainviz.ui.charts import box, chart, download, pixels, rest_of_screen
from brainviz.ui.frame import begin
from brainviz.ui.people import people_list
from brainviz.ui.text import aside, caution, facts, left_out, note, say

run = begin("Held-out predictions", "progression")
metrics, timesteps = run.table("metrics"), run.table("timesteps")
predictions = run.table("predictions") if run.has("predictions") else None
steps = sorted((timesteps if predictions is None else predictions)["timesteps"].unique())
say(findings.score_meaning(run.manifest))

with controls.toolbar():
    step = controls.one_timestep(steps, "predictions")
    measured = metrics[metrics["timesteps"] == step]
    if measured.empty:
        caution(findings.withheld_metrics(timesteps[timesteps["timesteps"] == step]))
    else:
        facts(findings.metric_facts(measured, "sde_gnn"))
note(findings.verdict(measured, "sde_gnn", run.table("delong")))

height = rest_of_screen(290)
if predictions is None:
    if len(measured):
        chart(metric_panels(f"Held out, at timestep {step}", by_model(measured)), run, "panels", rest_of_screen(310))
    left_out("each person's score and the ROC curves")
else:
    scored = predictions[predictions["timesteps"] == step]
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
