"""The tables of a model card. None needs a row about any one person."""

import pandas as pd

from brainviz.figures.forest import with_interval
from brainviz.figures.performance import MAIN_MODELS, METRIC_NAMES, model_name
from brainviz.figures.risk import subgroup_name
from brainviz.model_card.parts import Block, Table
from brainviz.progression.risk.apply import WHOLE_COHORT, horizons, supported_years
from brainviz.progression.risk.wording import percent, scans_text, span, verdict
from brainviz.runs.run import Run

_RISK_METRICS = {
    "observed": "Progressed",
    "mean_risk": "Mean risk",
    "slope": "Calibration slope",
    "concordance": "Concordance",
    "brier": "Brier score",
    "brier_no_model": "With no model",
}
#: The columns of metrics.tsv that tell one result from another, in the kinds of run that have them.
_KEYS = {"trained_on": "Trained on", "tested_on": "Tested on", "task": "Task", "timesteps": "Scans"}


def cohort_table(run: Run) -> Table:
    table = run.table("cohort")
    wide = table.pivot_table("summary", "measure", "group", aggfunc="first", fill_value="", sort=False)
    return Table(
        "Who was included, at their first scan (mean ± SD)", wide.reset_index(names="Measure", allow_duplicates=True)
    )


def exclusions(run: Run) -> Block:
    if run.has("excluded"):
        counts = run.table("excluded").reason.value_counts()
    elif run.has("exclusions"):
        counts = run.table("exclusions").set_index("reason").people
    else:
        return "This export does not say who was left out. The run that it came from does."
    cells = pd.DataFrame({"Reason": counts.index, "People": [f"{count:,}" for count in counts]})
    return Table("Who was left out", cells) if len(cells) else "Nobody in the cohort was left out."


def default_metrics(run: Run, table: str = "metrics") -> pd.DataFrame:
    """The rows of the models as they are trained by default, without a comparison's ablations and other fills."""
    metrics = run.table(table)
    for column, usual in {"reconstruction": "sde", "analysis": "tasks", "preset": run.manifest.settings.preset}.items():
        if column in metrics:
            metrics = metrics[metrics[column].isin([usual, ""])]
    return metrics


def main_rows(metrics: pd.DataFrame) -> pd.DataFrame:
    return metrics[metrics.model.isin(MAIN_MODELS.values())]


def main_metrics(metrics: pd.DataFrame, caption: str) -> Table:
    keys, rows = _keys(metrics), []
    for _, own in main_rows(metrics).groupby(keys, sort=False):
        first = own.iloc[0]
        row = {_KEYS[key]: str(first[key]) for key in keys} | _counts(first)
        rows.append(row | {METRIC_NAMES[one.metric]: _estimate(one) for _, one in own.iterrows()})
    return Table(caption, pd.DataFrame(rows))


def other_models(metrics: pd.DataFrame) -> Table:
    aucs = metrics[metrics.metric == "auc"]
    if aucs.model.nunique() < 2:
        return Table("", pd.DataFrame())
    key = _keys(aucs)[0]
    columns = aucs[key] if key == "task" else aucs[key].map(scans_text)
    rows = aucs.assign(Model=aucs.model.map(model_name), column=columns, cell=aucs.apply(_estimate, axis=1))
    wide = rows.pivot_table("cell", "Model", "column", aggfunc="first", fill_value="", sort=False)
    return Table("AUC beside other models, on the same people and folds", wide.reset_index())


def withheld_timesteps(run: Run) -> str:
    if not run.has("timesteps"):
        return ""
    steps = run.table("timesteps").query("group == 'all' and withheld != ''")
    return " ".join(f"No metrics with {scans_text(row.timesteps)}. {row.withheld}" for row in steps.itertuples())


def subgroup_aucs(run: Run) -> Block:
    if not run.has("subgroups"):
        return "This kind of run does not measure performance by sex or site."
    table = run.table("subgroups")
    if table.empty:
        return "The cohort gives neither sex nor site, so performance by subgroup is unknown."
    first = table[table.timesteps == table.timesteps.min()]
    rows = [
        {"Subgroup": subgroup_name(row.by, row.subgroup), **_counts(row)}
        | {"AUC": "Too few people" if row.withheld else with_interval(row.auc, row.ci_low, row.ci_high)}
        for _, row in first.iterrows()
    ]
    return Table(f"AUC by sex and site, with {scans_text(first.timesteps.iloc[0])}", pd.DataFrame(rows))


def risk_blocks(run: Run) -> list[Block]:
    """The accuracy of the risk at each horizon, or why it is withheld."""
    if not run.has("risk_horizons"):
        return []
    table = horizons(run)
    blocks: list[Block] = [
        {f"Within {span(row.years)}": row.withheld or verdict(run, row.years)[1] for row in table.itertuples()}
    ]
    if supported_years(table):
        metrics = run.table("risk_metrics")
        blocks.append(
            Table("Risk by horizon", _risk_cells(metrics[metrics.by.isin(WHOLE_COHORT) & (metrics.withheld == "")]))
        )
    return blocks


def risk_subgroups(run: Run) -> Table:
    if not run.has("risk_metrics"):
        return Table("", pd.DataFrame())
    metrics = run.table("risk_metrics")
    return Table("Risk by horizon, by sex and site", _risk_cells(metrics[~metrics.by.isin(WHOLE_COHORT)]))


def _risk_cells(metrics: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for _, own in metrics.groupby(["years", "by", "subgroup"], sort=False):
        first, values = own.iloc[0], own.set_index("metric")
        row = {"Within": span(first.years), "Of": subgroup_name(first.by, first.subgroup)} | _counts(first)
        row |= {
            name: _risk_cell(metric, values.loc[metric])
            for metric, name in _RISK_METRICS.items()
            if metric in values.index
        }
        rows.append(row | ({"Progressed": "Too few people"} if first.withheld else {}))
    return pd.DataFrame(rows).fillna("")


def _risk_cell(metric: str, row: pd.Series) -> str:
    if metric in ("observed", "mean_risk"):
        return percent(row.value) + (f" ({percent(row.ci_low)} to {percent(row.ci_high)})" * (metric == "observed"))
    return f"{row.value:.3f}" if metric == "brier_no_model" else _estimate(row, 3 if metric == "brier" else 2)


def _keys(metrics: pd.DataFrame) -> list[str]:
    keys = [key for key in _KEYS if key in metrics]
    return ["task"] if "task" in keys else keys


def _counts(row: pd.Series) -> dict[str, str]:
    return {"People": f"{row.people:,.0f}", "Events": f"{row.events:,.0f}"}


def _estimate(row: pd.Series, digits: int = 2) -> str:
    return with_interval(row.value, row.ci_low, row.ci_high, digits)
