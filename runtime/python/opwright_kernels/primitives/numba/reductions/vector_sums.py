"""Sums segments of single floats, as in the product of a sparse matrix and a vector.

A loop over each segment would guess wrongly where it ends, and drop the loads that it had begun.
So the terms are made a window at a time, whatever their segments, and then summed in vector lanes.
They are float64, which holds the product of two float32 exactly.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from opwright_kernels.primitives.numba.elements import (
    decode_half,
    half_name,
    prefetch,
    store,
    widen,
)
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.reductions.bounds import (
    PAIRS,
    PIECE,
    check_ends,
    cut,
    entry_count,
    extent,
)
from opwright_kernels.primitives.numba.reductions.folds import MEAN, SUM
from opwright_kernels.primitives.numba.reductions.status import INVALID, TOO_LONG
from opwright_kernels.primitives.numba.rows import ENTRIES_AHEAD, row_of
from opwright_kernels.primitives.numba.runs import sum_of_lanes
from opwright_kernels.primitives.numba.team import share, this_call
from opwright_kernels.primitives.numba.tiles import add, new_tile, repeated
from opwright_runtime import Array

_LANES, _WINDOW = 8, 256
# Every segment takes as many steps as a fairly long one, up to this many, so few take a branch.
_MOST_STEPS = 4
_ROOM = _WINDOW + _MOST_STEPS * _LANES


@jit
def sum_vector(
    team: int,
    part: int,
    parts: int,
    bounds: Array,
    step: int,
    data: Array,
    indices: Array | None,
    weights: Array | None,
    result: Array,
    code: int,
    identity: float,
    empty: float,
) -> int:
    """Like the kernels of `gather.py`. With weights, the mode is a sum."""
    if team:
        return share(team, parts, this_call())
    entries, terms = entry_count(data, indices), _room_for_terms()
    start, first = cut(bounds, step, len(result), part, parts)
    stop, last = cut(bounds, step, len(result), part + 1, parts)
    usual = min(max((last - first) // max(stop - start, 1), 0), _WINDOW)  # Bounds may be wrong.
    ahead = min((usual + usual // 2) // _LANES + 1, _MOST_STEPS) * _LANES
    status, end, base, filled = 0, first, 0, 0
    for segment in range(start, stop):
        begin, end = extent(bounds, step, segment, end)
        if not 0 <= begin <= end <= entries:
            return INVALID
        if end - begin > PIECE:
            status |= TOO_LONG
            continue
        total, i = new_tile(terms, _LANES, 0), begin
        while True:
            if min(i + ahead, end) > filled or i < base:
                base, filled = (
                    i,
                    min(i + _WINDOW, end if step == PAIRS else max(end, last), entries),
                )
                if not _make_terms(data, indices, weights, base, filled, terms):
                    return INVALID
            goal = i + ahead
            while i < goal:
                total = add(total, _load_terms(total, terms, i - base, end - i))
                i += _LANES
            if i >= end:
                break
        value = sum_of_lanes(total)
        if code != SUM:
            value /= end - begin if code == MEAN else math.sqrt(end - begin)
        store(result, (segment, 0), value if end > begin else empty)
    return status | check_ends(step, part, parts, first, end, last, entries)


@inline
def _make_terms(
    data: Array, indices: Array | None, weights: Array | None, start: int, stop: int, terms: Array
) -> bool:
    """Tell whether the indices are in range."""
    if indices is not None and start < stop:
        least = greatest = indices[np.uintp(start)]
        for i in range(np.uintp(start), np.uintp(stop)):
            least, greatest = min(least, indices[i]), max(greatest, indices[i])
        if least < 0 or greatest >= len(data):
            return False
    whole = (stop - start) // _LANES * _LANES
    for i in range(0, whole, _LANES):
        # The CPU's own prefetching stalls while terms are summed.
        ahead = start + i + ENTRIES_AHEAD
        if indices is None:
            prefetch(data, (ahead, 0))
        else:
            prefetch(indices, ahead)
        if weights is not None:
            prefetch(weights, ahead)
        _make_tile(data, indices, weights, start + i, terms, i)
    for i in range(whole, stop - start):
        terms[i] = widen(data[row_of(indices, start + i), 0])
        if weights is not None:
            terms[i] *= widen(weights[start + i])
    return True


@intrinsic  # type: ignore[untyped-decorator]
def _make_tile(
    typing_context: Any, data: Any, indices: Any, weights: Any, start: Any, terms: Any, at: Any
) -> Any:
    """Make `_LANES` terms. LLVM would use a gather instruction, which is slower on AMD's CPUs."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        wide = ir.VectorType(ir.DoubleType(), _LANES)
        entries = [builder.add(args[3], args[3].type(lane)) for lane in range(_LANES)]

        def load(which: int, places: list[Any]) -> Any:
            kind = signature.args[which]
            array = context.make_array(kind)(context, builder, args[which])
            name, stride = half_name(kind.dtype), builder.extract_value(array.strides, 0)
            element = ir.IntType(16) if name else context.get_data_type(kind.dtype)
            first, values = builder.bitcast(array.data, element.as_pointer()), []
            for place in places:
                if context.enable_boundscheck:
                    size = builder.extract_value(array.shape, 0)
                    cgutils.do_boundscheck(context, builder, place, size)
                if kind.layout == "C":
                    pointer = builder.gep(first, [place])
                else:
                    pointer = cgutils.pointer_add(builder, first, builder.mul(place, stride))
                values.append(builder.load(pointer))
            if isinstance(kind.dtype, types.Integer):
                return [context.cast(builder, each, kind.dtype, types.intp) for each in values]
            tile = ir.VectorType(element, _LANES)(None)
            for lane, value in enumerate(values):
                tile = builder.insert_element(tile, value, ir.IntType(32)(lane))
            tile = decode_half(context, builder, name, tile) if name else tile
            return tile if tile.type == wide else builder.fpext(tile, wide)

        tile = load(0, entries if indices == types.none else load(1, entries))
        if weights != types.none:
            tile = builder.fmul(tile, load(2, entries))
        target = builder.gep(context.make_array(terms)(context, builder, args[4]).data, [args[5]])
        builder.store(tile, builder.bitcast(target, wide.as_pointer()), align=8)

    return types.void(data, indices, weights, types.intp, terms, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def _room_for_terms(typing_context: Any) -> Any:
    """A vector on the stack."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(ir.DoubleType(), _ROOM)
        room.align = 64
        array, size = context.make_array(signature.return_type)(context, builder), cgutils.intp_t
        populate_array(array, room, [size(_ROOM)], [size(8)], size(8), None)
        return array._getvalue()

    return types.float64[::1](), emit


@intrinsic  # type: ignore[untyped-decorator]
def _load_terms(typing_context: Any, like: Any, terms: Any, start: Any, count: Any) -> Any:
    """A tile of `count` terms from `start` on, and then zeros. It reads a whole tile."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, ints = args[0].type, ir.VectorType(args[3].type, like.lanes)
        vector = context.make_array(terms)(context, builder, args[1])
        if context.enable_boundscheck:
            last = builder.add(args[2], args[2].type(like.lanes - 1))
            cgutils.do_boundscheck(context, builder, last, vector.nitems)
        pointer = builder.bitcast(builder.gep(vector.data, [args[2]]), kind.as_pointer())
        counts = repeated(builder, args[3], like.lanes)
        is_term = builder.icmp_signed("<", ints(list(range(like.lanes))), counts)
        return builder.select(is_term, builder.load(pointer, align=8), kind(None))

    return like(like, terms, types.intp, types.intp), emit
