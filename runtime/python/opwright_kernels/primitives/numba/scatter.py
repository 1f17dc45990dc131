"""Reduces entries whose ids come in any order, by streaming them into running totals.

The entries are cut into parts with totals of their own. The cut depends on the sizes alone, never
on the number of threads, and the parts are combined in order.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba.elements import prefetch, storage, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.reductions import (
    BLOCK,
    LOOKAHEAD,
    MEAN,
    PROD,
    SUM,
    as_matrix,
    combine,
    reduction_for,
    row_of,
)
from opwright_kernels.primitives.numba.threads import (
    MIN_WORK_PER_PART,
    even_cuts,
    for_ranges,
    parallel_map,
)
from opwright_kernels.primitives.numba.tiles import (
    CACHE_LINE,
    add,
    add_scaled,
    divide,
    load_tile,
    new_tile,
    prefetch_tile,
    store_tile,
)
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, compute_dtype
from opwright_runtime import Array

_MAX_PARTS = 16
# A part has this many entries for each segment, or its totals would cost more than they save.
_ENTRIES_PER_TOTAL, _ENTRIES_PER_NARROW_TOTAL = 8, 4
_NARROW_WIDTH = 8
_MIN_ENTRIES = 2048
_SHORT = 4


def _part_count(entries: int, num_segments: int, width: int) -> int:
    per_total = _ENTRIES_PER_NARROW_TOTAL if width <= _NARROW_WIDTH else _ENTRIES_PER_TOTAL
    most = min(
        entries // (per_total * num_segments),
        entries * (width + 4) // (2 * MIN_WORK_PER_PART),
        _MAX_PARTS,
    )
    return 1 << (max(most, 1).bit_length() - 1)


def suits_scatter(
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
def _scatter_kernel(lanes: int, adds: bool) -> Callable[..., None]:
    @jit
    def scatter(
        start: int,
        stop: int,
        ids: Array,
        data: Array,
        indices: Array | None,
        weights: Array | None,
        totals: Array,
        counts: Array,
        spilled: Array,
        slots: Array,
        code: int,
        identity: float,
    ) -> None:
        width = data.shape[1]
        nothing = new_tile(totals, lanes, identity)
        wide = new_tile(spilled, lanes, 0)
        for segment in range(len(totals)):
            store_tile(nothing, totals, segment, 0, width)
        slot_count = 0
        for i in range(start, stop):
            if lanes > 1:
                ahead = min(i + LOOKAHEAD, stop - 1)
                prefetch_tile(nothing, totals, row_of(ids, ahead), 0, width)
                prefetch(counts, row_of(ids, ahead))
                prefetch_tile(nothing, data, row_of(indices, ahead), 0, width)
            segment = row_of(ids, i)
            if segment < 0:
                continue
            row = load_tile(nothing, data, row_of(indices, i), 0, width)
            total = load_tile(nothing, totals, segment, 0, width)
            if not adds:
                total = combine(code, total, row)
            elif weights is None:
                total = add(total, row)
            else:
                total = add_scaled(total, row, widen(weights[np.uintp(i)]))
            store_tile(total, totals, segment, 0, width)
            count = counts[np.uintp(segment)] + 1
            counts[np.uintp(segment)] = count
            if adds and count % BLOCK == 0:
                # Move a full block's total to a wider one, which few segments need.
                if count == BLOCK:
                    slots[segment] = slot_count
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

    return scatter


@functools.cache
def _finish_kernel(lanes: int) -> Callable[..., None]:
    @jit
    def finish(
        start: int, stop: int, totals: Array, counts: Array, result: Array, code: int, empty: float
    ) -> None:
        num_segments, width = result.shape
        blank = new_tile(result, lanes, empty)
        for segment in range(start, stop):
            total = load_tile(blank, totals, segment, 0, width)
            count = row_of(counts, segment)
            row = segment + num_segments
            while row < len(totals):
                partial = load_tile(blank, totals, row, 0, width)
                total = add(total, partial) if code < PROD else combine(code, total, partial)
                count += row_of(counts, row)
                row += num_segments
            if SUM < code < PROD:
                total = divide(total, count if code == MEAN else math.sqrt(count))
            store_tile(total if count else blank, result, segment, 0, width)

    return finish


def scatter_reduce(
    data: Array,
    ids: Array,
    num_segments: int,
    mode: str,
    indices: Array | None,
    weights: Array | None,
    empty: Any,
    dtype: np.dtype[Any],
) -> Array:
    """Do `reduce_by_id` where `suits_scatter` says so. With weights, the mode is `sum`."""
    result = np.empty((num_segments, *data.shape[1:]), dtype)
    data, indices = as_matrix(data, indices)
    width = data.shape[1]
    rows = result.reshape(num_segments, width)
    code, adds, lanes, identity, number = reduction_for(mode, dtype, width)
    parts = _part_count(len(ids), num_segments, width)
    in_place = parts == 1 and dtype == compute_dtype(dtype)
    totals = rows if in_place else np.empty((parts * num_segments, width), compute_dtype(dtype))
    counts = np.zeros(len(totals), np.int32)
    inputs = (ids, storage(data), indices, None if weights is None else storage(weights))
    kernel, cuts = _scatter_kernel(lanes, adds), even_cuts(len(ids), parts)

    def scatter_part(part: int) -> None:
        start, stop = cuts[part : part + 2]
        own = slice(part * num_segments, (part + 1) * num_segments)
        spilled = np.zeros(
            (min(num_segments, (stop - start) // BLOCK), width), accumulator_dtype(dtype)
        )
        slots = np.empty(num_segments, np.int32)
        kernel(start, stop, *inputs, totals[own], counts[own], spilled, slots, code, identity)

    parallel_map(scatter_part, range(parts))
    if not (in_place and code == SUM and empty == 0):
        arguments = (totals, counts, storage(rows), code, number(empty))
        for_ranges(_finish_kernel(lanes), num_segments, totals.size, *arguments)
    return result
