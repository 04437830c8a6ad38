"""Keeps an analysis within the machine's memory."""

import os
from dataclasses import replace

from cladeconf.errors import InputError
from cladeconf.resampling.runner import Runner

USABLE_SHARE = 0.8


def installed_bytes() -> float:
    """Return the size of the machine's memory; infinite where the system does not say."""
    if not hasattr(os, "sysconf"):
        return float("inf")
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def within_memory(runner: Runner, each_thread: int, shared: int = 0) -> Runner:
    """Return a runner with no more threads than there is memory for, or refuse the job."""
    usable = USABLE_SHARE * installed_bytes()
    if shared + each_thread > usable:
        raise InputError(
            f"This needs about {(shared + each_thread) / 1e9:,.1f} GB of memory, and the machine "
            f"can spare {usable / 1e9:,.1f} GB. Use fewer sites, taxa, trees or rate categories, "
            "or a larger machine."
        )
    return replace(runner, threads=int(min(runner.threads, (usable - shared) / each_thread)))
