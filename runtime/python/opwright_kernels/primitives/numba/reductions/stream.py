"""Reduces a table in one pass, which also tests the ids and leaves out NaNs.

Threads take lanes, or ranges of segments, and neither changes any result. Otherwise the entries are
cut into parts with states of their own, and that cut depends on the sizes alone.
"""

import functools
import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES
from opwright_kernels.primitives.numba import checks
from opwright_kernels.primitives.numba.cpus import thread_count
from opwright_kernels.primitives.numba.elements import is_compiled, number_maker, storage
from opwright_kernels.primitives.numba.radix import deal
from opwright_kernels.primitives.numba.reductions import aggregations
from opwright_kernels.primitives.numba.reductions.aggregations import Aggregation
from opwright_kernels.primitives.numba.reductions.status import INVALID, NOT_FINITE
from opwright_kernels.primitives.numba.reductions.stream_kernel import (
    BY_ENTRIES,
    BY_LANES,
    MERGE,
    stream_kernel,
)
from opwright_kernels.primitives.numba.rows import GAP
from opwright_kernels.primitives.numba.threads import even_cuts, in_team, parallel_map, part_count
from opwright_kernels.primitives.numpy.accumulators import is_float, is_half
from opwright_kernels.primitives.numpy.tables import check_ids, refuse_ids
from opwright_runtime import Array

_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)
_EXACT_INTEGERS = 2**53  # in float64
# From this many lanes on, threads take lanes, and each takes a bundle of them at a time. A bundle
# reads each id once, and fills the time in which a cell's last step is being stored.
_MANY_LANES, _BUNDLE = 8, 4
# A state of this many fields stays in a core's own cache, and of this many in the shared one.
_CACHED_FIELDS, _SHARED_FIELDS = 1 << 16, 1 << 21
# From this width on, a row costs much more than sorting its id.
_WIDE = 16
_WORK_PER_VALUE, _VALUES_PER_PART, _MAX_PARTS = 8, 4096, 64


@dataclass(frozen=True, slots=True)
class StreamPlan:
    """All that follows from a mode and from dtypes."""

    aggregation: Aggregation
    skips: bool
    state: np.dtype[Any]
    result: np.dtype[Any]
    number: Callable[[Any], float | int]  # makes a kernel's argument of a value of the result
    has_halves: bool
    locates: bool
    may_round: bool  # whether the values are integers that the state may not hold exactly
    # The kernel for a few lanes of single values, as most small calls have.
    usual_kernel: Callable[..., int]


def is_streamed(data: np.dtype[Any], result: np.dtype[Any]) -> bool:
    """Tell whether a state of float64 or int64 serves these dtypes."""
    return is_compiled(data) and data != np.uint64 and result.kind != "c"


@functools.cache
def stream_plan(
    mode: str, data: np.dtype[Any], result: np.dtype[Any], skips: bool, is_zero_if_empty: bool
) -> StreamPlan | None:
    """Return None for what cannot be streamed."""
    how = MODES[mode]
    if not is_streamed(data, result) or mode == "sqrtn" or (how.divides and result.kind in "iu"):
        return None
    state = _FLOAT64 if how.is_spread or is_float(data) else _INT64
    aggregation = aggregations.aggregation_for(how, data, state, skips, is_zero_if_empty)
    return StreamPlan(
        aggregation,
        skips,
        state,
        result,
        number=number_maker(result),
        has_halves=is_half(data) or is_half(result),
        locates=how.locates,
        may_round=how.is_spread and data == _INT64,
        usual_kernel=stream_kernel(aggregation, skips, True, 1, False),
    )


def stream_reduce(
    plan: StreamPlan, table: Array, ids: Array, count: int, empty: Any, ddof: int
) -> Array | None:
    """Reduce a table that is not empty. Return None for a variance that one pass cannot give."""
    if not table.flags.c_contiguous:
        if table.T.flags.c_contiguous:  # as a data frame's values are
            result = stream_reduce(plan, table.T, ids, count, empty, ddof)
            return None if result is None else np.ascontiguousarray(result.T)
        table = np.ascontiguousarray(table)
    if plan.may_round and not checks.within(table, -_EXACT_INTEGERS, _EXACT_INTEGERS):
        return None
    ids = np.ascontiguousarray(ids)
    result, status = _run(plan, table, ids, count, plan.number(empty), ddof, None)
    if not status:
        return result
    if status & INVALID:
        refuse_ids()
    if status & NOT_FINITE:
        return None
    # The first values were poor origins for a variance. The means are the best ones.
    for_means = replace(plan, aggregation=aggregations.MEAN_OF_SPREAD, result=_FLOAT64)
    means, _ = _run(_with_own_kernel(for_means), table, ids, count, 0.0, 0, None)
    again = replace(plan, aggregation=aggregations.around_given_origins(plan.aggregation))
    return _run(_with_own_kernel(again), table, ids, count, plan.number(empty), ddof, means)[0]


