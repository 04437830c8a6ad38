"""Rows of eight floats, one for each of eight patterns, on which kernels do plain arithmetic.

LLVM does not vectorise a loop over patterns that holds a matrix product. A row is therefore an LLVM
vector, which becomes whatever registers the processor has. How many rows a value has is fixed at
compile time, by the length of a tuple called ``like``. A number, or one row, goes with any rows.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from cladeconf.jit import intrinsic

LANES = 8
ONE = (0,)
_ROW = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_LANE = ir.IntType(32)
_FUSED = ("contract",)
_MANTISSA_BITS, _BIAS = 52, 1023
# Sums in flight in `mix`: enough to hide their latency, and few enough for AVX2's registers.
_TILE = 4


class _Rows(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Rows({count})")


extending.register_model(_Rows)(
    lambda manager, kind: extending.models.PrimitiveModel(
        manager, kind, ir.ArrayType(_ROW, kind.count)
    )
)


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_ROW(ir.Undefined), number, _LANE(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_LANE, LANES)(None))


def _rows(builder: Any, value: Any) -> list[Any]:
    if value.type == _ROW.element:
        return [_splat(builder, value)]
    return list(cgutils.unpack_tuple(builder, value))


def _larger(builder: Any, first: Any, second: Any, order: str = ">") -> Any:
    return builder.select(builder.fcmp_ordered(order, first, second), first, second)


def _define(operation: Callable[..., Any], emit: Callable[..., Any]) -> None:
    def typer(first: Any, second: Any) -> Any:
        counts = [kind.count for kind in (first, second) if isinstance(kind, _Rows)]
        return _Rows(max(counts)) if counts else None

    def lower(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        count, operands = signature.return_type.count, [_rows(builder, each) for each in values]
        pairs = zip(*(rows * (count // len(rows)) for rows in operands), strict=True)
        return cgutils.pack_array(builder, [emit(builder, *pair) for pair in pairs])

    extending.type_callable(operation)(lambda _: typer)
    for kinds in ((_Rows, _Rows), (_Rows, types.float64), (types.float64, _Rows)):
        extending.lower_builtin(operation, *kinds)(lower)


_add, _subtract, _multiply, _divide = (
    partial(getattr(ir.IRBuilder, name), flags=_FUSED) for name in ("fadd", "fsub", "fmul", "fdiv")
)
_define(operator.add, _add)
_define(operator.sub, _subtract)
_define(operator.mul, _multiply)
_define(operator.truediv, _divide)
_define(max, _larger)
_define(min, partial(_larger, order="<"))


_intrinsic: Callable[..., Callable[..., float]] = intrinsic


def _pointers(context: Any, builder: Any, signature: Any, values: Any, count: int, to: Any) -> Any:
    """Return pointers to consecutive items, from a place in an array: the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    start = builder.gep(
        array.data, [context.cast(builder, values[1], signature.args[1], types.intp)]
    )
    first = builder.bitcast(start, to.as_pointer())
    return [builder.gep(first, [_LANE(item)]) for item in range(count)]


@_intrinsic
def load(_: Any, array: Any, at: Any, like: Any) -> Any:
    """Return the rows from a place in the memory of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _pointers(context, builder, signature, values, len(like), _ROW)
        return cgutils.pack_array(builder, [builder.load(place, align=8) for place in places])

    return _Rows(len(like))(array, at, like), emit


@_intrinsic
def store(_: Any, array: Any, at: Any, rows: Any) -> Any:
    """Write what `load` reads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        places = _pointers(context, builder, signature, values, rows.count, _ROW)
        for row, place in zip(_rows(builder, values[2]), places, strict=True):
            builder.store(row, place, align=8)

    return types.none(array, at, rows), emit


@_intrinsic
def spread(_: Any, array: Any, at: Any, like: Any) -> Any:
    """Return rows that are each filled with one number of an array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _pointers(context, builder, signature, values, len(like), _ROW.element)
        return cgutils.pack_array(builder, [_splat(builder, builder.load(p)) for p in places])

    return _Rows(len(like))(array, at, like), emit


@_intrinsic
def filled(_: Any, number: Any) -> Any:
    """Return one row of a number."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, _rows(builder, values[0]))

    return _Rows(1)(types.float64), emit


@_intrinsic
def mix(_: Any, array: Any, at: Any, rows: Any) -> Any:
    """Return the product of the square matrix at a place in an array with the rows."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        size = rows.count
        sums: dict[int, Any] = {}
        places = _pointers(context, builder, signature, values, size**2, _ROW.element)
        inputs = _rows(builder, values[2])
        for tile in range(0, size, _TILE):
            for column, source in enumerate(inputs):
                for row in range(tile, min(tile + _TILE, size)):
                    entry = _splat(builder, builder.load(places[row * size + column]))
                    term = _multiply(builder, entry, source)
                    sums[row] = _add(builder, sums[row], term) if column else term
        return cgutils.pack_array(builder, list(sums.values()))

    return rows(array, at, rows), emit


def _to_one_row(emit: Callable[[Any, list[Any]], Any]) -> Callable[..., float]:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, [emit(builder, _rows(builder, values[0]))])

    return _intrinsic(lambda _, rows: (_Rows(1)(rows), lower))


def _to_number(combine: Callable[..., Any]) -> Callable[..., float]:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        [row] = _rows(builder, values[0])
        lanes = [builder.extract_element(row, _LANE(lane)) for lane in range(LANES)]
        return reduce(partial(combine, builder), lanes)

    return _intrinsic(lambda _, row: (types.float64(row), lower))


def _unsigned_bits(builder: Any, row: Any) -> Any:
    return builder.and_(builder.bitcast(row, _BITS), _BITS([2**63 - 1] * LANES))


# Adding 2**52 to a whole number moves it into the lowest bits, without AVX-512's conversions.
_SHIFTED_BIAS = _ROW([2.0**_MANTISSA_BITS + _BIAS] * LANES)


@_to_one_row
def total(builder: Any, rows: list[Any]) -> Any:
    """Return the sum of the rows."""
    return reduce(partial(_add, builder), rows)


@_to_one_row
def largest(builder: Any, rows: list[Any]) -> Any:
    """Return the largest absolute value among the rows."""
    sizes = [builder.bitcast(_unsigned_bits(builder, row), _ROW) for row in rows]
    return reduce(partial(_larger, builder), sizes)


@_to_one_row
def exponent(builder: Any, rows: list[Any]) -> Any:
    """Return the base-2 logarithm of a row, rounded down."""
    biased = builder.lshr(_unsigned_bits(builder, rows[0]), _BITS([_MANTISSA_BITS] * LANES))
    shifted = builder.or_(biased, _BITS([(_BIAS + _MANTISSA_BITS) << _MANTISSA_BITS] * LANES))
    return builder.fsub(builder.bitcast(shifted, _ROW), _SHIFTED_BIAS)


@_to_one_row
def power_of_two(builder: Any, rows: list[Any]) -> Any:
    """Return 2 to the power of a row of whole numbers from -1022 to 1023."""
    biased = builder.bitcast(builder.fadd(rows[0], _SHIFTED_BIAS), _BITS)
    return builder.bitcast(builder.shl(biased, _BITS([_MANTISSA_BITS] * LANES)), _ROW)


lane_sum = _to_number(_add)
lane_least = _to_number(partial(_larger, order="<"))
