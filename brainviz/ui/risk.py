"""The parts of the risk accuracy page."""

import pandas as pd
import streamlit as st

from brainviz.figures.risk import subgroup_name
from brainviz.progression.risk import HORIZONS, main_horizon
from brainviz.progression.risk.wording import overall, percent, span
from brainviz.runs.run import Run
from brainviz.ui import controls, links
from brainviz.ui.text import Fact

DOWNLOADS = {
    "risk_metrics": "Metrics",
    "risk_calibration": "Calibration",
    "risk_groups": "Risk groups",
    "risk_decisions": "Thresholds",
    "risk_points": "Each scan's risk",
}


def pick_horizon(run: Run) -> int:
    """Every horizon is offered, so that a withheld one can say why."""
    start = main_horizon(run)
    options = {str(years): span(years) for years in HORIZONS}
    return int(controls.choice("Progression within", options, f"risk-horizon-{start}", str(start)))


def at_horizon(run: Run, table: str, years: int) -> pd.DataFrame:
    rows = run.table(table)
    return rows[rows["years"] == years]


def accuracy_facts(run: Run, years: int) -> list[Fact]:
    metrics = overall(run, years)
    value = metrics["value"]
    items = [
        Fact("Progressed", percent(value["observed"]), f"{percent(value['mean_risk'])} predicted"),
        Fact("Brier score", f"{value['brier']:.3f}", f"{value['brier_no_model']:.3f} with no model"),
    ]
    return items + [
        Fact(name, f"{row['value']:.2f}", f"95% CI {row['ci_low']:.2f} to {row['ci_high']:.2f}")
        for metric, name in {"concordance": "Concordance", "slope": "Calibration slope"}.items()
        if metric in metrics.index
        for row in [metrics.loc[metric]]
    ]


def pick_threshold(decisions: pd.DataFrame) -> pd.Series:
    """The chosen row of one horizon's risk_decisions.tsv. It starts at the base rate."""
    rows = decisions.set_index((100 * decisions["threshold"]).round().astype(int))
    least, most = int(rows.index.min()), int(rows.index.max())
    base_rate = round(100 * (rows["true_positive"] + rows["false_negative"]).iloc[0])
    start = min(max(base_rate, least), most)
    label, key = "Act at a risk of", f"risk-threshold-{start}-{most}"
    chosen = st.slider(
        label,
        least,
        most,
        links.restored(label, key, rows.index.tolist(), start),
        format="%d%%",
        key=key,
        persist_state="session",
    )
    return rows.loc[links.share(label, chosen, start)]


def in_use(decisions: pd.DataFrame) -> pd.DataFrame:
    """The thresholds up to the first that flags nobody."""
    flagging = int((decisions["true_positive"] + decisions["false_positive"] > 0).sum())
    return decisions.head(max(flagging + 1, 5))


def confusion_table(decision: pd.Series) -> None:
    shares = [
        [decision["true_positive"], decision["false_positive"]],
        [decision["false_negative"], decision["true_negative"]],
    ]
    table = pd.DataFrame(shares, index=["Flagged", "Not flagged"], columns=["Progress", "Do not progress"])
    st.table((1000 * table).map("{:.0f}".format).rename_axis("Of 1,000 scans"))


def decision_facts(decision: pd.Series) -> list[Fact]:
    hit, false, missed, cleared = decision[["true_positive", "false_positive", "false_negative", "true_negative"]]
    shares = {"Sensitivity": (hit, missed), "Specificity": (cleared, false), "Flagged": (hit + false, missed + cleared)}
    return [Fact(name, percent(part / (part + rest))) for name, (part, rest) in shares.items()]


def thin_subgroups(metrics: pd.DataFrame) -> str:
    names = [subgroup_name(row.by, row.subgroup) for row in metrics[metrics["withheld"] != ""].itertuples()]
    return f"Withheld, with too few people who progress or are followed this long: {', '.join(names)}." if names else ""
