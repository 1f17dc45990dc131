"""Reduces segments one at a time, with the running total of a row in registers."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numba.elements import storage, widen
from opwright_kernels.primitives.numba.grouping import find_offsets, offsets_from_ids
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.reductions import (
    BLOCK,
    MEAN,
    SUM,
    as_matrix,
    combine,
    is_compiled,
    reduction_for,
    row_of,
)
from opwright_kernels.primitives.numba.threads import (
    MIN_WORK_PER_PART,
    balanced_cuts,
    even_cuts,
    for_parts,
    for_ranges,
    part_count,
)
from opwright_kernels.primitives.numba.tiles import (
    add,
    add_scaled,
    divide,
    is_single,
    load_tile,
    may_have_overflowed,
    new_sum,
    new_tile,
    prefetch_tile,
    store_tile,
)
from opwright_kernels.primitives.numpy import segments as reference
from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    compute_dtype,
    is_half,
    is_narrow,
)
from opwright_kernels.primitives.numpy.entries import offsets_from_counts
from opwright_runtime import Array

# A longer segment is cut into pieces of this size, which threads share.
_PIECE = BLOCK * BLOCK
# What an entry and a segment cost apart from their columns, in elements.
_OVERHEAD = 4
# Fewer elements go a column at a time, so that toy inputs compile one form for all widths.
_FEW_ELEMENTS = BLOCK
# Narrow rows go by faster, so they must be asked for from further ahead.
_BYTES_AHEAD, _MOST_ROWS_AHEAD = 24 << 10, 128
# Data of this size stays in a core's own cache, where prefetching only costs time. The shared
# cache does not count: other programs may have most of it.
_CACHED_BYTES = 1 << 20
# More parts take no more scratch space, and small ones end close together.
_PARTS_PER_THREAD = 32
_INT64 = np.dtype(np.int64)
# What a kernel leaves to `_finish`: segments that it skipped, and float32 sums that need float64.
_TOO_LONG, _NOT_FINITE = 1, 2
# Weights that add up to less could restore terms that underflowed. More is no float32.
_LEAST_DIVISOR, _GREATEST_DIVISOR = 2.0**-24, 2.0**127


@functools.cache
def _kernel(lanes: int, adds: bool, one_tile: bool) -> Callable[..., int]:
    @jit
    def gather(
        start: int,
        stop: int,
        offsets: Array,
        step: int,
        data: Array,
        indices: Array | None,
        weights: Array | None,
        result: Array,
        code: int,
        identity: float,
        empty: float,
    ) -> int:
        """Reduce the segments that begin at every `step`th offset. Return what is left to do."""
        width = data.shape[1]
        entries = offsets[len(offsets) - 1]
        lookahead = min(_BYTES_AHEAD // (lanes * data.itemsize), _MOST_ROWS_AHEAD)
        if data.size * data.itemsize <= _CACHED_BYTES:
            lookahead = 0
        # Unrolled, the loop over tiles would have two exits to guess at. This hides its length.
        one = 1 if lanes == 1 else min(step, 1)
        if adds:
            nothing = new_sum(result, lanes, identity, weights)
            blank = new_sum(result, lanes, empty, weights)
        else:
            nothing, blank = new_tile(result, lanes, identity), new_tile(result, lanes, empty)
        left = 0
        for segment in range(start, stop):
            begin, end = row_of(offsets, segment * step), row_of(offsets, segment * step + 1)
            if end - begin > _PIECE:
                left |= _TOO_LONG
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
                        row = load_tile(nothing, data, row_of(indices, i), column, span)
                        if not adds:
                            total = combine(code, total, row)
                        elif weights is None:
                            partial = add(partial, row)
                        else:
                            partial = add_scaled(partial, row, widen(weights[np.uintp(i)]))
                        i += one
                    if adds:
                        total = add(total, partial)
                if begin == end:
                    total = blank
                elif adds:
                    if code != SUM:
                        total = divide(total, divisor if code == MEAN else math.sqrt(divisor))
                    if may_have_overflowed(total):
                        left |= _NOT_FINITE
                store_tile(total, result, segment, column, span)
        return left

    return gather


def _plan(
    mode: str, dtype: np.dtype[Any], width: int, entries: int
) -> tuple[Callable[..., int], int, float | int, Callable[[Any], float | int]]:
    """Return the kernel, the mode's code, its identity, and what converts other such numbers."""
    code, adds, lanes, identity, number = reduction_for(mode, dtype, width)
    if entries * width < _FEW_ELEMENTS:
        return _kernel(1, adds, False), code, identity, number
    return _kernel(lanes, adds, width <= lanes), code, identity, number


