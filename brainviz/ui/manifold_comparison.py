"""The views of a manifold comparison."""

from typing import Any

import pandas as pd
import streamlit as st

from brainviz.figures import manifold_comparison as figures
from brainviz.figures.manifold import manifold_row, picture_name
from brainviz.figures.manifold_stages import variance_bars
from brainviz.figures.performance import model_name
from brainviz.figures.theme import MUTED, plain
from brainviz.runs.run import Run
from brainviz.ui import controls, findings, manifold_findings
from brainviz.ui.charts import chart, download, number, pixels, rest_of_screen, show_table, table_button
from brainviz.ui.text import aside, caution, left_out, note, say

_PICTURES = {"held-out": "Held out", "training": "Training"}
_PICTURE = ["manifold", "control"]
_SCORES = {
    "value": number("AUC", "%.3f"),
    "ci_low": number("95% from"),
    "ci_high": number("to"),
    "sd": number("SD between runs", "%.3f"),
}
_HEIGHT = rest_of_screen(265)


def controls_view(run: Run, bar: Any) -> None:
    preset, training = _pick_picture(run, bar)
    pictures = _of_preset(run, "separation", preset)
    pictures = pictures[pictures["manifold"] == pictures["manifold"].iloc[0]]
    text = manifold_findings.against_controls(pictures, training)
    if training:
        caution(f"{text} {manifold_findings.TRAINING_PICTURE}")
    else:
        test, null = _permutation_test(run)
        tested = test["refitted"] and preset == run.manifest.settings.preset
        note(f"{text} {manifold_findings.permutation_outcome(test, null)}" if tested else text)
    _draw_pictures(
        run,
        pictures.assign(title=pictures["control"].map(figures.CONTROLS)),
        training,
        "In a picture that can be trusted, the colours come apart on the left only. A control's AUC should be near "
        "0.5, though a small cohort strays from that by chance. Random graphs keep a matrix's density and weights, "
        "but not its wiring.",
    )


def manifolds_view(run: Run, bar: Any) -> None:
    preset, training = _pick_picture(run, bar)
    pictures, stages = (_of_preset(run, name, preset).query("control == 'none'") for name in ("separation", "stages"))
    orders = {name: manifold_findings.order_of_stages(rows) for name, rows in stages.groupby("manifold", sort=False)}
    if training:
        caution(manifold_findings.TRAINING_PICTURE)
    else:
        note("\n".join(f"{name}: {order}" for name, order in orders.items() if order))
    _draw_pictures(
        run,
        pictures.assign(title="Trained on " + pictures["manifold"]),
        training,
        "Each model learned two stages, and any other is only projected. If the stages lie on one course, they keep "
        "their order in every picture. Each curve is a diagnosis's Gaussian, with its ±1 SD band.",
    )


def permutation_view(run: Run, bar: Any) -> None:
    test, null = _permutation_test(run)
    note(manifold_findings.permutation_outcome(test, null))
    if null.empty:
        st.code("brainviz compare STRUCTURAL_COHORT --out RUN", language=None)
        return
    with bar:
        table_button(run.table("permutations").assign(observed=test["separation"], p=test["p"]), run, "permutations")
    if not test["refitted"]:
        caution(
            "As in the paper, the labels were shuffled over a fixed picture of training people. That gives a small p "
            "whenever the network has memorised them; the default preset trains again for every shuffle."
        )
    height = rest_of_screen(245 if test["refitted"] else 310)
    chart(figures.permutation_histogram(null, test), run, "permutations", height)
    aside(
        "Grey is what shuffled labels give, and the line is the real labels. Separation is how well a multi-class "
        "logistic regression tells the stages apart from PC1 and PC2; it is above 0.5 even for noise."
        + " The fold models were trained again for every shuffle, and all positions are held out."
        * int(test["refitted"])
    )


def tasks_view(run: Run, bar: Any) -> None:
    metrics = run.table("metrics")
    tasks = figures.aucs(metrics, "tasks")
    with bar:
        table_button(metrics[metrics["analysis"] == "tasks"], run, "tasks")
    note(manifold_findings.tasks_outcome(tasks))
    chart(figures.task_intervals(tasks), run, "tasks", _HEIGHT)
    aside(
        f"{_design(tasks)}, in the {run.manifest.settings.preset} preset. The SD, which the paper reports, says how "
        "much a result depends on the seed. The interval says how much it depends on who was sampled, and only that "
        "speaks to another cohort."
    )
    st.header("Beside the simple models", anchor=False)
    for task, rows in tasks.groupby("task", sort=False):
        say(f"{task}: {findings.verdict(rows, 'gin_gat')}")
    show_table(tasks.assign(model=tasks["model"].map(model_name)), {"task": "Task", "model": "Model"} | _SCORES)
    download(run.table("repeats").query("analysis == 'tasks'"), run, "repeats", "Download each run's AUC")


