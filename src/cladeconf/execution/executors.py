"""Workers behind any `concurrent.futures` executor."""

from collections.abc import Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    InvalidStateError,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from cladeconf.errors import InputError
from cladeconf.execution.dispatch import Done, Submit, Work, WorkerLost, Workers, run_jobs
from cladeconf.execution.packing import Lacking, Packer, Task, run_task
from cladeconf.execution.processes import ChildEnded

TASK_SECONDS = 0.5
GO_ON = "With --out, the same command goes on from the work that was saved."


class ExecutorWorkers(Workers):
    """Tasks go without their data, which follow when a worker answers that it lacks them."""

    task_seconds = TASK_SECONDS

    def __init__(self, executor: Executor, threads: int) -> None:
        self.executor = executor
        self.count: int = getattr(executor, "_max_workers", None) or threads

    def width(self) -> int:
        return 2 * self.count

    @contextmanager
    def doing(self, work: Work) -> Iterator[Submit]:
        if type(self.executor) is ThreadPoolExecutor:
            yield lambda jobs: self.executor.submit(run_jobs, work, jobs)
            return
        yield partial(self._start, Packer(work))

    def send(self, task: Task, parts: dict[str, bytes], worker: str) -> "Future[Any]":
        """Submit a task with some of its parts; if possible, to the worker that asked for them."""
        return self.executor.submit(run_task, task, parts)

    def _start(self, packer: Packer, jobs: Sequence[Any]) -> "Future[list[Done]]":
        outcome: Future[list[Done]] = Future()
        task, parts = packer.task(jobs)

        def attempt(worker: str = "") -> None:
            try:
                tried = self.send(task, dict(parts), worker)
            except Exception as error:
                outcome.set_exception(error)
                return
            outcome.add_done_callback(lambda _: tried.cancel())
            tried.add_done_callback(answer)

        def answer(tried: "Future[Any]") -> None:
            # The outcome may be cancelled at any moment, and then takes no value.
            with suppress(InvalidStateError):
                if tried.cancelled():
                    outcome.set_exception(BrokenExecutor("a task was cancelled"))
                elif error := tried.exception():
                    outcome.set_exception(error)
                elif not isinstance(found := tried.result(), Lacking):
                    outcome.set_result(found)
                elif not outcome.cancelled():
                    parts.update({name: packer.parts[name] for name in found.names})
                    attempt(found.worker)

        attempt()
        return outcome

    def result(self, task: "Future[list[Done]]") -> list[Done]:
        try:
            return task.result()
        except BrokenExecutor as error:
            kind = WorkerLost if isinstance(error, ChildEnded) else InputError
            raise kind(
                f"A worker has stopped, perhaps for lack of memory ({error}). {GO_ON}"
            ) from error
