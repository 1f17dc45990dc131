"""Reduces a table in one pass, which also tests the ids and leaves out NaNs.

Threads take lanes, or ranges of segments, and neither changes any result. Otherwise the entries are
cut into parts with states of their own, and that cut depends on the sizes alone.
"""

import functools
import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES
from opwright_kernels.primitives.numba import checks
from opwright_kernels.primitives.numba.cpus import thread_count
from opwright_kernels.primitives.numba.elements import is_compiled, number_maker, storage
from opwright_kernels.primitives.numba.radix import deal
from opwright_kernels.primitives.numba.reductions.aggregations import (
    BARE_SUMS,
    Aggregation,
    aggregation_for,
)
from opwright_kernels.primitives.numba.reductions.status import INVALID
from opwright_kernels.primitives.numba.reductions.stream_kernel import (
    BY_ENTRIES,
    BY_LANES,
    MERGE,
    stream_kernel,
)
from opwright_kernels.primitives.numba.rows import GAP
from opwright_kernels.primitives.numba.threads import even_cuts, in_team, parallel_map, part_count
from opwright_kernels.primitives.numpy.accumulators import is_float, is_half
from opwright_kernels.primitives.numpy.tables import Query, check_ids, refuse_ids
from opwright_kernels.primitives.protocol import VectorAggregator
from opwright_runtime import Array

_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)
_EXACT_INTEGERS = 2**53  # in float64
# From this many lanes on, threads take lanes, and each takes a bundle of them at a time. A bundle
# reads each id once, and fills the time in which a cell's last step is being stored.
_MANY_LANES, _BUNDLE = 8, 4
# A state of so many fields stays in a core's first cache, in its second, and in the shared one.
_NEAREST_FIELDS, _CACHED_FIELDS, _SHARED_FIELDS = 3 << 10, 1 << 16, 1 << 21
# From this width on, a row costs much more than sorting its id.
_WIDE = 16
_WORK_PER_VALUE, _VALUES_PER_PART, _MAX_PARTS = 8, 4096, 64
# Fewer values are not worth a second thread. Half as many are not worth a choice of engine.
_FEW_VALUES = 1 << 15
# In sorted segments this long, a step that branches is quicker than one that always stores.
_LONG_RUN = 32


@dataclass(frozen=True, slots=True)
class StreamPlan:
    """All that follows from a mode and from dtypes."""

    aggregation: Aggregation
    skip_nan: bool
    state: np.dtype[Any]
    result: np.dtype[Any]
    number: Callable[[Any], float | int]  # makes a kernel's argument of a value of the result
    has_halves: bool
    may_round: bool  # whether the values are integers that the state may not hold exactly


def is_streamed(data: np.dtype[Any], result: np.dtype[Any]) -> bool:
    """Tell whether a state of float64 or int64 serves these dtypes."""
    return is_compiled(data) and data != np.uint64 and result.kind != "c"


@functools.cache
def stream_plan(
    mode: str, data: np.dtype[Any], result: np.dtype[Any], skip_nan: bool, is_zero_if_empty: bool
) -> StreamPlan | None:
    """Return None for what cannot be streamed."""
    how, aggregation = MODES[mode], aggregation_for(mode, data, skip_nan, is_zero_if_empty)
    if not (aggregation and is_streamed(data, result)) or (how.divides and result.kind in "iu"):
        return None
    return StreamPlan(
        aggregation,
        skip_nan,
        state=_FLOAT64 if how.is_spread or is_float(data) else _INT64,
        result=result,
        number=number_maker(result),
        has_halves=is_half(data) or is_half(result),
        may_round=how.is_spread and data == _INT64,
    )


def stream_reduce(
    plan: StreamPlan, table: Array, ids: Array, count: int, empty: Any, ddof: int
) -> Array | None:
    """Reduce a table or a vector that is not empty, unless one pass cannot give its variances."""
    if not table.flags.c_contiguous:
        if table.T.flags.c_contiguous:  # as a data frame's values are
            result = stream_reduce(plan, table.T, ids, count, empty, ddof)
            return None if result is None else np.ascontiguousarray(result.T)
        table = np.ascontiguousarray(table)
    if plan.may_round and not checks.within(table, -_EXACT_INTEGERS, _EXACT_INTEGERS):
        return None
    if table.ndim == 1:
        outer = inner = 1
        result = np.empty(count, plan.result)
        values, cells = table, result
    else:
        outer, _, inner = table.shape
        result = np.empty((outer, count, inner), plan.result)
        values, cells = table.ravel(), result.ravel()
    if plan.has_halves:
        values, cells = storage(values), storage(cells)
    ids, empty = np.ascontiguousarray(ids), plan.number(empty)

    size = count * inner * plan.aggregation.fields  # of a lane's state
    is_cached = size <= _CACHED_FIELDS
    is_bundled = outer >= _MANY_LANES and inner == 1 and _BUNDLE * size <= _NEAREST_FIELDS
    bundle = _BUNDLE if is_bundled else 1
    aggregation, is_small = plan.aggregation, is_cached and len(values) < _FEW_VALUES
    if aggregation.for_long_runs and not is_small and inner == bundle == 1:
        has_long_runs = len(ids) >= _LONG_RUN * count and checks.ordered(ids[:_LONG_RUN], False)
        aggregation = aggregation.for_long_runs if has_long_runs else aggregation
    kernel = stream_kernel(aggregation, plan.skip_nan, inner == 1, bundle, not is_cached)
    if is_small:
        states = np.empty((1, bundle * size + GAP), plan.state)
        status = kernel(
            0, 0, 1, BY_LANES, values, ids, states, cells, outer, inner, empty, ddof, 0, count, None
        )
    else:
        job = _LargeJob(plan, kernel, values, ids, cells, outer, count, inner, empty, ddof)
        fits = size <= (_CACHED_FIELDS if inner >= _WIDE else _SHARED_FIELDS)
        status = job.run_in_team(bundle, size) if fits else job.run_in_blocks()
    if not status:
        return result
    if status & INVALID:
        refuse_ids()
    return None


