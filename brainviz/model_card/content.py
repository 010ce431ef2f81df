"""What a model card says, from a run's manifest and its aggregate tables."""

from typing import Literal

import pandas as pd

from brainviz.figures.forest import with_interval
from brainviz.model_card import results
from brainviz.model_card.parts import Block, Card, Section, Table
from brainviz.prediction import doubt
from brainviz.progression.risk.apply import horizons, supported_years
from brainviz.progression.risk.wording import scans_text, span
from brainviz.runs.run import Manifest, Run

Task = Literal["progression", "contrast", "stages"]

_SIMULATED = (
    "It learned from simulated data. Its figures show how well the method finds what was planted. They are no "
    "evidence about the disease, and it says nothing about a real person."
)
_FILLS = {"sde": "a latent SDE", "mean": "the mean", "rnn": "a recurrent network", "brainode": "BrainODE"}


def model_card(run: Run) -> Card:
    """The card of a run of any kind, exported or not."""
    manifest = run.manifest
    return Card(
        title=f"Model card: {manifest.cohort}",
        simulated=manifest.simulated,
        summary=f"{_purpose(manifest)} {_headline(run)}",
        cautions=[text for text in (_SIMULATED * manifest.simulated, doubt(run)) if text],
        sections=[
            Section.of("Intended use", _use(manifest)),
            Section.of("Outcome and horizon", _outcome(run), _rules(manifest)),
            Section.of("Data", *_data(run)),
            Section.of("Model and validation", _method(run)),
            Section.of("Performance", *_performance(run)),
            Section.of("By subgroup", results.subgroup_aucs(run), results.risk_subgroups(run)),
            Section.of("Limits", *_limits(run), *manifest.notes),
            Section.of("Reproducing it", _provenance(manifest)),
        ],
    )


def _task(manifest: Manifest) -> Task:
    return "stages" if "manifold" in manifest.kind else "contrast" if manifest.settings.contrast else "progression"


def _keeps_model(manifest: Manifest) -> bool:
    return manifest.kind in ("progression", "manifold")


def _purpose(manifest: Manifest) -> str:
    negative, positive = manifest.classes
    does = {
        "progression": "forecasts a worse diagnosis from resting fMRI",
        "contrast": f"tells {positive} from {negative} by resting fMRI",
        "stages": f"places a structural connectome between {negative} and {positive}",
    }[_task(manifest)]
    if _keeps_model(manifest):
        return f"This model {does}."
    how = "on each of two cohorts after training on the other" if manifest.kind == "replication" else "against others"
    return f"This run tests a model {how}. The model {does}."


def _headline(run: Run) -> str:
    every_model = results.default_metrics(run).query("metric == 'auc'")
    aucs = results.main_rows(every_model)
    if "tested_on" in aucs and (aucs.trained_on != aucs.tested_on).any():
        aucs = aucs[aucs.trained_on != aucs.tested_on]
    if aucs.empty:
        return "Its performance is unknown: the cohort has too few people in one class."
    first = aucs.loc[aucs.timesteps.idxmin()]
    scope = f" for {first.task}" if "task" in aucs else f" on {first.tested_on}" if "tested_on" in aucs else ""
    auc = with_interval(first.value, first.ci_low, first.ci_high)
    headline = f"With {scans_text(first.timesteps)}, its held-out AUC{scope} is {auc}, in {first.people:,} people."
    alike = every_model.filter(items=["task", "timesteps"])
    clinical = every_model.value[(every_model.model == "clinical") & (alike == first[alike.columns]).all(axis=1)]
    return headline + "".join(f" Clinical measures alone, with no scan, reach {value:.2f}." for value in clinical)


def _use(manifest: Manifest) -> dict[str, str]:
    who = {
        "progression": "People without dementia, like those under Data.",
        "contrast": f"People known to have either {manifest.classes[0]} or {manifest.classes[1]}.",
        "stages": "People being assessed for cognitive decline, like those under Data.",
    }
    purpose = "Research on connectivity and cognitive decline, by researchers and clinicians who can judge a scan."
    return {
        "For": purpose
        if _keeps_model(manifest)
        else "Judging a method. The run keeps no model, and scores nobody new.",
        "Applies to": f"{who[_task(manifest)]} Their scans must be processed the same way, in the same regions.",
        "Not for": "Diagnosis, treatment, screening, or any decision about a person's care, insurance or work. This is "
        "research software, not a medical device.",
    }


def _outcome(run: Run) -> dict[str, str]:
    (negative, positive), task = run.manifest.classes, _task(run.manifest)
    if task == "stages":
        stages = ", ".join(run.manifest.settings.stages or ())
        outcome = f"The diagnosis at the scan, among {stages}. Only the first and last train the manifold."
        return {"Outcome": outcome, "Horizon": "None: a stage describes the present, and is no forecast."}
    if task == "contrast":
        outcome = f"The diagnosis at a person's last scan: {positive} (an event) against {negative}."
        return {"Outcome": outcome, "Horizon": "None: the score is no risk by a date."}
    horizon = "None: this run ranks people, over however long each was followed."
    if run.has("risk_horizons"):
        spans = ", ".join(map(span, supported_years(horizons(run))))
        spans = " or ".join(spans.rsplit(", ", 1))
        horizon = (
            f"Within {spans} of a scan. Each scan before progression is a starting point, and a person who does not "
            "progress is censored at their last diagnosis."
            if spans
            else "None: the cohort's follow-up supports no horizon, so the run gives no risk."
        )
    outcome = "A diagnosis worse than a person's first: from normal or SCI to MCI or dementia, or from MCI to dementia."
    return {"Outcome": f"{outcome} It is dated at the visit that records it.", "Horizon": horizon}


