"""The epochs of training, and when to stop them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from brainviz.errors import InputError
from brainviz.runs.curves import report_epoch

#: A smaller fall in the validation loss is no gain.
_CLEAR_GAIN = 1e-3


@dataclass
class _Best:
    epoch: int
    loss: float = math.inf
    state: dict[str, Tensor] | None = None


def copy_state(network: nn.Module) -> dict[str, Tensor]:
    """Its state alone. In a stack that is a view, and `deepcopy` would copy every other network's with it."""
    return {name: tensor.clone() for name, tensor in network.state_dict().items()}


def run_epochs(
    networks: Sequence[nn.Module],
    train: Callable[[], Sequence[float]],
    validate: Callable[[], Sequence[float]] | None,
    epochs: int,
    patience: int,
) -> list[int]:
    """Train for up to ``epochs``, and return how many each network kept. Both callables give a loss a network.

    With ``validate``, a network is done after ``patience`` epochs without a clear gain, and goes back to its best.
    """
    best, going = [_Best(epochs) for _ in networks], list(range(len(networks)))
    for epoch in range(1, epochs + 1):
        for network in networks:
            network.train()
        losses = train()
        for network in networks:
            network.eval()
        with torch.no_grad():
            judged = validate() if validate else None
        for place in list(going):
            if not math.isfinite(losses[place]):
                raise InputError(
                    f"Training diverged in epoch {epoch}. Look for scans with extreme values with `brainviz check`, "
                    "or train again with another --seed or fewer --epochs."
                )
            report_epoch(place, epoch, losses[place], judged[place] if judged else None)
            if judged and judged[place] < best[place].loss - _CLEAR_GAIN:
                best[place] = _Best(epoch, judged[place], copy_state(networks[place]))
            elif judged and epoch - best[place].epoch >= patience:
                going.remove(place)
        if not going:
            break
    for network, kept in zip(networks, best, strict=True):
        if kept.state is not None:
            network.load_state_dict(kept.state)
    return [kept.epoch for kept in best]


def train_network(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    steps: Callable[[], Iterable[Iterable[Tensor]]],
    epochs: int,
    validation_loss: Callable[[], float] | None = None,
    patience: int = 5,
) -> int:
    """`run_epochs` for one network.

    ``steps`` gives one epoch's steps, each as the parts of its loss, so that only one part is in memory at a time.
    """

    def train() -> list[float]:
        losses, count = [], 0
        for parts in steps():
            optimizer.zero_grad()
            for loss in parts:
                loss.backward()
                losses.append(loss.detach())
            optimizer.step()
            count += 1
        return [float(torch.stack(losses).sum()) / count]

    return run_epochs([network], train, (lambda: [validation_loss()]) if validation_loss else None, epochs, patience)[0]


def class_loss(logit: Tensor, label: Tensor, weight: Tensor) -> Tensor:
    """Weighted cross-entropy, averaged over the last axis and summed over any before it."""
    return ((nn.functional.softplus(logit) - label * logit) * weight).mean(-1).sum()
