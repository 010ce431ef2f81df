"""What a run's numbers do and do not show, as plain text. Nothing here draws."""

from collections.abc import Iterable, Sequence

import pandas as pd

from brainviz.figures.comparison import MAIN, SIGNIFICANT
from brainviz.figures.panels import GROUP_NAMES, Panel
from brainviz.figures.performance import METRIC_NAMES, model_in_a_sentence
from brainviz.runs.run import Manifest, Run
from brainviz.ui.text import Fact

SIMPLE_MODELS_EXPLAINED = (
    "Linear path: the model without its graph network. Logistic regression: the latest scan's connectivity. "
    "Clinical measures: age, sex and MMSE, as far as the cohort has them, and the diagnosis at the scan only when "
    "progression is forecast. Visit schedule: only the count and gaps of visits. "
    "Clinical + network shows what the scan adds."
)
_SIMPLE_MODELS = ("logistic", "linear_path", "clinical", "schedule")
_FEW = 10


def listed(items: Iterable[object]) -> str:
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


def at_timesteps(steps: Sequence[int]) -> str:
    if len(steps) > 2 and list(steps) == list(range(steps[0], steps[-1] + 1)):
        return f"at timesteps {steps[0]} to {steps[-1]}"
    return f"at timestep{'s' * (len(steps) > 1)} {listed(steps)}"


def metric_facts(metrics: pd.DataFrame, main: str) -> list[Fact]:
    """The main model's four metrics, from one timestep's rows of metrics.tsv."""
    rows = metrics[metrics["model"] == main].set_index("metric")
    return [
        Fact(name, f"{row.value:.2f}", f"95% CI {row.ci_low:.2f} to {row.ci_high:.2f}")
        for metric, name in METRIC_NAMES.items()
        if metric in rows.index
        for row in [rows.loc[metric]]
    ]


def verdict(metrics: pd.DataFrame, main: str, delong: pd.DataFrame | None = None) -> str:
    """Whether the network beats chance and the best simple model, from one timestep's rows of metrics.tsv.

    A difference counts if it is significant in ``delong``, or without that if it leaves the network's interval.
    """
    aucs = metrics[metrics["metric"] == "auc"].set_index("model")
    if main not in aucs.index:
        return ""
    network = aucs.loc[main]
    sentences = []
    if not network["ci_low"] > 0.5:
        sentences.append("The network is not shown to beat chance: its interval reaches 0.5.")
    elif (fewest := min(network["events"], network["people"] - network["events"])) < _FEW:
        sentences.append(f"With only {fewest} people in one class, these figures are rough.")
    simple = aucs.loc[aucs.index.isin(_SIMPLE_MODELS), "value"].sort_values(ascending=False)
    own = f"the network ({network['value']:.2f})"
    alike, test = simple.between(network["ci_low"], network["ci_high"]), ""
    if delong is not None:
        p = delong[delong["timesteps"].isin(metrics["timesteps"])].set_index("against")["p"]
        alike, test = ~(p.reindex(simple.index) < SIGNIFICANT), ", by DeLong's test"
    better, level = simple[~alike & (simple > network["value"])], simple[alike]
    if len(better):
        sentences.append(f"{_simple_models_do(better)} better than {own}{test}: {_scores(better)}.")
        sentences += [f"About as good: {_scores(level)}."] if len(level) else []
    elif len(level):
        how = "at least" if round(level.min(), 2) >= round(network["value"], 2) else "about"
        sentences.append(f"{_simple_models_do(level)} {how} as well as {own}{test}: {_scores(level)}.")
    elif len(simple):
        sentences.append(f"Every simple model is behind {own}{test}; the best is {_scores(simple.head(1))}.")
    return " ".join(sentences)


def headline(metrics: pd.DataFrame, main: str, classes: tuple[str, str], delong: pd.DataFrame | None = None) -> str:
    """The first scored timestep's AUC, and how the simple models compare."""
    first = metrics[metrics["timesteps"] == metrics["timesteps"].min()]
    rows = first[(first["model"] == main) & (first["metric"] == "auc")]
    if rows.empty:
        return "This run's metrics are withheld: it has too few people in one class."
    auc = rows.iloc[0]
    return (
        f"Held-out AUC {auc['value']:.2f} ({auc['ci_low']:.2f} to {auc['ci_high']:.2f}) for {classes[1]} against "
        f"{classes[0]}, in {auc['people']:,} people. {verdict(first, main, delong)}"
    )


