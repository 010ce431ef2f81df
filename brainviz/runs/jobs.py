"""Running independent jobs, such as folds, on this machine's cores."""

import warnings
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

import torch
from joblib import Parallel, cpu_count, delayed

from brainviz.runs.devices import one_thread
from brainviz.runs.writer import Arrays, RunWriter

Job = TypeVar("Job", bound=Hashable)

#: Each worker holds its own copy of torch and of a fold's features, so more are started only on request.
_MOST_WORKERS = 8

# joblib replaces a worker whose memory has grown, which a large job after a small one causes. No job is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)


def run_jobs(
    work: Callable[[Job], Arrays], names: Mapping[Job, str], writer: RunWriter, step: str = "Training"
) -> dict[Job, Arrays]:
    """Do every job that the run has not finished yet, saving each result as it arrives."""
    results = {job: saved for job, name in names.items() if (saved := writer.finished_job(name)) is not None}
    waiting = [job for job in names if job not in results]
    step = f"{step} on the {'GPU' if writer.device == 'cuda' else 'CPU'}{', resumed' if results else ''}"
    writer.report(step, len(results), len(names))
    workers = writer.workers or (1 if writer.device == "cuda" else min(cpu_count(), _MOST_WORKERS))
    pool = Parallel(n_jobs=max(1, min(workers, len(waiting))), batch_size=1, return_as="generator_unordered")
    for job, result in pool(delayed(_isolated)(work, job) for job in waiting):
        writer.save_job(names[job], result)
        results[job] = result
        writer.report(step, len(results), len(names))
    return {job: results[job] for job in names}


def _isolated(work: Callable[[Job], Arrays], job: Job) -> tuple[Job, Arrays]:
    with one_thread(), torch.random.fork_rng(devices=[]):
        return job, work(job)
