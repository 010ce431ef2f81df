"""What comparisons, replications and reconstructions show, as plain text. Nothing here draws."""

import pandas as pd

from brainviz.figures.comparison import ABLATED, MAIN, ON_SIGNALS, SIGNIFICANT
from brainviz.figures.performance import model_in_a_sentence, model_name
from brainviz.figures.reconstruction import FILLS
from brainviz.figures.theme import p_text
from brainviz.ui.findings import at_timesteps, listed


def winner(ranked: pd.DataFrame) -> str:
    """Which model has the highest AUC, and how the main model stands against the rest, from `comparison.ranked`."""
    best, main = ranked.iloc[0], ranked[ranked["model"] == MAIN].iloc[0]
    others = ranked[ranked["model"] != MAIN]
    rival = others.iloc[0]
    first, second = (main, rival) if best["model"] == MAIN else (rival, main)
    text = (
        f"{model_name(first['model'])} {'shares' if first['value'] == second['value'] else 'has'} the highest AUC, "
        f"{first['value']:.3f} against {second['value']:.3f} for {model_in_a_sentence(second['model'])}."
    )
    if pd.isna(rival["p"]):
        return f"{text} There is no paired test on this cohort, so go by the intervals."
    text += (
        f" That difference is {'' if rival['p'] < SIGNIFICANT else 'not '}significant (DeLong {p_text(rival['p'])})."
    )
    clear = others[others["p"] < SIGNIFICANT]
    sides = {"ahead of": clear[clear["difference"] > 0], "behind": clear[clear["difference"] < 0]}
    clauses = [f"{side} {listed(map(model_in_a_sentence, own['model']))}" for side, own in sides.items() if len(own)]
    return f"{text} SDE-GNN is significantly {', and '.join(clauses)}." if clauses else text


def best_reconstruction(metrics: pd.DataFrame) -> str:
    """The best pair of model and reconstruction at one timestep, and how much the reconstruction matters."""
    aucs = metrics[(metrics["metric"] == "auc") & metrics["model"].isin(ON_SIGNALS)]
    best, own = aucs.loc[aucs["value"].idxmax()], aucs[aucs["model"] == MAIN]
    overlap = own["ci_low"].max() <= own["ci_high"].min()
    return (
        f"{model_name(best['model'])} with {FILLS[best['reconstruction']].name} filling has the highest AUC, "
        f"{best['value']:.3f}. Across reconstructions, SDE-GNN's runs from "
        f"{own['value'].min():.3f} to {own['value'].max():.3f}, and the intervals {'all' if overlap else 'do not all'} "
        "overlap."
    )


def against_networks(delong: pd.DataFrame) -> str:
    """Where the main model is significantly ahead of or behind each other model of these tests."""
    words = ("is significantly ahead", "is significantly behind", "never differs significantly")
    outcomes: dict[str, list[str]] = {}
    for model, own in delong.groupby("against", sort=False):
        outcomes.setdefault(_signs(own, *words), []).append(model_in_a_sentence(str(model)))
    return " ".join(f"Against {listed(models)}, SDE-GNN's AUC {outcome}." for outcome, models in outcomes.items())


def what_parts_add(gains: pd.DataFrame) -> str:
    """From `comparison.gains`."""
    words = ("helps significantly", "hurts significantly", "makes no significant difference")
    return " ".join(
        f"The {ABLATED[str(model)]} {_signs(own, *words)} ({_range(own['difference'])} AUC)."
        for model, own in gains.groupby("against", sort=False)
    )


def replicated(metrics: pd.DataFrame, agreement: pd.DataFrame) -> str:
    """Whether each model beats chance on the other cohort, and whether the biomarkers agree, at one timestep."""
    crossed = metrics[(metrics["metric"] == "auc") & (metrics["trained_on"] != metrics["tested_on"])]
    good = crossed["ci_low"] > 0.5
    if len(crossed) == 2 and good.all():
        sentences = ["Each model beats chance on the other cohort."]
    else:
        sentences = [
            f"On {cohort}, the other cohort's model {'beats' if beats else 'is not shown to beat'} chance."
            for cohort, beats in zip(crossed["tested_on"], good, strict=True)
        ]
    sentences += ["A cohort with too few events at this timestep is not scored."] * (len(crossed) < 2)
    for agree, own in agreement.groupby(agreement["p"] < SIGNIFICANT, sort=False):
        sentences.append(
            f"The two runs' {listed(own['of'])} agree {'more' if agree else 'no more'} than shuffled ones."
        )
    return " ".join(sentences)


def filling(errors: pd.DataFrame, method: str) -> str:
    """How a reconstruction compares with the plain fills, on the hidden frames and on the correlation matrix."""
    rows = errors.set_index("reconstruction")
    own, plain = rows.loc[method], rows.loc[[name for name in ("mean", "linear", "cubic") if name != method]]
    if pd.isna(own["error"]):
        return "No scan was long enough to hide frames in, so the reconstruction is untested."
    worse = plain["error"] > own["error"]
    sides = {"a lower error than": plain.index[worse], "no lower an error than": plain.index[~worse]}
    clauses = " filling, and ".join(f"{side} {listed(names)}" for side, names in sides.items() if len(names))
    text = f"On hidden frames of {own['scans']:,.0f} held-out scans, {FILLS[method].name} has {clauses} filling."
    if method == "mean":
        return f"{text} For the correlation matrix it is the same as dropping the frames."
    change = own["correlation_error"] / rows.at["mean", "correlation_error"] - 1
    effect = "about as much as" if abs(change) < 0.01 else f"{abs(change):.0%} {'less' if change < 0 else 'more'} than"
    return f"{text} It disturbs the correlation matrix {effect} simply dropping those frames."


def sexes_differ(differences: pd.DataFrame, steps: list[int], fdr: float) -> str:
    """The outcome of the group × sex test at these timesteps."""
    tested = differences[differences["timesteps"].isin(steps)]
    if tested.empty:
        return "The group × sex test needs enough people of both classes in each sex, and was not run."
    counts = (tested["q"] < fdr).groupby(tested["timesteps"]).sum()
    if not counts.any():
        return f"The group × sex test finds no edge whose effect differs between the sexes (FDR < {fdr:g})."
    return (
        f"The group × sex test finds {listed(counts)} edge{'s' * bool(counts.max() > 1)} whose effect differs between "
        f"the sexes {at_timesteps(list(counts.index))} (FDR < {fdr:g})."
    )


def _signs(tests: pd.DataFrame, above: str, below: str, neither: str) -> str:
    clear = tests[tests["p"] < SIGNIFICANT]
    sides = {above: clear[clear["difference"] > 0], below: clear[clear["difference"] < 0]}
    clauses = [f"{words} {at_timesteps(list(own['timesteps']))}" for words, own in sides.items() if len(own)]
    return ", and ".join(clauses) or neither


def _range(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{value:+z.3f}".replace("-", "−") for value in (values.min(), values.max())))
