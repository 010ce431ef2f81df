"""The slides of the talk. Every headline is computed from a run, and none names a participant."""

from collections.abc import Callable

import pandas as pd
import plotly.graph_objects as go

from brainviz.figures import story
from brainviz.figures.edges import edge_brains
from brainviz.figures.manifold import manifold_map
from brainviz.figures.manifold_stages import percent, stage_chances
from brainviz.figures.panels import Panel, interaction_panel, make_panels
from brainviz.figures.performance import metric_by_timestep
from brainviz.figures.selection import significant_edges, top_edges
from brainviz.figures.space import brain_in_space, has_surface
from brainviz.figures.subject import risk_over_years
from brainviz.figures.theme import network_name
from brainviz.person.assessment import assess_member
from brainviz.progression.risk import horizons
from brainviz.runs.run import Run
from brainviz.runs.settings import RunKind
from brainviz.ui import findings, manifold_findings
from brainviz.ui.controls import DEFAULT_FDR, DEFAULT_TOP_EDGES
from brainviz.ui.slides import Frame, Slide, Unsupported

_SHOWN_MODELS = ("sde_gnn", "logistic", "clinical", "combined")
_HIGH_SCORE = 90


def problem(run: Run) -> Slide:
    classes, first = run.manifest.classes, run.table("timesteps").query("group == 'all'").iloc[0]
    people, events = int(first["people"]), int(first["events"])
    if run.manifest.settings.contrast:
        headline = f"{events:,} of {people:,} people have {classes[1]}. Can a scan tell who?"
        remark = f"The others are {classes[0]}, by the diagnosis at their last scan."
        labels = ("The cohort", "By diagnosis")
    else:
        headline = f"{events:,} of {people:,} people got worse. Could a scan have told who?"
        remark = "A progressive person later had a worse diagnosis. The model sees only the scans from before that."
        labels = ("At the first scan", "After follow-up")
    frames = [Frame(story.crowd((people - events, events), classes, bool(i)), label) for i, label in enumerate(labels)]
    return Slide(headline, remark, frames)


def model(run: Run) -> Slide:
    scans = int(run.table("timesteps")["timesteps"].max())
    return Slide(
        f"A graph network reads {len(run.atlas):,} regions {'across visits' if scans > 1 else 'of one scan'}",
        "Visits come at uneven times, so a stochastic differential equation (SDE) carries the model between them.",
        [Frame(story.model_diagram(run.atlas, run.table("edges").head(90), scans))],
    )


def accuracy(run: Run) -> Slide:
    metrics = run.table("metrics")
    aucs = metrics[(metrics["model"] == "sde_gnn") & (metrics["metric"] == "auc")].sort_values("timesteps")
    if aucs.empty:
        raise Unsupported("The run has too few people in one class, so its metrics are withheld.")
    ends = aucs.iloc[[0, -1]].drop_duplicates("timesteps")
    scores = ", and ".join(f"{row.value:.2f} from {_scans(row.timesteps)}" for row in ends.itertuples())
    first, steps = aucs["timesteps"].iloc[0], list(aucs["timesteps"])
    verdict = findings.verdict(metrics[metrics["timesteps"] == first], "sde_gnn", run.table("delong"))
    shown = metrics[metrics["model"].isin(_SHOWN_MODELS)]
    return Slide(
        f"Held out, the AUC is {scores}",
        f"From {_scans(first)}: {verdict[:1].lower()}{verdict[1:]}"
        + " Later timesteps score fewer people." * (aucs["people"].nunique() > 1),
        [Frame(story.legend_beside(metric_by_timestep(shown, "auc", "sde_gnn", steps)))],
    )


