"""Ctrl-C, which Python alone would not notice until a kernel returned."""

import os
import signal
import socket
import threading
import time
from contextlib import suppress
from typing import Any

import click

GRACE_SECONDS = 0.7
STATUS = 128 + signal.SIGINT
MESSAGE = b"\nInterrupted. If --out was given, the same command goes on from here.\n"
SHOW_CURSOR = b"\x1b[?25h"


class Interruptible(click.Group):
    """Gives a command a moment to tidy up after Ctrl-C, and then ends it. Checkpoints bear that."""

    def invoke(self, context: click.Context) -> Any:
        if threading.current_thread() is not threading.main_thread():
            return super().invoke(context)
        # The signal's C handler writes to this socket at once, whatever the main thread is in.
        heard, told = socket.socketpair()
        told.setblocking(False)
        before = signal.set_wakeup_fd(told.fileno())
        interrupted = threading.Event()
        watcher = threading.Thread(target=_watch, args=(heard, interrupted), daemon=True)
        watcher.start()
        try:
            return super().invoke(context)
        finally:
            signal.set_wakeup_fd(before)
            told.close()
            watcher.join(GRACE_SECONDS / 10)
            if interrupted.is_set():
                _say_so()
                # Dying of the signal, unlike an exit status, also stops a shell's loop.
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                signal.raise_signal(signal.SIGINT)


def _watch(heard: socket.socket, interrupted: threading.Event) -> None:
    with heard:
        while numbers := heard.recv(64):
            if signal.SIGINT in numbers:
                interrupted.set()
                time.sleep(GRACE_SECONDS)
                _say_so()
                os._exit(STATUS)


def _say_so() -> None:
    with suppress(OSError):
        os.write(2, SHOW_CURSOR * os.isatty(2) + MESSAGE)
