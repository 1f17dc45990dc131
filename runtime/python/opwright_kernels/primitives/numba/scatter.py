"""Reduces entries whose ids come in any order, by streaming them into running totals.

The entries are cut into parts with totals of their own. The cut depends on the sizes alone, never
on the number of threads, and the parts are combined in order.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwright_kernels.primitives.numba.bounds import INVALID, NOT_FINITE, is_outside
from opwright_kernels.primitives.numba.elements import prefetch, storage, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.reductions import (
    BLOCK,
    CACHED_BYTES,
    ENTRIES_AHEAD,
    GAP,
    LOOKAHEAD,
    MEAN,
    PROD,
    SUM,
    as_matrix,
    combine,
    reduction_for,
    row_of,
)
from opwright_kernels.primitives.numba.team import share, this_call
from opwright_kernels.primitives.numba.threads import in_team
from opwright_kernels.primitives.numba.tiles import (
    CACHE_LINE,
    add,
    add_scaled,
    divide,
    is_single,
    load_tile,
    may_have_overflowed,
    new_tile,
    prefetch_tile,
    store_tile,
)
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, compute_dtype
from opwright_kernels.primitives.numpy.tables import refuse_ids
from opwright_runtime import Array

_MAX_PARTS, _WORK_PER_PART = 16, 1 << 17
# A part has this many entries for each segment, or its totals would cost more than they save.
_ENTRIES_PER_TOTAL, _ENTRIES_PER_NARROW_TOTAL = 8, 4
_NARROW_WIDTH = 8
_MIN_ENTRIES = 2048
_SHORT = 4


def _part_count(entries: int, num_segments: int, width: int) -> int:
    per_total = _ENTRIES_PER_NARROW_TOTAL if width <= _NARROW_WIDTH else _ENTRIES_PER_TOTAL
    most = min(
        entries // (per_total * num_segments),
        entries * (width + 4) // _WORK_PER_PART,
        _MAX_PARTS,
    )
    return 1 << (max(most, 1).bit_length() - 1)


def _suits_scatter(
    entries: int, num_segments: int, width: int, dtype: np.dtype[Any], is_sorted: bool
) -> bool:
    """Tell whether scattering beats gathering, for which the ids must be sorted first."""
    if not (_MIN_ENTRIES <= entries < 2**31 and num_segments and width):
        return False
    if width > reduction_for("sum", dtype, width).lanes:
        return False
    # Short sorted segments of narrow rows spend their time on guessing wrongly where they end.
    if is_sorted and (width > _SHORT or entries > _SHORT * num_segments):
        return False
    is_narrow = width * dtype.itemsize <= CACHE_LINE
    if is_narrow:
        # Halves need wider totals, which must not outgrow the inputs.
        return dtype == compute_dtype(dtype) or num_segments <= entries
    return _part_count(entries, num_segments, width) > 1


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
        if team:
            return share(team, parts, this_call())
        start, stop = len(ids) * part // parts, len(ids) * (part + 1) // parts
        totals, spilled = all_totals[part], all_spilled[part]
        counts, slots = all_counts[part, 0], all_counts[part, 1]
        width = data.shape[1]
        nothing = new_tile(totals, lanes, identity)
        wide = new_tile(spilled, lanes, 0)
        for segment in range(len(totals)):
            store_tile(nothing, totals, segment, 0, width)
            counts[segment] = 0
        slot_count = 0
        everything = nothing  # It is finite only if each total has always been.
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
        return NOT_FINITE if adds and may_have_overflowed(everything) else 0

    return scatter


@functools.cache
def _finish_kernel(lanes: int) -> Callable[..., int]:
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
        blank, report = new_tile(result, lanes, empty), 0
        for segment in range(num_segments * part // parts, num_segments * (part + 1) // parts):
            total = load_tile(blank, totals[0], segment, 0, width)
            count = row_of(counts[0, 0], segment)
            for other in range(1, len(totals)):
                partial = load_tile(blank, totals[other], segment, 0, width)
                total = add(total, partial) if code < PROD else combine(code, total, partial)
                count += row_of(counts[other, 0], segment)
            if code < PROD and may_have_overflowed(total):
                report = NOT_FINITE
            if SUM < code < PROD:
                total = divide(total, count if code == MEAN else math.sqrt(count))
            store_tile(total if count else blank, result, segment, 0, width)
        return report

    return finish


# Takes the data, the ids, the indices, the weights and the value of an empty segment. Gives the
# result, and whether a float32 sum may have overflowed. Raises `ValueError` for too large an id.
Scatter: TypeAlias = Callable[[Array, Array, Array | None, Array | None, Any], tuple[Array, bool]]


@functools.lru_cache(maxsize=1024)
def scatter_for(
    mode: str,
    dtype: np.dtype[Any],
    row_shape: tuple[int, ...],
    entries: int,
    num_segments: int,
    is_sorted: bool,
) -> Scatter | None:
    """Plan `reduce_by_id`, unless gathering is faster. With weights, the mode must be `sum`."""
    width = math.prod(row_shape)
    if not _suits_scatter(entries, num_segments, width, dtype, is_sorted):
        return None
    code, adds, lanes, identity, number = reduction_for(mode, dtype, width)
    kernel, parts = _scatter_kernel(lanes, adds), _part_count(entries, num_segments, width)
    computed, wide = compute_dtype(dtype), accumulator_dtype(dtype)
    in_place, room = parts == 1 and dtype == computed, num_segments + GAP * (parts > 1)
    most_spilled = min(num_segments, (entries // parts + 1) // BLOCK)

    def reduce(
        data: Array, ids: Array, indices: Array | None, weights: Array | None, empty: Any
    ) -> tuple[Array, bool]:
        result = np.empty((num_segments, *row_shape), dtype)
        shape = (parts, room, width)
        totals = result.reshape(shape) if in_place else np.empty(shape, computed)
        counts = np.empty((parts, 2, room), np.int32)
        spilled = np.empty((parts, most_spilled, width), wide)
        data, indices = as_matrix(data, indices)
        inputs = (ids, storage(data), indices, None if weights is None else storage(weights))
        team = in_team(entries * (width + 4), parts)
        report = kernel(*team, *inputs, totals, counts, spilled, num_segments, code, identity)
        if report & INVALID:
            refuse_ids()
        if not (in_place and code == SUM and empty == 0):
            rows, finish = storage(result).reshape(num_segments, width), _finish_kernel(lanes)
            report |= finish(*in_team(totals.size), totals, counts, rows, code, number(empty))
        return result, report != 0

    return reduce
