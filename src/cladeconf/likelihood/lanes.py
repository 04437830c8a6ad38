"""Rows of sixteen floats, one for each of sixteen patterns, on which kernels do plain arithmetic.

LLVM does not vectorise a loop over patterns that holds a matrix product. A row is therefore an LLVM
vector, which becomes whatever registers the processor has. A value is `ONE` row or a `QUAD` of
them, in the precision of the array that it came from. A number, or one row, goes with any rows.

In single precision a quad fills eight of AVX2's registers. That many sums hide the latency of a
matrix product, and leave room for its operands.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from cladeconf.arrays import Floats
from cladeconf.jit import intrinsic, step

LANES = 16
ONE, QUAD = (0,), (0, 0, 0, 0)
MOST_STATES = 32
_INDEX = ir.IntType(32)
_FUSED = ("contract",)


class _Rows(types.Type):  # type: ignore[misc]
    def __init__(self, count: int, dtype: Any) -> None:
        self.count, self.dtype = count, dtype
        self.row = ir.VectorType(ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType(), LANES)
        self.bits = ir.VectorType(ir.IntType(dtype.bitwidth), LANES)
        limits = np.finfo(dtype.name)
        self.mantissa_bits, self.bias = int(limits.nmant), int(limits.maxexp) - 1
        super().__init__(f"Rows({count}, {dtype})")

    @property
    def one(self) -> "_Rows":
        return _Rows(1, self.dtype)


extending.register_model(_Rows)(
    lambda manager, kind: extending.models.PrimitiveModel(
        manager, kind, ir.ArrayType(kind.row, kind.count)
    )
)


def _splat(builder: Any, number: Any) -> Any:
    empty = ir.VectorType(number.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _rows(context: Any, builder: Any, value: Any, kind: Any, wanted: _Rows) -> list[Any]:
    """Return as many rows as are wanted, from rows or from a number."""
    if not isinstance(kind, _Rows):
        return [_splat(builder, context.cast(builder, value, kind, wanted.dtype))] * wanted.count
    return list(cgutils.unpack_tuple(builder, value)) * (wanted.count // kind.count)


def _larger(builder: Any, first: Any, second: Any, order: str = ">") -> Any:
    return builder.select(builder.fcmp_ordered(order, first, second), first, second)


def _define(operation: Callable[..., Any], emit: Callable[..., Any]) -> None:
    def typer(first: Any, second: Any) -> Any:
        kinds = [kind for kind in (first, second) if isinstance(kind, _Rows)]
        return max(kinds, key=lambda kind: kind.count, default=None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = (
            _rows(context, builder, value, kind, signature.return_type)
            for value, kind in zip(values, signature.args, strict=True)
        )
        return cgutils.pack_array(builder, list(map(partial(emit, builder), *operands)))

    extending.type_callable(operation)(lambda _: typer)
    for kinds in ((_Rows, _Rows), (_Rows, types.Float), (types.Float, _Rows)):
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


# To a type checker, rows are numbers and pointers are arrays.
_intrinsic: Callable[..., Callable[..., float]] = intrinsic
_pointing: Callable[..., Callable[..., Floats]] = intrinsic


def _pointers(context: Any, builder: Any, signature: Any, values: Any, count: int, to: Any) -> Any:
    """Return pointers to consecutive items, from a place in memory: the first two arguments."""
    kind, data = signature.args[0], values[0]
    if isinstance(kind, types.Array):
        data = context.make_array(kind)(context, builder, data).data
    start = builder.gep(data, [context.cast(builder, values[1], signature.args[1], types.intp)])
    first = builder.bitcast(start, to.as_pointer())
    return [builder.gep(first, [_INDEX(item)]) for item in range(count)]


@_pointing
def room(_: Any, array: Any) -> Any:
    """Return a pointer to memory on the stack, for a row of each state and one more."""
    kind = _Rows(MOST_STATES + 1, array.dtype)

    def emit(_: Any, builder: Any, __: Any, ___: Any) -> Any:
        with builder.goto_entry_block():
            space = builder.alloca(ir.ArrayType(kind.row, kind.count))
        return builder.bitcast(space, kind.row.element.as_pointer())

    return types.CPointer(array.dtype)(array), emit


@_pointing
def pointer(_: Any, array: Any, at: Any) -> Any:
    """Return a pointer to a place in the memory of a contiguous array, or beyond a pointer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_data_type(array.dtype)
        return _pointers(context, builder, signature, values, 1, element)[0]

    return types.CPointer(array.dtype)(array, at), emit


