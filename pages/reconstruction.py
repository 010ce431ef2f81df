"""How censored frames are filled, and whether that helps."""

import streamlit as st

from brainviz.figures.reconstruction import FILLS, band_coverage, error_bars_by_fill, signal_with_gaps
from brainviz.ui import controls, verdicts
from brainviz.ui.charts import chart, download, pixels, rest_of_screen
from brainviz.ui.comparison import comparison_of
from brainviz.ui.frame import begin
from brainviz.ui.text import aside, note

run = begin("Filling gaps in the signal", "progression")
own = run.table("reconstruction")["reconstruction"].iloc[0]
compared = comparison_of(run)
methods = list(dict.fromkeys([own, *(compared.table("signals")["reconstruction"] if compared else ())]))
names = run.atlas.regions.set_index("region")["name"]

with controls.toolbar():
    method = controls.choice("Reconstruction", {name: FILLS[name].name for name in methods}, "reconstruction")
    source = compared if compared and method != own else run
    signals, errors = source.table("signals"), source.table("reconstruction")
    signals = signals[signals["reconstruction"] == method]
    scans = dict(list(signals.groupby(["participant_id", "months"], sort=False, dropna=False)))
    scan = st.selectbox("Held-out scan", scans, format_func=lambda key: f"{key[0]}, month {key[1]:.0f}", width=190)
    region = st.selectbox("Region", signals["region"].unique(), format_func=lambda region: names[region], width=280)
    frames = scans[scan][scans[scan]["region"] == region]
note(verdicts.filling(errors, method))

chart(signal_with_gaps(frames, names[region]), source, "signal", rest_of_screen(420, least=300))
left, right = st.columns(2, gap="medium")
height = pixels(60 + 24 * len(errors))
with left:
    chart(error_bars_by_fill(errors, "error", "Error on hidden frames", method), source, "error", height)
    aside("Mean squared error, on signals of unit variance. Shorter is better.")
with right:
    figure = error_bars_by_fill(errors, "correlation_error", "Change in the correlation matrix", method)
    chart(figure, source, "correlation-error", height)
    aside("Root mean square change in r. Mean filling equals dropping the frames.")
coverage = f" In these examples the band holds {band_coverage(signals):.0%} of them." * bool((signals["sd"] > 0).any())
aside(
    "To test a reconstruction, real frames are hidden from it in bursts: the nearer its line to the red dots, the "
    f"better.{coverage} Frames that were observed are never altered."
)
if source is not run:
    aside(f"These figures come from the comparison {source.path.name}. The run in use fills with {FILLS[own].name}.")
with st.container(horizontal=True):
    download(frames, source, "signal", "Download signal")
    download(errors, source, "reconstruction", "Download errors")
