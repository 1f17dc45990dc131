"""The reductions of a group-by in one pass, which also tests the ids and leaves out NaNs.

Threads take lanes, or ranges of sorted segments, and neither changes any result. Otherwise the
entries are cut into parts with states of their own, and that cut depends on the sizes alone.
"""

import functools
import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold, Term
from opwright_kernels.primitives.numba import checks, streaming, tallies
from opwright_kernels.primitives.numba.elements import storage
from opwright_kernels.primitives.numba.radix import deal
from opwright_kernels.primitives.numba.reductions import GAP, SORTED_SAMPLE, is_compiled
from opwright_kernels.primitives.numba.tallies import Tally
from opwright_kernels.primitives.numba.threads import (
    MIN_WORK_PER_PART,
    even_cuts,
    in_team,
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
# With more segments than this, and so many for each entry, only those that occur get a state.
_FEW_SEGMENTS, _SEGMENTS_PER_ENTRY = 4096, 32
# A state of this many fields stays in a core's own cache, and of this many in the shared one.
_CACHED_FIELDS, _SHARED_FIELDS = 1 << 16, 1 << 21
# From this width on, a row costs much more than sorting its id.
_WIDE = 16
_WORK_PER_VALUE, _VALUES_PER_PART = 8, 4096


class _Plan(NamedTuple):
    """All that follows from a query's dtypes and sizes."""

    wide: np.dtype[Any]  # of the state
    initial: float | int
    stream: Callable[..., int]
    finish: Callable[..., int]
    per_segment: int  # fields of a lane's state
    parts: int  # of the entries. With none, the table is cut into blocks.
    shift: int | None  # If ids are sorted into blocks first, a block is their bits above these.
    is_own_result: bool  # whether the state needs no finishing


def aggregate(
    using: Primitives, table: Array, ids: Array, num_segments: int, query: Query
) -> Array:
    mode, dtype, empty, skip_nan, _ = query
    sizes = (table.dtype, table.shape, num_segments)
    plan = _plan(mode, dtype, skip_nan, type(empty) is int and empty == 0, *sizes)
    if plan is None or not _suits_one_pass(table, ids, query):
        return reference.aggregate(using, table, ids, num_segments, query)
    if num_segments > _SEGMENTS_PER_ENTRY * len(ids) + _FEW_SEGMENTS:
        check_ids(using.checks, ids, num_segments)
        compute = functools.partial(aggregate, using, table, query=query)
        return where_present(compute, table, ids, num_segments, empty, dtype)
    if not table.flags.c_contiguous:
        if table.T.flags.c_contiguous:  # as a data frame's values are
            return np.ascontiguousarray(aggregate(using, table.T, ids, num_segments, query).T)
        table = np.ascontiguousarray(table)
    ids = np.ascontiguousarray(ids)
    result, doubts = _run(plan, table, ids, num_segments, query, None)
    if doubts & tallies.OVERFLOWED:
        return reference.aggregate(using, table, ids, num_segments, query)
    if doubts:
        centring = _plan_with(tallies.CENTRE, plan.wide, skip_nan, table.shape, num_segments)
        means, _ = _run(centring, table, ids, num_segments, query._replace(dtype=plan.wide), None)
        result, _ = _run(plan, table, ids, num_segments, query, means.reshape(len(table), -1))
    return result


def is_streamed(dtype: np.dtype[Any], result: np.dtype[Any]) -> bool:
    """Tell whether a state of float64 or int64 serves these dtypes."""
    return is_compiled(dtype) and dtype != np.uint64 and result.kind != "c"


def _suits_one_pass(table: Array, ids: Array, query: Query) -> bool:
    if query.skip_nan:
        return True
    how, (outer, n, inner) = MODES[query.mode], table.shape
    if how.is_spread and table.dtype == _INT64:
        return checks.within(table, -_EXACT_INTEGERS, _EXACT_INTEGERS)
    if outer > 1 or not table.flags.c_contiguous:
        return True
    # `reduce_by_id` keeps whole rows, and runs of one id, in registers.
    if inner > 1:
        return not (how.locates or query.is_plain(table.dtype))
    is_sorted = n >= SORTED_SAMPLE and checks.ordered(ids[:SORTED_SAMPLE], False)
    return not (is_sorted and query.is_plain(table.dtype))


@functools.lru_cache(maxsize=1024)
def _plan(
    mode: str,
    result: np.dtype[Any],
    skip_nan: bool,
    is_zero_if_empty: bool,
    dtype: np.dtype[Any],
    shape: tuple[int, int, int],
    count: int,
) -> _Plan | None:
    how = MODES[mode]
    if not (all(shape) and count and shape[1] < 2**31 and is_streamed(dtype, result)):
        return None
    if how.divides and result.kind in "iu":
        return None
    wide = _FLOAT64 if how.is_spread or is_float(dtype) else _INT64
    is_sum = how.fold is Fold.ADD and how.term is Term.VALUE and not how.divides
    tally = tallies.TOTAL if is_sum and is_zero_if_empty else tallies.tally_for(how, dtype, wide)
    return _plan_with(tally, wide, skip_nan, shape, count)


def _plan_with(
    tally: Tally, wide: np.dtype[Any], skip_nan: bool, shape: tuple[int, ...], count: int
) -> _Plan:
    outer, n, inner = shape
    per_segment = tally.fields * inner
    size, shift = count * per_segment, None
    if size > (_CACHED_FIELDS if inner >= _WIDE else _SHARED_FIELDS):
        shift = max(_CACHED_FIELDS // per_segment, 1).bit_length() - 1
    if shift is None and outer * (n * inner + size) < MIN_WORK_PER_PART // 2:
        parts = 1 if outer >= _MANY_LANES else _part_count(outer, n, inner, count)
    elif shift is None and outer < _MANY_LANES:
        parts = _part_count(outer, n, inner, count)
        parts = 0 if parts == 1 and outer > 1 else parts
    else:
        parts = 0
    kernels = streaming.kernels(
        tally, skip_nan, inner, outer >= _MANY_LANES, size <= _CACHED_FIELDS
    )
    initial = wide.type(tally.initial).item()
    return _Plan(wide, initial, *kernels, per_segment, parts, shift, tally is tallies.TOTAL)


def _run(
    plan: _Plan, table: Array, ids: Array, count: int, query: Query, origins: Array | None
) -> tuple[Array, int]:
    """Return the result, and the doubts about it."""
    wide, initial, stream, finish, per_segment, parts, _, _ = plan
    outer, _, inner = table.shape
    result, empty = (
        np.empty((outer, count, inner), query.dtype),
        as_one_value(query.empty, query.dtype),
    )
    values, cells = storage(table).reshape(outer, -1), storage(result).reshape(outer, -1)
    if not parts:
        return result, _run_in_blocks(plan, values, ids, cells, count, empty, query.ddof, origins)
    size = count * per_segment
    is_in_place = plan.is_own_result and parts == 1 and query.dtype == wide
    state = cells.ravel() if is_in_place else np.empty(parts * (outer * size + GAP), wide)
    team, part, parts = in_team(table.size * _WORK_PER_VALUE, parts)
    if stream(team, part, parts, values, inner, ids, None, 0, count, state, size, initial, origins):
        refuse_ids()
    if is_in_place:
        return result, tallies.SOUND
    team, part, shares = in_team(2 * state.size)
    return result, finish(team, part, shares, state, parts, size, cells, 0, empty, query.ddof)


def _run_in_blocks(
    plan: _Plan,
    values: Array,
    ids: Array,
    cells: Array,
    count: int,
    empty: Array,
    ddof: int,
    origins: Array | None,
) -> int:
    """A block is some lanes and a range of segments, whose state stays in the cache."""
    outer, inner, shift = len(values), cells.shape[1] // count, plan.shift
    span = count if shift is None else 1 << shift
    buckets: list[tuple[Array, Array | None]] = [(ids, None)]
    if shift is not None:
        if not checks.within(ids, -1, count - 1):
            check_ids(checks.CHECKS, ids, count)
            ids = np.maximum(ids, -1)
        # The first bucket takes what is left out.
        dealt, order, offsets = deal(ids, -span, shift, -(-count // span) + 1)
        buckets = [(dealt[i:j], order[i:j]) for i, j in itertools.pairwise(offsets[1:].tolist())]

    def run(block: tuple[slice, int]) -> int:
        lanes, low = block[0], block[1] * span
        size = min(span, count - low) * plan.per_segment
        state = np.empty((lanes.stop - lanes.start) * size, plan.wide)
        entries = (values[lanes], inner, *buckets[block[1]], low, count)
        starts = None if origins is None else origins[lanes]
        if plan.stream(0, 0, 1, *entries, state, size, plan.initial, starts):
            refuse_ids()
        return plan.finish(0, 0, 1, state, 1, size, cells[lanes], low * inner, empty, ddof)

    fields = outer * span * plan.per_segment
    cuts = even_cuts(
        outer, min(outer, max(part_count(2 * values.size + fields), fields // _CACHED_FIELDS))
    )
    blocks = itertools.product(map(slice, cuts, cuts[1:]), range(len(buckets)))
    return functools.reduce(operator.or_, parallel_map(run, blocks))


def as_one_value(value: Any, dtype: np.dtype[Any]) -> Array:
    """As an array, a value keeps its dtype on its way into a kernel."""
    if not 1 < abs(value) < math.inf:
        return storage(np.array([value], dtype))
    with np.errstate(over="ignore"):
        return storage(np.array([value], dtype))


def _part_count(outer: int, n: int, inner: int, count: int) -> int:
    """A further part must save more than its state costs to clear and to merge."""
    per_cell, for_work = n // count, outer * n * inner // _VALUES_PER_PART
    worth_two = 2 if per_cell >= 4 else 1
    most = min(max(per_cell // 64, worth_two), max(for_work // 16, min(for_work, 2)), _MAX_PARTS)
    return 1 << (max(most, 1).bit_length() - 1)