def best_by_contrast(metrics: pd.DataFrame) -> str:
    """The main model's AUC for each contrast (``group``) at one timestep, and any model that scores higher."""
    clauses = []
    for contrast, own in metrics[metrics["metric"] == "auc"].groupby("group", sort=False):
        aucs = own.set_index("model")["value"].round(2)
        higher = aucs[aucs > aucs[MAIN]].nlargest(1)
        clauses.append(f"{aucs[MAIN]:.2f} for {contrast}" + (f" (behind {_scores(higher)})" if len(higher) else ""))
    return f"SDE-GNN's AUC is {listed(clauses)}."


def edge_adjustment(run: Run) -> str:
    """What the edge tests of a progression run adjust for."""
    if run.manifest.settings.preset == "paper":
        return "As in the paper, the edge tests adjust for nothing, so age, sex, motion or site may explain an edge."
    if not run.has("visits"):
        return "The edge tests adjust for age, sex, motion and site, as far as the cohort had them."
    visits = run.table("visits")
    names = {"age": "age", "sex": "sex", "mean_fd": "motion", "site": "site"}
    known = {column: any(pd.notna(value) and value != "" for value in visits[column].unique()) for column in names}
    have, lack = [names[column] for column in names if known[column]], [column for column in names if not known[column]]
    sentences = [f"The edge tests adjust for {listed(have)}."] if have else []
    sentences += [f"Without {listed(lack)} in visits.tsv, the tests cannot adjust for that."] if lack else []
    return " ".join(sentences)


def shared_data(timesteps: pd.DataFrame) -> str:
    """Why later timesteps look alike, from timesteps.tsv; nothing when everyone has every scan."""
    last = timesteps[timesteps["group"] == "all"].iloc[-1]
    if last["timesteps"] == 1 or last["scored"] == last["people"]:
        return ""
    return (
        "Timestep k uses everyone's first scans, up to k, so timesteps share much of their data: "
        f"{last['scored']:,.0f} of {last['people']:,.0f} people have all {last['timesteps']}. "
        "An AUC counts only those with k scans."
    )


def score_meaning(manifest: Manifest) -> str:
    weighting = ", with both classes weighted equally" if manifest.settings.preset == "default" else ""
    return (
        f"A score is the model's held-out probability of “{manifest.classes[1]}”{weighting}. "
        "It is not a person's absolute risk."
    )


def ranking_caveat(panels: Sequence[Panel]) -> str:
    """Which of the models behind a region ranking are not shown to predict anything."""
    analysed = [panel for panel in panels if panel.analysed]
    weak = [panel for panel in analysed if pd.notna(panel.auc) and not panel.beats_chance]
    unscored = [panel for panel in analysed if pd.isna(panel.auc)]
    clauses = [f"does not beat chance {_where(weak)}"] if weak else []
    clauses += [f"has too few people to be scored {_where(unscored)}"] if unscored else []
    return f"The model {', and '.join(clauses)}. Its ranking there may be noise." if clauses else ""


def skipped(panels: Sequence[Panel]) -> str:
    """Which strata were too thin to analyse, and why."""
    thin = [panel for panel in panels if not panel.analysed]
    if not thin:
        return ""
    reasons = list(dict.fromkeys(panel.withheld for panel in thin if panel.withheld))
    return f"Skipped {_where(thin)}. {reasons[0] if len(reasons) == 1 else 'There are too few people to analyse.'}"


def withheld_metrics(timesteps: pd.DataFrame) -> str:
    rows = timesteps[(timesteps["group"] == "all") & (timesteps["withheld"] != "")]
    return "\n".join(f"Metrics at timestep {row.timesteps} are withheld. {row.withheld}" for row in rows.itertuples())


def provenance(manifest: Manifest) -> str:
    settings = manifest.settings
    folds = "leave-one-out" if settings.folds == "loo" else f"{settings.folds} folds"
    return (
        f"{manifest.cohort} · {manifest.atlas} atlas · {settings.preset} preset · {folds} · seed {manifest.seed} · "
        f"trained on {manifest.device} in {manifest.seconds:,.0f} s"
    )


def _where(panels: Sequence[Panel]) -> str:
    places = []
    for group in dict.fromkeys(panel.group for panel in panels):
        steps = [panel.timesteps for panel in panels if panel.group == group]
        who = "" if group == "all" else f"for {GROUP_NAMES[group].lower() if group in GROUP_NAMES else group} "
        places.append(f"{who}{at_timesteps(steps)}")
    return " and ".join(places)


def _simple_models_do(aucs: pd.Series) -> str:
    return "Simple models do" if len(aucs) > 1 else "A simple model does"


def _scores(aucs: pd.Series) -> str:
    return ", ".join(f"{model_in_a_sentence(str(model))} {value:.2f}" for model, value in aucs.items())
