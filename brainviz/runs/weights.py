"""Between a torch model and the arrays that a run stores."""

from typing import TypeVar

import torch
from safetensors.numpy import load_file
from torch import nn

from brainviz.errors import RunError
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


def read_weights(run: Run, name: str) -> Arrays:
    file = f"weights/{name}.safetensors"
    if file not in run.manifest.files:
        raise RunError(f"The run {run.source} keeps no weights, so it cannot predict. Use one from `brainviz train`.")
    return load_file(run.path / file)


def restore(model: Model, state: Arrays) -> Model:
    """Give ``model`` a saved state, ready to predict."""
    model.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
    return model.eval().requires_grad_(False)


def load_model(model: Model, run: Run, name: str) -> Model:
    try:
        return restore(model, read_weights(run, name))
    except RuntimeError as error:
        raise RunError(f"The run {run.source} is damaged: the weights in {name} do not fit its model.") from error
