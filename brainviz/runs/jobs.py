"""Running independent jobs, such as folds, on this machine's cores."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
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
    return run_stacks(lambda stack: [work(job) for job in stack], names, writer, lambda job: job, step)


def run_stacks(
    work: Callable[[Sequence[Job]], Sequence[Arrays]],
    names: Mapping[Job, str],
    writer: RunWriter,
    alike: Callable[[Job], Hashable],
    step: str = "Training",
) -> dict[Job, Arrays]:
    """As `run_jobs`, for ``work`` that takes several jobs. A GPU gets those that are ``alike`` at once."""
    results = {job: saved for job, name in names.items() if (saved := writer.finished_job(name)) is not None}
    waiting = [job for job in names if job not in results]
    step = f"{step} on the {'GPU' if writer.device == 'cuda' else 'CPU'}{', resumed' if results else ''}"
    writer.report(step, len(results), len(names))
    workers = writer.workers or min(cpu_count(), _MOST_WORKERS)
    stacks: dict[Hashable, list[Job]] = {}
    for job in waiting:
        stacks.setdefault(alike(job) if writer.device == "cuda" else job, []).append(job)
    pool = Parallel(n_jobs=max(1, min(workers, len(stacks))), batch_size=1, return_as="generator_unordered")
    for finished in pool(delayed(_isolated)(work, stack) for stack in stacks.values()):
        for job, result in finished.items():
            writer.save_job(names[job], result)
        results |= finished
        writer.report(step, len(results), len(names))
    return {job: results[job] for job in names}


def _isolated(work: Callable[[Sequence[Job]], Sequence[Arrays]], stack: Sequence[Job]) -> dict[Job, Arrays]:
    with one_thread(), torch.random.fork_rng(devices=[]):
        return dict(zip(stack, work(stack), strict=True))
