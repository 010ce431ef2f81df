"""The diagnosis runs of one cohort, set side by side."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from brainviz.cohort.diagnoses import SEVERITY, canonical
from brainviz.figures.panels import Panel
from brainviz.figures.performance import by_model, metric_panels
from brainviz.runs.catalog import Entry
from brainviz.runs.run import Run
from brainviz.ui import findings, links
from brainviz.ui.charts import chart, rest_of_screen, table_button
from brainviz.ui.picker import cached_run, known_runs, link_name
from brainviz.ui.text import caution, note

_MODELS = ("sde_gnn", "logistic", "clinical")


@dataclass(frozen=True, kw_only=True)
class Contrasts(Run):
    """Several runs read as one, whose ``group`` is each run's contrast, so that the usual views draw them."""

    runs: dict[str, Run]

    def table(self, name: str) -> pd.DataFrame:
        if name == "atlas":
            return next(iter(self.runs.values())).table(name)
        tables = {contrast: run.table(name) for contrast, run in self.runs.items()}
        everyone = {key: table[table["group"] == "all"] if "group" in table else table for key, table in tables.items()}
        return pd.concat((table.assign(group=key) for key, table in everyone.items()), ignore_index=True)


def pick_contrasts() -> Contrasts | None:
    """Draw a picker of the cohorts that have diagnosis runs. Of two runs of one contrast, the one in use wins."""
    in_use = st.session_state.get("run-progression")
    cohorts: dict[object, dict[tuple[str, str], Entry]] = {}
    labels: dict[object, str] = {}
    for entry in sorted(known_runs(), key=lambda entry: str(entry.path) != in_use):
        if entry.manifest and entry.kind == "progression" and entry.contrast:
            preset = entry.manifest.settings.preset
            key: object = (entry.cohort, preset)
            cohorts.setdefault(key, {}).setdefault(entry.contrast, entry)
            label = f"{entry.manifest.cohort}, {preset} preset"
            if key not in labels:
                labels[key] = f"{label}, in {entry.path.parent}" if label in labels.values() else label
    by_label = {label: cohorts[key] for key, label in labels.items()}
    names = {
        label: link_name(min(entries.values(), key=lambda entry: entry.path)) for label, entries in by_label.items()
    }
    linked = links.restored("Cohort", "picker-diagnosis", names.values(), None)
    chosen = st.selectbox(
        "Cohort",
        by_label,
        list(names.values()).index(linked) if linked else 0,
        key="picker-diagnosis",
        label_visibility="collapsed",
        placeholder="No diagnosis run yet",
        icon=":material/database:",
        persist_state="session",
    )
    if chosen is None:
        return None
    links.share("Cohort", names[chosen], next(iter(names.values())))
    entries = by_label[chosen]
    order = sorted(entries, key=lambda pair: [SEVERITY.get(canonical(label), len(SEVERITY)) for label in pair])
    runs = {" vs ".join(pair): cached_run(entries[pair].path) for pair in order}
    first = next(iter(runs.values()))
    shared = {
        "classes": ("first diagnosis", "second diagnosis"),
        "simulated": any(run.manifest.simulated for run in runs.values()),
    }
    return Contrasts(first.path.with_name("diagnosis"), first.manifest.model_copy(update=shared), runs=runs)


def metrics_view(run: Run, panels: list[Panel], bar: Any, above: int) -> None:
    metrics = pd.concat(panel.rows(run.table("metrics")) for panel in panels)
    with bar:
        table_button(metrics, run, "contrast-metrics")
    caution("\n".join(f"{panel.group} is not scored. {panel.withheld}" for panel in panels if panel.withheld))
    if metrics.empty:
        return
    note(findings.best_by_contrast(metrics[metrics["model"].isin(_MODELS)]))
    rows = pd.concat(by_model(panel.rows(metrics[metrics["model"].isin(_MODELS)])) for panel in panels)
    rows = rows.assign(
        series=rows["label"],
        label=rows["group"] + " (" + rows["people"].map("{:,.0f}".format) + ")",
        bold=rows["model"] == _MODELS[0],
    )
    title = f"Held-out performance at timestep {panels[0].timesteps}"
    chart(metric_panels(title, rows), run, "contrast-metrics", rest_of_screen(above + 60))
