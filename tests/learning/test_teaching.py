import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from brainviz.errors import InputError
from brainviz.learning import stack
from brainviz.learning.loop import copy_state
from brainviz.learning.teaching import teach


@pytest.mark.filterwarnings("error:.*batching rule")
def test_a_stack_learns_what_each_lesson_learns_alone(lessons):
    alone, together, untrained = lessons(), lessons(), lessons()
    assert [teach([lesson], 5)[0] for lesson in alone] == teach(together, 5)
    for one, other, start in zip(alone, together, untrained, strict=True):
        assert one.mean_loss(one.items) == pytest.approx(other.mean_loss(other.items), abs=2e-5)
        assert one.mean_loss(one.items) != pytest.approx(start.eval().mean_loss(start.items), abs=2e-5)


def test_a_stacks_step_can_be_captured_as_a_graph(lessons):
    """A graph replays the same kernels on the same memory, and cannot wait for a value or fetch one from the host."""
    stacked, traces = stack._Stack(lessons(noisy=True)), []

    class Trace(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            shapes = [tuple(one.shape) for one in arguments if isinstance(one, torch.Tensor)]
            traces[-1].append((operation.__name__.split(".")[0], shapes))
            return operation(*arguments, **options or {})

    def traced():
        traces.append([])
        with Trace():
            stacked._pass()

    def memory():
        tensors = [*stacked.tensors.values(), stacked.rows, stacked.share, stacked.total]
        return [part.data_ptr() for tensor in tensors for part in (tensor, tensor.grad) if part is not None]

    stacked.train()
    before, stacked.learn = memory(), traced
    stacked.train()
    stacked.train()
    assert memory() == before
    assert all(trace == traces[0] for trace in traces[1:])
    assert not {name for name, _ in traces[0]} & {"_local_scalar_dense", "nonzero", "lift_fresh", "masked_select"}


def test_a_stacks_step_makes_no_tensor_on_another_device(lessons):
    stacked = stack._Stack([lesson.to("meta") for lesson in lessons(noisy=True)])
    stacked._pass()
    assert stacked.tensors["network.classifier.0.weight"].grad.is_meta


def test_keeping_one_networks_best_state_does_not_copy_the_whole_stack(lessons):
    stacked = stack._Stack(lessons())
    assert all(kept.untyped_storage().nbytes() == kept.nbytes for kept in copy_state(stacked.lessons[1]).values())


def test_a_search_picks_the_choice_that_learns_and_then_trains_on_everyone(lessons, monkeypatch):
    searched, plain = lessons()[:1], lessons()[:1]
    kind = type(plain[0])
    paper, wild = kind.GRID[0], kind.GRID[0] | {"learning_rate": 1.0}
    monkeypatch.setattr(kind, "GRID", (wild, paper))
    for lesson in (*searched, *plain):
        lesson.order = lambda items: items
    assert teach(searched, 2, search=True)[0].choice == 1
    monkeypatch.setattr(kind, "GRID", (paper,))
    teach(plain, 2)
    torch.testing.assert_close(searched[0].state_dict(), plain[0].state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("count", [1, 3])
def test_divergence_says_what_to_change(lessons, count):
    some = lessons()[:count]
    some[-1].targets[:, 0] = np.nan
    with pytest.raises(InputError, match=r"diverged in epoch 1.*--seed"):
        teach(some, 2)