def ablations_view(run: Run, bar: Any) -> None:
    rows = figures.ablation_rows(run.table("metrics"))
    with bar:
        table_button(rows.drop(columns="colour"), run, "ablations")
    note("\n".join(manifold_findings.ablation_winner(own) for _, own in rows.groupby("task", sort=False)))
    chart(figures.ablation_panels(rows), run, "ablations", rest_of_screen(265, least=440))
    aside(
        f"A dot left of the whole model's shows a part that helps. {_design(rows)}; no paired test is made. The "
        "default preset keeps its linear path in every ablation, so the parts show best in the paper preset."
    )
    show_table(rows, {"task": "Task", "label": "Model", "preset": "Preset"} | _SCORES)


def _of_preset(run: Run, name: str, preset: str) -> pd.DataFrame:
    table = run.table(name)
    return table[table["preset"] == preset]


def _design(aucs: pd.DataFrame) -> str:
    first = aucs.iloc[0]
    folds = "Leave-one-out" if first["folds"] == first["people"] else f"{first['folds']} folds"
    return f"{folds}, {first['repeats']} run{'s' * int(first['repeats'] > 1)}"


def _permutation_test(run: Run) -> tuple[pd.Series, pd.Series]:
    return run.table("permutation_test").iloc[0], run.table("permutations")["separation"]


def _pick_picture(run: Run, bar: Any) -> tuple[str, bool]:
    with bar:
        preset = controls.choice("Preset", figures.PRESETS, "manifold-preset", run.manifest.settings.preset)
        meaning = "The paper draws the people that its model was trained on."
        return preset, controls.choice("Positions", _PICTURES, "manifold-picture", help=meaning) == "training"


def _draw_pictures(run: Run, pictures: pd.DataFrame, training: bool, how_to_read: str) -> None:
    """``pictures`` are one preset's rows of separation.tsv, each with a ``title``."""
    if run.has("manifolds"):
        _draw_positions(run, pictures, training, how_to_read)
    else:
        left_out("the pictures of their positions")
        download(pictures.drop(columns="title"), run, "separation", "Download AUCs")
    _draw_variance(run, pictures)


def _draw_positions(run: Run, pictures: pd.DataFrame, training: bool, how_to_read: str) -> None:
    keys = pictures[[*_PICTURE, "preset"]]
    positions, panels = run.table("manifolds").merge(keys), {}
    for picture in pictures.itertuples():
        own = (picture.manifold, picture.control)
        auc = picture.auc_training if training else picture.auc
        detail = f"<span style='font-size:13px;color:{MUTED}'>AUC of PC1 {auc:.2f}</span>"
        panels[f"<b>{plain(picture.title)}</b><br>{detail}"] = positions.groupby(_PICTURE).get_group(own)
    title = f"{picture_name(training)}, {keys['preset'].iloc[0]} preset"
    chart(manifold_row(title, panels, list(run.table("stages")["stage"].unique()), training), run, "pictures", _HEIGHT)
    aside(how_to_read)
    with st.container(horizontal=True):
        download(positions, run, "pictures", "Download positions")
        download(pictures.drop(columns="title"), run, "separation", "Download AUCs")


def _draw_variance(run: Run, pictures: pd.DataFrame) -> None:
    variance = run.table("variance").merge(pictures[[*_PICTURE, "preset"]])
    groups = variance.groupby(_PICTURE)
    variances = {
        picture.title: groups.get_group((picture.manifold, picture.control)) for picture in pictures.itertuples()
    }
    st.header("Are two dimensions enough?", anchor=False)
    left, right = st.columns((1.5, 1), gap="medium")
    with left:
        shares = {name: rows["embedding_share"] for name, rows in variances.items()}
        chart(variance_bars("Variance of the graph embedding", shares), run, "variance", pixels(330))
    with right:
        for name, rows in variances.items():
            say(f"{name}: {manifold_findings.dimensions(rows)}.")
        aside("Tall first bars mean that few dimensions suffice. That shows structure only if controls need more.")
        download(variance, run, "variance", "Download variance")
