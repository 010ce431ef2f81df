"""A run made fit to share: one zip file with no participant's rows, IDs or scans."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from safetensors.numpy import load_file

from brainviz.errors import InputError
from brainviz.runs import sharing
from brainviz.runs.archive import pack
from brainviz.runs.disk import explain_full_disk, write_whole
from brainviz.runs.run import MANIFEST, Manifest, Run, open_run, parse_manifest
from brainviz.runs.tables import table_to_text
from brainviz.runs.writer import arrays_to_bytes

_PAIR = ("Cohort A", "Cohort B")


def export_run(run: Run | Path | str, out: Path | str, *, name: str | None = None, weights: bool = True) -> Manifest:
    """Write the export of a run to ``out``, and return its manifest, whose notes say what was left out.

    Parameters
    ----------
    name
        What the export calls the cohort; by default the file's name. The cohort's own is often that of a folder.
    weights
        Without them the export shows its results, but cannot predict.
    """
    run = run if isinstance(run, Run) else open_run(run)
    out = Path(out).expanduser()
    if out.exists() and not _is_export(out):
        raise InputError(f"{out} exists and is not an earlier export. Choose another --out.")
    manifest, files = export_contents(run, name or out.stem, weights=weights)
    with explain_full_disk(out, "Free some space, or choose another --out."):
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, pack(manifest, files), out.parent)
    return manifest


def export_contents(run: Run, name: str, *, weights: bool = True) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest and the files of an export that calls its cohort ``name``."""
    original = run.manifest
    if original.exported:
        raise InputError("That run is an export already. Share the file that it came from.")
    tables = [file.removesuffix(".tsv") for file in original.files if file.endswith(".tsv")]
    renamed = dict(zip(original.model.get("cohorts", ()), _PAIR, strict=False))
    files = {}
    for table in sharing.SHARED_TABLES.intersection(tables):
        rows = sharing.shared_table(run, table).replace({"trained_on": renamed, "tested_on": renamed})
        files[f"{table}.tsv"] = table_to_text(rows).encode()
    if run.has("excluded"):  # the reasons are brainviz's own sentences, and name nobody
        counts = run.table("excluded").reason.value_counts().reset_index(name="people")
        files["exclusions.tsv"] = table_to_text(counts).encode()

    settings: dict[str, object] = {"test_on": original.settings.test_on and _PAIR[1]}
    notes = [
        "This is an export. It holds no participant's rows, IDs or scans, and cannot recognise those who trained it, "
        "so its scores for them flatter it."
    ]
    models = sharing.safe_models(run) if weights and "weights/typical.safetensors" in original.files else None
    files |= _arrays(run, models)
    if models:
        settings["timesteps"] = original.settings.timesteps and tuple(models.timesteps)
        notes += _changed_predictions(run, models)
    if original.notes:
        notes.append(f"The original's notes ({len(original.notes)}) were left out, as notes can name people and files.")
    model = {key: value for key, value in original.model.items() if key in sharing.SHARED_MODEL_KEYS}
    changes = {
        "exported": True,
        "left_out": [table for table in tables if table not in sharing.SHARED_TABLES],
        "cohort": name,
        "simulation": original.simulation | {"name": name} if original.simulated and original.simulation else None,
        "settings": original.settings.model_copy(update=settings),
        "notes": notes,
        "model": model | ({"cohorts": list(_PAIR)} if renamed else {}),
        "files": {},
    }
    return original.model_copy(update=changes), dict(sorted(files.items()))


def _changed_predictions(run: Run, kept: sharing.Models) -> Iterator[str]:
    """Each way in which the export will say something else of a new person than its run does."""
    folds, steps = sharing.all_models(run)
    if kept.folds != folds:
        yield (
            f"It predicts with one of the run's {len(folds)} models, not their mean: leave-one-out models would "
            "together give away each person's scan. To share a run that predicts unchanged, train with fewer --folds."
        )
    if thin := sorted(set(steps) - set(kept.timesteps)):
        yield (
            f"The models for {', '.join(map(str, thin))} scans were left out, because they would give away one "
            f"person's scan. Scores from that many scans differ from the run's, and it reads at most a person's "
            f"latest {kept.timesteps[-1]}."
        )
    if run.has("stages"):
        stages = run.table("stages")
        for stage in stages.stage[stages.people != sharing.shared_table(run, "stages").people]:
            yield f"It stages nobody as {stage}, which only one or two people define. Positions are unchanged."


def _arrays(run: Run, models: sharing.Models | None) -> dict[str, bytes]:
    """The files under weights/. With no ``models``, only those that are results."""
    files = {}
    for file in (file for file in run.manifest.files if file.startswith("weights/")):
        name = Path(file).stem
        if sharing.RESULT_ARRAYS.fullmatch(name) or (models and models.hold(name)):
            files[file] = (run.path / file).read_bytes()
        elif models and name in sharing.REFERENCE_ARRAYS:
            files[file] = arrays_to_bytes(sharing.shared_reference(name, load_file(run.path / file)))
    return files


def _is_export(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return parse_manifest(archive.read(MANIFEST), file).exported
    except (OSError, KeyError, InputError, zipfile.BadZipFile):
        return False
