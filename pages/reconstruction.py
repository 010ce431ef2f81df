"""How censored frames are filled, and whether that helps."""

import streamlit as st

from brainviz.figures.reconstruction import FILLS, INTERPOLATIONS, band_coverage, error_bars_by_fill, signal_with_gaps
from brainviz.ui import controls, links, verdicts
from brainviz.ui.charts import chart, download, pixels, rest_of_screen
from brainviz.ui.comparison import comparison_of
from brainviz.ui.frame import begin, show_how
from brainviz.ui.kinds import KINDS
from brainviz.ui.text import aside, left_out, note

run = begin("Filling gaps in the signal", "progression")
if run.table("reconstruction").empty:
    show_how(
        "This run learned from correlation matrices, which have no frames to fill. Train on time series to see this:",
        KINDS["progression"].command,
    )
own = run.table("reconstruction")["reconstruction"].iloc[0]
compared = comparison_of(run)
others = compared.table("reconstruction")["reconstruction"] if compared else ()
methods = list(dict.fromkeys([own, *(name for name in others if name not in INTERPOLATIONS)]))
names = run.atlas.regions.set_index("region")["name"]

with (bar := controls.toolbar()):
    method = controls.choice("Reconstruction", {name: FILLS[name].name for name in methods}, "reconstruction")
source = compared if compared and method != own else run
errors, frames, coverage = source.table("reconstruction"), None, ""
note(verdicts.filling(errors, method))

if source.has("signals"):
    signals = source.table("signals").query("reconstruction == @method")
    scans = dict(list(signals.groupby(["participant_id", "months"], sort=False, dropna=False)))
    scan = bar.selectbox(
        "Held-out scan",
        scans,
        format_func=lambda key: f"{key[0]}, month {key[1]:.0f}",
        key="signal-scan",
        width=190,
        persist_state="session",
    )
    regions = signals["region"].unique().tolist()
    region = bar.selectbox(
        "Region",
        regions,
        regions.index(links.restored("Region", "signal-region", regions, regions[0])),
        format_func=names.get,
        key="signal-region",
        width=280,
        persist_state="session",
    )
    links.share("Region", region, regions[0])
    frames = scans[scan][scans[scan]["region"] == region]
    chart(signal_with_gaps(frames, names[region]), source, "signal", rest_of_screen(420, least=300))
    coverage = f" In these examples the band holds {band_coverage(signals):.0%} of them." * bool(
        (signals["sd"] > 0).any()
    )
else:
    left_out("the example signals")
left, right = st.columns(2, gap="medium")
height = pixels(60 + 24 * len(errors))
with left:
    chart(error_bars_by_fill(errors, "error", "Error on hidden frames", method), source, "error", height)
    aside("Mean squared error, on signals of unit variance. Shorter is better.")
with right:
    figure = error_bars_by_fill(errors, "correlation_error", "Change in the correlation matrix", method)
    chart(figure, source, "correlation-error", height)
    aside("Root mean square change in r. Mean filling equals dropping the frames.")
aside(
    "To test a reconstruction, real frames are hidden from it in bursts: the nearer it comes to them, the "
    f"better.{coverage} Frames that were observed are never altered."
)
if source is not run:
    aside(f"These figures come from the comparison {source.path.name}. The run in use fills with {FILLS[own].name}.")
with st.container(horizontal=True):
    if frames is not None:
        download(frames, source, "signal", "Download signal")
    download(errors, source, "reconstruction", "Download errors")
