"""Hands jobs to workers, saves each outcome as it comes, and gives them back in order."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from cladeconf.errors import InputError
from cladeconf.execution.checkpoint import Checkpoint

Work = Callable[[Any], Any]
POLL_SECONDS = 0.5


class WorkerLost(InputError):
    """A task has ended its worker, and another worker takes that one's place."""


class Done(NamedTuple):
    """A job's outcome, and the seconds that it took."""

    outcome: Any
    seconds: float


Submit = Callable[[Sequence[Any]], "Future[list[Done]]"]


def run_jobs(work: Work, jobs: Sequence[Any]) -> list[Done]:
    """Do one task. Threads, processes and clusters all come here."""
    done = []
    for job in jobs:
        start = time.perf_counter()
        done.append(Done(work(job), time.perf_counter() - start))
    return done


class Workers(ABC):
    """Whatever runs tasks side by side.

    Attributes
    ----------
    task_seconds
        Short jobs are put together into tasks of about this length.
    """

    task_seconds = 0.0

    @abstractmethod
    def width(self) -> int:
        """Return how many tasks should be under way at once."""

    @abstractmethod
    def doing(self, work: Work) -> AbstractContextManager[Submit]:
        """Give the workers their work, and yield the function that starts a task of it."""

    def result(self, task: "Future[list[Done]]") -> list[Done]:
        """Return what a finished task came to."""
        return task.result()


class Threads(Workers):
    """Threads of this process, on which Numba's kernels run without the GIL."""

    def __init__(self, count: int) -> None:
        self.count = count

    def width(self) -> int:
        return 2 * self.count

    @contextmanager
    def doing(self, work: Work) -> Iterator[Submit]:
        pool = ThreadPoolExecutor(self.count)
        try:
            yield lambda jobs: pool.submit(run_jobs, work, jobs)
        except Exception:
            pool.shutdown(cancel_futures=True)
            raise
        finally:
            # Ctrl-C does not wait for the blocks that have begun.
            pool.shutdown(wait=False, cancel_futures=True)


def in_order(
    work: Work,
    jobs: Iterable[tuple[bytes, Any]],
    n_jobs: int,
    workers: Workers | None,
    checkpoint: Checkpoint | None,
    save: Callable[[bytes, Done], None],
    lookahead: int,
    if_lost: Callable[[WorkerLost], Any] | None = None,
) -> Iterator[Any]:
    """Yield ``work(job)`` for each key and job, or what the checkpoint has under that key.

    At most ``lookahead`` rounds of tasks finish behind a slow one, and wait in memory. With
    ``if_lost``, the jobs of a task that ends its worker are tried again, each alone. It gives the
    outcome of one that does so again.
    """
    if workers is None:
        for key, job in jobs:
            if checkpoint and key in checkpoint:
                yield checkpoint.load(key)
            else:
                (done,) = run_jobs(work, [job])
                save(key, done)
                yield done.outcome
        return

    numbered = enumerate(jobs)
    ready: dict[int, Any] = {}
    running: dict[Future[list[Done]], list[tuple[int, bytes, Any]]] = {}
    retried: set[int] = set()
    taken = given = n_timed = 0
    seconds = 0.0
    with workers.doing(work) as submit:
        try:
            while given < n_jobs:
                width = workers.width()
                wanted = workers.task_seconds * n_timed / seconds if seconds else 1
                # Tasks start small, in case the first jobs mislead, and end small, and so together.
                size = max(1, int(min(wanted, n_timed, (n_jobs - taken) / width)))
                last = min(n_jobs, given + lookahead * width * size)
                while taken < last and len(running) < width:
                    task: list[tuple[int, bytes, Any]] = []
                    while taken < last and len(task) < size:
                        place, (key, job) = next(numbered)
                        taken += 1
                        if checkpoint and key in checkpoint:
                            ready[place] = checkpoint.load(key)
                        else:
                            task.append((place, key, job))
                    if task:
                        running[submit([job for *_, job in task])] = task
                patience = 0 if given in ready else POLL_SECONDS
                for finished in wait(running, patience, FIRST_COMPLETED).done:
                    task = running.pop(finished)
                    try:
                        outcomes = workers.result(finished)
                    except WorkerLost as error:
                        if if_lost is None:
                            raise
                        for place, key, job in task:
                            if place in retried:
                                ready[place] = if_lost(error)
                            else:
                                retried.add(place)
                                running[submit([job])] = [(place, key, job)]
                        continue
                    for (place, key, _), done in zip(task, outcomes, strict=True):
                        save(key, done)
                        ready[place] = done.outcome
                        n_timed, seconds = n_timed + 1, seconds + done.seconds
                while given in ready:
                    given += 1
                    yield ready.pop(given - 1)
        finally:
            for unfinished in running:
                unfinished.cancel()
