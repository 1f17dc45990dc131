"""The reductions of a group-by in one pass, which also tests the ids and leaves out NaNs.

Threads take lanes, or ranges of sorted segments, and neither changes any result. Otherwise the
entries are cut into parts with states of their own, and that cut depends on the sizes alone.
"""

import functools
import itertools
import math
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold, Term
from opwright_kernels.primitives.numba import checks, streaming, tallies
from opwright_kernels.primitives.numba.elements import storage
from opwright_kernels.primitives.numba.grouping import group_by_id
from opwright_kernels.primitives.numba.reductions import is_compiled
from opwright_kernels.primitives.numba.tallies import Tally
from opwright_kernels.primitives.numba.threads import (
    MIN_WORK_PER_PART,
    even_cuts,
    for_ranges,
    parallel_map,
    part_count,
)
from opwright_kernels.primitives.numpy import aggregates as reference
from opwright_kernels.primitives.numpy.accumulators import is_float
from opwright_kernels.primitives.numpy.tables import Query, check_ids, refuse_ids, where_present
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array

_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)
_EXACT_INTEGERS = 2**53  # in float64
_MAX_PARTS = 64
_MANY_LANES = 8
_FEW_SEGMENTS = 4096
# A state of this many fields stays in a core's own cache.
_CACHED_FIELDS = 1 << 16
# From this width on, a row costs much more than sorting its id.
_WIDE = 16
_SORTED_SAMPLE = 64


def aggregate(
    using: Primitives, table: Array, ids: Array, num_segments: int, query: Query
) -> Array:
    if not _suits_one_pass(table, ids, num_segments, query):
        return reference.aggregate(using, table, ids, num_segments, query)
    if num_segments > 2 * len(ids) + _FEW_SEGMENTS:
        check_ids(using.checks, ids, num_segments)
        compute = functools.partial(aggregate, using, table, query=query)
        return where_present(compute, table, ids, num_segments, query.empty, query.dtype)
    if not table.flags.c_contiguous and table.T.flags.c_contiguous:  # as a data frame's values are
        return np.ascontiguousarray(aggregate(using, table.T, ids, num_segments, query).T)
    job = (np.ascontiguousarray(table), np.ascontiguousarray(ids), num_segments)
    tally, wide = _tally_for(query.mode, table.dtype, type(query.empty) is int and query.empty == 0)
    result, doubt = _run(*job, query, tally, wide)
    if doubt == tallies.CANCELLED:
        means, _ = _run(*job, query._replace(dtype=wide), tallies.CENTRE, wide)
        result, _ = _run(*job, query, tally, wide, origins=means)
    elif doubt == tallies.OVERFLOWED:
        result = reference.aggregate(using, table, ids, num_segments, query)
    return result


def is_streamed(dtype: np.dtype[Any], result: np.dtype[Any]) -> bool:
    """Tell whether a state of float64 or int64 serves these dtypes."""
    return is_compiled(dtype) and dtype != np.uint64 and result.kind != "c"


def _suits_one_pass(table: Array, ids: Array, num_segments: int, query: Query) -> bool:
    how, (outer, n, inner) = MODES[query.mode], table.shape
    if not (table.size and num_segments and n < 2**31 and is_streamed(table.dtype, query.dtype)):
        return False
    if how.is_spread and table.dtype == np.int64:
        return checks.within(table, -_EXACT_INTEGERS, _EXACT_INTEGERS)
    if how.divides and query.dtype.kind in "iu":
        return False
    if outer > 1 or query.skip_nan or not table.flags.c_contiguous:
        return True
    # `reduce_by_id` keeps whole rows, and runs of one id, in registers.
    if inner > 1:
        return not (how.locates or query.is_plain(table.dtype))
    is_sorted = n >= _SORTED_SAMPLE and checks.ordered(ids[:_SORTED_SAMPLE], False)
    return not (is_sorted and query.is_plain(table.dtype))


@functools.cache
def _tally_for(
    mode: str, dtype: np.dtype[Any], is_zero_if_empty: bool
) -> tuple[Tally, np.dtype[Any]]:
    """What to keep for each cell, and in which dtype."""
    how = MODES[mode]
    wide = _FLOAT64 if how.is_spread or is_float(dtype) else _INT64
    is_sum = how.fold is Fold.ADD and how.term is Term.VALUE and not how.divides
    return tallies.TOTAL if is_sum and is_zero_if_empty else tallies.tally_for(
        how, dtype, wide
    ), wide


