"""Workers on a `dask.distributed` cluster."""

import ctypes
import logging
import platform
import threading
import time
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from cladeconf.errors import InputError
from cladeconf.execution.dispatch import Done, WorkerLost
from cladeconf.execution.executors import GO_ON, ExecutorWorkers
from cladeconf.execution.packing import PART_BYTES, Lacking, Task, run_task

CONNECT_SECONDS = 4
RECOUNT_SECONDS = 2
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

log = logging.getLogger("cladeconf")


@contextmanager
def connected(target: Any) -> Iterator[Any]:
    """Yield a client of the scheduler at an address, or of a cluster object."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "scheduler: this needs Dask. Install it with: pip install 'cladeconf[cluster]'"
        ) from None
    attempt: Future[Any] = Future()

    def connect() -> None:
        try:
            attempt.set_result(Client(target, timeout=CONNECT_SECONDS, set_as_default=False))
        except Exception as error:
            attempt.set_exception(error)

    # Dask would wait for ever on a port that accepts the connection and then says nothing.
    threading.Thread(target=connect, daemon=True).start()
    try:
        client = attempt.result(1.5 * CONNECT_SECONDS)
    except Exception as error:
        attempt.add_done_callback(lambda late: late.exception() or late.result().close())
        raise InputError(
            f"scheduler: no Dask scheduler answers at {target} ({str(error) or 'timed out'}). "
            "Give the address that 'dask scheduler' prints, as in tcp://host:8786."
        ) from None
    try:
        yield client
    finally:
        # Closing a client that has lost its scheduler would log a traceback beside our message.
        noisy = logging.getLogger("distributed.client")
        was_disabled, noisy.disabled = noisy.disabled, True
        try:
            client.close(timeout=CONNECT_SECONDS)
        finally:
            noisy.disabled = was_disabled


class DaskWorkers(ExecutorWorkers):
    """Each large part is the result of a task, which Dask copies to a worker that asks for it.

    Unlike scattered data, the scheduler can make it again after every worker has been replaced.
    """

    def __init__(self, client: Any) -> None:
        super().__init__(client.get_executor(), 1)
        self.client, self._sending = client, threading.Lock()
        self._parts: dict[str, Any] = {}
        self._counted_at = -float("inf")

    def width(self) -> int:
        if time.monotonic() - self._counted_at > RECOUNT_SECONDS:
            with self._explained():
                threads = sum(self.client.nthreads().values())
            if self.count and not threads:
                log.warning("The scheduler has no workers. Waiting for some to join.")
            self.count, self._counted_at = threads, time.monotonic()
        return 3 * max(self.count, 1)

    def send(self, task: Task, parts: dict[str, bytes], worker: str) -> "Future[Any]":
        with self._sending:
            sent = {name: self._on_cluster(name, part) for name, part in parts.items()}
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        executor = self.client.get_executor(pure=False, **place)
        # As an argument of its own, the task would be taken apart in search of keys.
        started: Future[Any] = executor.submit(partial(cladeconf_task, task), sent)
        return started

    def _on_cluster(self, name: str, part: bytes) -> Any:
        if len(part) >= PART_BYTES and name not in self._parts:
            key = f"cladeconf-data-{uuid.uuid4().hex}"
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of its size.
                self._parts[name] = self.client.submit(bytes, part, key=key)
        return self._parts.get(name, part)

    def result(self, task: "Future[list[Done]]") -> list[Done]:
        with self._explained():
            return task.result()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise WorkerLost(
                f"scheduler: a task has ended several workers, perhaps for lack of memory. {GO_ON}"
            ) from error
        except ImportError as error:
            raise InputError(
                f"scheduler: {error} on the cluster. Start the scheduler and the workers in an "
                "environment that has cladeconf."
            ) from error
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, BrokenExecutor | OSError):
                raise
            raise InputError(f"scheduler: the cluster is lost ({error}). {GO_ON}") from error


def cladeconf_task(task: Task, sent: dict[str, bytes]) -> list[Done] | Lacking:
    """Run a task on a worker. Dask's dashboard shows this name."""
    from distributed import get_worker

    _keep_freed_memory()
    found = run_task(task, sent)
    return found._replace(worker=get_worker().address) if isinstance(found, Lacking) else found


@cache
def _keep_freed_memory() -> None:
    """Set the limits to which glibc would adapt, had Dask not fixed them at about 100 kB.

    Otherwise each block's arrays are faulted in anew, which nearly doubles its time.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 2**25)
        mallopt(M_TRIM_THRESHOLD, 2**26)
