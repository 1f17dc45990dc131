"""Running totals and order statistics. See the NumPy namesake for what each function means."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES
from opwright_kernels.primitives.numba.elements import (
    number_maker,
    storage,
    store,
    store_either,
    widen,
)
from opwright_kernels.primitives.numba.grouping import group_by_id
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.reductions.aggregations import FOLDS
from opwright_kernels.primitives.numba.reductions.stream import is_streamed
from opwright_kernels.primitives.numba.rows import get, put, row_of
from opwright_kernels.primitives.numba.threads import for_ranges, for_segments
from opwright_kernels.primitives.numpy import orders as reference
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, compute_dtype
from opwright_kernels.primitives.numpy.tables import Query
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array

_WORK_PER_SELECTED = 8


def accumulate(
    using: Primitives, table: Array, ids: Array, num_segments: int, query: Query
) -> Array:
    if not is_streamed(table.dtype, query.dtype):
        return reference.accumulate(using, table, ids, num_segments, query)
    fold, table = MODES[query.mode].fold, np.ascontiguousarray(table)
    wide = np.dtype(np.int64) if table.dtype.kind == "u" else accumulator_dtype(table.dtype)
    result = np.empty(table.shape, query.dtype)
    kernel = _running_kernel(FOLDS[query.mode], query.skip_nan, table.shape[2] == 1)
    empty = number_maker(query.dtype)(query.empty)

    def run(start: int, stop: int) -> None:
        totals = np.empty(num_segments * table.shape[2], wide)
        values, out = storage(table[start:stop]), storage(result[start:stop])
        kernel(values, ids, totals, fold.identity(wide), empty, out)

    for_ranges(run, len(table), 2 * table.size)
    return result


@functools.cache
def _running_kernel(fold: Callable[..., Any], skips: bool, is_single: bool) -> Callable[..., None]:
    @jit
    def run(
        values: Array, ids: Array, totals: Array, identity: Any, empty: Any, out: Array
    ) -> None:
        width = 1 if is_single else values.shape[2]
        for lane in range(len(values)):
            for at in range(len(totals)):
                totals[at] = identity
            for i in range(len(ids)):
                segment = row_of(ids, i)
                for j in range(width):
                    value = totals.dtype.type(widen(values[lane, i, j]))
                    if segment < 0:
                        store(out, (lane, i, j), empty)
                    else:
                        is_counted = value == value if skips else True
                        total = fold(get(totals, segment * width + j), value, is_counted)
                        put(totals, segment * width + j, total)
                        store_either(out, (lane, i, j), is_counted, total, empty)

    return run


def order_statistics(using: Primitives, table: Array, ids: Array, ranks: Array) -> Array:
    values = np.ascontiguousarray(table, compute_dtype(table.dtype))
    result, count = np.zeros(ranks.shape, values.dtype), ranks.shape[2]
    order: Array | None = None
    if values.size == len(ids):  # Moving the values costs no more than moving their positions.
        grouped, offsets = group_by_id(ids, count, values.reshape(-1))
        values = grouped.reshape(1, -1, 1)
    else:
        order, offsets = group_by_id(ids, count)

    def select(lanes: slice, start: int, stop: int) -> None:
        space = np.empty(int(np.diff(offsets[start : stop + 1]).max()), values.dtype)
        _select_ranks(
            lanes.start, lanes.stop, start, stop, values, order, offsets, ranks, space, result
        )

    work, outer = _WORK_PER_SELECTED * values.size, len(values)
    if outer > count:
        for_ranges(lambda start, stop: select(slice(start, stop), 0, count), outer, work)
    else:
        for_segments(functools.partial(select, slice(0, outer)), offsets, work)
    return result.astype(table.dtype, copy=False)


@jit
def _select_ranks(
    first: int,
    last: int,
    start: int,
    stop: int,
    values: Array,
    order: Array | None,
    offsets: Array,
    ranks: Array,
    space: Array,
    result: Array,
) -> None:
    for lane in range(first, last):
        for segment in range(start, stop):
            for j in range(values.shape[2]):
                numbers = 0
                for k in range(offsets[segment], offsets[segment + 1]):
                    value = values[lane, np.uintp(row_of(order, k)), j]
                    put(space, numbers, value)
                    numbers += value == value
                settled = -1  # Nothing before this place is greater, and nothing after it less.
                for each in range(len(ranks)):
                    rank = ranks[each, lane, segment, j]
                    if rank < numbers:
                        if rank > settled:
                            _settle(space, settled + 1, numbers, rank)
                        elif rank < settled:
                            _settle(space, 0, settled, rank)
                        result[each, lane, segment, j], settled = space[rank], rank
                    elif numbers < offsets[segment + 1] - offsets[segment]:
                        result[each, lane, segment, j] = np.nan


@inline
def _partition(space: Array, low: int, high: int, pivot: Any, takes_equals: bool) -> int:
    """Move what is below the pivot to the front, with no branch. Return where the rest starts."""
    for i in range(low, high):
        value = get(space, i)
        put(space, i, get(space, low))
        put(space, low, value)
        low += (value < pivot) | (takes_equals & (value == pivot))
    return low


@jit
def _settle(space: Array, low: int, high: int, rank: int) -> None:
    """Bring to `rank` the value that sorting would. Scattered pivots suit sorted data too."""
    seed = np.uint64(high)
    while high - low > 1:
        if rank == low:
            least = low
            for i in range(low, high):
                least = i if get(space, i) < get(space, least) else least
            space[low], space[least] = space[least], space[low]
            return
        seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        picked: Any = low + np.intp(
            (seed >> np.uint64(32)) * np.uint64(high - low) >> np.uint64(32)
        )
        a, b, c = (
            get(space, picked),
            get(space, (low + high) >> 1),
            get(space, low + high - 1 - picked),
        )
        pivot = max(min(a, b), min(max(a, b), c))
        rest = _partition(space, low, high, pivot, False)
        if rank < rest:
            high = rest
        elif rest > low:
            low = rest
        else:
            low = _partition(space, low, high, pivot, True)
            if rank < low:
                return
