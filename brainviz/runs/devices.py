"""Choosing where to train."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from brainviz.errors import InputError


def resolve_device(device: str) -> str:
    """``"cpu"`` or ``"cuda"`` for what the user asked; ``"auto"`` takes a CUDA GPU where there is one."""
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device must be auto, cpu or cuda, not {device!r}.")
    if device == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        cause = "finds no CUDA GPU" if torch.version.cuda else "is a CPU-only build"
        raise InputError(f"--device cuda cannot be used: torch {torch.__version__} {cause}. Use --device auto or cpu.")
    return "cpu"


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute on one thread. Matrices this small gain nothing from more, and sums then come out the same anywhere."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)
