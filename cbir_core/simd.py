"""Vectors for numba kernels: several numbers that the processor handles in one instruction.

Inside a kernel, `load` gives a vector, arithmetic works lane by lane (a plain number stands for all lanes), and
`store` writes it back. A comparison gives 1 or 0 in each lane. These are generic LLVM operations, so any processor
runs them at the width that it has. Nothing here checks bounds. A reader of the kernels needs only the docstrings.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from cbir_core.jit import inlined

_INT = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes))


def _operation(typer: Callable[..., Any]) -> Any:
    """`typer` gets the arguments' types, and returns the result's type and a function that emits the instructions."""
    return intrinsic(prefer_literal=True)(typer)


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> Any:
    array_type, index_type = signature.args[:2]
    indices = [
        context.cast(builder, index, kind, types.intp)
        for index, kind in zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    ]
    array = context.make_array(array_type)(context, builder, args[0])
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(pointer, context.get_value_type(vector).as_pointer())


def _pick(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    """The given lanes of a and b, laid end to end."""
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(blank, context.cast(builder, value, kind, vector.dtype), _INT(0))
    return _pick(builder, first, blank, [0] * vector.lanes)


@_operation
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` numbers of a C-contiguous array, starting at the tuple `index`."""
    if not isinstance(lanes, types.IntegerLiteral) or array.layout != "C":
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, vector)
        return builder.load(address, align=1, typ=context.get_value_type(vector))

    return vector(array, index, lanes), emit


@_operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector into a C-contiguous array of its type, starting at the tuple `index`."""
    if array.dtype != vector.dtype or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, vector), align=1)

    return types.void(array, index, vector), emit


@_operation
def filled(_: Any, value: Any, lanes: Any) -> Any:
    """One number in every lane."""
    vector = Vector(types.unliteral(value), lanes.literal_value)
    return vector(value, lanes), lambda context, builder, _, args: _as_vector(context, builder, args[0], value, vector)


@_operation
def converted(_: Any, vector: Any, dtype: Any) -> Any:
    """Unsigned integers at another width: padded with zeros, or cut."""
    result = Vector(dtype.dtype, vector.lanes)
    instruction = "zext" if result.dtype.bitwidth > vector.dtype.bitwidth else "trunc"

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return getattr(builder, instruction)(args[0], context.get_value_type(result))

    return result(vector, dtype), emit


@_operation
def viewed(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bits, read as another type of the same width."""
    result = Vector(dtype.dtype, vector.lanes)
    return result(vector, dtype), lambda context, builder, _, args: builder.bitcast(
        args[0], context.get_value_type(result)
    )


def _rearranged(a: Any, b: Any, lanes: Any) -> Any:
    return Vector(a.dtype, len(lanes))(a, b), lambda context, builder, _, args: _pick(
        builder, args[0], args[isinstance(b, Vector)], lanes
    )


@_operation
def repeated(_: Any, vector: Any, lanes: Any) -> Any:
    """a b, a b, a b, ... until there are `lanes`."""
    return _rearranged(vector, lanes, [i % vector.lanes for i in range(lanes.literal_value)])


@_operation
def every_other(_: Any, vector: Any, first: Any) -> Any:
    """vector[first::2]"""
    return _rearranged(vector, first, range(first.literal_value, vector.lanes, 2))


@_operation
def left_neighbours(_: Any, before: Any, vector: Any) -> Any:
    """For each lane of `vector` the number to its left, where `before` precedes it in memory."""
    return _rearranged(before, vector, range(vector.lanes - 1, 2 * vector.lanes - 1))


@_operation
def right_neighbours(_: Any, vector: Any, after: Any) -> Any:
    """For each lane of `vector` the number to its right, where `after` follows it in memory."""
    return _rearranged(vector, after, range(1, vector.lanes + 1))


