"""The loops that take values into the states of their cells, and make results of those."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba.bounds import INVALID
from opwright_kernels.primitives.numba.elements import prefetch, store_either, widen
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.reductions import ENTRIES_AHEAD, LOOKAHEAD, row_of
from opwright_kernels.primitives.numba.tallies import SOUND, Tally, get, put
from opwright_kernels.primitives.numba.team import share, this_call
from opwright_kernels.primitives.numba.tiles import CACHE_LINE
from opwright_runtime import Array

# Lanes that go together read each id once, and fill the time in which a cell's last step is stored.
_BUNDLE = 4
_ROWS_AHEAD, _LINES_AHEAD = 16, 8
_FIELDS_PER_LINE = CACHE_LINE // 8


def kernels(
    tally: Tally, skips: bool, inner: int, has_many_lanes: bool, is_cached: bool
) -> tuple[Callable[..., int], Callable[..., int]]:
    bundle = _BUNDLE if has_many_lanes and inner == 1 and is_cached else 1
    return (
        _stream_kernel(tally.step, tally.fields, skips, inner == 1, bundle, not is_cached),
        _finish_kernel(tally.merge, tally.result, tally.doubt, tally.fields),
    )


@inline
def _prefetch_run(array: Array, start: int, length: int, per_line: int) -> None:
    for line in range(_LINES_AHEAD):
        prefetch(array, start + min(line * per_line, length - 1))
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
) -> Callable[..., int]:
    @jit
    def stream(
        team: int,
        part: int,
        parts: int,
        values: Array,
        inner: int,
        ids: Array,
        order: Array | None,
        low: int,
        count: int,
        state: Array,
        size: int,
        initial: Any,
        origins: Array | None,
    ) -> int:
        """Take a part of the entries into its own share of `state`, and test their ids.

        There, each lane has `size` fields, which begin at segment `low`. If the ids have been
        rearranged, `order` says where their values are.
        """
        if team:
            return share(team, parts, this_call())
        width, line = 1 if is_single else inner, CACHE_LINE // values.itemsize
        start, stop = len(ids) * part // parts, len(ids) * (part + 1) // parts
        for first in range(0, len(values), bundle):
            lanes, base = (
                min(len(values) - first, bundle),
                len(state) // parts * part + first * size,
            )
            for cell in range(lanes * size // fields):
                for field in range(fields):
                    put(state, base + cell * fields + field, initial if field == 1 else 0)
            if origins is not None:
                for k in range(lanes):
                    for cell in range(size // fields):
                        at = base + k * size + cell * fields
                        state[at + 1] = origins[first + k, low * width + cell]
            for entry in range(start, stop):
                if order is not None:
                    ahead = row_of(
                        order, min(entry + (LOOKAHEAD if is_single else _ROWS_AHEAD), stop - 1)
                    )
                    _prefetch_run(values[first], ahead * width, width, line)
                elif prefetches:
                    ahead = base + row_of(ids, min(entry + LOOKAHEAD, stop - 1)) * fields * width
                    _prefetch_run(
                        state, ahead, 1 if is_single else fields * width, _FIELDS_PER_LINE
                    )
                if (
                    order is None and is_single and bundle == 1
                ):  # The CPU's own prefetching falls behind.
                    prefetch(ids, entry + ENTRIES_AHEAD)
                    prefetch(values, (first, entry + ENTRIES_AHEAD))
                i = row_of(order, entry)
                segment = row_of(ids, entry)
                if np.uintp(segment) < np.uintp(count):
                    at = base + (segment if order is None else segment - low) * fields * width
                    for k in range(bundle):
                        if k == 0 or k < lanes:
                            row = values[np.uintp(first + k)]
                            for j in range(width):
                                value = state.dtype.type(widen(row[np.uintp(i * width + j)]))
                                is_counted = value == value if skips else True
                                step(state, at + k * size + j * fields, value, is_counted, i)
                elif segment >= count:
                    return INVALID
        return 0

    return stream


@functools.cache
def _finish_kernel(
    merge: Callable[..., None],
    result: Callable[..., Any],
    doubt: Callable[..., int],
    fields: int,
) -> Callable[..., int]:
    @jit
    def finish(
        team: int,
        part: int,
        parts: int,
        state: Array,
        copies: int,
        size: int,
        cells: Array,
        low: int,
        empty: Array,
        ddof: int,
    ) -> int:
        """Merge the copies of the state in order, and write from cell `low` on. Return doubts."""
        if team:
            return share(team, parts, this_call())
        count, apart, doubts, nothing = size // fields, len(state) // copies, SOUND, widen(empty[0])
        for lane in range(len(cells)):
            for cell in range(count * part // parts, count * (part + 1) // parts):
                at = lane * size + cell * fields
                for copy in range(1, copies):
                    doubts |= doubt(state, at + copy * apart)
                    merge(state, at, at + copy * apart)
                doubts |= doubt(state, at)
                store_either(
                    cells, (lane, low + cell), get(state, at) == 0, nothing, result(state, at, ddof)
                )
        return doubts

    return finish