def short_vector_streamer(
    plan: StreamPlan, query: Query, general: VectorAggregator
) -> VectorAggregator:
    """Settle all that `stream_reduce` would, since on a short vector that is most of its time."""
    kernel = stream_kernel(plan.aggregation, plan.skip_nan, True, 1, False)
    fields, empty, ddof = plan.aggregation.fields, plan.number(query.empty), query.ddof
    most = _FEW_VALUES // 2

    def aggregate(values: Array, ids: Array, count: int) -> Array:
        if not (len(ids) < most and 0 < count < most):
            return general(values, ids, count)
        values, ids = np.ascontiguousarray(values), np.ascontiguousarray(ids)
        cells = np.empty(count, plan.result)
        states = np.empty((1, count * fields + GAP), plan.state)
        if kernel(0, 0, 1, BY_LANES, values, ids, states, cells, 1, 1, empty, ddof, 0, count, None):
            return general(values, ids, count)
        return cells

    return aggregate


@dataclass(slots=True)
class _LargeJob:
    """A reduction that threads may share. Each way to run it returns the kernel's status."""

    plan: StreamPlan
    kernel: Callable[..., int]
    values: Array
    ids: Array
    cells: Array
    outer: int
    count: int
    inner: int
    empty: float | int
    ddof: int

    def run_in_team(self, bundle: int, size: int) -> int:
        plan, outer, work = self.plan, self.outer, len(self.values) * _WORK_PER_VALUE
        copies = 1 if outer >= _MANY_LANES else self._copies_of_state()
        if copies > 1:
            states = np.empty((copies, outer * size + GAP), plan.state)
            status = self._run(in_team(work, copies), BY_ENTRIES, states)
            return status or self._run(in_team(2 * states.size), MERGE, states)
        if outer == 1 and plan.aggregation in BARE_SUMS and plan.result == plan.state:
            return self._run((0, 0, 1), BY_ENTRIES, self.cells[None])  # The state is the result.
        # Each part has a state of its own, so there are many only if those are small.
        most = max(thread_count(), _SHARED_FIELDS // 8 // (bundle * size))
        team = in_team(work + outer * size, most=min(most, -(-outer // bundle)))
        return self._run(team, BY_LANES, np.empty((team[2], bundle * size + GAP), plan.state))

    def _run(self, team: tuple[int, int, int], task: int, states: Array) -> int:
        arrays, sizes = (self.values, self.ids, states, self.cells), (self.outer, self.inner)
        return self.kernel(*team, task, *arrays, *sizes, self.empty, self.ddof, 0, self.count, None)

    def _copies_of_state(self) -> int:
        """Into how many parts to cut the entries. Each must save more than merging it costs."""
        per_cell, for_work = len(self.ids) // self.count, len(self.values) // _VALUES_PER_PART
        for_state = max(per_cell // 64, 2 if per_cell >= 4 else 1)
        most = min(for_state, max(for_work // 16, min(for_work, 2)), _MAX_PARTS)
        return 1 << (max(most, 1).bit_length() - 1)

    def run_in_blocks(self) -> int:
        """Sort the ids by their high bits, into ranges of segments whose state stays cached."""
        ids, outer, count = self.ids, self.outer, self.count
        values, cells = self.values.reshape(outer, -1), self.cells.reshape(outer, -1)
        per_segment = self.plan.aggregation.fields * self.inner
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
            states = np.empty((1, span * per_segment + GAP), self.plan.state)
            arrays = (values[lanes].ravel(), dealt[entries], states, cells[lanes].ravel())
            numbers = (lanes.stop - lanes.start, self.inner, self.empty, self.ddof)
            segments = (low, min(low + span, count))
            return self.kernel(0, 0, 1, BY_LANES, *arrays, *numbers, *segments, order[entries])

        cuts = even_cuts(
            outer, min(outer, part_count(2 * values.size + outer * span * per_segment))
        )
        blocks = itertools.product(map(slice, cuts, cuts[1:]), range(len(buckets)))
        return functools.reduce(operator.or_, parallel_map(run, blocks))
