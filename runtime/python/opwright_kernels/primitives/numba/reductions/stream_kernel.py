"""The kernel that streams values into the states of their cells, and makes results of those."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba.elements import prefetch, store_either, widen
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.reductions.aggregations import Aggregation, put
from opwright_kernels.primitives.numba.reductions.status import INVALID, OK
from opwright_kernels.primitives.numba.rows import (
    ENTRIES_AHEAD,
    LOOKAHEAD,
    flat,
    is_outside,
    row_of,
)
from opwright_kernels.primitives.numba.team import share, this_call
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
_FIELDS_PER_LINE = CACHE_LINE // 8


@inline
def _prefetch_run(array: Array, start: int, length: int, per_line: int) -> None:
    for line in range(_LINES_AHEAD):
        prefetch(array, start + min(line * per_line, length - 1))
        if line * per_line >= length - 1:
            break


@functools.cache
def stream_kernel(
    aggregation: Aggregation, skips: bool, is_single: bool, bundle: int, prefetches: bool
) -> Callable[..., int]:
    """Compile for slices of a single value or of several, and for `bundle` lanes at a time."""
    fields, initial, step, merge, is_empty, finalize, check = aggregation

    @jit
    def stream(
        team: int,
        part: int,
        parts: int,
        task: int,
        table: Array,
        ids: Array,
        states: Array,
        result: Array,
        empty: Any,
        ddof: int,
        low: int,
        high: int,
        order: Array | None,
        origins: Array | None,
    ) -> int:
        """Reduce into the segments from `low` to below `high`, and test the ids.

        If the ids have been rearranged, `order` says where their values are. `origins` has the
        result's shape, and gives the first value of each cell's second field.
        """
        if team:
            return share(team, parts, this_call())
        values, state, results = flat(table), flat(states), flat(result)
        outer, count, width = len(table), result.shape[1], 1 if is_single else table.shape[2]
        length, cells, line = (
            table.shape[1] * width,
            (high - low) * width,
            CACHE_LINE // table.itemsize,
        )
        size, status = cells * fields, OK
        first_lane, last_lane = _part_of(outer, part, parts, task == BY_LANES)
        start, stop = _part_of(len(ids), part, parts, task == BY_ENTRIES)
        first_cell, last_cell = _part_of(cells, part, parts, task == MERGE)

        for lane in range(first_lane, last_lane, bundle):
            lanes = min(last_lane - lane, bundle)
            base = 0 if task == MERGE else part * states.shape[1]
            base += 0 if task == BY_LANES else lane * size
            if task != MERGE:
                for cell in range(lanes * cells):
                    for field in range(fields):
                        put(
                            state,
                            base + cell * fields + field,
                            initial if field == fields - 1 else 0,
                        )
                if origins is not None:
                    for k in range(lanes):
                        for cell in range(cells):
                            origin = flat(origins)[((lane + k) * count + low) * width + cell]
                            put(state, base + k * size + cell * fields + 1, origin)
                for entry in range(start, stop):
                    if order is not None:
                        ahead = min(entry + (LOOKAHEAD if is_single else _ROWS_AHEAD), stop - 1)
                        _prefetch_run(
                            values, lane * length + row_of(order, ahead) * width, width, line
                        )
                    elif prefetches:
                        soon = base + row_of(ids, min(entry + LOOKAHEAD, stop - 1)) * fields * width
                        _prefetch_run(
                            state, soon, 1 if is_single else fields * width, _FIELDS_PER_LINE
                        )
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
                            for j in range(width):
                                value = state.dtype.type(widen(values[np.uintp(source + j)]))
                                is_counted = value == value if skips else True
                                step(state, at + k * size + j * fields, value, is_counted, position)
            if task == BY_ENTRIES:
                continue
            for k in range(lanes):
                own, target = base + k * size, ((lane + k) * count + low) * width
                for copy in range(1, len(states) if task == MERGE else 1):
                    for cell in range(first_cell, last_cell):
                        other = own + copy * states.shape[1] + cell * fields
                        status |= check(state, other)
                        merge(state, own + cell * fields, other)
                for cell in range(first_cell, last_cell):  # It has no branch, so it is vector code.
                    at = own + cell * fields
                    status |= check(state, at)
                    answer = finalize(state, at, ddof)
                    store_either(results, target + cell, is_empty(state, at), empty, answer)
        return status

    return stream


@inline
def _part_of(total: int, part: int, parts: int, is_cut: bool) -> tuple[int, int]:
    return (total * part // parts, total * (part + 1) // parts) if is_cut else (0, total)
