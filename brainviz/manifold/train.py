"""Training a manifold run."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.cohort.diagnoses import canonical
from brainviz.cohort.outcomes import match_diagnoses, number_scans
from brainviz.cohort.summary import group_table
from brainviz.errors import InputError
from brainviz.learning.pairs import upper_triangle
from brainviz.manifold.fold import EVERYONE, fit_fold, job_name
from brainviz.manifold.model import MOST_DENSITY
from brainviz.manifold.staging import fit_stages, held_out_stages
from brainviz.runs.devices import one_thread, resolve_device
from brainviz.runs.ensemble import over_folds
from brainviz.runs.folds import assign_folds
from brainviz.runs.jobs import run_jobs
from brainviz.runs.progress import Reporter
from brainviz.runs.recognition import remember_scans
from brainviz.runs.results import held_out_probabilities, prediction_table, visit_table
from brainviz.runs.run import Run
from brainviz.runs.settings import Device, Preset, Settings
from brainviz.runs.weights import unpack_weights
from brainviz.runs.writer import Arrays, Contents, begin_run
from brainviz.stats.metrics import metrics_table


@one_thread()
def train_manifold(
    cohort: Cohort,
    out: Path | str,
    *,
    stages: Sequence[str] | None = None,
    preset: Preset = "default",
    folds: int | Literal["loo"] = 5,
    epochs: int = 100,
    seed: int = 0,
    device: Device = "auto",
    jobs: int | None = None,
    progress: Reporter | None = None,
) -> Run:
    """Cross-validate the manifold on a structural cohort and save the run in ``out``, resuming an unfinished one.

    Parameters
    ----------
    stages
        Diagnoses in order. The first and last train the model, and every other scan is only projected. By default,
        those of SCI (or else HC), MCI and AD that the cohort has.
    """
    settings = Settings.checked(stages=stages, preset=preset, folds=folds, epochs=epochs, seed=seed)
    if cohort.kind != "structural":
        raise InputError(f"{cohort.name} holds time series, not structural matrices. Use `brainviz train progression`.")
    stages = settings.stages or _standard_stages(cohort)
    settings = settings.model_copy(update={"stages": stages})
    classes = (stages[0], stages[-1])
    scans = _label_scans(cohort, stages, settings)
    table = scans.reset_index(drop=True)

    with begin_run(out, "manifold", cohort, settings, resolve_device(device), jobs, progress) as writer:
        pairs = np.stack([upper_triangle(cohort.scans[row]) for row in scans.index])
        names = {int(fold): job_name(fold) for fold in (EVERYONE, *np.unique(table.fold[table.fold > 0]))}
        results = run_jobs(partial(fit_fold, table, pairs, settings, writer.device), names, writer)
        model = {
            "most_density": MOST_DENSITY[settings.preset],
            "epochs_kept": {names[fold]: int(result["epochs"][0]) for fold, result in results.items()},
        }
        _align_second_axes(results, table)
        coordinates = _coordinates(table, results, stages, settings.preset)
        del results[EVERYONE]

        scored = table[table.scored]
        probabilities = held_out_probabilities(results, scored.fold.to_numpy(), "gin_gat")
        metrics = metrics_table(scored.label.to_numpy(), probabilities)
        metrics.insert(1, "timesteps", 1)
        people = cohort.visits.participant_id.drop_duplicates()
        members, typical = remember_scans(cohort, table[table.fold > 0].groupby("participant_id").fold.first())
        tables = {
            "metrics": metrics,
            "predictions": prediction_table(scored, probabilities, 1),
            "coordinates": coordinates,
            "stages": fit_stages(coordinates, stages),
            "cohort": group_table(scans, scans.diagnosis, stages),
            "visits": visit_table(cohort, scans.timestep),
            "excluded": people[~people.isin(table.participant_id)].to_frame().assign(reason="No scan."),
            "members": members,
        }
        weights = {names[fold]: unpack_weights(result) for fold, result in results.items()}
        notes = _notes(pairs, MOST_DENSITY[settings.preset])
        return writer.finish(Contents(classes, tables, weights | {"typical": typical}, model, notes))


def _standard_stages(cohort: Cohort) -> tuple[str, ...]:
    spelling = {canonical(label): label for label in cohort.visits.diagnosis[list(cohort.scans)].unique()}
    stages = tuple(spelling[key] for key in ("SCI" if "SCI" in spelling else "HC", "MCI", "AD") if key in spelling)
    return stages if len(stages) > 1 else ("SCI", "MCI", "ADD")


def _label_scans(cohort: Cohort, stages: Sequence[str], settings: Settings) -> pd.DataFrame:
    """Every scan, with ``label`` (-1 at neither end), ``fold`` (0 for people who train no model) and ``scored``."""
    keys = match_diagnoses(cohort, stages, "--stages")
    scans = number_scans(cohort.visits[cohort.visits.index.isin(cohort.scans)])
    key = scans.diagnosis.map(canonical)
    scans = scans.assign(
        diagnosis=key.map(dict(zip(keys, stages, strict=True))).fillna(scans.diagnosis),
        label=key.map({keys[0]: 0, keys[-1]: 1}).fillna(-1).astype(int),
    )
    people = scans[scans.label >= 0].drop_duplicates("participant_id", keep="last")
    folds = assign_folds(people.label.to_numpy(), (stages[0], stages[-1]), settings.folds, settings.seed)
    fold = scans.participant_id.map(dict(zip(people.participant_id, folds, strict=True)))
    return scans.assign(fold=fold.fillna(0).astype(int), scored=scans.index.isin(people.index))


def _align_second_axes(results: Mapping[int, Arrays], table: pd.DataFrame) -> None:
    """PCA leaves PC2's sign open. Turn each model's to agree with the first fold's, on scans that both trained on."""
    for fold, result in results.items():
        shared = ((table.label >= 0) & ~table.fold.isin([1, fold])).to_numpy()
        shared = shared if shared.any() else ((table.label >= 0) & (table.fold != fold)).to_numpy()
        if result["position"][shared, 1] @ results[1]["position"][shared, 1] < 0:
            for name in {"position", "weights/axes"} & result.keys():
                result[name] = result[name] * np.float32([1, -1])


def _coordinates(
    table: pd.DataFrame, results: Mapping[int, Arrays], stages: Sequence[str], preset: Preset
) -> pd.DataFrame:
    folds = [fold for fold in results if fold != EVERYONE]
    position = over_folds(folds, table.fold.to_numpy(), lambda fold, rows: results[fold]["position"][rows])
    coordinates = table[["participant_id", "months", "diagnosis"]].assign(
        fold=table.fold.astype("Int64").mask(table.fold == 0), pc1=position[:, 0], pc2=position[:, 1]
    )
    coordinates = coordinates.join(held_out_stages(coordinates, stages, preset))
    coordinates[["pc1_training", "pc2_training"]] = results[EVERYONE]["position"]
    return coordinates


def _notes(pairs: np.ndarray, most_density: float) -> list[str]:
    thinned = int(((pairs > 0).mean(axis=1) > most_density).sum())
    if not thinned:
        return []
    return [f"{thinned} of {len(pairs)} graphs were thinned to their strongest {most_density:.0%} of region pairs."]
