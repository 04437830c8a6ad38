"""The cores and the memory that this process may use. SLURM and Docker set limits by cgroups."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

ROOT = Path("/")


def usable_cores() -> int:
    """Return the cores that the process may run on, or as many as its quota of time fills."""
    affinity = getattr(os, "sched_getaffinity", None)
    counts = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for group in _cgroups("cpu"):
        quota = _numbers(group / "cpu.max") or [
            *_numbers(group / "cpu.cfs_quota_us"),
            *_numbers(group / "cpu.cfs_period_us"),
        ]
        if len(quota) == 2:
            counts.append(math.ceil(quota[0] / quota[1]))
    return min(counts)


def installed_bytes() -> float:
    """Return the machine's memory, or the least limit on the process; infinite on Windows."""
    if sys.platform == "win32":
        return math.inf
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    if (own := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(own)
    for group in _cgroups("memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    return min(limits)


def resident_bytes() -> int:
    """Return the memory that the process holds now, where the system says."""
    pages = _numbers(ROOT / "proc/self/statm")
    return pages[1] * os.sysconf("SC_PAGE_SIZE") if pages else 0


def _cgroups(controller: str) -> Iterator[Path]:
    """Yield the folder of the process's group and of each above it, in both versions of cgroups."""
    with suppress(OSError):
        for line in (ROOT / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount, path = ROOT / "sys/fs/cgroup" / controllers, PurePosixPath(name.lstrip("/"))
                yield from (mount / group for group in (path, *path.parents))


def _numbers(path: Path) -> list[int]:
    """Return a file's whole numbers. "max" and -1, which stand for no limit, are none."""
    try:
        return [int(word) for word in path.read_text().split() if word.isdecimal()]
    except OSError:
        return []
