"""Numba's options, set once, and what all kernels share: extremes and random numbers."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Stream = NDArray[np.uint64]
widened = cast(Callable[[Any], int], np.int64)
"""Numba compiles a callee anew for each literal or width of integer, unless it is widened."""


def _compile(function: Function, **options: object) -> Function:
    compiler = partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, compiler(cache=True)(function))
    except RuntimeError:  # Numba found no folder that it may write its cache to.
        return cast(Function, compiler()(function))


def kernel(function: Function) -> Function:
    """Compile a function on first use, cache it on disk, and run it without the GIL."""
    return _compile(function, _nrt=True)


def vector_kernel(function: Function) -> Function:
    """Compile a kernel whose sums and extremes may be reordered. It must never see NaN or inf."""
    return _compile(function, _nrt=True, fastmath=True)


def routine(function: Function) -> Function:
    """Compile a kernel that allocates nothing, and so is spared atomic reference counting."""
    return _compile(function, _nrt=False)


def step(function: Function) -> Function:
    """Compile a `routine` so small that it is inlined."""
    return _compile(function, _nrt=False, forceinline=True)


def vector_step(function: Function) -> Function:
    """Compile a `step` of a `vector_kernel`."""
    return _compile(function, _nrt=False, forceinline=True, fastmath=True)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function for kernels from a definition that types it and emits its LLVM code."""
    return cast(Callable[..., Any], extending.intrinsic(definition))


def _extreme(instruction: str) -> Callable[..., float]:
    """Return a kernel's min or max. A loop that reduces by the built-in ones is not vectorised."""

    def define(_: Any, first: Any, second: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
            kind = values[0].type
            signature = ir.FunctionType(kind, [kind, kind])
            function = builder.module.declare_intrinsic(instruction, [kind], signature)
            return builder.call(function, values, fastmath=("fast",))

        widest = max(first, second)
        return widest(widest, widest), emit

    return intrinsic(define)


smaller, larger = _extreme("llvm.minnum"), _extreme("llvm.maxnum")


def new_stream(rng: np.random.Generator) -> Stream:
    """Seed the state of a kernel's generator, which is several times faster than NumPy's."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@step
def random_bits(stream: Stream) -> np.uint64:
    """Return 64 random bits by SplitMix64 (Steele, Lea & Flood 2014)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits: np.uint64 = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@step
def random_below(stream: Stream, bound: int) -> np.uint64:
    """Return a uniform integer in [0, bound), for a bound below 2**32."""
    bits, size, half = random_bits(stream), np.uint64(bound), np.uint64(32)
    low = ((bits & np.uint64(0xFFFFFFFF)) * size) >> half
    return ((bits >> half) * size + low) >> half
