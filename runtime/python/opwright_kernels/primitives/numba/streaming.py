"""The loops that take values into the states of their cells, and make results of those."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba.elements import prefetch, store, widen
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.reductions import LOOKAHEAD, row_of
from opwright_kernels.primitives.numba.tallies import SOUND, Tally, get
from opwright_kernels.primitives.numba.tiles import CACHE_LINE
from opwright_runtime import Array

# Lanes that go together read each id once, and fill the time in which a cell's last step is stored.
_BUNDLE = 4
_ROWS_AHEAD, _LINES_AHEAD = 16, 8
_FIELDS_PER_LINE = CACHE_LINE // 8


def kernels(
    tally: Tally, skips: bool, inner: int, has_many_lanes: bool, is_cached: bool
) -> tuple[Callable[..., bool], Callable[..., int]]:
    bundle = _BUNDLE if has_many_lanes and inner == 1 and is_cached else 1
    return (
        _stream_kernel(tally.step, tally.fields, skips, inner == 1, bundle, not is_cached),
        _finish_kernel(tally.merge, tally.result, tally.doubt, tally.fields, inner == 1),
    )


@inline
def _prefetch_run(array: Array, lane: int, start: int, length: int, per_line: int) -> None:
    for line in range(_LINES_AHEAD):
        prefetch(array, (lane, start + min(line * per_line, length - 1)))
        if line * per_line >= length - 1:
            break


@functools.cache
def _stream_kernel(
    step: Callable[..., None],
    fields: int,
    skips: bool,
    is_single: bool,
    bundle: int,
    prefetches: bool,
) -> Callable[..., bool]:
    @jit
    def stream(
        values: Array,
        inner: int,
        ids: Array,
        order: Array | None,
        start: int,
        stop: int,
        low: int,
        count: int,
        states: Array,
    ) -> bool:
        """Take entries into states that begin at segment `low`. Tell whether the ids fit."""
        width, line = 1 if is_single else inner, CACHE_LINE // values.itemsize
        for first in range(0, len(values), bundle):
            lanes = len(values) - first
            for entry in range(start, stop):
                if order is not None:
                    ahead = row_of(order, min(entry + _ROWS_AHEAD, stop - 1))
                    prefetch(ids, ahead)
                    _prefetch_run(values, first, ahead * width, width, line)
                elif prefetches:
                    ahead = row_of(ids, min(entry + LOOKAHEAD, stop - 1))
                    size = 1 if is_single else fields * width
                    _prefetch_run(states, first, ahead * fields * width, size, _FIELDS_PER_LINE)
                i = row_of(order, entry)
                segment = row_of(ids, i)
                if np.uintp(segment) < np.uintp(count):
                    at = (segment if order is None else segment - low) * fields * width
                    for k in range(bundle):
                        if k == 0 or k < lanes:
                            row, state = values[np.uintp(first + k)], states[np.uintp(first + k)]
                            for j in range(width):
                                value = state.dtype.type(widen(row[np.uintp(i * width + j)]))
                                step(
                                    state,
                                    at + j * fields,
                                    value,
                                    value == value if skips else True,
                                    i,
                                )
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
        """Merge the parts in order, and write the results. Return the worst doubt."""
        parts, lanes, size = shape
        width, worst = 1 if is_single else inner, SOUND
        for lane in range(lanes):
            for segment in range(start, stop):
                for j in range(width):
                    at = lane * size + segment * fields * width + j * fields
                    for part in range(1, parts):
                        worst = max(worst, doubt(state, at + part * lanes * size))
                        merge(state, at, at + part * lanes * size)
                    worst = max(worst, doubt(state, at))
                    cell = (lane, (low + segment) * width + j)
                    if get(state, at) == 0:
                        store(cells, cell, widen(empty[0]))
                    else:
                        store(cells, cell, result(state, at, ddof))
        return worst

    return finish
