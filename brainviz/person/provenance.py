"""The model behind a result: what it is, whom it learned from, and how it did in people it had not seen."""

import pandas as pd

from brainviz.person import words
from brainviz.person.assessment import Assessment
from brainviz.person.placement import Placement
from brainviz.progression.risk import horizons, main_horizon
from brainviz.progression.risk.wording import overall, scans_text
from brainviz.runs.run import Run

_RISK_METRICS = {"concordance": "concordance", "slope": "calibration slope"}


def model_facts(person: Assessment, scan: int) -> dict[str, str]:
    """A few sentences, each under its heading."""
    run, model = person.run, words.model_row(person, scan)
    facts = {"Model": _model(run, "SDE-GNN on resting-state fMRI"), "Training cohort": _cohort(run)}
    scans = scans_text(model.timesteps)
    performance = [f"Unknown from {scans}. {model.withheld}"]
    if not model.withheld:
        performance = [
            f"From {scans}, AUC {_estimate(model.auc, model.ci_low, model.ci_high)} in {model.scored:,.0f} people, "
            f"{model.scored_events:,.0f} of them {run.manifest.classes[1]}."
        ]
        if run.manifest.settings.preset == "paper" and model.timesteps > 1 and not run.manifest.settings.contrast:
            performance.append("That takes in people with fewer scans, which flatters it.")
        clinical = run.table("metrics").query("model == 'clinical' and metric == 'auc'").dropna(subset="value")
        performance += [
            f"Clinical measures alone, with no scan, reach {auc:.2f}."
            for auc in clinical.value[clinical.timesteps == model.timesteps]
        ]
    if years := main_horizon(run):
        rows = overall(run, years).reset_index()
        found = [
            f"{_RISK_METRICS[row.metric]} {_estimate(row.value, row.ci_low, row.ci_high)}"
            for row in rows.dropna(subset="value").itertuples()
            if row.metric in _RISK_METRICS
        ]
        performance += [f"Risk {words.within(years)}: {', '.join(found)}."] * bool(found)
    facts["Held-out performance"] = " ".join(performance)
    if not run.manifest.settings.contrast:
        withheld = next(filter(None, horizons(run).withheld), "")
        facts["Outcome"] = f"A move from HC or SCI to MCI or dementia, or from MCI to dementia. {withheld}"
    return facts | {"Membership": words.membership(person)}


def manifold_facts(placement: Placement) -> dict[str, str]:
    run = placement.run
    aucs = run.table("metrics").query("model == 'gin_gat' and metric == 'auc'").dropna(subset="value")
    performance = [
        f"AUC {_estimate(row.value, row.ci_low, row.ci_high)} for {' against '.join(run.manifest.classes[::-1])}, "
        f"in {row.people:,.0f} people."
        for row in aucs.itertuples()
    ]
    member = "This person was in it, and is placed by the model that held them out."
    member = member if placement.scan.member else "None of this person's connectomes was in it."
    if run.manifest.exported:
        member = "The run is an export, so whether this person was in it cannot be known."
    return {
        "Manifold": _model(run, "GIN and GAT embedding of structural connectomes"),
        "Its cohort": f"{_cohort(run)} {member}",
        "Its held-out performance": " ".join(performance) or "Unknown, as there were too few people.",
    }


def _model(run: Run, name: str) -> str:
    manifest, settings = run.manifest, run.manifest.settings
    folds = "leave-one-out" if settings.folds == "loo" else f"{settings.folds} folds"
    return (
        f"{name}, {manifest.atlas} atlas. Run “{run.path.name}”: {settings.preset} preset, {folds}, "
        f"seed {manifest.seed}, brainviz {manifest.versions['brainviz']}."
    )


def _cohort(run: Run) -> str:
    table = run.table("cohort")
    ages = table[table.measure == "Age"].set_index("group").summary
    groups = [
        f"{row.summary} {row.group}" + (f" (aged {ages[row.group]})" if ages.get(row.group) else "")
        for row in table[table.measure == "People"].itertuples()
    ]
    simulated = " They are simulated, and no evidence about the disease." if run.manifest.simulated else ""
    return f"{run.manifest.cohort}: {', '.join(groups)}.{simulated}"


def _estimate(value: float, low: float, high: float) -> str:
    return f"{value:.2f}" + (f" (95% interval {low:.2f} to {high:.2f})" if pd.notna(low) else "")