def _run(
    table: Array,
    ids: Array,
    count: int,
    query: Query,
    tally: Tally,
    wide: np.dtype[Any],
    origins: Array | None = None,
) -> tuple[Array, int]:
    """Return the result, and the worst doubt about it."""
    (outer, n, inner), fields = table.shape, tally.fields
    result, size = np.empty((outer, count, inner), query.dtype), count * fields * inner
    values, cells = storage(table).reshape(outer, -1), storage(result).reshape(outer, -1)
    is_cached, order = size <= _CACHED_FIELDS, None
    if inner >= _WIDE and not is_cached:
        # With the ids sorted, a few segments at a time are in the cache.
        check_ids(checks.CHECKS, ids, count)
        order, offsets = group_by_id(ids, count)
    stream, finish = streaming.kernels(
        tally, query.skip_nan, inner, outer >= _MANY_LANES, is_cached
    )
    ending = (inner, storage(as_one_value(query.empty, query.dtype)), query.ddof)

    def fill(state: Array, lanes: slice, low: int, high: int, start: int, stop: int) -> None:
        if tally.initial != 0:
            initial = tally.initial if origins is None else origins[lanes, low:high]
            state.reshape(len(state), -1, inner, fields)[..., 1] = initial
        if not stream(values[lanes], inner, ids, order, start, stop, low, count, state):
            refuse_ids()

    def do_block(block: tuple[int, int, int, int]) -> int:
        first, last, low, high = block
        state = np.zeros((1, last - first, (high - low) * fields * inner), wide)
        entries = (0, n) if order is None else (offsets.item(low), offsets.item(high))
        fill(state[0], slice(first, last), low, high, *entries)
        return finish(0, high - low, state.ravel(), state.shape, cells[first:last], low, *ending)

    if table.size + outer * size < MIN_WORK_PER_PART // 2:
        return result, do_block((0, outer, 0, count))
    if order is not None or (parts := _part_count(outer, n, inner, count)) == 1:
        blocks = _blocks(outer, count, 2 * n * inner + size, size, is_sorted=order is not None)
        return result, max(parallel_map(do_block, blocks))
    states, cuts = np.zeros((parts, outer, size), wide), even_cuts(n, parts)
    parallel_map(lambda i: fill(states[i], slice(None), 0, count, *cuts[i : i + 2]), range(parts))
    arguments = (states.ravel(), states.shape, cells, 0, *ending)
    return result, max(for_ranges(finish, count, states.size, *arguments))


def as_one_value(value: Any, dtype: np.dtype[Any]) -> Array:
    """As an array, a value keeps its dtype on its way into a kernel."""
    if not 1 < abs(value) < math.inf:
        return np.array([value], dtype)
    with np.errstate(over="ignore"):
        return np.array([value], dtype)


def _part_count(outer: int, n: int, inner: int, count: int) -> int:
    """A further part must save more than its state costs to clear and to merge."""
    if outer >= _MANY_LANES:
        return 1
    per_cell, for_work = n // count, outer * n * inner // (MIN_WORK_PER_PART // 4)
    worth_two = 2 if per_cell >= 4 else 1
    most = min(max(per_cell // 64, worth_two), max(for_work // 4, min(for_work, 2)), _MAX_PARTS)
    return 1 << (max(most, 1).bit_length() - 1)


def _blocks(
    outer: int, count: int, work: int, size: int, *, is_sorted: bool
) -> list[tuple[int, int, int, int]]:
    """Ranges of lanes and of segments, given a lane's work and the size of its state."""
    lanes = min(outer, max(part_count(outer * work), outer * size // _CACHED_FIELDS))
    ranges = min(count, -(-size // _CACHED_FIELDS)) if is_sorted else 1
    return [
        (*some_lanes, *some_segments)
        for some_lanes in itertools.pairwise(even_cuts(outer, lanes))
        for some_segments in itertools.pairwise(even_cuts(count, ranges))
    ]