def _rules(manifest: Manifest) -> Block:
    fields = type(manifest.outcome_rules).model_fields
    rows = [
        (fields[name].title or name, f"{value:g}" if isinstance(value, float) else str(value), fields[name].description)
        for name, value in manifest.outcome_rules
    ]
    cells = pd.DataFrame(rows, columns=["Rule", "In this run", "Meaning"]).fillna("")
    return Table("Rules that turned diagnoses into outcomes", cells)


def _data(run: Run) -> list[Block]:
    manifest = run.manifest
    scans = "Structural connectivity matrices" if _task(manifest) == "stages" else "Resting fMRI time series"
    unmarked = manifest.simulated and "simulated" not in manifest.cohort.casefold()
    source = {
        "Source": f"{manifest.cohort}{' (simulated)' * unmarked}.",
        "Predictors": f"{scans} of {len(run.atlas)} regions ({manifest.atlas})"
        + ("." if _task(manifest) == "stages" else ", and the time between scans.")
        + " The model sees no age, sex, cognitive test or amyloid.",
        "Size": "Everyone eligible was used. There was no calculation of sample size.",
    }
    if not run.has("cohort"):
        return [source, "The card of each cohort's own run says who was included and left out."]
    return [source, results.cohort_table(run), results.exclusions(run)]


def _method(run: Run) -> dict[str, str]:
    settings, structural = run.manifest.settings, _task(run.manifest) == "stages"
    model = "A graph network (GIN and GAT)" if structural else "A graph network with an SDE between visits (SDE-GNN)"
    folds = "Leave-one-out" if settings.folds == "loo" else f"{settings.folds}-fold"
    as_printed = settings.preset == "paper"
    method = {
        "Model": f"{model}, {'as printed in its paper' if as_printed else 'added to a linear model of connectivity'}.",
        "Validation": f"{folds} cross-validation by person. Every figure here is from people held out of training.",
        "Tuning": "Each fold chose its hyperparameters among its training people."
        if settings.search
        else "Hyperparameters were not searched.",
        "Class balance": "The classes were not reweighted."
        if as_printed
        else "The classes were weighted equally, so the score ranks people and is not their risk.",
    }
    if not structural:
        fill = _FILLS[settings.reconstruction or "sde"]
        method["Missing data"] = f"Censored frames are filled by {fill}. Missing scans are not imputed."
    if run.has("risk_model"):
        method["Risk"] = (
            "A Cox model of the held-out score and the number of scans, with intervals clustered by person. Each "
            "person's risk here comes from a fit without their fold."
        )
    return method


def _performance(run: Run) -> list[Block]:
    metrics = results.default_metrics(run)
    blocks: list[Block] = [
        "Brackets hold 95% intervals. Accuracy, sensitivity and specificity count a score above 0.5 as positive."
        * bool(len(metrics)),
        results.main_metrics(metrics, "Ranking and classification"),
        results.withheld_timesteps(run),
        *results.risk_blocks(run),
        results.other_models(metrics),
    ]
    if run.has("external"):
        caption = f"On another cohort: {run.manifest.settings.test_on}"
        blocks.append(results.main_metrics(results.default_metrics(run, "external"), caption))
    return blocks


def _limits(run: Run) -> list[str]:
    manifest, task = run.manifest, _task(run.manifest)
    limits = []
    if manifest.kind != "replication" and not manifest.settings.test_on:
        limits.append(
            "This run was validated only within its own cohort. On another scanner, pipeline or population it may do "
            "worse, and needs testing there first."
        )
    if run.has("risk_model"):
        limits.append(
            "The risks assume that people who leave the study, or die, were as likely to progress as those who stay. "
            "Their intervals cover the Cox model's uncertainty, and not that of the score or of scanning again."
        )
    if task == "stages":
        limits.append("Stage probabilities assume that all stages are equally common.")
    if task == "progression" and manifest.settings.preset == "paper":
        limits.append(
            "The paper's preset scores everyone on however many scans they have. Scans stop at progression, so their "
            "number gives the label away in part, and flatters the AUC."
        )
    return [
        *limits,
        "Performance by ethnicity, education and other illness is unknown. The run does not record recruitment, dates, "
        "how diagnoses were made or whether blind to the scans, treatment, ethics approval, funding, registration or "
        "patient involvement. TRIPOD+AI asks for these, so add them to any report.",
    ]


def _provenance(manifest: Manifest) -> dict[str, str]:
    settings = manifest.settings.model_dump(exclude_none=True)
    shown = {name: ",".join(map(str, value)) if isinstance(value, tuple) else value for name, value in settings.items()}
    return {
        "Settings": "; ".join(f"{name} {value}" for name, value in shown.items()),
        "Software": ", ".join(f"{name} {version}" for name, version in manifest.versions.items()),
        "Run": f"A {manifest.kind.replace('_', ' ')} run, trained on {manifest.device.upper()}."
        + " This copy is an export, with nothing about any one participant." * manifest.exported,
    }
