"""What a manifold, its anatomy and its controls show, as plain text. Nothing here draws."""

import pandas as pd

from brainviz.figures.comparison import SIGNIFICANT
from brainviz.figures.forest import CHANCE_AUC
from brainviz.figures.manifold_comparison import CONTROLS
from brainviz.figures.theme import p_text
from brainviz.ui.findings import listed

TRAINING_PICTURE = "This model has seen the people of both end stages, so it can pull apart even shuffled labels."
_NAMED = 3
_MOST_VARIANCE = 0.99


def order_of_stages(stages: pd.DataFrame) -> str:
    """Where the stages that trained no model lie among those that did, from one picture's rows of stages.tsv."""
    first, last = (row for _, row in stages[stages["trained"] == 1].iterrows())
    if not last["mean"] > first["mean"]:
        return f"Held out, {last['stage']} does not lie beyond {first['stage']} on PC1."
    sentences = []
    for row in stages[(stages["trained"] == 0) & stages["mean"].notna()].itertuples():
        way = (row.mean - first["mean"]) / (last["mean"] - first["mean"])
        where = f"{way:.0%} of the way from {first['stage']} to {last['stage']}"
        if not 0 <= way <= 1:
            near, far = (first, last) if way < 0 else (last, first)
            where = f"beyond {near['stage']}, away from {far['stage']}"
        sentences.append(f"{row.stage} trained no model, and on average lands {where}.")
    return " ".join(sentences)


def agreement(landing: pd.DataFrame) -> str:
    own = landing[landing["diagnosis"] == landing["stage"]]
    return (
        f"The stage matches the diagnosis for {listed(f'{row.share:.0%} of {row.stage}' for row in own.itertuples())} "
        f"scans, where guessing gives {1 / landing['stage'].nunique():.0%}."
    )


def dimensions(variance: pd.DataFrame) -> str:
    """How much of the graph embedding two components hold, and how many it takes to hold nearly all."""
    held = variance["embedding_cumulative"].to_numpy()
    needed = (held < _MOST_VARIANCE).sum() + 1
    count = needed if needed <= len(held) else f"more than {len(held)}"
    return f"two components hold {held[:2].max():.1%} of the graph embedding's variance, and 99% takes {count}"


def most_deviant(deviations: pd.DataFrame) -> str:
    """The first regions of one map, and whether they lost or gained weight."""
    top = deviations.nsmallest(_NAMED, "rank")
    ways = top["change"].lt(0).map({True: "weaker", False: "stronger"})
    ways = ways.mask(top["change"].abs() < top["deviation"] / 2, "both weaker and stronger")
    return "; ".join(f"{way} connections in {listed(own['name'])}" for way, own in top.groupby(ways, sort=False))


def behind_axis(regions: pd.DataFrame, axis: str, toward: str) -> str:
    top = regions.nsmallest(_NAMED, "rank")
    ways = {-_NAMED: "Weaker connections there", _NAMED: "Stronger connections there"}
    way = ways.get(int(top["push"].gt(0).sum() - top["push"].lt(0).sum()))
    direction = f" {way} move a person toward {toward}." if way else ""
    return f"{listed(top['name'])} carry {share_text(top['share'])} of {axis}.{direction}"


def share_text(shares: pd.Series) -> str:
    """The largest shares of an axis can pass 100%, where others count against it."""
    return f"{shares.sum():.0%}" if shares.sum() <= 1 else "most"


def against_controls(separation: pd.DataFrame, training: bool) -> str:
    """The AUC of PC1 between the end stages, on the real data and on each control."""
    auc = separation.set_index("control")["auc_training" if training else "auc"]
    controls = listed(f"{value:.2f} on {CONTROLS[str(name)].lower()}" for name, value in auc.drop("none").items())
    ahead = round(auc["none"], 2) > round(auc.drop("none").max(), 2)
    return (
        f"{'In the training picture' if training else 'Held out'}, PC1 tells the end stages apart with an AUC of "
        f"{auc['none']:.2f}, against {controls}.{'' if ahead else ' A control does as well as the real data.'}"
    )


def permutation_outcome(test: pd.Series, null: pd.Series) -> str:
    if null.empty:
        return "This comparison ran no permutations, so the separation of the stages is untested."
    least = 1 / (len(null) + 1)
    outcome = "separate more than" if test["p"] < SIGNIFICANT else "are not shown to separate more than"
    floor = f", the least that {len(null):,} shuffles allow" if test["p"] < 1.5 * least else ""
    return f"The stages {outcome} shuffled labels do ({p_text(test['p'])}{floor})."


def tasks_outcome(tasks: pd.DataFrame) -> str:
    """Which tasks the network does above chance, and which of its two uncertainties is larger."""
    own = tasks[tasks["model"] == "gin_gat"]
    clauses = [
        f"{'beats' if beats else 'is not shown to beat'} chance on "
        + listed(f"{row.task} ({row.value:.2f})" for row in rows.itertuples())
        for beats, rows in own.groupby(own["ci_low"] > CHANCE_AUC, sort=False)
    ]
    text = f"The network {', and '.join(clauses)}."
    if own["sd"].isna().all():
        return f"{text} With one run, the spread between runs is unknown."
    width = (own["ci_high"] - own["ci_low"]).max()
    return f"{text} Runs differ by an SD of up to {own['sd'].max():.3f}; a sampling interval is up to {width:.2f} wide."


def ablation_winner(rows: pd.DataFrame) -> str:
    """The highest AUC on one task of `manifold_comparison.ablation_rows`, beside the whole default model's."""
    rows = rows.assign(value=rows["value"].round(3))
    whole = rows[(rows["variant"] == "full") & (rows["preset"] == "default")].iloc[0]
    best = rows[rows["value"] == rows["value"].max()]
    names = [f"“{row.label}”" + (f" ({row.preset})" if row.variant else "") for row in best.itertuples()]
    top = best["value"].iloc[0]
    text = f"{whole['task']}: {listed(names)} {'tie' if len(names) > 1 else 'is highest'} at {top:.3f}"
    if whole["value"] < top:
        where = "within" if top <= whole["ci_high"] else "beyond"
        text += f", {where} the interval of the whole default model's {whole['value']:.3f}"
    simple = rows[(rows["model"] == "logistic") & (rows["value"] < top)]
    return f"{text}." + "".join(f" Logistic regression has {value:.3f}." for value in simple["value"])
