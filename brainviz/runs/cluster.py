"""Doing work on a Dask cluster. The scheduler imports this module, so nothing here imports torch."""

import pickle
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from brainviz import __version__
from brainviz.errors import InputError, RunError

if TYPE_CHECKING:
    from distributed import Client

Task = TypeVar("Task")
Result = TypeVar("Result")

_client: "ContextVar[Client | None]" = ContextVar("client", default=None)
#: torch has one random state a process, so the threads of a worker take turns.
_turn = threading.Lock()
_RESUME = "Finished folds are kept, and the same command resumes."


@contextmanager
def on_cluster(scheduler: "str | Client") -> Iterator[None]:
    """Within this block, training and comparing send their jobs, and so the cohort's data, to a Dask cluster.

    ``scheduler`` is an address such as ``tcp://host:8786``, or a `distributed.Client`, which is left open.
    """
    client = _connect(scheduler) if isinstance(scheduler, str) else scheduler
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        if client is not scheduler:
            client.close()


def current_cluster() -> "Client | None":
    return _client.get()


def on_workers(client: "Client", work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Each task's result as it arrives. A task whose worker dies goes to another."""
    import cloudpickle
    from distributed import KilledWorker, as_completed

    futures = []
    try:
        # The data is one task that all others depend on. Unlike scattered data, it outlives every worker that held it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(_unpack, __version__, cloudpickle.dumps((work, tasks)), pure=False)
        futures = [client.submit(_do, shared, place, pure=False, priority=-place) for place in range(len(tasks))]
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
            future.release()
    except KilledWorker as error:
        raise RunError(
            f"A job ended every worker that tried it, most likely because memory ran out. Give each more. {_RESUME}"
        ) from error
    except ImportError as error:
        raise RunError(f"A worker cannot import {error.name}. Install the same brainviz on every worker.") from error
    except (CancelledError, OSError) as error:
        raise RunError(f"The connection to the scheduler was lost. Start it again. {_RESUME}") from error
    finally:
        for future in futures:
            with suppress(OSError):
                future.release()


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'brainviz[cluster]'") from error
    if not address.strip():
        raise InputError("--scheduler needs an address, such as tcp://host:8786.")
    try:
        return Client(address, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, which looks like tcp://host:8786."
        ) from error


def _unpack(version: str, packed: bytes) -> Any:
    if version != __version__:
        raise RunError(f"A worker has brainviz {__version__}, and this command {version}. Install the same on both.")
    return pickle.loads(packed)


def _do(shared: tuple[Callable[[Task], Result], Sequence[Task]], place: int) -> Result:
    work, tasks = shared
    with _turn:
        return work(tasks[place])
