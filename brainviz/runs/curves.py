"""The loss curves of the jobs that are training now."""


def report_epoch(place: int, epoch: int, loss: float, validation: float | None) -> None:
    """Record an epoch of the model at ``place`` in the stack of jobs that this worker is doing."""