@functools.lru_cache(maxsize=1024)
def small_sorted_reducer(
    mode: str, dtype: np.dtype[Any], shape: tuple[int, ...], entries: int, count: int
) -> Callable[[Array, Array, Array | None, Any], Array] | None:
    """For a job of microseconds, settle all that follows from the sizes; for any other, give None.

    The function takes contiguous data, sorted ids, the indices and the value of an empty segment.
    """
    width = math.prod(shape[1:])
    is_small = entries <= _PIECE and (entries + count) * (width + _OVERHEAD) <= MIN_WORK_PER_PART
    if not (is_small and width and len(shape) <= 2 and is_compiled(dtype)) or is_half(dtype):
        return None
    if is_narrow(dtype) and MODES[mode].fold is Fold.MULTIPLY:
        return None
    kernel, code, identity, number = _plan(mode, dtype, width, entries)
    result_shape, is_vector = (count, *shape[1:]), len(shape) == 1

    def reduce(data: Array, ids: Array, indices: Array | None, empty: Any) -> Array:
        rows = result = np.empty(result_shape, dtype)
        if is_vector:
            data, rows = data.reshape(shape[0], 1), result.reshape(count, 1)
        offsets = np.empty(count + 1, _INT64)
        find_offsets(0, ids, offsets)
        blank = number(empty)
        if left := kernel(0, count, offsets, 1, data, indices, None, rows, code, identity, blank):
            _finish(left, (data, indices, None), offsets, mode, None, rows)
        return result

    return reduce


class SortedIds(NamedTuple):
    """Segments whose offsets each thread finds for itself, just before it uses them."""

    ids: Array
    num_segments: int

    def cuts(self, parts: int) -> list[int]:
        """Return the segments at which to cut, for parts of about equally many entries."""
        ids, count = self
        if len(ids) < count:  # Mostly empty segments, which cost something too.
            return even_cuts(count, parts)
        inner = map(ids.item, even_cuts(len(ids), parts)[1:-1])
        return sorted({0, *(cut for cut in inner if 0 < cut < count), count})


def gather_reduce(
    data: Array,
    segments: Array | SortedIds,
    mode: str,
    indices: Array | None,
    weights: Array | None,
    empty: Any,
    dtype: np.dtype[Any],
) -> Array:
    """Do `reduce_segments` for dtypes that are compiled. `segments` is offsets, or their source."""
    if isinstance(segments, SortedIds):
        count, entries = segments.num_segments, len(segments.ids)
    else:
        count, entries = len(segments) - 1, segments.item(-1) - segments.item(0)
    result = np.empty((count, *data.shape[1:]), dtype)
    if not result.size:
        return result
    data, indices = as_matrix(data, indices)
    width = data.shape[1]
    rows = result.reshape(count, width)
    kernel, code, identity, number = _plan(mode, dtype, width, entries)
    inputs = (storage(data), indices, None if weights is None else storage(weights))
    stored, settings = storage(rows), (code, identity, number(empty))

    def reduce_part(start: int, stop: int) -> int:
        if isinstance(segments, SortedIds):
            offsets = np.empty(stop - start + 1, _INT64)
            find_offsets(start, segments.ids, offsets)
        else:
            offsets = segments[start : stop + 1]
        return kernel(0, stop - start, offsets, 1, *inputs, stored[start:stop], *settings)

    parts = min(part_count((entries + count) * (width + _OVERHEAD), _PARTS_PER_THREAD), count)
    if parts == 1:
        by_part = [reduce_part(0, count)]
    elif isinstance(segments, SortedIds):
        by_part = for_parts(reduce_part, segments.cuts(parts))
    else:
        by_part = for_parts(reduce_part, balanced_cuts(segments, parts))
    if left := functools.reduce(operator.or_, by_part):
        offsets = offsets_from_ids(*segments) if isinstance(segments, SortedIds) else segments
        _finish(left, inputs, offsets, mode, weights, rows)
    return result


def _finish(
    left: int,
    inputs: tuple[Any, ...],
    offsets: Array,
    mode: str,
    weights: Array | None,
    result: Array,
) -> None:
    """Reduce the long segments, and redo in float64 the narrow sums that are not finite."""
    how, lengths, wide = MODES[mode], np.diff(offsets), accumulator_dtype(result.dtype)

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
        long = np.flatnonzero(lengths > _PIECE)
        reduce(long, wide if may_underflow else compute_dtype(result.dtype))
        if how.fold is Fold.ADD and is_narrow(result.dtype):
            suspects = np.flatnonzero(lengths) if left & _NOT_FINITE else long
            reduce(suspects[~np.isfinite(result[suspects]).all(axis=1)], wide)


def _reduce_in_pieces(
    inputs: tuple[Any, ...], bounds: Array, mode: str, dtype: np.dtype[Any]
) -> Array:
    """Reduce each piece of these ranges to a row of `dtype`, then those rows in the widest one."""
    starts, stops = bounds.T
    counts = -((starts - stops) // _PIECE)
    firsts = offsets_from_counts(counts)
    begins = (starts - firsts[:-1] * _PIECE).repeat(counts) + np.arange(firsts[-1]) * _PIECE
    ends = np.minimum(begins + _PIECE, stops.repeat(counts))

    width = inputs[0].shape[1]
    partials = np.empty((len(begins), width), dtype)
    kernel, code, identity, _ = _plan(mode, dtype, width, _PIECE)
    for_ranges(
        kernel,
        len(partials),
        int((stops - starts).sum()) * (width + _OVERHEAD),
        *(np.stack([begins, ends], axis=1).ravel(), 2, *inputs, partials, code, identity, identity),
    )
    if len(partials) == len(bounds):
        return partials
    return reference.reduce_segments(partials, firsts, mode, dtype=accumulator_dtype(dtype))