def one_person(run: Run) -> Slide:
    reasons = horizons(run)["withheld"]
    if (reasons != "").all():
        raise Unsupported(reasons.iloc[0])
    scores = _people(run, "predictions")
    chosen = _at_centile(scores[scores["timesteps"] == scores["timesteps"].min()], "probability", _HIGH_SCORE)
    person, scan = assess_member(run, chosen["participant_id"]), int(chosen["timesteps"])
    if (curve := person.curve(scan)).empty:
        raise Unsupported(f"The example's risk is withheld. {person.scans.at[scan, 'withheld']}")
    last = curve.iloc[-1]
    risk, low, high, usual = (percent(last[column]) for column in ("risk", "low", "high", "base_rate"))
    outcome = "later progressed" if chosen["label"] else "stayed stable for as long as they were followed"
    return Slide(
        f"One person's {last['months'] / 12:.0f}-year risk: {risk}, against {usual} in the cohort",
        f"Held out, from {_scans(scan)}, with a 95% interval of {low} to {high}. They were chosen by score alone, at "
        f"the cohort's {_HIGH_SCORE}th centile, and {outcome}.",
        [Frame(story.legend_beside(risk_over_years(person, scan)))],
    )


def regions(run: Run) -> Slide:
    panels, table = _analysed(run), run.table("regions")
    table = pd.concat(panel.rows(table) for panel in panels)
    usual = table.groupby("region")["importance"].transform("mean")
    table = table.assign(usual=usual).sort_values(["usual", "region"])  # The large dots go on top.
    named = table.loc[table["rank"] <= story.NAMED_REGIONS, "region"]
    leader = table.groupby("name")["importance"].mean().idxmax()
    kept = (named.value_counts() == len(panels)).sum()
    steady = f"{kept} of the first {story.NAMED_REGIONS} regions stay there at all {len(panels)} timesteps. "
    remark = f"{steady * (len(panels) > 1)}Importance is what the model reads, not what causes the disease."
    frames = [
        Frame(story.region_ranks(panel.title(), panel.rows(table), run.atlas, named), _scans(panel.timesteps))
        for panel in panels
    ]
    return Slide(
        f"{leader} counts most{', on average' * (len(panels) > 1)}",
        findings.ranking_caveat(panels) or remark,
        frames,
        "loop",
    )


def connections(run: Run) -> Slide:
    panels, classes = _analysed(run), run.manifest.classes
    edges = significant_edges(run.table("edges"), run.atlas.regions, panels, DEFAULT_FDR)
    if edges.empty:
        raise Unsupported(f"No connection differs between the groups at an FDR of {DEFAULT_FDR:g}.")
    counts = [len(panel.rows(edges)) for panel in panels]
    span = " to ".join(dict.fromkeys(f"{count:,}" for count in (min(counts), max(counts))))
    drawn = top_edges(edges, DEFAULT_TOP_EDGES)
    ends = pd.concat([drawn["network_a"], drawn["network_b"]]).replace("", None).value_counts()
    network = f" The {network_name(str(ends.idxmax()))} network has the most of their ends." if len(ends) else ""
    frames = [Frame(_edge_figure(run, panel.rows(edges), [panel]), _scans(panel.timesteps)) for panel in panels]
    return Slide(
        f"{span} connection{' differs' if span == '1' else 's differ'} between {classes[1]} and {classes[0]}",
        f"Up to {DEFAULT_TOP_EDGES} are drawn, thicker where they differ more.{network}",
        frames,
        "cut",
    )


def in_space(run: Run) -> Slide:
    panel = _analysed(run)[-1]
    rows = panel.rows(run.table("regions"))
    edges = top_edges(significant_edges(run.table("edges"), run.atlas.regions, [panel], DEFAULT_FDR), DEFAULT_TOP_EDGES)
    weights = rows["importance"].sort_values(ascending=False)
    count = int((weights.cumsum() < 0.8 * weights.sum()).sum()) + 1
    frames = [
        Frame(brain_in_space(panel.title(), run.atlas, rows, edges, run.manifest.classes, layer), layer.capitalize())
        for layer in (("cortex", "connectome") if has_surface(run.atlas) else ("connectome",))
    ]
    remark = f"Inside lie the {len(edges)} strongest significant connections." if len(edges) else ""
    headline = f"{count} of {len(rows):,} regions hold 80% of the importance"
    return Slide(headline, f"{findings.ranking_caveat([panel])} {remark}".strip(), frames, "turn")


