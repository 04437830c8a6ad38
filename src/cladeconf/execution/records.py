"""Outcomes as bytes. Reading them back can make plain data and the listed classes, and no more."""

import io
import pickle
from typing import Any

import numpy as np
from numpy.typing import NDArray

PLAIN_CLASSES = frozenset(
    {
        "collections.Counter",
        "cladeconf.data.substitution.Mixture",
        "cladeconf.data.substitution.Substitution",
        "cladeconf.likelihood.alignment.Estimate",
        "cladeconf.likelihood.alignment.Fit",
        "cladeconf.likelihood.choice.ranking.Scored",
        "cladeconf.likelihood.replicates.Searched",
        "cladeconf.parsimony.ratchet.Shortest",
        "cladeconf.data.forest.Forest",
        "cladeconf.data.rearrangements.Links",
        "cladeconf.resampling.problem.Tally",
        "cladeconf.execution.records._array",
        "cladeconf.execution.records._scalar",
    }
)


def _array(dtype: str, shape: tuple[int, ...], by_column: bool, content: bytes) -> NDArray[Any]:
    # Unlike NumPy's own unpickling, frombuffer refuses to make objects out of bytes.
    flat = np.frombuffer(content, str(dtype)).copy()
    return flat.reshape(shape, order="F" if by_column else "C")


def _scalar(dtype: str, content: bytes) -> Any:
    return _array(dtype, (), False, content)[()]


class _Writer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return _array, (value.dtype.str, value.shape, value.flags.fnc, value.tobytes("A"))
        if isinstance(value, np.generic):
            return _scalar, (value.dtype.str, value.tobytes())
        if callable(value) and f"{value.__module__}.{value.__qualname__}" not in PLAIN_CLASSES:
            raise TypeError(f"{value!r} could not be read back: it is not among PLAIN_CLASSES.")
        return NotImplemented


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if "." in name or f"{module}.{name}" not in PLAIN_CLASSES:
            raise pickle.UnpicklingError(f"{module}.{name} is not plain data")
        return super().find_class(module, name)


def encode(outcome: Any) -> bytes:
    """Return an outcome's bytes."""
    content = io.BytesIO()
    _Writer(content, protocol=5).dump(outcome)
    return content.getvalue()


def decode(content: bytes) -> Any:
    """Return the outcome, equal to the last bit."""
    return _Reader(io.BytesIO(content)).load()
