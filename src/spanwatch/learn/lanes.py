"""A vector of 64 floats for compiled code, which LLVM splits into the processor's own registers.

Numba's automatic vectoriser needs ``fastmath`` and one compilation for each number of features;
explicit vectors need neither. Loads and stores are unchecked, so every array must be padded to
whole vectors. A scalar operand is repeated across the lanes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models
from numba.core.datamodel.registry import register_default
from numba.core.extending import intrinsic, lower_builtin, type_callable

WIDTH = 64

type Lanes = Any
"""A vector value. It exists only inside compiled code."""

# Minimax fit of 2**-x on [-0.5, 0.5], relative error 9e-8; and its Taylor series, 2e-16.
_SINGLE_SERIES = (1, -0.6931469776, 0.2402224209, -0.0555073374, 0.0096715126, -0.0013264728)
_DOUBLE_SERIES = tuple((-math.log(2)) ** power / math.factorial(power) for power in range(13))
_LARGEST_EXPONENT = 60.0  # keeps results clear of denormal numbers, which are slow


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_default(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, order)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, lanes: _LanesType) -> Any:
    if given == lanes:
        return value
    scalar = context.cast(builder, value, given, lanes.dtype)
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, scalar, ir.IntType(32)(0)), [0] * WIDTH)


def _lanes_among(*operands: Any) -> _LanesType | None:
    return next((operand for operand in operands if isinstance(operand, _LanesType)), None)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Return a code generator that applies `emit` to its operands as vectors."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = signature.return_type
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *each, lanes) for each in operands))

    return generate


def _lanewise(emit: Callable[..., Any], *operands: Any) -> Any:
    lanes = _lanes_among(*operands)
    return lanes and (lanes(*operands), _lowering(emit))


def _define_operator(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda left, right: _lanes_among(left, right))
    for pair in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(function, *pair)(_lowering(emit))


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.iadd, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(_LanesType(array_type.dtype))
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer()), vector


def _call_llvm(builder: Any, operation: str, *operands: Any) -> Any:
    vector = operands[0].type
    name = f"llvm.{operation}.v{WIDTH}{vector.element.intrinsic_name}"
    declaration = ir.FunctionType(vector, [vector] * len(operands))
    return builder.call(cgutils.get_or_insert_function(builder.module, declaration, name), operands)


def _multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    # fmuladd, unlike fma, stays fast on processors that cannot fuse the two.
    return _call_llvm(builder, "fmuladd", left, right, addend)


def _where_greater(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


def _half_to_the(builder: Any, exponent: Any) -> Any:
    vector = exponent.type
    single = isinstance(vector.element, ir.FloatType)
    bits, mantissa, series = (32, 23, _SINGLE_SERIES) if single else (64, 52, _DOUBLE_SERIES)
    integers = ir.VectorType(ir.IntType(bits), WIDTH)

    def constant(value: float) -> Any:
        return ir.Constant(vector, [float(value)] * WIDTH)

    limit = constant(_LARGEST_EXPONENT)
    exponent = _where_greater(builder, limit, exponent, exponent, limit)
    # Next to this constant floats are one apart, so subtracting from it rounds to a whole number.
    rounder = constant(1.5 * 2**mantissa)
    rounded = builder.fsub(rounder, exponent)
    fraction = builder.fadd(exponent, builder.fsub(rounded, rounder))
    power = constant(series[-1])
    for coefficient in reversed(series[:-1]):
        power = _multiply_add(builder, power, fraction, constant(coefficient))
    shift = ir.Constant(integers, [mantissa] * WIDTH)
    whole = builder.shl(builder.bitcast(rounded, integers), shift)
    return builder.bitcast(builder.add(builder.bitcast(power, integers), whole), vector)


def _operation(define: Callable[..., Any]) -> Callable[..., Any]:
    """Make `define`, which maps argument types to a code generator, callable in compiled code."""
    operation: Callable[..., Any] = intrinsic(define)
    return operation


@_operation
def load(_: Any, array: Any, start: Any) -> Any:
    """Return the values of a contiguous array from flat position `start`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address, vector = _address(context, builder, array, *values)
        return builder.load(address, align=4, typ=vector)

    return _LanesType(array.dtype)(array, types.intp), generate


@_operation
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write `vector` into a contiguous array from flat position `start`, in the array's type."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        address, _ = _address(context, builder, array, *values[:2])
        builder.store(values[2], address, align=4)

    return types.none(array, types.intp, _LanesType(array.dtype)), generate


@_operation
def filled(_: Any, like: Any, value: Any) -> Any:
    """Return `value` in every lane, in the precision of the array `like`."""
    lanes = _LanesType(like.dtype)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[1], value, lanes)

    return lanes(like, value), generate


@_operation
def to_double(_: Any, vector: Any) -> Any:
    """Return `vector` in double precision."""
    lanes = _LanesType(types.float64)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.fpext(values[0], context.get_value_type(lanes))

    return lanes(vector), generate


@_operation
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return ``left * right + addend``."""
    return _lanewise(_multiply_add, left, right, addend)


@_operation
def magnitude(_: Any, vector: Any) -> Any:
    """Return the absolute values."""
    return _lanewise(lambda builder, values: _call_llvm(builder, "fabs", values), vector)


@_operation
def where_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Return `then` in the lanes where ``left > right``, and `otherwise` in the rest."""
    return _lanewise(_where_greater, left, right, then, otherwise)


@_operation
def half_to_the(_: Any, exponent: Any) -> Any:
    """Return ``2 ** -exponent`` for exponents from zero up; at least ``2 ** -60``."""
    return _lanewise(_half_to_the, exponent)


@_operation
def greatest(_: Any, vector: Any) -> Any:
    """Return the greatest of the lanes."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rest = values[0]
        while half := rest.type.count // 2:
            first = _shuffle(builder, rest, list(range(half)))
            second = _shuffle(builder, rest, list(range(half, 2 * half)))
            rest = _where_greater(builder, first, second, first, second)
        return builder.extract_element(rest, ir.IntType(32)(0))

    return vector.dtype(vector), generate


@_operation
def lanes_below(_: Any, vector: Any, limit: Any) -> Any:
    """Return a 64-bit mask of the lanes that are below `limit`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        limits = _as_vector(context, builder, values[1], limit, vector)
        return builder.bitcast(builder.fcmp_ordered("<", values[0], limits), ir.IntType(WIDTH))

    return types.int64(vector, limit), generate


@_operation
def first_lane(_: Any, mask: Any) -> Any:
    """Return the first lane in a mask; ``mask & (mask - 1)`` takes it out."""
    return mask(mask), lambda _, builder, __, values: builder.cttz(values[0], cgutils.false_bit)


@_operation
def lane_count(_: Any, mask: Any) -> Any:
    """Return the number of lanes in a mask."""
    return mask(mask), lambda _, builder, __, values: builder.ctpop(values[0])
