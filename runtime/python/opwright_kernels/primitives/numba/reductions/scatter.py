"""Reduces entries whose ids come in any order, by streaming them into running totals.

The entries are cut into parts with totals of their own. The cut depends on the sizes alone, never
on the number of threads, and the parts are combined in order.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba import overflow
from opwright_kernels.primitives.numba.elements import prefetch, storage, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.reductions.folds import SUM, RowFold, combine, divisor_of
from opwright_kernels.primitives.numba.reductions.status import INVALID, NOT_FINITE, OK
from opwright_kernels.primitives.numba.rows import (
    BLOCK,
    CACHED_BYTES,
    ENTRIES_AHEAD,
    GAP,
    LOOKAHEAD,
    as_matrix,
    is_outside,
    row_of,
)
from opwright_kernels.primitives.numba.team import range_of, share, this_call
from opwright_kernels.primitives.numba.threads import in_team
from opwright_kernels.primitives.numba.tiles import (
    add,
    add_scaled,
    divide,
    is_single,
    lanes_for,
    load_tile,
    may_have_overflowed,
    new_tile,
    prefetch_tile,
    store_tile,
)
from opwright_kernels.primitives.numpy.tables import refuse_ids
from opwright_runtime import Array

_MAX_PARTS, _WORK_PER_PART = 16, 1 << 17
# A part has this many entries for each segment, or its totals would cost more than they save.
_ENTRIES_PER_TOTAL, _ENTRIES_PER_NARROW_TOTAL = 8, 4
_NARROW_WIDTH = 8
# This many float64 totals stay in a core's own cache, and so cost no more than float32 ones.
_CACHED_TOTALS = 1 << 14


def part_count(entries: int, num_segments: int, width: int) -> int:
    for_work = entries * (width + 4) // _WORK_PER_PART
    if for_work < 2:
        return 1
    per_total = _ENTRIES_PER_NARROW_TOTAL if width <= _NARROW_WIDTH else _ENTRIES_PER_TOTAL
    most = min(entries // (per_total * num_segments), for_work, _MAX_PARTS)
    return 1 << (max(most, 1).bit_length() - 1)


def scatter_reduce(
    fold: RowFold,
    data: Array,
    ids: Array,
    num_segments: int,
    indices: Array | None,
    weights: Array | None,
    empty: Any,
    in_float64: bool = False,
) -> Array:
    """Do `reduce_by_id` for rows that fit in a tile. With weights, the mode must be `sum`."""
    result = np.empty((num_segments, *data.shape[1:]), fold.dtype)
    rows, sources = as_matrix(data, indices)
    entries, width = len(ids), rows.shape[1]
    is_free_to_widen = width == 1 and fold.adds and fold.is_float and num_segments <= _CACHED_TOTALS
    dtype = fold.wide if in_float64 or fold.needs_float64 or is_free_to_widen else fold.computed

    parts = part_count(entries, num_segments, width)
    in_place = parts == 1 and dtype == fold.dtype
    room = num_segments if parts == 1 else num_segments + GAP
    totals = result.reshape(1, room, width) if in_place else np.empty((parts, room, width), dtype)
    counts = np.empty((parts, 2, room), np.int32)
    most_spilled = (entries // parts + 1) // BLOCK
    spilled = np.empty((parts, min(num_segments, most_spilled), width), fold.wide)
    lanes = lanes_for(width, fold.most_lanes)
    team, part, parts = in_team(entries * (width + 4), parts)
    status = _scatter_kernel(lanes, fold.adds)(
        team,
        part,
        parts,
        ids,
        storage(rows),
        sources,
        None if weights is None else storage(weights),
        totals,
        counts,
        spilled,
        num_segments,
        fold.code,
        fold.identity,
    )
    if status & INVALID:
        refuse_ids()
    if not (in_place and fold.code == SUM and type(empty) is int and empty == 0):
        cells = storage(result).reshape(num_segments, width)
        team, part, parts = in_team(totals.size)
        finish = _finish_kernel(lanes, fold.adds)
        status |= finish(team, part, parts, totals, counts, cells, fold.code, fold.number(empty))
    if status and (mask := overflow.overflows(result)) is not None:
        redone = scatter_reduce(fold, data, ids, num_segments, indices, weights, empty, True)
        overflow.replace(result, mask, redone)
    return result


@functools.cache
def _scatter_kernel(lanes: int, adds: bool) -> Callable[..., int]:
    @jit
    def scatter(
        team: int,
        part: int,
        parts: int,
        ids: Array,
        data: Array,
        indices: Array | None,
        weights: Array | None,
        all_totals: Array,
        all_counts: Array,
        all_spilled: Array,
        num_segments: int,
        code: int,
        identity: float,
    ) -> int:
        """`all_counts` has each segment's number of entries, and its row of `all_spilled`."""
        if team:
            return share(team, parts, this_call())
        start, stop = range_of(len(ids), part, parts)
        totals, spilled = all_totals[part], all_spilled[part]
        counts, slots = all_counts[part, 0], all_counts[part, 1]
        width = data.shape[1]
        nothing = new_tile(totals, lanes, identity)
        wide = new_tile(spilled, lanes, 0)
        for segment in range(len(totals)):
            store_tile(nothing, totals, segment, 0, width)
            counts[segment] = 0
        slot_count = 0
        # The sum of every running total is finite only if each of them has always been.
        everything = nothing
        touched = (len(totals) + len(data)) * width * data.itemsize
        for i in range(start, stop):
            if lanes == 1:  # The CPU's own prefetching falls behind.
                prefetch(ids, i + ENTRIES_AHEAD)
                if indices is None:
                    prefetch(data, (i + ENTRIES_AHEAD, 0))
            elif touched > CACHED_BYTES:
                ahead = min(i + LOOKAHEAD, stop - 1)
                prefetch_tile(nothing, totals, row_of(ids, ahead), 0, width)
                prefetch(counts, row_of(ids, ahead))
                prefetch_tile(nothing, data, row_of(indices, ahead), 0, width)
            segment = row_of(ids, i)
            if is_outside(segment, num_segments):
                if segment < 0:
                    continue
                return INVALID
            row = load_tile(nothing, data, row_of(indices, i), 0, width)
            total = load_tile(nothing, totals, segment, 0, width)
            if not adds:
                total = combine(code, total, row)
            elif weights is None:
                total = add(total, row)
            else:
                total = add_scaled(total, row, widen(weights[np.uintp(i)]))
            store_tile(total, totals, segment, 0, width)
            if adds and is_single(total):
                everything = add(everything, total)
            count = counts[np.uintp(segment)] + 1
            counts[np.uintp(segment)] = count
            if adds and count % BLOCK == 0:
                # Move a full block's total to a wider one, which few segments need.
                if count == BLOCK:
                    slots[segment] = slot_count
                    store_tile(wide, spilled, slot_count, 0, width)
                    slot_count += 1
                slot = slots[segment]
                block = load_tile(wide, totals, segment, 0, width)
                store_tile(
                    add(load_tile(wide, spilled, slot, 0, width), block), spilled, slot, 0, width
                )
                store_tile(nothing, totals, segment, 0, width)
        if slot_count:
            for segment in range(len(totals)):
                if counts[segment] >= BLOCK:
                    for j in range(width):
                        totals[segment, j] += spilled[slots[segment], j]
        return NOT_FINITE if adds and may_have_overflowed(everything) else OK

    return scatter


@functools.cache
def _finish_kernel(lanes: int, adds: bool) -> Callable[..., int]:
    """Compile what merges the parts' totals, divides them, and fills the empty segments."""

    @jit
    def finish(
        team: int,
        part: int,
        parts: int,
        totals: Array,
        counts: Array,
        result: Array,
        code: int,
        empty: float,
    ) -> int:
        if team:
            return share(team, parts, this_call())
        num_segments, width = result.shape
        blank, status = new_tile(totals, lanes, empty), OK
        start, stop = range_of(num_segments, part, parts)
        for segment in range(start, stop):
            total = load_tile(blank, totals[0], segment, 0, width)
            count = row_of(counts[0, 0], segment)
            for other in range(1, len(totals)):
                partial = load_tile(blank, totals[other], segment, 0, width)
                total = add(total, partial) if adds else combine(code, total, partial)
                count += row_of(counts[other, 0], segment)
            if adds and may_have_overflowed(total):
                status = NOT_FINITE
            if adds and code != SUM:
                total = divide(total, divisor_of(code, count))
            store_tile(total if count else blank, result, segment, 0, width)
        return status

    return finish
