"""The reconstructions by name."""

from typing import Literal, get_args

from brainviz.errors import InputError
from brainviz.progression.reconstruction.base import Reconstructor
from brainviz.progression.reconstruction.brainode import BrainODE
from brainviz.progression.reconstruction.conditioned import ConditionedSDE
from brainviz.progression.reconstruction.printed import PrintedSDE
from brainviz.progression.reconstruction.rnn import ForwardRNN

Method = Literal["sde", "mean", "rnn", "brainode"]
METHODS: tuple[Method, ...] = get_args(Method)


def build_reconstructor(method: Method, regions: int, preset: Literal["default", "paper"] = "default") -> Reconstructor:
    """An unfitted reconstructor. The preset matters only to ``"sde"``."""
    match method:
        case "sde":
            return PrintedSDE(regions) if preset == "paper" else ConditionedSDE()
        case "mean":
            return Reconstructor()
        case "rnn":
            return ForwardRNN()
        case "brainode":
            return BrainODE()
    raise InputError(f"The reconstruction must be one of {', '.join(METHODS)}, not {method!r}.")
