"""Whether the network's features track MMSE and amyloid in the people who progress."""

import streamlit as st

from brainviz.figures import clinical
from brainviz.figures.theme import r_text
from brainviz.ui import controls
from brainviz.ui.charts import chart, download, pixels, rest_of_screen
from brainviz.ui.comparison import comparison_of
from brainviz.ui.frame import begin, show_how
from brainviz.ui.kinds import KINDS
from brainviz.ui.text import Fact, aside, caution, facts, left_out, say

run = begin("Cognition and amyloid", "progression")
fits = run.table("clinical_fit")
fitted = fits[fits["withheld"] == ""]
if fitted.empty:
    show_how("\n".join(fits["withheld"].unique()), KINDS["progression"].command)

with st.container(horizontal=True, vertical_alignment="center", wrap=False):
    names = {key: measure.name for key, measure in clinical.MEASURES.items()}
    measure = controls.choice("Measure", names, "measure", fitted["measure"].iloc[0], label_visibility="collapsed")
    chosen = fits[fits["measure"] == measure]
    aside(
        "A mixed model predicts each measure from the network's features, in held-out people who later progress. "
        "Higher centiloid and lower CSF amyloid both mean more amyloid in the brain, so the two are never pooled."
    )

points = run.table("clinical").query("measure == @measure") if run.has("clinical") else None
with st.container():
    if (chosen["withheld"] != "").all():
        caution("\n".join(chosen["withheld"].unique()))
    else:
        for index, (column, fit) in enumerate(zip(st.columns(2, gap="medium"), chosen.itertuples(), strict=True)):
            with column:
                if fit.withheld:
                    caution(f"{fit.transition}: {fit.withheld}")
                    continue
                factor = clinical.bayes_factor_text(fit.log10_bf)
                sample = f"{fit.people:,} people, {fit.visits:,} scans"
                facts(
                    [
                        Fact(
                            "Correlation across people" if run.has("clinical") else fit.transition,
                            r_text(fit.r),
                            sample,
                        ),
                        Fact("Bayes factor for a link", factor, clinical.evidence(fit.log10_bf, " a link")),
                    ]
                )
                if points is not None:
                    own = points[points["transition"] == fit.transition]
                    chart(clinical.predicted_against_actual(own), run, f"predicted-{index}", rest_of_screen(265))
                    aside("Each dot is a scan. A perfect prediction lies on the diagonal.")
                    chart(clinical.course_by_visit(clinical.visit_means(own)), run, f"course-{index}", pixels(320))
                    aside("Mean ± standard error. Later scans come from fewer people.")
    if points is None:
        left_out("each scan's predicted and actual value")
    elif len(points):
        with st.container(horizontal=True):
            download(points, run, "clinical", "Download predictions")
            download(clinical.visit_means(points), run, "clinical-by-visit", "Download means by visit")

st.header("Strength of the evidence", anchor=False)
say(
    "A Bayes factor of 10 means that the data are ten times likelier if predicted and actual values rise together "
    "than if they are unrelated. From 1/3 to 3 it is inconclusive. Each person counts once, however many their visits."
)
source = comparison_of(run) or run
every_fit = source.table("clinical_fit")
if len(drawn := every_fit[every_fit["withheld"] == ""]):
    chart(clinical.bayes_factors(drawn), source, "bayes", pixels(130 + max(26 * len(drawn), 170)))
for reason in every_fit["withheld"].unique():
    if reason:
        aside(f"Not fitted: {reason}")
download(every_fit, source, "bayes-factors")
if source is run:
    aside("A comparison of this cohort adds the other networks here:")
    st.code(KINDS["progression_comparison"].command, language=None)
else:
    aside(f"These come from the comparison {source.path.name}, where the three networks share their folds.")
