"""Sums segments of single floats, as in the product of a sparse matrix and a vector.

A loop over each short segment would guess wrongly where it ends, and drop the loads that it had
begun. So the terms are made a window at a time, whatever their segments, and then summed in vector
lanes. A long segment skips the window, and its terms go to the same lanes. Terms are float64, which
holds the product of two float32 exactly.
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
from opwright_kernels.primitives.numba.reductions.folds import SUM, divisor_of
from opwright_kernels.primitives.numba.reductions.status import INVALID, OK, TOO_LONG
from opwright_kernels.primitives.numba.rows import ENTRIES_AHEAD, get, is_outside, put, row_of
from opwright_kernels.primitives.numba.runs import store_run, sum_of_lanes
from opwright_kernels.primitives.numba.team import share, this_call
from opwright_kernels.primitives.numba.tiles import add, multiply, new_tile, repeated
from opwright_runtime import Array

_LANES, _WINDOW = 8, 256
# Every segment takes as many steps as a fairly long one, up to this many, so few take a branch.
_MOST_STEPS = 5
_LONG = _MOST_STEPS * _LANES
_ROOM = _WINDOW + _LONG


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
    if entries and not len(data):
        return INVALID
    start, first = cut(bounds, step, len(result), part, parts)
    stop, last = cut(bounds, step, len(result), part + 1, parts)
    usual = max((last - first) / max(stop - start, 1), 0)  # Bounds may be wrong.
    span = _LANES * (int(usual + 1.5 * math.sqrt(usual)) // _LANES + 1 if usual < _LONG else 1)
    span = min(span, _LONG)
    is_bare_sum = code == SUM and empty == 0 and math.copysign(1.0, empty) > 0
    zeros = new_tile(terms, _LANES, 0)
    # The window holds the terms of the entries from `base` to below `filled`.
    status, end, base, filled = OK, first, 0, 0
    for segment in range(start, stop):
        begin, end = extent(bounds, step, segment, end)
        total, i = zeros, begin
        is_in_window = base <= begin <= end <= filled
        if not is_in_window or end - begin > span:
            if not 0 <= begin <= end <= entries:
                return INVALID
            if end - begin > PIECE:
                status |= TOO_LONG
                continue
            if not is_in_window:
                room = _WINDOW
                if end - begin >= _LONG:
                    while end - i >= _LANES:
                        if _has_bad_index(data, indices, i):
                            return INVALID
                        total = add(total, _next_terms(zeros, data, indices, weights, i))
                        i += _LANES
                    room = _LANES
                base, filled = i, end if step == PAIRS else max(end, min(last, entries, i + room))
                if not _fill(terms, zeros, data, indices, weights, base, filled):
                    return INVALID
            while end - i > span:
                total = add(total, _load_terms(total, terms, i - base, _LANES))
                i += _LANES
        goal = i + span
        while i < goal:
            # Nothing else is read while terms are summed, so the CPU's own prefetching stalls.
            _prefetch_entry(data, indices, weights, i + ENTRIES_AHEAD)
            total = add(total, _load_terms(total, terms, i - base, end - i))
            i += _LANES
        value = sum_of_lanes(total)
        if not is_bare_sum:
            value = value / divisor_of(code, end - begin) if end > begin else empty
        store(result, (segment, 0), value)
    return status | check_ends(step, part, parts, first, end, last, entries)


@inline
def _fill(
    terms: Array,
    like: Any,
    data: Array,
    indices: Array | None,
    weights: Array | None,
    start: int,
    stop: int,
) -> bool:
    """Put the terms of these entries in the window, and tell whether their indices are in range."""
    whole = (stop - start) // _LANES * _LANES
    for i in range(0, whole, _LANES):
        if _has_bad_index(data, indices, start + i):
            return False
        store_run(_next_terms(like, data, indices, weights, start + i), terms, i, i + _LANES)
    for i in range(whole, stop - start):
        row = row_of(indices, start + i)
        if is_outside(row, len(data)):
            return False
        term = np.float64(widen(data[np.uintp(row), 0]))
        put(terms, i, term if weights is None else term * widen(get(weights, start + i)))
    return True


@inline
def _next_terms(
    like: Any, data: Array, indices: Array | None, weights: Array | None, start: int
) -> Any:
    tile = _load_lanes(like, data, indices, start)
    return tile if weights is None else multiply(tile, _load_lanes(like, weights, None, start))


@inline
def _prefetch_entry(data: Array, indices: Array | None, weights: Array | None, entry: int) -> None:
    if indices is None:
        prefetch(data, (entry, 0))
    else:
        prefetch(indices, entry)
    if weights is not None:
        prefetch(weights, entry)


def _emit_load(context: Any, builder: Any, kind: Any, value: Any, place: Any) -> Any:
    """Load a float, a half's bits or an index, from this place on an array's first axis."""
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, place, builder.extract_value(array.shape, 0))
    element = ir.IntType(16) if half_name(kind.dtype) else context.get_data_type(kind.dtype)
    first = builder.bitcast(array.data, element.as_pointer())
    if kind.layout == "C":
        pointer = builder.gep(first, [place])
    else:
        distance = builder.mul(place, builder.extract_value(array.strides, 0))
        pointer = cgutils.pointer_add(builder, first, distance)
    if not isinstance(kind.dtype, types.Integer):
        return builder.load(pointer)
    # Were it not atomic, LLVM would slowly pick it out of the vector that `_has_bad_index` loads.
    return builder.zext(builder.load_atomic(pointer, "monotonic", element.width // 8), place.type)


@intrinsic  # type: ignore[untyped-decorator]
def _load_lanes(typing_context: Any, like: Any, data: Any, indices: Any, start: Any) -> Any:
    """The values of the entries from `start` on. A gather instruction is slower on AMD's CPUs."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tile: Any = None
        for lane in range(like.lanes):
            place = builder.add(args[3], args[3].type(lane))
            if indices != types.none:
                place = _emit_load(context, builder, indices, args[2], place)
            value = _emit_load(context, builder, data, args[1], place)
            if tile is None:
                tile = ir.VectorType(value.type, like.lanes)(None)
            tile = builder.insert_element(tile, value, ir.IntType(32)(lane))
        if name := half_name(data.dtype):
            tile = decode_half(context, builder, name, tile)
        return tile if tile.type == args[0].type else builder.fpext(tile, args[0].type)

    return like(like, data, indices, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def _has_bad_index(typing_context: Any, data: Any, indices: Any, start: Any) -> Any:
    """Whether one of the next `_LANES` indices is outside the data, which is not empty."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if indices == types.none:
            return cgutils.false_bit
        shape = context.make_array(data)(context, builder, args[0]).shape
        last = builder.sub(builder.extract_value(shape, 0), cgutils.intp_t(1))
        most = last.type(min(indices.dtype.maxval, types.intp.maxval))
        last = builder.select(builder.icmp_signed("<", last, most), last, most)
        if indices.layout == "C":
            last = context.cast(builder, last, types.intp, indices.dtype)
            first = context.make_array(indices)(context, builder, args[1]).data
            kind = ir.VectorType(last.type, _LANES).as_pointer()
            rows = builder.load(builder.bitcast(builder.gep(first, [args[2]]), kind), align=1)
        else:
            rows = ir.VectorType(last.type, _LANES)(None)
            for lane in range(_LANES):
                place = builder.add(args[2], args[2].type(lane))
                row = _emit_load(context, builder, indices, args[1], place)
                rows = builder.insert_element(rows, row, ir.IntType(32)(lane))
        outside = builder.icmp_unsigned(">", rows, repeated(builder, last, _LANES))
        bits = builder.bitcast(outside, ir.IntType(_LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(data, indices, types.intp), emit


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