@_intrinsic
def load(_: Any, array: Any, at: Any, like: Any) -> Any:
    """Return the rows from a place in the memory of a contiguous array, or beyond a pointer."""
    kind = _Rows(len(like), array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _pointers(context, builder, signature, values, kind.count, kind.row)
        return cgutils.pack_array(builder, [builder.load(place, align=4) for place in places])

    return kind(array, at, like), emit


@_intrinsic
def store(_: Any, array: Any, at: Any, rows: Any) -> Any:
    """Write what `load` reads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        places = _pointers(context, builder, signature, values, rows.count, rows.row)
        for row, place in zip(cgutils.unpack_tuple(builder, values[2]), places, strict=True):
            builder.store(row, place, align=4)

    return (types.none(array, at, rows), emit) if array.dtype == rows.dtype else None


@_intrinsic
def spread(_: Any, array: Any, at: Any, like: Any) -> Any:
    """Return rows that are each filled with one number of an array."""
    kind = _Rows(len(like), array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _pointers(context, builder, signature, values, kind.count, kind.row.element)
        return cgutils.pack_array(builder, [_splat(builder, builder.load(p)) for p in places])

    return kind(array, at, like), emit


@_intrinsic
def filled(_: Any, number: Any, like: Any, precision: Any) -> Any:
    """Return rows of a number, in the precision of an array or of other rows."""
    kind = _Rows(len(like), precision.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = _rows(context, builder, values[0], signature.args[0], kind)
        return cgutils.pack_array(builder, rows)

    return kind(types.float64, like, precision), emit


@_intrinsic
def allowed(_: Any, state_sets: Any, at: Any, first_state: Any, precision: Any) -> Any:
    """Return a quad of 1 where the bit sets from a place in an array allow a state, and else 0."""
    kind, sets = _Rows(len(QUAD), precision.dtype), ir.VectorType(_INDEX, LANES)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        [place] = _pointers(context, builder, signature, values, 1, sets)
        bits = builder.lshr(builder.load(place, align=4), _splat(builder, values[2]))
        masked = (builder.and_(bits, sets(1 << state)) for state in range(kind.count))
        absent = [builder.icmp_unsigned("==", each, sets(0)) for each in masked]
        rows = [builder.select(each, kind.row(0.0), kind.row(1.0)) for each in absent]
        return cgutils.pack_array(builder, rows)

    return kind(state_sets, at, types.int32, precision), emit


@_intrinsic
def by_precision(_: Any, precision: Any, single: Any, double: Any) -> Any:
    """Return one of two numbers, by the precision of an array or of rows."""
    kind, place = types.unliteral(single), 1 if precision.dtype == types.float32 else 2
    return kind(precision, kind, kind), lambda _, __, ___, values: values[place]


@_intrinsic
def converted(_: Any, rows: Any, precision: Any) -> Any:
    """Return rows in the precision of an array."""
    kind = _Rows(rows.count, precision.dtype)

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        convert = builder.fptrunc if kind.dtype == types.float32 else builder.fpext
        each = cgutils.unpack_tuple(builder, values[0])
        return cgutils.pack_array(builder, [convert(row, kind.row) for row in each])

    return kind(rows, precision), emit


def _across_rows(combine: Callable[..., Any]) -> Callable[..., float]:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        a, b, c, d = cgutils.unpack_tuple(builder, values[0])
        both = combine(builder, combine(builder, a, b), combine(builder, c, d))
        return cgutils.pack_array(builder, [both])

    return _intrinsic(lambda _, quad: (quad.one(quad), lower))


total, largest = _across_rows(_add), _across_rows(_larger)


@_intrinsic
def lane_sum(_: Any, row: Any) -> Any:
    """Return the sum of a row's lanes, by halves."""

    def emit(context: Any, builder: Any, __: Any, values: Any) -> Any:
        def folded(vector: Any, width: int) -> Any:
            halves = (ir.VectorType(_INDEX, width)([*range(at, at + width)]) for at in (0, width))
            return builder.fadd(*(builder.shuffle_vector(vector, vector, half) for half in halves))

        single = reduce(folded, (8, 4, 2, 1), builder.extract_value(values[0], 0))
        number = builder.extract_element(single, _INDEX(0))
        return context.cast(builder, number, row.dtype, types.float64)

    return types.float64(row), emit


def _on_each_row(emit: Callable[[Any, _Rows, Any], Any]) -> Callable[..., float]:
    def lower(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, values[0])
        return cgutils.pack_array(builder, [emit(builder, signature.args[0], row) for row in rows])

    return _intrinsic(lambda _, rows: (rows(rows), lower))


def _shifted_bias(kind: _Rows) -> Any:
    """Adding this to a whole number moves it into the lowest bits, without a conversion."""
    return kind.row(2.0**kind.mantissa_bits + kind.bias)


@_on_each_row
def exponent(builder: Any, kind: _Rows, row: Any) -> Any:
    """Return the base-2 logarithm of positive rows, rounded down."""
    biased = builder.lshr(builder.bitcast(row, kind.bits), kind.bits(kind.mantissa_bits))
    shifted = builder.or_(biased, kind.bits(kind.bias + kind.mantissa_bits << kind.mantissa_bits))
    return builder.fsub(builder.bitcast(shifted, kind.row), _shifted_bias(kind))


@_on_each_row
def power_of_two(builder: Any, kind: _Rows, row: Any) -> Any:
    """Return 2 to the power of the nearest whole numbers, or 0 where that would underflow."""
    bounded = _larger(builder, row, kind.row(float(-kind.bias)))
    biased = builder.bitcast(builder.fadd(bounded, _shifted_bias(kind)), kind.bits)
    return builder.bitcast(builder.shl(biased, kind.bits(kind.mantissa_bits)), kind.row)


@step
def log_parts(x: float) -> tuple[float, float]:
    """Return the power of 2 that is nearest to a row, and the logarithm of what is left."""
    whole = exponent(x * math.sqrt(2))
    rest = x * power_of_two(0.0 - whole)
    s = (rest - 1.0) / (rest + 1.0)
    series = filled(0.0, ONE, x)
    for term in range(int(by_precision(x, 4, 9)), 0, -1):  # That of 2 atanh(s).
        series = series * (s * s) + 2 / (2 * term - 1)
    return whole, series * s


@step
def expm1(x: float) -> float:
    """Return exp(x) - 1 for rows that are not positive. The C library's does not vectorise."""
    x = max(x, -80.0)
    scale = power_of_two(x * (1 / math.log(2)))
    rest = x - exponent(scale) * math.log(2)
    series = rest
    for term in range(int(by_precision(x, 7, 13)), 1, -1):
        series = rest + series * (rest * (1 / term))
    return scale * series + (scale - 1.0)
