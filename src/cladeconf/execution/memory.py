"""Keeps an analysis within the machine's memory."""

import os
import sys
from dataclasses import replace

from cladeconf.errors import InputError
from cladeconf.execution.runner import Runner

USABLE_SHARE = 0.8


def installed_bytes() -> float:
    """Return the machine's memory, or the process's limit if less; infinite on Windows."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return physical if limit == resource.RLIM_INFINITY else min(physical, limit)


def within_memory(runner: Runner, each_thread: int, shared: int = 0, advice: str = "") -> Runner:
    """Return a runner with no more threads than there is memory for, or refuse the job."""
    usable = USABLE_SHARE * installed_bytes()
    if shared + each_thread > usable:
        raise InputError(
            f"This needs about {(shared + each_thread) / 1e9:,.1f} GB of memory, and the machine "
            f"can spare {usable / 1e9:,.1f} GB. Use fewer sites, taxa, trees or rate categories, "
            f"or a larger machine.{advice}"
        )
    return replace(runner, threads=int(min(runner.threads, (usable - shared) / each_thread)))
