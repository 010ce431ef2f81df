"""Running independent jobs, such as folds, on this machine's cores or a cluster's."""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Generator, Hashable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

import torch

from brainviz.errors import RunError
from brainviz.runs.cluster import current_cluster, on_workers
from brainviz.runs.curves import recording
from brainviz.runs.devices import one_thread
from brainviz.runs.workers import on_cores
from brainviz.runs.writer import Arrays, RunWriter

Job = TypeVar("Job", bound=Hashable)

#: Only torch's own allocator raises OutOfMemoryError. A worker that finds the card full or taken gets plain errors.
_GPU_FAULTS = {
    "out of memory": "ran out of memory",
    "CUBLAS_STATUS_ALLOC_FAILED": "ran out of memory",
    "busy or unavailable": "is busy, or takes only one process at a time",
}

# When saving fails, the jobs under way are dropped. The error says so, and they are done again on resuming.
warnings.filterwarnings("ignore", r".*tasks (have been successfully executed|which were still being)", UserWarning)


def run_jobs(
    work: Callable[[Job], Arrays], names: Mapping[Job, str], writer: RunWriter, step: str = "Training"
) -> dict[Job, Arrays]:
    """Do every job that the run has not finished yet, saving each result as it arrives.

    A name ends in its fold, as in ``sde_gnn-t2-fold3``, by which progress is shown.
    """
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
    stacks: dict[Hashable, dict[Job, str]] = {}
    for job, name in names.items():
        if job not in results:
            stacks.setdefault(alike(job) if writer.device == "cuda" else job, {})[job] = name
    report = partial(_report, writer, f"{step}, resumed" if results else step, names)
    report(results, None)
    began, kept = time.time(), len(results)
    with closing(_spread(partial(_isolated, work, writer.folder), list(stacks.values()), writer)) as arrivals:
        for count, finished in enumerate(arrivals, 1):
            for job, result in finished.items():
                writer.save_job(names[job], result)
            results |= finished
            # Until each worker has finished something, the pace would look slower than it is.
            due = began + (time.time() - began) * (len(names) - kept) / (len(results) - kept)
            report(results, due if count >= min(writer.workers, len(stacks)) else None)
    return {job: results[job] for job in names}


def _spread(
    work: Callable[[dict[Job, str]], dict[Job, Arrays]], stacks: list[dict[Job, str]], writer: RunWriter
) -> Generator[dict[Job, Arrays], None, None]:
    if (client := current_cluster()) and stacks:
        yield from on_workers(client, work, stacks)
    else:
        yield from on_cores(work, stacks, writer.workers)


def _report(writer: RunWriter, step: str, names: Mapping[Job, str], done: Collection[Job], due: float | None) -> None:
    planned, finished = (Counter(names[job].rpartition("-")[2] for job in jobs) for jobs in (names, done))
    folds = {fold: (finished[fold], count) for fold, count in planned.items()}
    writer.report(step, len(done), len(names), folds=folds, due=due)


def _isolated(
    work: Callable[[Sequence[Job]], Sequence[Arrays]], folder: Path, stack: Mapping[Job, str]
) -> dict[Job, Arrays]:
    """Do a stack of jobs so that the result depends on nothing that ran before it in this process."""
    try:
        with one_thread(), torch.random.fork_rng(devices=[]), recording(folder, list(stack.values())):
            return dict(zip(stack, work(list(stack)), strict=True))
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error):
            raise RunError(
                "Memory ran out. Finished folds are kept: repeat the command with fewer --jobs, or on a larger machine."
            ) from error
        for sign, cause in _GPU_FAULTS.items():
            if sign in str(error):
                raise RunError(
                    f"The GPU {cause}. Finished folds are kept: close other programs that use it and repeat the "
                    "command with --jobs 1, or else with --device cpu."
                ) from error
        raise
