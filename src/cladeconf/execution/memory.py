"""Keeps an analysis within the machine's memory."""

from dataclasses import replace

from cladeconf.errors import InputError
from cladeconf.execution.machine import installed_bytes, resident_bytes
from cladeconf.execution.runner import Runner

USABLE_SHARE = 0.8


def within_memory(runner: Runner, each_thread: int, shared: int = 0, advice: str = "") -> Runner:
    """Return a runner with no more threads than there is memory for, or refuse the job."""
    usable = USABLE_SHARE * max(installed_bytes() - resident_bytes(), 0)
    if shared + each_thread > usable:
        raise InputError(
            f"This needs about {(shared + each_thread) / 1e9:,.1f} GB of memory, and the machine "
            f"can spare {usable / 1e9:,.1f} GB. Use a smaller input or a simpler model, "
            f"or a larger machine.{advice}"
        )
    return replace(runner, threads=int(min(runner.threads, (usable - shared) / each_thread)))
