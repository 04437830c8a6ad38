"""Timing and reporting for the benchmarks."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from llvmlite import binding as llvm

CLADECONF = Path(sys.executable).with_name("cladeconf")


def real_file(name):
    """Return a file of the real data, or None if they are not at hand."""
    path = Path(os.environ.get("CLADECONF_TEST_DATA", "")) / "data" / name
    if not path.exists():
        print(f"skipped: no data/{name} under CLADECONF_TEST_DATA")
        return None
    return path.resolve()


def peer(program, package):
    """Return a peer's path, or None if it is not installed."""
    path = shutil.which(program)
    if path is None:
        print(f"skipped: {program} is not on the PATH ({package})")
    return path


def time_call(function, repeats=3):
    """Return the least wall time of several calls; the first may compile."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def processor():
    """Return the processor's family, and what it can do."""
    return f"{llvm.get_host_cpu_name()} {llvm.get_host_cpu_features().flatten()}"


def run_command(*arguments):
    """Run a command, and return its peak memory in GB."""
    return usage_of(*arguments).ru_maxrss / 1e6


def usage_of(*arguments):
    """Run a command, and return the resources that it used."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.Popen(
        list(map(str, arguments)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return usage


def seconds_and_memory(*command):
    """Return the wall time of a command, and its peak memory in GB."""
    start = time.perf_counter()
    memory = run_command(*command)
    return time.perf_counter() - start, memory


def time_command(*arguments, repeats=1):
    """Return the least wall time of several runs of a command."""
    return time_call(lambda: run_command(*arguments), repeats)


def report_ratio(case, ours, theirs, target, unit="s"):
    """Print our time beside a peer's."""
    verdict = "met" if theirs / ours >= target else "MISSED"
    print(
        f"{case:<58} {ours:9.3f} {unit:<2} peer {theirs:9.3f} {unit:<2} {theirs / ours:7.1f}x"
        f"  target {target}x {verdict}",
        flush=True,
    )


def report_limit(case, value, limit, unit="s"):
    """Print a figure beside its limit."""
    verdict = "met" if value <= limit else "MISSED"
    print(f"{case:<58} {value:9.3f} {unit:<2} limit {limit} {unit} {verdict}", flush=True)
