"""Blocks of 512 bits, which kernels combine word by word with ``& | ^ ~ +``.

A loop over a few words, between early exits, is too short for LLVM to vectorise. A block is
therefore an LLVM vector, which becomes whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from cladeconf.jit import intrinsic

WORDS = 8
BITS = 64 * WORDS
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)


class _BlockType(types.Type):  # type: ignore[misc]
    pass


_BLOCK = _BlockType("Block")
extending.register_model(_BlockType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR)
)


def _define(operation: Callable[..., Any], instruction: str, n_operands: int = 2) -> None:
    def unary(first: Any) -> Any:
        return _BLOCK if first == _BLOCK else None

    def binary(first: Any, second: Any) -> Any:
        return unary(first) and unary(second)

    extending.type_callable(operation)(lambda _: unary if n_operands == 1 else binary)
    extending.lower_builtin(operation, *[_BLOCK] * n_operands)(
        lambda _, builder, __, operands: getattr(builder, instruction)(*operands)
    )


_define(operator.add, "add")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.ior, "or_")
_define(operator.xor, "xor")
_define(operator.invert, "not_", 1)


_intrinsic: Callable[..., Callable[..., int]] = intrinsic


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, index_types = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, values[1]), index_types, strict=True)
    ]
    first = cgutils.get_item_pointer(context, builder, array_type, array, [*index, _WORD(0)])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _call(builder: Any, name: str, returned: Any, block: Any) -> Any:
    kind = ir.FunctionType(returned, [_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WORDS}i64")
    return builder.call(function, [block])


@_intrinsic
def no_bits(_: Any) -> Any:
    """Return a block of zeros."""
    return _BLOCK(), lambda *_: _VECTOR(None)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Return ``array[index]``. The array is contiguous, and its last axis has `WORDS` words."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _BLOCK(array, index), emit


@_intrinsic
def store(_: Any, array: Any, index: Any, block: Any) -> Any:
    """Set ``array[index]``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.none(array, index, block), emit


@_intrinsic
def count_bits(_: Any, block: Any) -> Any:
    """Return a block with the number of bits that are set in each word."""
    return _BLOCK(block), lambda _, builder, __, values: _call(builder, "ctpop", _VECTOR, values[0])


@_intrinsic
def sum_words(_: Any, block: Any) -> Any:
    """Return the sum of the words."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return _call(builder, "vector.reduce.add", _WORD, values[0])

    return types.int64(block), emit
