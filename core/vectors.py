"""The one vector instruction that kernels need and numba does not emit by itself."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from swarmdesk.core.compiled import Array


def _find(_typing: Any, table: Any, value: Any) -> Any:
    if not isinstance(table, types.NestedArray) or table.dtype != types.int32:
        return None
    (size,) = table.shape
    vector, index = ir.VectorType(ir.IntType(32), size), ir.IntType(64)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(table)(context, builder, arguments[0]).data
        entries = builder.load(builder.bitcast(data, vector.as_pointer()), align=4)
        wanted, zeros = context.cast(builder, arguments[1], value, types.int32), vector(None)
        copies = builder.shuffle_vector(
            builder.insert_element(zeros, wanted, index(0)), zeros, zeros
        )
        hits = builder.bitcast(builder.icmp_signed("==", entries, copies), ir.IntType(size))
        first = builder.cttz(builder.zext(hits, index), ir.IntType(1)(0))
        return builder.select(builder.icmp_signed("==", first, index(64)), index(-1), first)

    return types.int64(table, value), build


# The first place of a value in a record's int32 table of up to 32 entries, or −1.
find = cast(Callable[[Array, int], int], intrinsic(_find))
