"""Executors and a real Dask cluster give the numbers of one thread."""

import os
import socket
import subprocess
import sys
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest

import cladeconf
from cladeconf.execution import dask_cluster, packing
from cladeconf.execution.executors import ExecutorWorkers
from cladeconf.execution.processes import Processes
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from tests.genes import ALIGNMENT, SITELH, run, write_likelihoods

distributed = pytest.importorskip("distributed")

ML = partial(cladeconf.clade_support, ALIGNMENT, method="ml", model="JC", replicates=500, seed=1)
WORKER = """if True:
    import asyncio, sys
    from distributed import Worker
    async def serve():
        local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
        async with Worker(sys.argv[1], nthreads=1, local_directory=".", **local) as worker:
            await worker.finished()
    asyncio.run(serve())"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A client, and the processes of its two workers."""
    with ExitStack() as stack:
        local = distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )
        client = stack.enter_context(distributed.Client(stack.enter_context(local)))
        folder, workers = tmp_path_factory.mktemp("workers"), []
        for _ in range(2):
            command = [sys.executable, "-c", WORKER, local.scheduler_address]
            workers.append(stack.enter_context(subprocess.Popen(command, cwd=folder)))
            stack.callback(workers[-1].kill)
        client.wait_for_workers(2, timeout=120)
        yield client, workers


def test_blocks_on_a_cluster(cluster):
    client, _ = cluster
    assert ML(scheduler=client).to_json() == ML(threads=1).to_json()
    command = ("test", SITELH, "--seed", 1, "--format", "json")
    on_cluster = run(*command, "--scheduler", client.scheduler.address)
    assert on_cluster.stdout == run(*command, "--threads", 1).stdout


def test_data_cross_to_each_worker_once(cluster):
    client, _ = cluster

    def work(data, stage, rng, item):
        return data[item] + stage

    data, workers = np.arange(2.0**17), dask_cluster.DaskWorkers(client)
    for stage in range(3):
        found = Runner(1, workers=workers).map(
            Stage.RESAMPLING, partial(work, data, stage), range(30)
        )
        assert list(found) == list(range(stage, stage + 30))
        client.amm.run_once()  # Dask drops the copies of data that no task is waiting for.
    logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log)).values()
    # One worker has it from the scheduler, and the other from that one.
    assert sum(entry["total"] > data.nbytes for log in logs for entry in log) <= 1
    held = client.nbytes(summary=False).values()
    assert sum(size > data.nbytes for size in held) == 1


def test_genes_on_a_cluster_that_loses_a_worker(cluster, tmp_path):
    client, workers = cluster
    analysis = partial(
        cladeconf.batch, "test", write_likelihoods(tmp_path, 30), replicates=500, seed=1
    )

    def kill(stage, done, total):
        if done == 8:
            workers[0].kill()

    assert analysis(scheduler=client, progress=kill).to_json() == analysis(threads=1).to_json()
    assert workers[0].wait() < 0


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler(listening, monkeypatch):
    monkeypatch.setattr(dask_cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listening:
            own.listen()
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        result = run("test", SITELH, "--scheduler", address)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"no Dask scheduler answers at {address}" in result.stderr


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(cladeconf.InputError, match=r"cladeconf\[cluster\]"):
        cladeconf.topology_test(SITELH, scheduler="unused")


class Counting(Executor):
    """One worker, which notes the parts that it is sent."""

    def __init__(self):
        self.sizes = []

    def submit(self, function, *arguments):
        self.sizes += [len(part) for part in arguments[1].values() if len(part) > 10_000]
        future = Future()
        future.set_result(function(*arguments))
        return future


def test_any_executor_serves_and_is_sent_the_data_once(monkeypatch):
    monkeypatch.setattr(packing, "threadpool_limits", lambda *_, **__: None)
    values = np.random.default_rng(0).normal(-3, 0.1, size=(3, 5000))
    analysis = partial(cladeconf.topology_test, values, measures="au,sh", seed=1)
    counting = Counting()
    with ThreadPoolExecutor(2) as threads:
        assert analysis(scheduler=counting) == analysis(scheduler=threads) == analysis(threads=1)
    assert 0 < sum(counting.sizes) < 3 * values.nbytes


def test_a_worker_of_another_version_is_refused():
    with pytest.raises(cladeconf.InputError, match="Install the same"):
        packing.run_task(packing.Task("cladeconf 0", "", b"", frozenset()), {})


def test_a_process_that_dies_is_reported():
    with Processes(1) as executor:
        runner = Runner(1, workers=ExecutorWorkers(executor, 1))
        with pytest.raises(cladeconf.InputError, match=r"A worker has stopped.* status was 7"):
            list(runner.map(Stage.RESAMPLING, lambda rng, status: os._exit(status), [7, 7]))
