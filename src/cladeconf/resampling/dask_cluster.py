"""Workers on a `dask.distributed` cluster."""

import logging
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from cladeconf.errors import InputError
from cladeconf.resampling.dispatch import Done, Submit, Work, Workers
from cladeconf.resampling.executors import GO_ON, TASK_SECONDS
from cladeconf.resampling.parcels import Packer, run_task

CONNECT_SECONDS = 4
RECOUNT_SECONDS = 2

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
        client.close(timeout=CONNECT_SECONDS)


class DaskWorkers(Workers):
    """Each part is the result of a task, which Dask copies once to each worker that needs it.

    Unlike scattered data, the scheduler can make it again after every worker has been replaced.
    """

    task_seconds = TASK_SECONDS

    def __init__(self, client: Any) -> None:
        self.client, self.executor = client, client.get_executor(pure=False)
        self._parts: dict[str, Any] = {}
        self._threads, self._counted_at = 1, -float("inf")

    def width(self) -> int:
        if time.monotonic() - self._counted_at > RECOUNT_SECONDS:
            with self._explained():
                threads = sum(self.client.nthreads().values())
            if self._threads and not threads:
                log.warning("The scheduler has no workers. Waiting for some to join.")
            self._threads, self._counted_at = threads, time.monotonic()
        return 3 * max(self._threads, 1)

    @contextmanager
    def doing(self, work: Work) -> Iterator[Submit]:
        packer = Packer(work)

        def submit(jobs: Sequence[Any]) -> "Future[list[Done]]":
            arguments, names = packer.task(jobs)
            with self._explained(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                for name in names - self._parts.keys():
                    key = f"cladeconf-data-{uuid.uuid4().hex}"
                    self._parts[name] = self.client.submit(bytes, packer.parts[name], key=key)
                parts = (self._parts[name] for name in names)
                task: Future[list[Done]] = self.executor.submit(run_task, *arguments, names, *parts)
            return task

        yield submit

    def result(self, task: "Future[list[Done]]") -> list[Done]:
        with self._explained():
            return task.result()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise InputError(
                f"scheduler: a task has ended several workers, perhaps for lack of memory. {GO_ON}"
            ) from error
        except ImportError as error:
            raise InputError(
                f"scheduler: {error} on the cluster. Start the scheduler and the workers in an "
                "environment that has cladeconf."
            ) from error
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise InputError(f"scheduler: the cluster has failed ({error!r}). {GO_ON}") from error
