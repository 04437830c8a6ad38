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
from typing import Any

from cladeconf.errors import InputError
from cladeconf.resampling.dispatch import Done, Submit, Work, Workers, run_jobs
from cladeconf.resampling.parcels import Packer, run_task

TASK_SECONDS = 0.5
GO_ON = "With --out, the same command goes on from the work that was saved."


class ExecutorWorkers(Workers):
    """An executor cannot address a worker, so data are sent when one answers that it lacks them."""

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
        packer = Packer(work)

        def submit(jobs: Sequence[Any]) -> "Future[list[Done]]":
            task: Future[list[Done]] = Future()
            arguments, names = packer.task(jobs)

            def attempt(*parts: bytes) -> None:
                try:
                    tried = self.executor.submit(run_task, *arguments, names, *parts)
                except Exception as error:
                    task.set_exception(error)
                    return
                task.add_done_callback(lambda _: tried.cancel())
                tried.add_done_callback(answer)

            def answer(tried: "Future[list[Done] | None]") -> None:
                # The task may be cancelled at any moment, and then takes no outcome.
                with suppress(InvalidStateError):
                    if tried.cancelled():
                        task.set_exception(BrokenExecutor("a task was cancelled"))
                    elif error := tried.exception():
                        task.set_exception(error)
                    elif (done := tried.result()) is not None:
                        task.set_result(done)
                    elif not task.cancelled():
                        attempt(*(packer.parts[name] for name in names))

            attempt()
            return task

        yield submit

    def result(self, task: "Future[list[Done]]") -> list[Done]:
        try:
            return task.result()
        except BrokenExecutor as error:
            raise InputError(
                f"A worker has stopped, perhaps for lack of memory ({error}). {GO_ON}"
            ) from error