def _compare(builder: Any, dtype: Any, sign: str, a: Any, b: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fcmp_ordered(sign, a, b)
    return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(sign, a, b)


def _lane_by_lane(instruction: Callable[..., Any]) -> Any:
    """An operation on two vectors, or on a vector and a number, from `instruction(builder, dtype, a, b)`."""

    def typer(_: Any, a: Any, b: Any) -> Any:
        vector = a if isinstance(a, Vector) else b

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            x, y = (_as_vector(context, builder, *arg, vector) for arg in zip(args, (a, b), strict=True))
            return instruction(builder, vector.dtype, x, y)

        return vector(a, b), emit

    return _operation(typer)


def _arithmetic(for_integers: str, for_floats: str = "") -> Any:
    # Floats are never regrouped, so a sum is the same in every kernel that computes it.
    return _lane_by_lane(
        lambda builder, dtype, a, b: (
            getattr(builder, for_floats)(a, b, flags=["contract"])
            if isinstance(dtype, types.Float)
            else getattr(builder, for_integers)(a, b)
        )
    )


def _comparison(sign: str) -> Any:
    return _lane_by_lane(lambda builder, dtype, a, b: builder.zext(_compare(builder, dtype, sign, a, b), a.type))


minimum = _lane_by_lane(lambda builder, dtype, a, b: builder.select(_compare(builder, dtype, "<", a, b), a, b))
maximum = _lane_by_lane(lambda builder, dtype, a, b: builder.select(_compare(builder, dtype, ">", a, b), a, b))


def _teach(implementation: Any, *symbols: Any) -> None:
    def for_vectors(a, b):  # type: ignore[no-untyped-def]  # numba wants the two signatures alike
        return (lambda a, b: implementation(a, b)) if isinstance(a, Vector) or isinstance(b, Vector) else None

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(for_vectors)


_teach(_arithmetic("add", "fadd"), operator.add, operator.iadd)
_teach(_arithmetic("sub", "fsub"), operator.sub)
_teach(_arithmetic("mul", "fmul"), operator.mul)
_teach(_arithmetic("udiv", "fdiv"), operator.truediv)
_teach(_arithmetic("and_"), operator.and_)
_teach(_arithmetic("or_"), operator.or_)
_teach(_arithmetic("shl"), operator.lshift)
_teach(_arithmetic("lshr"), operator.rshift)
_teach(_comparison(">="), operator.ge)
_teach(_comparison("=="), operator.eq)


@inlined
def magnitude(vector: Any) -> Any:
    """|x| of float32 lanes."""
    return viewed(viewed(vector, np.int32) & 0x7FFFFFFF, np.float32)


@_operation
def least(_: Any, vector: Any) -> Any:
    """The smallest lane."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        value, lanes = args[0], vector.lanes
        while lanes > 1:
            a, b = (_pick(builder, value, value, half) for half in (range(lanes // 2), range(lanes // 2, lanes)))
            value, lanes = builder.select(_compare(builder, vector.dtype, "<", a, b), a, b), lanes // 2
        return builder.extract_element(value, _INT(0))

    return vector.dtype(vector), emit


@_operation
def first_set(_: Any, vector: Any) -> Any:
    """The number of the first lane that a comparison set."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        flags = builder.trunc(args[0], ir.VectorType(ir.IntType(1), vector.lanes))
        return builder.cttz(
            builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), ir.IntType(64)), cgutils.false_bit
        )

    return types.int64(vector), emit


@_operation
def bit_count(_: Any, word: Any) -> Any:
    """How many bits of one 64-bit number are set. Loops over it vectorise by themselves."""
    return types.int64(word), lambda context, builder, _, args: builder.ctpop(args[0])


@inlined
def aligned_floats(count: int) -> np.ndarray:
    """Unset float32 memory that starts on a cache line, so that no vector in it straddles two."""
    memory = np.empty(count + 16, np.float32)
    start = (-np.int64(memory.ctypes.data) % 64) // 4
    return memory[start : start + count]
