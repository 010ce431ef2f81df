"""Whether the risks by horizon bear out in held-out people, and whether acting on them would help."""

import streamlit as st

from brainviz.figures.risk import calibration_plot, decision_curve, risk_group_curves, subgroup_accuracy
from brainviz.progression.risk import horizons, wording
from brainviz.ui import controls, risk
from brainviz.ui.charts import chart, download, pixels, rest_of_screen
from brainviz.ui.frame import begin, link
from brainviz.ui.text import aside, caution, facts, note, say

run = begin("Can the risks be trusted?", "progression")
offered = horizons(run)
if (offered["withheld"] != "").all():
    caution("\n".join(["This run gives no risk at any horizon.", *offered["withheld"].unique()]))
    link("predictions", "See how well it ranks people", "monitoring")
    st.stop()

answer = st.container()
with controls.toolbar():
    years = risk.pick_horizon(run)
    horizon = offered.set_index("years").loc[years]
    if not horizon["withheld"]:
        facts(risk.accuracy_facts(run, years))
with answer:
    if horizon["withheld"]:
        caution(f"The risk within {wording.span(years)} is withheld. {horizon['withheld']}")
        st.stop()
    sound, verdict = wording.verdict(run, years)
    (note if sound else caution)(verdict)

left, right = st.columns((1, 1.25), gap="medium")
with left:
    chart(
        calibration_plot(risk.at_horizon(run, "risk_calibration", years), years),
        run,
        "calibration",
        rest_of_screen(260),
    )
with right:
    chart(risk_group_curves(risk.at_horizon(run, "risk_groups", years), years), run, "risk-groups", rest_of_screen(260))
aside(
    f"Each of {horizon['starting_points']:,} scans from {horizon['people']:,} people is a starting point, and "
    f"{horizon['events']:,} people progressed within {wording.span(years)} of one. Each risk comes from models that "
    "never saw that person. Someone whose follow-up ends early counts for as long as they were followed. The Brier "
    "score is the mean squared error, so lower is better. Concordance is how often the one who progresses sooner had "
    "the higher risk, and 0.5 is chance. A slope of 1 is right; below 1 the risks are too extreme."
)

st.header("Would acting on the risk help?", anchor=False)
decisions = risk.in_use(risk.at_horizon(run, "risk_decisions", years))
left, right = st.columns((1, 1.25), gap="medium")
with left:
    decision = risk.pick_threshold(decisions)
    note(wording.decision_verdict(decision, years))
    risk.confusion_table(decision)
    facts(risk.decision_facts(decision))
with right:
    chart(decision_curve(decisions, decision["threshold"]), run, "decision-curve", pixels(380))
aside(
    "Net benefit is the progressions found, less the false alarms, each weighed by the odds of the threshold: acting "
    "at 10% accepts nine false alarms for one find. Choose a threshold by what acting costs, and not by this curve."
)

st.header("Does it work as well for everyone?", anchor=False)
metrics = risk.at_horizon(run, "risk_metrics", years)
shown = metrics[metrics["withheld"] == ""]
chart(subgroup_accuracy(shown), run, "risk-subgroups", pixels(150 + 34 * int((shown["metric"] == "observed").sum())))
say(risk.thin_subgroups(metrics))
with controls.toolbar():
    for table, label in risk.DOWNLOADS.items():
        if f"{table}.tsv" in run.manifest.files:
            download(run.table(table), run, table, label)
if run.manifest.exported:
    aside("This run is an export, so it does not hold each scan's risk.")
