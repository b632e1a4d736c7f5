"""The instructions that kernels need and numba does not emit by itself."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from swarmdesk.core.compiled import Array

CACHE_LINE = 64  # bytes


def _load(context: Any, builder: Any, table: Any, given: Any, vector: Any) -> Any:
    data = context.make_array(table)(context, builder, given).data
    return builder.load(builder.bitcast(data, vector.as_pointer()), align=4)


def _repeat(builder: Any, value: Any, size: int) -> Any:
    empty, places = ir.VectorType(value.type, size)(None), ir.VectorType(ir.IntType(32), size)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, places(None))


def _find(_typing: Any, table: Any, value: Any) -> Any:
    if not isinstance(table, types.NestedArray) or table.dtype != types.int32:
        return None
    (size,) = table.shape
    vector, index = ir.VectorType(ir.IntType(32), size), ir.IntType(64)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        entries = _load(context, builder, table, arguments[0], vector)
        copies = _repeat(builder, context.cast(builder, arguments[1], value, types.int32), size)
        hits = builder.bitcast(builder.icmp_signed("==", entries, copies), ir.IntType(size))
        first = builder.cttz(builder.zext(hits, index), ir.IntType(1)(0))
        return builder.select(builder.icmp_signed("==", first, index(64)), index(-1), first)

    return types.int64(table, value), build


# The first place of a value in a record's int32 table of up to 32 entries, or −1.
find = cast(Callable[[Array, int], int], intrinsic(_find))


def _nearest(_typing: Any, table: Any, value: Any) -> Any:
    if not isinstance(table, types.NestedArray) or table.dtype != types.float32:
        return None
    (size,) = table.shape
    floats, word = ir.VectorType(ir.FloatType(), size), ir.IntType(32)
    words = ir.VectorType(word, size)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        entries = _load(context, builder, table, arguments[0], floats)
        usual = _repeat(builder, context.cast(builder, arguments[1], value, types.float32), size)
        gaps = builder.bitcast(builder.fsub(entries, usual), words)
        # Without its sign a float sorts as an integer, and its last bits can hold its place.
        marked = builder.or_(builder.and_(gaps, words(2**31 - size)), words(list(range(size))))
        name, signature = f"llvm.vector.reduce.smin.v{size}i32", ir.FunctionType(word, [words])
        least = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.and_(builder.call(least, [marked]), word(size - 1))

    return types.int32(table, value), build


# The place of the entry nearest to a value, in a record's float32 table whose size is a power of 2.
nearest = cast(Callable[[Array, float], int], intrinsic(_nearest))


def _fetch(_typing: Any, records: Any, place: Any, size: Any) -> Any:
    if not isinstance(size, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array, word = context.make_array(records)(context, builder, arguments[0]), ir.IntType(32)
        place_at = context.cast(builder, arguments[1], place, types.intp)
        offset = builder.mul(place_at, builder.extract_value(array.strides, 0))
        first = cgutils.pointer_add(builder, array.data, offset, cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [first.type, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [first.type], signature)
        last = size.literal_value - 1
        for byte in (*range(0, last, CACHE_LINE), last):
            line = cgutils.pointer_add(builder, first, byte)
            builder.call(prefetch, [line, word(0), word(3), word(1)])  # to read; keep it; data

    return types.void(records, place, size), build


# Starts to load the first bytes of a record that will soon be needed; `size` must be a constant.
# It is only a hint to the processor, so the place may lie past the array's end.
fetch = cast(Callable[[Array, int, int], None], intrinsic(prefer_literal=True)(_fetch))
