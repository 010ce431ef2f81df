"""Alzheimer's connectomics: progression from longitudinal fMRI and a manifold of structural connectomes.

The names below load on first use, so that importing the package, or browsing a run, never imports torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from brainviz.cohort import Cohort, read_cohort
    from brainviz.cohort.importing import import_cohort, preview_import
    from brainviz.cohort.simulate import Simulation, simulate, write_simulation
    from brainviz.errors import InputError
    from brainviz.extract import extract_series
    from brainviz.manifold.compare import compare_manifold
    from brainviz.manifold.train import train_manifold
    from brainviz.model_card import write_model_card
    from brainviz.person.assess import assess
    from brainviz.person.assessment import Assessment
    from brainviz.person.report import write_report
    from brainviz.prediction import predict
    from brainviz.progression.compare import compare_progression
    from brainviz.progression.replicate import replicate
    from brainviz.progression.train import train_progression
    from brainviz.runs.cluster import on_cluster
    from brainviz.runs.export import export_run
    from brainviz.runs.run import Run, open_run

__version__ = "0.1.0"
__all__ = [
    "Assessment",
    "Cohort",
    "InputError",
    "Run",
    "Simulation",
    "assess",
    "compare_manifold",
    "compare_progression",
    "export_run",
    "extract_series",
    "import_cohort",
    "on_cluster",
    "open_run",
    "predict",
    "preview_import",
    "read_cohort",
    "replicate",
    "simulate",
    "train_manifold",
    "train_progression",
    "write_model_card",
    "write_report",
    "write_simulation",
]

_MODULES = {
    "cohort": ("Cohort", "read_cohort"),
    "cohort.importing": ("import_cohort", "preview_import"),
    "cohort.simulate": ("Simulation", "simulate", "write_simulation"),
    "errors": ("InputError",),
    "extract": ("extract_series",),
    "manifold.compare": ("compare_manifold",),
    "manifold.train": ("train_manifold",),
    "model_card": ("write_model_card",),
    "person.assess": ("assess",),
    "person.assessment": ("Assessment",),
    "person.report": ("write_report",),
    "prediction": ("predict",),
    "progression.compare": ("compare_progression",),
    "progression.replicate": ("replicate",),
    "progression.train": ("train_progression",),
    "runs.cluster": ("on_cluster",),
    "runs.export": ("export_run",),
    "runs.run": ("Run", "open_run"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
