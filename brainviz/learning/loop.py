"""The training loop of both networks."""

from collections.abc import Callable, Iterable
from copy import deepcopy

import torch
from torch import Tensor, nn

from brainviz.errors import InputError


def train_network(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    steps: Callable[[], Iterable[Iterable[Tensor]]],
    epochs: int,
    validation_loss: Callable[[], float] | None = None,
    patience: int = 5,
) -> int:
    """Train for up to ``epochs``, and return the number of epochs that were kept.

    ``steps`` gives one epoch's steps, each as the parts of its loss, so that only one part is in memory at a time.
    With ``validation_loss``, training stops after ``patience`` epochs without a clear gain, and goes back to the best.
    """
    best_loss, best_epoch, best_state = float("inf"), epochs, None
    for epoch in range(1, epochs + 1):
        network.train()
        for parts in steps():
            optimizer.zero_grad()
            for loss in parts:
                loss.backward()
            optimizer.step()
        network.eval()
        if not loss.isfinite():
            raise InputError(f"Training diverged in epoch {epoch}. Check the scans for extreme values.")
        if validation_loss is None:
            continue
        with torch.no_grad():
            current = validation_loss()
        if current < best_loss - 1e-3:
            best_loss, best_epoch, best_state = current, epoch, deepcopy(network.state_dict())
        elif epoch - best_epoch >= patience:
            break
    if best_state is not None:
        network.load_state_dict(best_state)
    return best_epoch


def class_loss(logit: Tensor, label: Tensor, weight: Tensor) -> Tensor:
    """Weighted cross-entropy, averaged over the last axis and summed over any before it."""
    each = nn.functional.binary_cross_entropy_with_logits(logit, label.expand_as(logit), reduction="none")
    return (each * weight).mean(-1).sum()
