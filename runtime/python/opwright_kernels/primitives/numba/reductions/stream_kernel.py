"""The kernel that streams values into the states of their cells, and makes results of those."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba.elements import prefetch, store_either, widen
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.reductions.aggregations import Aggregation
from opwright_kernels.primitives.numba.reductions.status import INEXACT, INVALID, OK
from opwright_kernels.primitives.numba.rows import (
    ENTRIES_AHEAD,
    LOOKAHEAD,
    flat,
    get,
    is_outside,
    put,
    row_of,
)
from opwright_kernels.primitives.numba.team import range_of, share, this_call
from opwright_kernels.primitives.numba.tiles import CACHE_LINE
from opwright_runtime import Array

# What the parts of a call do. Each has a row of `states` to itself, except in `MERGE`.
# - A part takes some of the table's lanes, from their values to their results.
BY_LANES = 0
# - A part takes some of the entries of every lane, and leaves their state behind.
BY_ENTRIES = 1
# - A part takes some cells, merges what `BY_ENTRIES` left of them, and writes their results.
MERGE = 2

_ROWS_AHEAD, _LINES_AHEAD = 16, 8


@functools.cache
def stream_kernel(
    aggregation: Aggregation, skip_nan: bool, is_single: bool, bundle: int, prefetches_state: bool
) -> Callable[..., int]:
    """Compile for slices of a single value or of several, and for `bundle` lanes at a time."""
    fields, initial, step = aggregation.fields, aggregation.initial, aggregation.step
    merge, finalize = aggregation.merge, aggregation.finalize
    is_empty, is_inexact = aggregation.is_empty, aggregation.is_inexact

    @inline
    def clear(state: Array, start: int, cells: int) -> None:
        for cell in range(cells):
            for field in range(fields):
                put(state, start + cell * fields + field, initial if field == fields - 1 else 0)

    @inline
    def take_in(
        state: Array, at: int, values: Array, source: int, width: int, position: int
    ) -> None:
        for column in range(width):
            value = state.dtype.type(widen(get(values, source + column)))
            is_counted = value == value if skip_nan else True
            step(state, at + column * fields, value, is_counted, position)

    @inline
    def write(
        state: Array, start: int, cells: int, results: Array, target: int, empty: Any, ddof: int
    ) -> int:
        status = OK
        for cell in range(cells):  # It has no branch, so it is vector code.
            at = start + cell * fields
            status |= INEXACT if is_inexact(state, at) else OK
            result = finalize(state, at, ddof)
            store_either(results, target + cell, is_empty(state, at), empty, result)
        return status

    @jit
    def stream(
        team: int,
        part: int,
        parts: int,
        task: int,
        values: Array,
        ids: Array,
        states: Array,
        results: Array,
        outer: int,
        inner: int,
        empty: Any,
        ddof: int,
        low: int,
        high: int,
        order: Array | None,
    ) -> int:
        """Reduce into the segments from `low` to below `high`, and test the ids.

        `values` and `results` are tables, raveled. If the ids have been rearranged, `order` says
        where their values are.
        """
        if team:
            return share(team, parts, this_call())
        state, width = flat(states), 1 if is_single else inner
        length, count = len(values) // outer, len(results) // (outer * width)
        cells = (high - low) * width  # of one lane
        # A cell of four fields is one vector, which is slow if it lies on two cache lines.
        padding = -np.intp(state.ctypes.data) // state.itemsize % 4 if fields == 4 else 0

        if task == MERGE:
            first, last = range_of(outer * cells, part, parts)
            status, start, stop = OK, padding + first * fields, padding + last * fields
            for copy in range(1, len(states)):
                for at in range(start, stop, fields):
                    other = at + copy * states.shape[1]
                    status |= INEXACT if is_inexact(state, other) else OK
                    merge(state, at, other)
            return status | write(state, start, last - first, results, first, empty, ddof)

        first, last = range_of(outer, part, parts) if task == BY_LANES else (0, outer)
        start, stop = range_of(len(ids), part, parts) if task == BY_ENTRIES else (0, len(ids))
        status, own, size = OK, padding + part * states.shape[1], cells * fields
        for lane in range(first, last, bundle):
            lanes = min(last - lane, bundle)
            base = own if task == BY_LANES else own + lane * size
            clear(state, base, lanes * cells)
            for entry in range(start, stop):
                if order is not None:
                    soon = min(entry + (LOOKAHEAD if is_single else _ROWS_AHEAD), stop - 1)
                    _prefetch_run(values, lane * length + row_of(order, soon) * width, width)
                elif prefetches_state:
                    soon = row_of(ids, min(entry + LOOKAHEAD, stop - 1))
                    span = 1 if is_single else fields * width
                    _prefetch_run(state, base + soon * fields * width, span)
                if order is None and is_single and bundle == 1:
                    # The CPU's own prefetching falls behind.
                    prefetch(ids, entry + ENTRIES_AHEAD)
                    prefetch(values, lane * length + entry + ENTRIES_AHEAD)
                position, segment = row_of(order, entry), row_of(ids, entry)
                if is_outside(segment, count):
                    if segment < 0:
                        continue
                    return INVALID
                at = base + (segment if order is None else segment - low) * fields * width
                for k in range(bundle):
                    if k == 0 or k < lanes:
                        source = (lane + k) * length + position * width
                        take_in(state, at + k * size, values, source, width, position)
            if task == BY_LANES:
                for k in range(lanes):
                    target = ((lane + k) * count + low) * width
                    status |= write(state, base + k * size, cells, results, target, empty, ddof)
        return status

    return stream


@inline
def _prefetch_run(array: Array, start: int, length: int) -> None:
    per_line = CACHE_LINE // array.itemsize
    for line in range(_LINES_AHEAD):
        prefetch(array, start + min(line * per_line, length - 1))
        if line * per_line >= length - 1:
            break
