"""The limits of a shared machine, and the estimates that are checked against them."""

import os
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest

import cladeconf
from benchmarks import simulate
from cladeconf.analyses import cluster
from cladeconf.analyses.clades import supporting
from cladeconf.execution import machine, memory

GB = 10**9
JOB = "system.slice/slurm/job_7/step_0"
LAYOUTS = {
    "SLURM, version 2": {
        "proc/self/cgroup": f"0::/{JOB}",
        f"sys/fs/cgroup/{JOB}/memory.max": "max",
        f"sys/fs/cgroup/{JOB}/cpu.max": "max 100000",
        f"sys/fs/cgroup/{JOB}/../memory.max": GB,
        f"sys/fs/cgroup/{JOB}/../cpu.max": "250000 100000",
    },
    "Docker, version 2": {
        "proc/self/cgroup": "0::/",
        "sys/fs/cgroup/memory.max": GB,
        "sys/fs/cgroup/cpu.max": "300000 100000",
    },
    "Docker, version 1, which mounts only its own group": {
        "proc/self/cgroup": "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n1:name=systemd:/",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": GB,
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": 150_000,
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": 50_000,
    },
}
UNLIMITED = {
    "proc/self/cgroup": "5:memory:/\n3:cpu:/",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": 2**63 - 4096,
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": -1,
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": 100_000,
}


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Stands in for a machine with 64 cores that has some files."""
    monkeypatch.setattr(machine, "ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return write


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_cgroup_limits_the_cores_and_the_memory(system, layout):
    system(LAYOUTS[layout])
    assert (machine.usable_cores(), machine.installed_bytes()) == (3, GB)


@pytest.mark.parametrize("files", [{}, UNLIMITED])
def test_without_a_limit_the_whole_machine_counts(system, files):
    system(files)
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert (machine.usable_cores(), machine.installed_bytes()) == (64, physical)


def test_what_the_process_holds_already_is_not_spare(system):
    pages = GB // os.sysconf("SC_PAGE_SIZE")
    system(LAYOUTS["Docker, version 2"] | {"proc/self/statm": f"{2 * pages} {pages} 0"})
    with pytest.raises(cladeconf.InputError, match=r"can spare 0\.0 GB"):
        cladeconf.cluster_support(np.random.default_rng(1).normal(size=(20, 5)))


def sequences(n_taxa, n_sites):
    rng = np.random.default_rng(1)
    return simulate.evolve(rng, simulate.random_tree(rng, n_taxa, 0.1), n_sites)


def table(*shape):
    return np.random.default_rng(1).normal(size=shape)


@pytest.mark.parametrize(
    ("make", "shape", "options"),
    [
        (sequences, (400, 300), {"method": "bionj"}),
        (sequences, (110, 3000), {"method": "nj", "model": "LogDet"}),
        (sequences, (20, 20_000), {"method": "nj"}),
        (sequences, (12, 30_000), {"method": "parsimony"}),
        (table, (40, 400), {"distance": "maximum"}),
        (table, (40, 400), {"linkage": "ward.D2"}),
        (table, (5000, 40), {"distance": "canberra"}),
    ],
)
def test_a_job_stays_within_the_memory_that_was_checked(monkeypatch, make, shape, options):
    """The searches and fits of a likelihood have their own test."""
    analyse = cladeconf.clade_support if make is sequences else cladeconf.cluster_support
    data, checks = make(*shape), []
    options |= {"replicates": 100, "measures": "bp", "seed": 1, "threads": 1}
    analyse(data, **options)  # Compiles.

    def check(runner, needed):
        checks.append((needed, *tracemalloc.get_traced_memory()))
        tracemalloc.reset_peak()
        return runner

    for module in supporting, cluster:
        monkeypatch.setattr(module, "within_memory", check)
    tracemalloc.start()
    analyse(data, **options)
    check(None, 0)
    tracemalloc.stop()
    assert len(checks) == 3
    for (needed, held, _), (*_, peak) in pairwise(checks):
        assert memory.USABLE_SHARE * (peak - held) < needed
