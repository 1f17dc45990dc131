"""Lists and sorts the products that make one short row of a sparse product, in vector lanes.

A product's key is its column, followed by its place in the list. So sorting keeps those of one
column in their order. No branch depends on a column, and few on the length of a row.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba.jit import inline
from opwright_kernels.primitives.numba.tiles import repeated, shuffle
from opwright_runtime import Array

PLACE_BITS = 9
MOST_PRODUCTS, MOST_COLUMNS = 1 << PLACE_BITS, 1 << (31 - PLACE_BITS)
_LANES = 16
_I32 = ir.IntType(32)
_KEYS = ir.VectorType(_I32, _LANES)


def new_lists() -> tuple[Array, Array]:
    """Room for the keys, and for the owner of each place."""
    keys, owners = np.empty((2, MOST_PRODUCTS + _LANES), np.int32)
    return keys, owners


@inline
def append(columns: Array, start: int, end: int, owner: int, lists: Any, count: int) -> int:
    """List the products with these entries of the right matrix. Return the new count."""
    while True:
        _append_lanes(columns, start, min(end - start, _LANES), owner, lists[0], lists[1], count)
        if end - start <= _LANES:
            return count + end - start
        start, count = start + _LANES, count + _LANES


@inline
def sort(keys: Array, count: int) -> None:
    """A bitonic sort in which every run ascends, so that the blocks past the end need not exist."""
    blocks = (count + _LANES - 1) // _LANES
    _pad(keys, count)
    for block in range(blocks):
        _sort_block(keys, block)
    half = 1
    while half < blocks:
        for high in range(half, blocks):
            if high & half:
                _order_mirrored(keys, high ^ (2 * half - 1), high)
        distance = half >> 1
        while distance:
            for high in range(distance, blocks):
                if high & distance:
                    _order(keys, high ^ distance, high)
            distance >>= 1
        for block in range(blocks):
            _finish_block(keys, block)
        half *= 2


def _lanes_at(
    context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any = None
) -> Any:
    """Emit a pointer to the lanes from `start` on, of which `count` are used."""
    vector = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        end = builder.add(start, count or start.type(_LANES))
        cgutils.do_boundscheck(context, builder, end, builder.add(vector.nitems, end.type(1)))
    lanes = ir.VectorType(context.get_data_type(kind.dtype), _LANES)
    return builder.bitcast(builder.gep(vector.data, [start]), lanes.as_pointer())


def _repeated(builder: Any, number: Any) -> Any:
    return repeated(builder, builder.trunc(number, _I32), _LANES)


@intrinsic  # type: ignore[untyped-decorator]
def _append_lanes(
    typing_context: Any,
    columns: Any,
    start: Any,
    used: Any,
    owner: Any,
    keys: Any,
    owners: Any,
    at: Any,
) -> Any:
    """It writes every lane. Those past `used` are for the next call to overwrite."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source = _lanes_at(context, builder, columns, *args[:3])
        kind, counting = (
            ir.VectorType(context.get_data_type(columns.dtype), _LANES),
            _KEYS(list(range(_LANES))),
        )
        operands = [
            source,
            _I32(1),
            builder.icmp_signed("<", counting, _repeated(builder, args[2])),
            kind(None),
        ]
        load = ir.FunctionType(kind, [each.type for each in operands])
        name = f"llvm.masked.load.v{_LANES}i{columns.dtype.bitwidth}.p0"
        found = builder.call(cgutils.get_or_insert_function(builder.module, load, name), operands)
        shifted = builder.shl(builder.trunc(found, _KEYS), _KEYS(PLACE_BITS))
        listed = builder.add(shifted, builder.add(counting, _repeated(builder, args[6])))
        for array, value in ((args[4], listed), (args[5], _repeated(builder, args[3]))):
            builder.store(value, _lanes_at(context, builder, keys, array, args[6]), align=4)

    return types.void(columns, *[types.intp] * 3, keys, owners, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def _pad(typing_context: Any, keys: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(_KEYS(2**31 - 1), _lanes_at(context, builder, keys, *args), align=4)

    return types.void(keys, types.intp), emit


def _block(context: Any, builder: Any, signature: Any, args: Any, which: int) -> Any:
    start = builder.mul(args[which], args[which].type(_LANES))
    return _lanes_at(context, builder, signature.args[0], args[0], start)


def _lesser_and_greater(builder: Any, a: Any, b: Any) -> tuple[Any, Any]:
    is_less = builder.icmp_signed("<", a, b)
    return builder.select(is_less, a, b), builder.select(is_less, b, a)


def _network(flips: list[int]) -> Any:
    """Make the intrinsic that orders each lane `i` of a block with `i ^ flip`, flip by flip."""

    def run(typing_context: Any, keys: Any, block: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            pointer = _block(context, builder, signature, args, 1)
            value = builder.load(pointer, align=4)
            for flip in flips:
                partners = shuffle(builder, value, value, [i ^ flip for i in range(_LANES)])
                chosen = [i if i < i ^ flip else i + _LANES for i in range(_LANES)]
                value = shuffle(builder, *_lesser_and_greater(builder, value, partners), chosen)
            builder.store(value, pointer, align=4)

        return types.void(keys, types.intp), emit

    return intrinsic(run)


def _exchange(flip: int) -> Any:
    """Make the intrinsic that orders each lane `i` of one block with `i ^ flip` of a later one."""

    def run(typing_context: Any, keys: Any, low: Any, high: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            def flipped(value: Any) -> Any:
                return shuffle(builder, value, value, [i ^ flip for i in range(_LANES)])

            first, second = (_block(context, builder, signature, args, i) for i in (1, 2))
            pair = builder.load(first, align=4), flipped(builder.load(second, align=4))
            lesser, greater = _lesser_and_greater(builder, *pair)
            builder.store(lesser, first, align=4)
            builder.store(flipped(greater), second, align=4)

        return types.void(keys, types.intp, types.intp), emit

    return intrinsic(run)


_sort_block, _finish_block = _network([1, 3, 1, 7, 2, 1, 15, 4, 2, 1]), _network([8, 4, 2, 1])
_order, _order_mirrored = _exchange(0), _exchange(_LANES - 1)