def sexes(run: Run) -> Slide:
    tests = run.table("sex_differences")
    if tests.empty:
        raise Unsupported("The group × sex test needs enough people of both classes in each sex, and was not run.")
    panels = make_panels(run.table("timesteps"), run.table("regions"), ("F", "M"))
    panels = [panel for panel in panels if panel.timesteps == tests["timesteps"].min()]
    panels.append(tested := interaction_panel(panels))
    edges = pd.concat([run.table("edges"), tests.assign(group=tested.group)], ignore_index=True)
    edges = significant_edges(edges, run.atlas.regions, panels, DEFAULT_FDR)
    count = len(tested.rows(edges))
    return Slide(
        f"In {count:,} connection{'s' * (count > 1)}, the effect differs by sex"
        if count
        else "No connection's effect is shown to differ by sex",
        f"A larger group finds more, so only “{tested.group}” tests a difference: {panels[0].people:,} females "
        f"against {panels[1].people:,} males.",
        [Frame(_edge_figure(run, edges, panels))],
    )


def newcomer(run: Run) -> Slide:
    scans, stages = _people(run, "coordinates"), run.table("stages")
    last = run.manifest.classes[1]
    person = _at_centile(scans[scans["diagnosis"] == last], "pc1", 50)
    others = scans[scans["participant_id"] != person["participant_id"]]
    picture = story.legend_beside(manifold_map(others, list(stages["stage"]), paths=False))
    frames = [
        Frame(story.with_newcomer(picture, others, (person["pc1"], person["pc2"]), landed), label)
        for landed, label in ((False, "The cohort"), (True, "The newcomer"))
    ]
    return Slide(
        f"A new connectome lands at {person['stage']}, with probability {percent(stage_chances(person).max())}",
        f"The newcomer is a held-out member of the cohort: the median scan of those with {last}. "
        f"{manifold_findings.agreement(run.table('landing'))}",
        frames,
    )


#: In order: each slide's name, the kind of run that it needs, and its function.
STORY: dict[str, tuple[RunKind, Callable[[Run], Slide]]] = {
    "The problem": ("progression", problem),
    "The model": ("progression", model),
    "Does it work?": ("progression", accuracy),
    "One person": ("progression", one_person),
    "Regions": ("progression", regions),
    "Connections": ("progression", connections),
    "On the cortex": ("progression", in_space),
    "Sex differences": ("progression", sexes),
    "The manifold": ("manifold", newcomer),
}


def _analysed(run: Run) -> list[Panel]:
    panels = [panel for panel in make_panels(run.table("timesteps"), run.table("regions")) if panel.analysed]
    if not panels:
        raise Unsupported("The run has too few people to rank regions or test connections.")
    return panels


def _edge_figure(run: Run, edges: pd.DataFrame, panels: list[Panel]) -> go.Figure:
    title = f"Strongest edges (FDR < {DEFAULT_FDR:g})"
    figure = edge_brains(edges, run.atlas, panels, run.manifest.classes, top=DEFAULT_TOP_EDGES, title=title)
    return story.legend_beside(figure)


def _people(run: Run, table: str) -> pd.DataFrame:
    if run.manifest.exported:
        raise Unsupported("An exported run holds nothing about any one person.")
    return run.table(table)


def _at_centile(rows: pd.DataFrame, column: str, centile: int) -> pd.Series:
    """An example is chosen by this rule, which the slide states. Between two rows, it is the lower."""
    if rows.empty:
        raise Unsupported("The run has nobody to take as an example.")
    return rows.sort_values(column).iloc[(len(rows) - 1) * centile // 100]


def _scans(count: int) -> str:
    return f"{count} scan{'s' * int(count > 1)}"
