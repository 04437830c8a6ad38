"""How an analysis is run: its seed, its workers and its checkpoint."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from cladeconf import options
from cladeconf.analyses.inputs.checks import Path, whole_number
from cladeconf.analyses.resuming import open_checkpoint
from cladeconf.errors import InputError
from cladeconf.execution.checkpoint import Folder
from cladeconf.execution.dask_cluster import DaskWorkers, connected
from cladeconf.execution.dispatch import Workers
from cladeconf.execution.executors import ExecutorWorkers
from cladeconf.execution.machine import usable_cores
from cladeconf.execution.runner import Progress, Runner

Checkpoints = Path | Folder | None


@contextmanager
def running(
    seed: int | None,
    threads: int | None,
    progress: Progress | None,
    scheduler: Any = None,
    checkpoint: Checkpoints = None,
    request: Mapping[str, Any] | None = None,
) -> Iterator[Runner]:
    """Give an analysis its runner, and hold BLAS to one thread so that its sums are repeatable.

    ``request`` has the arguments of the analysis, by which its checkpoint is recognised.
    """
    drawn = seed is None
    seed = secrets.randbelow(2**31) if drawn else whole_number("seed", seed, 0, 2**64 - 1)
    threads = usable_cores() if threads is None else threads
    threads = whole_number("threads", threads, 1, options.MAX_THREADS)
    with ExitStack() as stack:
        saved = open_checkpoint(checkpoint, request or {}, seed, drawn=drawn)
        if saved:
            seed = stack.enter_context(closing(saved)).seed
        workers = None if scheduler is None else _workers(scheduler, threads, stack)
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        yield Runner(seed, threads, progress, workers, saved)


def _workers(scheduler: Any, threads: int, stack: ExitStack) -> Workers:
    if (isinstance(scheduler, str) and scheduler.strip()) or hasattr(
        scheduler, "scheduler_address"
    ):
        scheduler = stack.enter_context(connected(scheduler))
    if hasattr(scheduler, "get_executor"):
        return DaskWorkers(scheduler)
    if not hasattr(scheduler, "submit"):
        raise InputError(
            f"scheduler: give an address, a Dask client or an executor, not {scheduler!r}."
        )
    return ExecutorWorkers(scheduler, threads)
