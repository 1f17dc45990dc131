"""The reductions of a group-by in one pass, which also tests the ids and leaves out NaNs.

Threads take lanes, or ranges of segments, and neither changes any result. Few lanes are cut along
their length instead, into parts with states of their own: that cut depends on the sizes alone.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold, Term
from opwright_kernels.primitives.numba import checks, tallies
from opwright_kernels.primitives.numba.elements import prefetch, storage, store, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.reductions import LOOKAHEAD, is_compiled, row_of
from opwright_kernels.primitives.numba.tallies import Tally, get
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
# From this width on, a row is vector code, and costs more than finding that its id is another's.
_WIDE = 8
# A state of this many fields stays in a core's own cache.
_CACHED_FIELDS = 1 << 16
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
    job = _Job(np.ascontiguousarray(table), np.ascontiguousarray(ids), num_segments, query)
    result, doubt = job.run(job.tally, query.dtype)
    if doubt == tallies.CANCELLED:
        result, _ = job.run(job.tally, query.dtype, origins=job.run(tallies.CENTRE, _FLOAT64)[0])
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
    if outer == 1 and table.flags.c_contiguous and query.is_plain(table.dtype):
        # `reduce_by_id` keeps wide rows, and runs of one id, in registers.
        if inner > 1:
            return how.fold is Fold.MULTIPLY
        return n < _SORTED_SAMPLE or not checks.ordered(ids[:_SORTED_SAMPLE], False)
    return True


class _Job:
    def __init__(self, table: Array, ids: Array, num_segments: int, query: Query) -> None:
        self._shape, self._values = table.shape, storage(table).reshape(len(table), -1)
        self._ids, self._count, self._query = ids, num_segments, query
        how = MODES[query.mode]
        self._wide = _FLOAT64 if how.is_spread or is_float(table.dtype) else _INT64
        is_sum = how.fold is Fold.ADD and how.term is Term.VALUE and not how.divides
        if is_sum and type(query.empty) is int and query.empty == 0:
            self.tally = tallies.TOTAL
        else:
            self.tally = tallies.tally_for(how, table.dtype, self._wide)

    def run(
        self, tally: Tally, dtype: np.dtype[Any], origins: Array | None = None
    ) -> tuple[Array, int]:
        """Return the result, and the worst doubt about it."""
        (outer, n, inner), count, query = self._shape, self._count, self._query
        result, empty = np.empty((outer, count, inner), dtype), np.empty(1, dtype)
        with np.errstate(all="ignore"):
            empty[0] = query.empty
        cells, fields = storage(result).reshape(outer, -1), count * tally.fields * inner
        stream = _stream_kernel(
            tally.step, tally.fields, query.skip_nan, inner == 1, fields > _CACHED_FIELDS
        )
        finish = _finish_kernel(tally.merge, tally.result, tally.doubt, tally.fields, inner == 1)
        ending = (inner, storage(empty), query.ddof)

        def fill(state: Array, lanes: slice, low: int, high: int, start: int, stop: int) -> None:
            if tally.initial != 0:
                initial = tally.initial if origins is None else origins[lanes, low:high]
                state.reshape(len(state), -1, tally.fields, inner)[:, :, 1] = initial
            if not stream(
                self._values[lanes], inner, self._ids, start, stop, low, high, count, state
            ):
                refuse_ids()

        def do_block(block: tuple[int, int, int, int]) -> int:
            first, last, low, high = block
            state = np.zeros((1, last - first, (high - low) * tally.fields * inner), self._wide)
            fill(state[0], slice(first, last), low, high, 0, n)
            return finish(
                0, high - low, state.ravel(), state.shape, cells[first:last], low, *ending
            )

        if (parts := _part_count(outer, n, inner, count)) == 1:
            return result, max(parallel_map(do_block, _blocks(outer, n, inner, count, fields)))
        states, cuts = np.zeros((parts, outer, fields), self._wide), even_cuts(n, parts)
        parallel_map(
            lambda i: fill(states[i], slice(None), 0, count, *cuts[i : i + 2]), range(parts)
        )
        return result, max(
            for_ranges(finish, count, states.size, states.ravel(), states.shape, cells, 0, *ending)
        )


def _part_count(outer: int, n: int, inner: int, count: int) -> int:
    """A further part must save more than its state costs to clear and to merge."""
    if outer >= _MANY_LANES:
        return 1
    per_cell, for_work = n // count, outer * n * inner // (MIN_WORK_PER_PART // 4)
    worth_two = 2 if per_cell >= 4 and inner < _WIDE else 1
    most = min(max(per_cell // 64, worth_two), max(for_work // 4, min(for_work, 2)), _MAX_PARTS)
    return 1 << (max(most, 1).bit_length() - 1)


def _blocks(
    outer: int, n: int, inner: int, count: int, fields: int
) -> list[tuple[int, int, int, int]]:
    """Ranges of lanes and of segments: enough for the threads, and with states that stay small."""
    work = outer * (2 * n * inner + fields)
    lanes = min(outer, max(part_count(work), outer * fields // _CACHED_FIELDS))
    ranges = min(count, -(-part_count(work, 1) // lanes)) if inner >= _WIDE else 1
    if lanes == ranges == 1:
        return [(0, outer, 0, count)]
    return [
        (*some_lanes, *some_segments)
        for some_lanes in itertools.pairwise(even_cuts(outer, lanes))
        for some_segments in itertools.pairwise(even_cuts(count, ranges))
    ]


@functools.cache
def _stream_kernel(
    step: Callable[..., None], fields: int, skips: bool, is_single: bool, prefetches: bool
) -> Callable[..., bool]:
    @jit
    def stream(
        values: Array,
        inner: int,
        ids: Array,
        start: int,
        stop: int,
        low: int,
        high: int,
        count: int,
        states: Array,
    ) -> bool:
        """Take in the entries whose segments are from `low` up to `high`. Tell if the ids fit."""
        width = 1 if is_single else inner
        for lane in range(len(values)):
            row, state = values[lane], states[lane]
            for i in range(start, stop):
                if prefetches:
                    prefetch(
                        state, (row_of(ids, min(i + LOOKAHEAD, stop - 1)) - low) * fields * width
                    )
                segment = row_of(ids, i)
                if np.uintp(segment - low) < np.uintp(high - low):
                    at = (segment - low) * fields * width
                    for j in range(width):
                        value = state.dtype.type(widen(row[np.uintp(i * width + j)]))
                        step(state, at + j, width, value, value == value if skips else True, i)
                elif segment >= count:
                    return False
        return True

    return stream


@functools.cache
def _finish_kernel(
    merge: Callable[..., None],
    result: Callable[..., Any],
    doubt: Callable[..., int],
    fields: int,
    is_single: bool,
) -> Callable[..., int]:
    @jit
    def finish(
        start: int,
        stop: int,
        state: Array,
        shape: tuple[int, int, int],
        cells: Array,
        low: int,
        inner: int,
        empty: Array,
        ddof: int,
    ) -> int:
        parts, lanes, size = shape
        width, worst = 1 if is_single else inner, tallies.SOUND
        for lane in range(lanes):
            for segment in range(start, stop):
                for j in range(width):
                    at, cell = (
                        lane * size + segment * fields * width + j,
                        (low + segment) * width + j,
                    )
                    for part in range(1, parts):
                        worst = max(worst, doubt(state, at + part * lanes * size, width))
                        merge(state, at, width, at + part * lanes * size)
                    worst = max(worst, doubt(state, at, width))
                    if get(state, at) == 0:
                        store(cells, (lane, cell), widen(empty[0]))
                    else:
                        store(cells, (lane, cell), result(state, at, width, ddof))
        return worst

    return finish
