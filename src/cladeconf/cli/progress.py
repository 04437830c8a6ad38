"""Tells the user of a long run how far it is."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from numba.core import event

from cladeconf.execution.runner import Progress

if TYPE_CHECKING:
    import rich.progress

TICK_SECONDS = 0.25
QUIET_SECONDS = 1.0
# A log gets a line for each stage that lasts so long, and then one now and then.
STAGE_SECONDS, LOG_SECONDS = 2.0, 30.0


class _CompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            logging.getLogger(__name__).info(
                "Compiling for this machine. Later runs start at once."
            )

    def on_end(self, _: Any) -> None:
        pass


class _Display(logging.Handler):
    """A bar on a terminal and a line now and then in a log, both only once a run takes time.

    It is drawn by a clock, so that a stage which reports nothing for long is still seen to run.
    """

    def __init__(self, stream: TextIO, stage: str) -> None:
        super().__init__()
        self.stream, self.ended = stream, threading.Event()
        self.start = self.logged_at = time.monotonic()
        self.bar: rich.progress.Progress | None = None
        self._begin(stage)

    def emit(self, record: logging.LogRecord) -> None:
        if stage := getattr(record, "stage", None):
            self._begin(stage)
        elif record.levelno >= logging.INFO and self.bar:
            self.bar.console.print(record.getMessage(), markup=False, highlight=False)
        elif record.levelno >= logging.INFO:
            print(record.getMessage(), file=self.stream)

    def _begin(self, stage: str) -> None:
        self.stage, self.stage_start = stage, time.monotonic()
        self.first: tuple[float, int] | None = None
        self.share: float | None = None
        self.end: float | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self.stage or done == total:
            self._begin(stage if done < total else "working")
        if done < total:
            self.share, (since, before) = done / total, self.first or (now, done)
            self.first = since, before
            if done > before:
                self.end = now + (now - since) / (done - before) * (total - done)

    def run(self) -> None:
        while not self.ended.wait(TICK_SECONDS):
            self._show(time.monotonic())
        if self.bar:
            self.bar.stop()

    def _show(self, now: float) -> None:
        share, end = self.share, self.end
        state = f"{self.stage}: {_clock(now - self.stage_start)} so far"
        if share and end:
            state = f"{self.stage}: {share:.0%}, {_clock(max(end - now, 0))} left"
        if self.stream.isatty():
            if now - self.start > QUIET_SECONDS:
                self.bar = self.bar or self._open_bar()
                self.bar.update(self.bar.task_ids[0], description=state, completed=share or 0)
            return
        is_new = self.logged_at <= self.stage_start < now - STAGE_SECONDS
        if is_new or now - self.logged_at > LOG_SECONDS:
            self.logged_at = now
            print(state, file=self.stream, flush=True)

    def _open_bar(self) -> "rich.progress.Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn

        columns = SpinnerColumn(), BarColumn(), "{task.description}"
        bar = Progress(*columns, console=Console(file=self.stream), transient=True)
        bar.add_task("", total=1)
        bar.start()
        return bar


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(int(seconds), 60))


@contextmanager
def progress_display(stream: TextIO, first_stage: str) -> Iterator[Progress]:
    """Yield the progress callback of a command, and say if it compiles, resumes or waits."""
    with ExitStack() as cleanup:
        cleanup.enter_context(event.install_listener("numba:compile", _CompileNotice()))
        log, display = logging.getLogger("cladeconf"), _Display(stream, first_stage)
        cleanup.callback(log.setLevel, log.level)
        cleanup.callback(log.removeHandler, display)
        log.setLevel(logging.DEBUG)
        log.addHandler(display)
        clock = threading.Thread(target=display.run, daemon=True)
        clock.start()
        cleanup.callback(clock.join)
        cleanup.callback(display.ended.set)
        yield display
