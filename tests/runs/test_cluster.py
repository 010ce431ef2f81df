"""A real Dask scheduler and two workers, all on loopback."""

import socket
import subprocess
import sys

import pytest

import brainviz
from brainviz.errors import InputError
from brainviz.runs.cluster import on_cluster

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")

LOOPBACK = "127.0.0.1"


@pytest.fixture
def cluster(tmp_path):
    """The scheduler, in this process, and two workers' processes by name."""
    options = {"host": LOOPBACK, "scheduler_port": 0, "dashboard_address": None, "protocol": "tcp://"}
    http = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs=http, **options) as local:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--host", LOOPBACK]
        command += ["--no-nanny", "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0", "--nthreads", "1"]
        command += ["--memory-limit", "0", "--local-directory", str(tmp_path)]
        workers = {name: subprocess.Popen([*command, "--name", name], stderr=subprocess.DEVNULL) for name in "ab"}
        try:
            local.wait_for_workers(2, timeout=120)
            yield local, workers
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster, structural_cohort, manifold_run, tmp_path):
    (local, workers), killed = cluster, []

    def kill_the_busier(step, done, total):
        if step == "Training" and done == 1:
            assert len(list(tmp_path.glob("run/.unfinished/*.safetensors"))) == 1  # saved as it arrived
            assert sum(key.startswith("_unpack") for key in list(local.scheduler.tasks)) == 1  # the data went once
            victim = max(local.scheduler.workers.values(), key=lambda worker: len(worker.processing))
            workers[victim.name].kill()
            killed.append(workers[victim.name].wait())

    with on_cluster(local.scheduler_address):
        run = brainviz.train_manifold(
            structural_cohort, tmp_path / "run", folds=3, epochs=2, device="cpu", progress=kill_the_busier
        )
    assert killed
    assert run.manifest.files == manifold_run.manifest.files


def test_a_scheduler_that_does_not_answer_is_named():
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}):
        silent.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"), on_cluster(address):
            pass


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"brainviz\[cluster\]"), on_cluster("unused"):
        pass
