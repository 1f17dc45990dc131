"""Scatters rows into their segments' extremes, and keeps the row that each came from."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numba.cpus import thread_count
from opwright_kernels.primitives.numba.elements import (
    is_compiled,
    number_maker,
    storage,
    store_either,
    widen,
)
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.reductions.status import INVALID, OK
from opwright_kernels.primitives.numba.rows import as_matrix, flat, is_outside, row_of
from opwright_kernels.primitives.numba.team import range_of, share, this_call
from opwright_kernels.primitives.numba.threads import in_team
from opwright_kernels.primitives.numba.tiles import lanes_for, load_tile, new_tile, store_tile
from opwright_kernels.primitives.numpy import aggregates as reference
from opwright_kernels.primitives.numpy.tables import refuse_ids
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array

# The positions of this many lanes fill four of AVX2's registers.
_MOST_LANES = 16
# Each thread reads every id, and keeps those of its own segments. That pays for rows this wide.
_WIDTH_TO_SHARE = 16
# As the least id, this has every negative one left out, and none refused.
_ANY_NEGATIVE = -(2**63)


def extremes_by_id(
    using: Primitives, data: Array, ids: Array, num_segments: int, mode: str
) -> tuple[Array, Array]:
    if not (is_compiled(data.dtype) and data.size):
        return reference.extremes_by_id(using, data, ids, num_segments, mode)
    fold, shape = MODES[mode].fold, (num_segments, *data.shape[1:])
    # No infinity on the losing side can equal this, so none wins.
    start = _starting_value(fold, data.dtype, is_finite=True)
    values, positions = _scatter(data, ids, num_segments, fold, start, False, len(data), least_id=0)
    if data.ndim == 2:
        return values, positions
    return values.reshape(shape), positions.reshape(shape)


def locate_extremes(rows: Array, ids: Array, count: int, mode: str, skip_nan: bool) -> Array:
    """Do `aggregate` for a matrix, in the mode `arg_max` or `arg_min`."""
    fold = MODES[mode].fold
    start = _starting_value(fold, rows.dtype, is_finite=False)
    return _scatter(rows, ids, count, fold, start, not skip_nan, -1)[1]


@functools.cache
def _starting_value(fold: Fold, dtype: np.dtype[Any], is_finite: bool) -> float | int:
    return number_maker(dtype)(fold.finite_identity(dtype) if is_finite else fold.identity(dtype))


def _scatter(
    data: Array,
    ids: Array,
    count: int,
    fold: Fold,
    start: float,
    nan_wins: bool,
    nowhere: int,
    least_id: int = _ANY_NEGATIVE,
) -> tuple[Array, Array]:
    """Where no value is as good as `start`, the value is 0 and the position is `nowhere`."""
    rows, _ = as_matrix(data, None)
    width = rows.shape[1]
    values, positions = np.empty((count, width), data.dtype), np.empty((count, width), np.int64)
    kernel = _kernel(lanes_for(width, _MOST_LANES), fold is Fold.MAXIMUM, nan_wins)
    team = in_team(2 * rows.size, most=thread_count() if width >= _WIDTH_TO_SHARE else 1)
    if kernel(*team, storage(rows), ids, storage(values), positions, start, nowhere, least_id):
        refuse_ids()
    return values, positions


@functools.cache
def _kernel(lanes: int, is_maximum: bool, nan_wins: bool) -> Callable[..., int]:
    @jit
    def scatter_extremes(
        team: int,
        part: int,
        parts: int,
        data: Array,
        ids: Array,
        values: Array,
        positions: Array,
        start: float,
        nowhere: int,
        least_id: int,
    ) -> int:
        if team:
            return share(team, parts, this_call())
        count, width = values.shape
        low, high = range_of(count, part, parts)
        cells, places = flat(values[low:high]), flat(positions[low:high])
        for cell in range(len(cells)):
            store_either(cells, cell, False, 0, start)
            places[cell] = nowhere
        like = new_tile(values, lanes, 0)
        # The entries are taken backwards and a tie wins, so the first of equal values is left.
        for entry in range(len(ids) - 1, -1, -1):
            segment, here = row_of(ids, entry), new_tile(positions, lanes, entry)
            if segment >= count or segment < least_id:
                return INVALID
            if is_outside(segment - low, high - low):
                continue
            for tile in range((width + lanes - 1) // lanes):
                column = max(min(tile * lanes, width - lanes), 0)
                span = min(lanes, width)
                row = load_tile(like, data, entry, column, span)
                best = load_tile(like, values, segment, column, span)
                place = load_tile(here, positions, segment, column, span)
                best, place = _keep_winners(row, here, best, place, is_maximum, nan_wins)
                store_tile(best, values, segment, column, span)
                store_tile(place, positions, segment, column, span)
        for cell in range(len(cells)):
            store_either(cells, cell, places[cell] == nowhere, 0, widen(cells[cell]))
        return OK

    return scatter_extremes


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _keep_winners(
    typing_context: Any, row: Any, here: Any, best: Any, place: Any, is_maximum: Any, nan_wins: Any
) -> Any:
    """In each lane, `(row, here)` if the row is at least as good, and else `(best, place)`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        comparison = ">=" if is_maximum.literal_value else "<="
        if row.is_float:
            wins = builder.fcmp_ordered(comparison, args[0], args[2])
            if nan_wins.literal_value:
                wins = builder.or_(wins, builder.fcmp_unordered("uno", args[0], args[0]))
        else:
            compare = builder.icmp_signed if row.element.signed else builder.icmp_unsigned
            wins = compare(comparison, args[0], args[2])
        winners = [builder.select(wins, args[0], args[2]), builder.select(wins, args[1], args[3])]
        return context.make_tuple(builder, signature.return_type, winners)

    return types.Tuple((row, here))(row, here, best, place, is_maximum, nan_wins), emit
