"""What a run's risk tables show, in plain sentences."""

import pandas as pd

from brainviz.progression.risk.apply import uses_score
from brainviz.runs.run import Run


def span(years: int) -> str:
    return "1 year" if years == 1 else f"{years} years"


def scans_text(count: int) -> str:
    return "1 scan" if count == 1 else f"{count} scans"


def percent(share: float) -> str:
    """Whole percents, with a decimal where that would round much away."""
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def overall(run: Run, years: int) -> pd.DataFrame:
    """The metrics of every scan at one horizon, by their name."""
    metrics = run.table("risk_metrics")
    own = (metrics.years == years) & (metrics.by == "all")
    return metrics[own].set_index("metric")


def verdict(run: Run, years: int) -> tuple[bool, str]:
    """Whether the risks at a supported horizon bear out in held-out people, and the reasons."""
    metrics = overall(run, years)
    observed = metrics.loc["observed"]
    if not uses_score(run.table("risk_model")):
        return False, (
            "The model's score is not shown to predict progression, so it gives everyone about the cohort's base "
            f"rate: {percent(observed.value)} within {span(years)}."
        )
    ranks, gains = metrics.ci_low["concordance"] > 0.5, metrics.ci_low["brier_gain"] > 0
    groups = run.table("risk_groups").query(f"years == {years} and months == {12 * years}").observed
    sentences = [f"The model is not shown to tell who progresses within {span(years)}."]
    if ranks:
        sentences = ["The model tells higher risk from lower."]
    if ranks and len(groups) > 1 and groups.notna().all():
        sentences.append(
            f"Within {span(years)}, {percent(groups.iloc[-1])} of the third at highest risk progressed, against "
            f"{percent(groups.iloc[0])} of the third at lowest."
        )
    fault = ""
    if not observed.ci_low <= metrics.value["mean_risk"] <= observed.ci_high:
        fault = "too high on average" if metrics.value["mean_risk"] > observed.value else "too low on average"
    elif metrics.ci_high["slope"] < 1 or metrics.ci_low["slope"] > 1:
        fault = "too extreme" if metrics.value["slope"] < 1 else "too close to the average"
    sentences.append(
        f"Its risks {f'are {fault}' if fault else 'are in line with what happened'}, "
        f"{'and' if gains != bool(fault) else 'but'} are {'' if gains else 'not shown to be '}more accurate than "
        "telling everyone the base rate."
    )
    return bool(ranks and gains and not fault), " ".join(sentences)


def decision_verdict(decision: pd.Series, years: int) -> str:
    """From one row of risk_decisions.tsv."""
    hits, false = decision.true_positive, decision.false_positive
    action = f"Acting on a risk of {decision.threshold:.0%} or more"
    if hits + false == 0:
        return f"{action} flags nobody whose outcome is known."
    lead = decision.net_benefit - max(decision.net_benefit_all, 0)
    rival = "everyone" if decision.net_benefit_all > 0 else "nobody"
    worth = f"That is no better than acting on {rival}."
    if lead >= 0.001:
        worth = f"Its net benefit is {1000 * lead:.0f} per 1,000 above acting on {rival}."
    return (
        f"{action} finds {percent(hits / (hits + decision.false_negative))} of those who progress within "
        f"{span(years)}, and {percent(hits / (hits + false))} of those flagged do progress. {worth}"
    )
