"""Between a torch model and the arrays that a run stores."""

from typing import TypeVar

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import nn

from brainviz.runs.run import Run
from brainviz.runs.writer import Arrays

Model = TypeVar("Model", bound=nn.Module)

_PREFIX = "weights/"


def pack_weights(model: nn.Module) -> Arrays:
    """A model's state, under names that let it travel in a job's result."""
    return {_PREFIX + name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}


def unpack_weights(result: Arrays) -> Arrays:
    """The state that `pack_weights` put into a job's result."""
    return {name.removeprefix(_PREFIX): array for name, array in result.items() if name.startswith(_PREFIX)}


def read_weights(run: Run, name: str) -> dict[str, np.ndarray]:
    return load_file(run.path / "weights" / f"{name}.safetensors")


def load_model(model: Model, run: Run, name: str) -> Model:
    """Fill ``model`` from one of a run's weight files, ready to predict."""
    model.load_state_dict({key: torch.from_numpy(array) for key, array in read_weights(run, name).items()})
    return model.eval().requires_grad_(False)
