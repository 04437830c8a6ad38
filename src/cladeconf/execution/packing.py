"""Work packed for another process. Each large array is a part of its own, named by its content, so
that a worker which has it need not be sent it again.
"""

import hashlib
import io
import pickle
import threading
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from cladeconf.errors import InputError
from cladeconf.execution.dispatch import Done, run_jobs
from cladeconf.version import __version__

PART_BYTES, SPARE_BYTES = 2**14, 2**28
VERSIONS = f"cladeconf {__version__} with NumPy {np.__version__}"


class Task(NamedTuple):
    """Packed jobs, the name of their work, and the names of all the parts that they need."""

    versions: str
    work: str
    jobs: bytes
    names: frozenset[str]


class Lacking(NamedTuple):
    """A worker's answer that it must be sent some parts, with its address if it has one."""

    names: list[str]
    worker: str = ""


class Packer:
    """Packs the work of one stage and then its tasks, during which no array of theirs changes.

    Attributes
    ----------
    parts
        By name. The work itself is one of them.
    """

    def __init__(self, work: Any) -> None:
        self.parts: dict[str, bytes] = {}
        self._names: dict[int, tuple[str, Any]] = {}
        body, self._of_work = self._pack(work)
        self._work = self._add(body)

    def task(self, jobs: Any) -> tuple[Task, dict[str, bytes]]:
        """Return a task, and the parts that are so small that they should simply go with it."""
        body, names = self._pack(jobs)
        task = Task(VERSIONS, self._work, body, frozenset({self._work, *self._of_work, *names}))
        return task, {n: self.parts[n] for n in task.names if len(self.parts[n]) < PART_BYTES}

    def _add(self, part: bytes) -> str:
        name = hashlib.sha256(part).hexdigest()[:32]
        self.parts[name] = part
        return name

    def _pack(self, value: Any) -> tuple[bytes, list[str]]:
        base: Any = pickle.Pickler
        if find_spec("cloudpickle"):  # It can also send the lambdas of a user's estimator.
            import cloudpickle

            base = cloudpickle.Pickler
        content, names = io.BytesIO(), []

        def name_of(_: Any, item: Any) -> str | None:
            if type(item) is not np.ndarray or item.nbytes < PART_BYTES:
                return None
            if id(item) not in self._names:
                self._names[id(item)] = self._add(pickle.dumps(item, protocol=5)), item
            names.append(self._names[id(item)][0])
            return names[-1]

        try:
            type("Packing", (base,), {"persistent_id": name_of})(content, 5).dump(value)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(
                f"scheduler: the work cannot be sent to another process ({error}). Use functions "
                "that can be pickled, or threads."
            ) from error
        return content.getvalue(), names


_lock = threading.Lock()
_unpacked: dict[str, Any] = {}


def run_task(task: Task, sent: Mapping[str, bytes]) -> list[Done] | Lacking:
    """Run a task on a worker, which keeps the parts that it is sent for later tasks."""
    if task.versions != VERSIONS:
        raise InputError(
            f"scheduler: a worker has {VERSIONS}, and this is {task.versions}. Install the same "
            "on all."
        )

    def part(name: str) -> Any:
        # Put back at the end, so that the parts are in the order of their last use.
        _unpacked[name] = _unpacked.pop(name) if name in _unpacked else unpack(sent[name])
        return _unpacked[name]

    def unpack(content: bytes) -> Any:
        reader = type("Unpacking", (pickle.Unpickler,), {"persistent_load": staticmethod(part)})
        return reader(io.BytesIO(content)).load()

    with _lock:
        if lacking := sorted(task.names - _unpacked.keys() - sent.keys()):
            return Lacking(lacking)
        is_new = task.work not in _unpacked
        work, jobs = part(task.work), unpack(task.jobs)
        if is_new:
            _forget_old(task.names)
            threadpool_limits(1, user_api="blas")  # As at home, so that the sums are the same.
    return run_jobs(work, jobs)


def _forget_old(needed: frozenset[str]) -> None:
    """Drop earlier work, and all but the latest of its arrays, which the next stage may want."""
    kept = 0
    for name, part in reversed(list(_unpacked.items())):
        if name not in needed:
            kept += getattr(part, "nbytes", 0)
            if kept > SPARE_BYTES or not isinstance(part, np.ndarray):
                del _unpacked[name]
