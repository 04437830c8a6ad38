"""Work packed for another process. Each large array is a part of its own, named by its content, so
that a worker which has it need not be sent it again.
"""

import hashlib
import io
import pickle
import threading
from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from cladeconf.errors import InputError
from cladeconf.resampling.dispatch import Done, run_jobs
from cladeconf.version import __version__

PART_BYTES = 2**14
VERSIONS = f"cladeconf {__version__} with NumPy {np.__version__}"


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

    def task(self, jobs: Any) -> tuple[tuple[str, str, bytes], list[str]]:
        """Return the first arguments of `run_task`, and the names of the parts that it needs."""
        body, names = self._pack(jobs)
        return (VERSIONS, self._work, body), sorted({self._work, *self._of_work, *names})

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


def run_task(
    versions: str, work: str, jobs: bytes, names: list[str], *parts: bytes
) -> list[Done] | None:
    """Run a task on a worker, which keeps the parts of its latest work for the next.

    Return None if the parts were left out, and this worker lacks some.
    """
    if versions != VERSIONS:
        raise InputError(
            f"scheduler: a worker has {VERSIONS}, and this is {versions}. Install the same on all."
        )
    sent = dict(zip(names, parts, strict=False))

    def part(name: str) -> Any:
        if name not in _unpacked:
            _unpacked[name] = unpack(sent[name])
        return _unpacked[name]

    def unpack(content: bytes) -> Any:
        reader = type("Unpacking", (pickle.Unpickler,), {"persistent_load": staticmethod(part)})
        return reader(io.BytesIO(content)).load()

    with _lock:
        if not sent and not _unpacked.keys() >= set(names):
            return None
        if is_new := work not in _unpacked:
            for name in _unpacked.keys() - names:
                del _unpacked[name]
        arguments = part(work), unpack(jobs)
        if is_new:
            threadpool_limits(1, user_api="blas")  # As at home, so that the sums are the same.
    return run_jobs(*arguments)
