"""Tells the user of a long run how far it is."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from numba.core import event

from cladeconf.execution.runner import Progress

if TYPE_CHECKING:
    import rich.progress

QUIET_SECONDS = 1.0
LOG_SECONDS = 30.0


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def __init__(self, stream: TextIO) -> None:
        self.stream, self.said = stream, False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            print("Compiling for this machine. Later runs start at once.", file=self.stream)

    def on_end(self, _: Any) -> None:
        pass


class _Display:
    """A bar on a terminal and a line now and then in a log, both only once a run takes time."""

    def __init__(self, stream: TextIO, cleanup: ExitStack) -> None:
        self.stream, self.cleanup = stream, cleanup
        self.shown_at = time.monotonic()
        self.stage, self.stage_start, self.stage_first = "", 0.0, 0
        self.bar: rich.progress.Progress | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self.stage or done <= self.stage_first:
            self.stage, self.stage_start, self.stage_first = stage, now, done
            return
        left = (now - self.stage_start) / (done - self.stage_first) * (total - done)
        state = f"{stage}: {done / total:.0%}, {left // 60:.0f}:{left % 60:02.0f} left"
        if self.stream.isatty():
            if now - self.shown_at > QUIET_SECONDS:
                bar = self.bar or self._open_bar()
                bar.update(bar.task_ids[0], description=state, completed=done, total=total)
        elif now - self.shown_at > LOG_SECONDS:
            self.shown_at = now
            print(state, file=self.stream)

    def _open_bar(self) -> "rich.progress.Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        bar = Progress(
            BarColumn(), "{task.description}", console=Console(file=self.stream), transient=True
        )
        self.bar = self.cleanup.enter_context(bar)
        bar.add_task("")
        return bar


@contextmanager
def progress_display(stream: TextIO) -> Iterator[Progress]:
    """Yield the progress callback of a command, and say if it compiles, resumes or waits."""
    with ExitStack() as cleanup:
        cleanup.enter_context(event.install_listener("numba:compile", _CompileNotice(stream)))
        log, handler = logging.getLogger("cladeconf"), logging.StreamHandler(stream)
        cleanup.callback(log.setLevel, log.level)
        cleanup.callback(log.removeHandler, handler)
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        yield _Display(stream, cleanup)
