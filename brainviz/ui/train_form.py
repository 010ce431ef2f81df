"""The Train page's form: from a cohort to a request."""

import re
from pathlib import Path
from typing import Any, get_args

import streamlit as st

from brainviz import paths
from brainviz.cohort.diagnoses import SEVERITY, canonical, standard_stages
from brainviz.errors import InputError
from brainviz.figures.reconstruction import FILLS
from brainviz.runs.background import Request, start_training, unused_run_folder
from brainviz.runs.catalog import find_runs
from brainviz.runs.estimate import Estimate, duration_text, estimate_time
from brainviz.runs.examples import EXAMPLES
from brainviz.runs.housekeeping import folder_name
from brainviz.runs.settings import Device, Preset, Reconstruction, RunKind, Settings
from brainviz.runs.workers import usual_workers
from brainviz.ui import controls
from brainviz.ui.train_cohort import Survey, survey_example, workspace_cohorts

_PROGRESSION = "Stable against progressive"
_WORK = {"train": "Train the model", "compare": "Compare it with others (slower)"}
_COMPARISONS: dict[RunKind, RunKind] = {"progression": "progression_comparison", "manifold": "manifold_comparison"}


def quick_start() -> None:
    """One click that trains on an example, with settings small enough for a stage."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        pressed = [
            kind
            for kind, example in EXAMPLES.items()
            if st.button(
                f"Quick demonstration: {example.name}",
                key=f"quick-{kind}",
                icon=":material/bolt:",
                help=f"Really trains, briefly, on {example.people} simulated people.",
            )
        ]
    for kind in pressed:
        survey, settings = survey_example(kind), EXAMPLES[kind].quick
        out, estimate = unused_run_folder(f"quick-{survey.kind}"), _estimate(survey, survey.kind, settings, "auto")
        start_training(Request(kind=survey.kind, cohort=survey.folder, out=out, settings=settings, estimate=estimate))


def make_request(survey: Survey) -> Request:
    """Raises InputError while the choices cannot be trained."""
    comparing = controls.choice("Work", _WORK, "work", label_visibility="collapsed") == "compare"
    functional = survey.kind == "progression"
    kind = _COMPARISONS[survey.kind] if comparing else survey.kind
    first, second, third = st.columns((2.3, 1, 1), gap="xsmall")
    with first:
        choices = _progression_task(survey) if functional else _manifold_task(survey)
    preset = second.selectbox(
        "Preset",
        get_args(Preset),
        help="The paper preset is the method as printed. The default mends it where it fails on held-out people.",
        disabled=comparing and functional,
        **_kept("preset"),
    )
    if not (comparing and functional):  # which always runs both presets
        choices["preset"] = preset
    device = third.selectbox(
        "Device", get_args(Device), help="auto takes a CUDA GPU if there is one, or else the CPU.", **_kept("device")
    )
    with st.expander("More settings", type="compact"):
        choices |= _sizes()
        test_on = None
        if functional:
            left, right = st.columns(2, gap="xsmall")
            steps = range(1, len(survey.size.scans_up_to) + 1)
            chosen = left.multiselect("Timesteps", steps, placeholder="All", **_kept("timesteps", survey))
            choices["timesteps"] = sorted(chosen) or None
            with right:
                if comparing:
                    test_on = _other_cohort(survey)
                else:
                    choices["reconstruction"] = _reconstruction()
        if not comparing:
            choices |= _switches(functional)
        out = _destination(survey, kind)
    settings = Settings.model_validate(choices)
    estimate = _estimate(survey, kind, settings, device)
    return Request(
        kind=kind, cohort=survey.folder, out=out, settings=settings, device=device, test_on=test_on, estimate=estimate
    )


def estimate_text(request: Request) -> str:
    assert request.estimate
    seconds, _, runs = request.estimate
    on_gpu = request.device == "cuda" and runs
    cores = usual_workers()
    where = "the GPU" if on_gpu else f"{cores} CPU core{'s' * (cores > 1)}"
    basis = f"going by {runs} finished run{'s' * (runs > 1)} here" if runs else "a first estimate"
    return f"About {duration_text(seconds)} on {where}, {basis}."


def _estimate(survey: Survey, kind: RunKind, settings: Settings, device: Device) -> Estimate:
    """``auto`` counts as the CPU, since asking torch about a GPU would load it into the server."""
    own = [entry.manifest for entry in find_runs() if entry.manifest and paths.workspace() in entry.path.parents]
    return estimate_time(kind, survey.size, settings, usual_workers(), "cuda" if device == "cuda" else "cpu", own)


def _kept(name: str, survey: Survey | None = None) -> dict[str, Any]:
    """What makes a choice outlive the page. With a ``survey``, each cohort has its own."""
    return {"key": f"train-{name}-{hash(survey and (survey.folder, *survey.labels))}", "persist_state": "session"}


def _sizes() -> dict[str, Any]:
    defaults, (first, second, third) = Settings(), st.columns(3, gap="xsmall")
    return {
        "folds": first.number_input("Folds", 2, 100, int(defaults.folds), **_kept("folds")),
        "epochs": second.number_input("Epochs", 1, 10_000, defaults.epochs, **_kept("epochs")),
        "seed": third.number_input("Seed", 0, 2**32 - 1, defaults.seed, **_kept("seed")),
    }


def _switches(functional: bool) -> dict[str, bool | None]:
    """None for a default, which the command need not name."""
    with st.container(horizontal=True):
        search = st.toggle(
            "Grid search",
            key="search",
            persist_state="session",
            help="Each fold tries four settings on its own training people, so the figures stay held-out.",
        )
        by_group = not functional or st.toggle(
            "Models for each sex",
            True,
            key="by-group",
            persist_state="session",
            help="Also for each half of the cohort, which shows how stable the biomarkers are. About twice the time.",
        )
    return {"search": search or None, "by_group": None if by_group else False}


def _destination(survey: Survey, kind: RunKind) -> Path:
    suggestion = unused_run_folder(f"{folder_name(survey.folder.name)}-{kind.replace('_', '-')}"[-76:].strip("-"))
    name = (
        st.text_input("Name of the run", placeholder=suggestion.name, key="run-name", persist_state="session").strip()
        or suggestion.name
    )
    if not re.fullmatch(r"\w[\w .-]{0,79}", name):
        raise InputError(f"“{name}” cannot name a run. Use up to 80 letters, digits, spaces, dots and hyphens.")
    return suggestion.with_name(name)


def _reconstruction() -> str | None:
    """None for the default, which the command need not name."""
    methods = get_args(Reconstruction)
    method = st.selectbox(
        "Reconstruction",
        methods,
        format_func=lambda name: FILLS[name].name,
        help="What fills censored frames.",
        **_kept("reconstruction"),
    )
    return None if method == methods[0] else method


def _other_cohort(survey: Survey) -> Path | None:
    cohorts = {name: folder for name, folder in workspace_cohorts().items() if folder != survey.folder}
    name = st.selectbox(
        "Also test on",
        cohorts,
        index=None,
        placeholder="No cohort",
        help="One in the workspace.",
        **_kept("test-on", survey),
    )
    return cohorts.get(name or "")


def _progression_task(survey: Survey) -> dict[str, Any]:
    pairs = {f"{a} against {b}": (a, b) for a in survey.labels[:12] for b in survey.labels[:12] if a != b}
    staged = any(canonical(label) in SEVERITY for label in survey.labels)
    tasks = [_PROGRESSION] * staged + list(pairs)
    if not tasks:
        raise InputError("Training needs two diagnoses. Fill in the diagnosis column of the cohort's visits.tsv.")
    task = st.selectbox(
        "Task", tasks, help="The second of the two is the class that a score is for.", **_kept("task", survey)
    )
    return {"contrast": pairs.get(task)}


def _manifold_task(survey: Survey) -> dict[str, Any]:
    stages = st.multiselect(
        "Stages, in order",
        survey.labels,
        default=standard_stages(survey.labels) or survey.labels,
        help="The first and the last train the model. Every other diagnosis is only projected.",
        **_kept("stages", survey),
    )
    if len(stages) < 2:
        raise InputError("The manifold needs at least two stages, from the diagnosis column of visits.tsv.")
    return {"stages": stages}
