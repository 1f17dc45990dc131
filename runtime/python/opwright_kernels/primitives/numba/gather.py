"""Reduces segments one at a time, with the running total of a row in registers."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numba.bounds import (
    INVALID,
    LEFT_OUT,
    NOT_FINITE,
    PAIRS,
    PIECE,
    SORTED_IDS,
    TOO_LONG,
    cut,
    entry_count,
    extent,
    is_outside,
    verdict,
)
from opwright_kernels.primitives.numba.copying import on_cache_lines
from opwright_kernels.primitives.numba.elements import storage, widen
from opwright_kernels.primitives.numba.grouping import offsets_from_ids
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.reductions import (
    BLOCK,
    CACHED_BYTES,
    MEAN,
    SUM,
    as_matrix,
    combine,
    reduction_for,
    row_of,
)
from opwright_kernels.primitives.numba.team import share, this_call
from opwright_kernels.primitives.numba.threads import MIN_WORK_PER_PART, in_team
from opwright_kernels.primitives.numba.tiles import (
    add,
    add_scaled,
    divide,
    is_single,
    load_tile,
    may_have_overflowed,
    new_tile,
    prefetch_tile,
    store_tile,
)
from opwright_kernels.primitives.numba.vector_sums import sum_vector
from opwright_kernels.primitives.numpy import segments as reference
from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    compute_dtype,
    is_float,
    is_narrow,
)
from opwright_kernels.primitives.numpy.entries import offsets_from_counts
from opwright_kernels.primitives.numpy.tables import refuse_ids
from opwright_runtime import Array

# What an entry and a segment cost apart from their columns, in elements.
_OVERHEAD = 8
# Fewer elements go a column at a time, so that toy inputs compile one form for all widths.
_FEW_ELEMENTS = BLOCK
# How many bytes, and at most how many rows, are asked for ahead: from the shared cache, and from
# memory. Any further, they would push each other out of the first cache.
_NEAR, _FAR, _FEWEST_ROWS_AHEAD = (12 << 10, 24), (20 << 10, 96), 4
_SHORT_ROW_BYTES, _SHARED_CACHE_BYTES = 256, 16 << 20
# A table whose rows are each read this often is worth copying to where they begin on a cache line.
_READS_TO_ALIGN = 32
# Weights that add up to less could restore terms that underflowed. More is no float32.
_LEAST_DIVISOR, _GREATEST_DIVISOR = 2.0**-24, 2.0**127


@inline
def _rows_ahead(size: int, rows: int) -> int:
    """For so many different rows, each of `size` bytes."""
    if size < _SHORT_ROW_BYTES and rows * size <= CACHED_BYTES:
        return 0
    span, most = _NEAR if rows * size <= _SHARED_CACHE_BYTES else _FAR
    return max(min(span // size, most), _FEWEST_ROWS_AHEAD)


@functools.cache
def _kernel(lanes: int, adds: bool, one_tile: bool) -> Callable[..., int]:
    @jit
    def gather(
        team: int,
        part: int,
        parts: int,
        bounds: Array,
        step: int,
        data: Array,
        indices: Array | None,
        weights: Array | None,
        result: Array,
        code: int,
        identity: float,
        empty: float,
    ) -> int:
        if team:
            return share(team, parts, this_call())
        (rows, width), entries = data.shape, entry_count(data, indices)
        lookahead = _rows_ahead(width * data.itemsize, min(rows, entries))
        nothing, blank = new_tile(result, lanes, identity), new_tile(result, lanes, empty)
        start, first = cut(bounds, step, len(result), part, parts)
        stop, last = cut(bounds, step, len(result), part + 1, parts)
        report, end = 0, first
        for segment in range(start, stop):
            begin, end = extent(bounds, step, segment, end)
            if not 0 <= begin <= end <= entries:
                return INVALID
            if end - begin > PIECE:
                report |= TOO_LONG
                continue
            divisor = float(end - begin)
            if weights is not None and code != SUM:
                divisor = 0.0
                for i in range(begin, end):
                    weight = np.float64(widen(weights[i]))
                    divisor += weight if code == MEAN else weight * weight
                is_safe = divisor == 0 or _LEAST_DIVISOR < abs(divisor) < _GREATEST_DIVISOR
                if is_single(nothing) and not is_safe:
                    divisor = math.nan  # which has the row redone
            for tile in range(1 if one_tile else (width + lanes - 1) // lanes):
                column = 0 if one_tile else min(tile * lanes, width - lanes // 2)
                span = width if one_tile else min(lanes, width - column)
                total = nothing
                i = begin
                while i < end:
                    partial = nothing
                    block_end = min(i + BLOCK, end)
                    reach = min(lookahead, entries - block_end)
                    while i < block_end:
                        if lanes > 1 and lookahead:
                            prefetch_tile(nothing, data, row_of(indices, i + reach), column, span)
                        source = row_of(indices, i)
                        if indices is not None and is_outside(source, rows):
                            return INVALID
                        row = load_tile(nothing, data, source, column, span)
                        if not adds:
                            total = combine(code, total, row)
                        elif weights is None:
                            partial = add(partial, row)
                        else:
                            partial = add_scaled(partial, row, widen(weights[np.uintp(i)]))
                        i += 1
                    if adds:
                        total = add(total, partial)
                if begin == end:
                    total = blank
                elif adds:
                    if code != SUM:
                        total = divide(total, divisor if code == MEAN else math.sqrt(divisor))
                    if may_have_overflowed(total):
                        report |= NOT_FINITE
                store_tile(total, result, segment, column, span)
        return report | verdict(step, part, parts, first, end, last, entries)

    return gather


class _Plan(NamedTuple):
    kernel: Callable[..., int]
    code: int
    identity: float | int
    number: Callable[[Any], float | int]


@functools.lru_cache(maxsize=1024)
def _plan(mode: str, dtype: np.dtype[Any], width: int, is_weighted: bool, is_toy: bool) -> _Plan:
    code, adds, lanes, identity, number = reduction_for(mode, dtype, width)
    if width == 1 and adds and is_float(dtype) and (code == SUM or not is_weighted):
        return _Plan(sum_vector, code, identity, number)
    if adds and width > lanes:
        lanes *= 2  # A sum needs no spare registers, and memory gives a row faster in fewer pieces.
    kernel = _kernel(1, adds, False) if is_toy else _kernel(lanes, adds, width <= lanes)
    return _Plan(kernel, code, identity, number)


def gather_reduce(
    data: Array,
    bounds: Array,
    step: int,
    count: int,
    mode: str,
    indices: Array | None,
    weights: Array | None,
    empty: Any,
    dtype: np.dtype[Any],
    covers: bool = False,
) -> Array:
    """Reduce `count` segments, for dtypes that are compiled. See `bounds.py`.

    Raise `ValueError` for bad bounds or indices, and with `covers`, for an entry in no segment.
    Nothing is tested if the result has no elements.
    """
    rows = result = np.empty((count, *data.shape[1:]), dtype)
    if not result.size:
        return result
    if data.ndim != 2 or not data.flags.c_contiguous:
        data, indices = as_matrix(data, indices)
        rows = result.reshape(count, data.shape[1])
    stored, width, entries = rows, data.shape[1], len(data if indices is None else indices)
    if 0 < _READS_TO_ALIGN * len(data) < entries and entries * width > MIN_WORK_PER_PART:
        data = on_cache_lines(data)
    is_toy = max(entries, len(data)) * width < _FEW_ELEMENTS
    kernel, code, identity, number = _plan(mode, dtype, width, weights is not None, is_toy)
    factors = None if weights is None else storage(weights)
    if 2 in (data.itemsize, rows.itemsize):
        data, stored = storage(data), storage(rows)
    bounds, work = np.ascontiguousarray(bounds), (entries + count) * (width + _OVERHEAD)
    team, part, parts = in_team(work)
    report = kernel(
        team,
        part,
        parts,
        bounds,
        step,
        data,
        indices,
        factors,
        stored,
        code,
        identity,
        number(empty),
    )
    if report:
        if report & INVALID or (covers and report & LEFT_OUT):
            refuse_ids()
        if report & (TOO_LONG | NOT_FINITE):
            offsets = offsets_from_ids(bounds, count) if step == SORTED_IDS else bounds
            _finish(report, (data, indices, factors), offsets, mode, weights, rows)
    return result


def _finish(
    report: int,
    inputs: tuple[Any, ...],
    offsets: Array,
    mode: str,
    weights: Array | None,
    result: Array,
) -> None:
    """Reduce the long segments, and redo in float64 the narrow sums that are not finite."""
    how, wide = MODES[mode], accumulator_dtype(result.dtype)

    def reduce(segments: Array, dtype: np.dtype[Any]) -> None:
        if len(segments):
            bounds = np.stack([offsets[segments], offsets[segments + 1]], axis=1).astype(np.int64)
            totals = _reduce_in_pieces(inputs, bounds, "sum" if how.divides else mode, dtype)
            if how.divides:
                divisors = reference.divisors(bounds.ravel(), mode, weights)[::2]
                totals = reference.divide_rows(totals, divisors)
            result[segments] = totals.astype(result.dtype)

    with np.errstate(all="ignore"):
        may_underflow = how.divides and weights is not None
        # Every long segment holds one of these entries.
        probes = np.arange(offsets[0], offsets[-1], PIECE, dtype=offsets.dtype)
        probed = np.unique(offsets.searchsorted(probes, "right") - 1)
        long = probed[offsets[probed + 1] - offsets[probed] > PIECE]
        reduce(long, wide if may_underflow else compute_dtype(result.dtype))
        if how.fold is Fold.ADD and is_narrow(result.dtype):
            suspects = np.flatnonzero(np.diff(offsets)) if report & NOT_FINITE else long
            reduce(suspects[~np.isfinite(result[suspects]).all(axis=1)], wide)


def _reduce_in_pieces(
    inputs: tuple[Any, ...], bounds: Array, mode: str, dtype: np.dtype[Any]
) -> Array:
    """Reduce each piece of these ranges to a row of `dtype`, then those rows in the widest one."""
    starts, stops = bounds.T
    counts = -((starts - stops) // PIECE)
    firsts = offsets_from_counts(counts)
    begins = (starts - firsts[:-1] * PIECE).repeat(counts) + np.arange(firsts[-1]) * PIECE
    ends = np.minimum(begins + PIECE, stops.repeat(counts))

    width = inputs[0].shape[1]
    partials = np.empty((len(begins), width), dtype)
    kernel, code, identity, _ = _plan(mode, dtype, width, inputs[2] is not None, False)
    pairs, work = np.stack([begins, ends], axis=1).ravel(), int((stops - starts).sum()) * width
    team = in_team(work)
    if kernel(*team, pairs, PAIRS, *inputs, partials, code, identity, identity) & INVALID:
        refuse_ids()
    if len(partials) == len(bounds):
        return partials
    return reference.reduce_segments(partials, firsts, mode, dtype=accumulator_dtype(dtype))