def _with_own_kernel(plan: StreamPlan) -> StreamPlan:
    return replace(plan, usual_kernel=stream_kernel(plan.aggregation, plan.skips, True, 1, False))


def _run(
    plan: StreamPlan,
    table: Array,
    ids: Array,
    count: int,
    empty: float | int,
    ddof: int,
    origins: Array | None,
) -> tuple[Array, int]:
    """Return the result, and the kernel's status."""
    outer, _, inner = table.shape
    cells = result = np.empty((outer, count, inner), plan.result)
    if plan.has_halves:
        table, cells = storage(table), storage(result)
    size = count * inner * plan.aggregation.fields  # of a lane's state
    kernel, bundle = plan.usual_kernel, 1
    if inner > 1 or outer >= _MANY_LANES or size > _CACHED_FIELDS:
        is_cached = size <= _CACHED_FIELDS
        bundle = _BUNDLE if outer >= _MANY_LANES and inner == 1 and is_cached else 1
        kernel = stream_kernel(plan.aggregation, plan.skips, inner == 1, bundle, not is_cached)
        if size > (_CACHED_FIELDS if inner >= _WIDE else _SHARED_FIELDS):
            return result, _run_in_blocks(plan, kernel, table, ids, cells, empty, ddof, origins)

    if table.size < 2 * _VALUES_PER_PART and size <= _CACHED_FIELDS:  # One thread does it all.
        states = np.empty((1, bundle * size), plan.state)
        return result, kernel(
            0, 0, 1, BY_LANES, table, ids, states, cells, empty, ddof, 0, count, None, origins
        )

    def run(team: tuple[int, int, int], task: int, states: Array) -> int:
        return kernel(*team, task, table, ids, states, cells, empty, ddof, 0, count, None, origins)

    work = table.size * _WORK_PER_VALUE
    copies = 1 if outer >= _MANY_LANES else _copies_of_state(table, count)
    if copies > 1:
        states = np.empty((copies, outer * size + GAP), plan.state)
        status = run(in_team(work, copies), BY_ENTRIES, states)
        return result, status or run(in_team(2 * states.size), MERGE, states)
    if outer == 1 and plan.aggregation is aggregations.TOTAL and plan.result == plan.state:
        return result, run(
            (0, 0, 1), BY_ENTRIES, cells.reshape(1, size)
        )  # Its state is its result.
    # Each part has a state of its own, so there are many only if those are small.
    most = max(thread_count(), _SHARED_FIELDS // 8 // (bundle * size))
    team = in_team(work + outer * size, most=min(most, -(-outer // bundle)))
    return result, run(team, BY_LANES, np.empty((team[2], bundle * size + GAP), plan.state))


def _copies_of_state(table: Array, count: int) -> int:
    """Into how many parts to cut the entries. Each must save more than its state costs to merge."""
    per_cell, for_work = table.shape[1] // count, table.size // _VALUES_PER_PART
    for_state = max(per_cell // 64, 2 if per_cell >= 4 else 1)
    most = min(for_state, max(for_work // 16, min(for_work, 2)), _MAX_PARTS)
    return 1 << (max(most, 1).bit_length() - 1)


def _run_in_blocks(
    plan: StreamPlan,
    kernel: Callable[..., int],
    table: Array,
    ids: Array,
    cells: Array,
    empty: float | int,
    ddof: int,
    origins: Array | None,
) -> int:
    """Sort the ids by their high bits, into ranges of segments whose state stays in the cache."""
    outer, count, inner = cells.shape
    per_segment = plan.aggregation.fields * inner
    shift = max(_CACHED_FIELDS // per_segment, 1).bit_length() - 1
    span = 1 << shift
    if not checks.within(ids, -1, count - 1):
        check_ids(checks.CHECKS, ids, count)
        ids = np.maximum(ids, -1)
    # The first bucket takes what is left out.
    dealt, order, offsets = deal(ids, -span, shift, -(-count // span) + 1)
    buckets = list(itertools.starmap(slice, itertools.pairwise(offsets[1:].tolist())))

    def run(block: tuple[slice, int]) -> int:
        lanes, bucket = block
        entries, low = buckets[bucket], bucket * span
        states = np.empty((1, span * per_segment), plan.state)
        arrays = (table[lanes], dealt[entries], states, cells[lanes])
        starts = None if origins is None else origins[lanes]
        segments = (low, min(low + span, count))
        return kernel(0, 0, 1, BY_LANES, *arrays, empty, ddof, *segments, order[entries], starts)

    cuts = even_cuts(outer, min(outer, part_count(2 * table.size + outer * span * per_segment)))
    blocks = itertools.product(map(slice, cuts, cuts[1:]), range(len(buckets)))
    return functools.reduce(operator.or_, parallel_map(run, blocks))
