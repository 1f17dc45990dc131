"""Reduces segments one at a time, with the running total of a row in registers."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numba.copying import copy_into, on_cache_lines
from opwright_kernels.primitives.numba.elements import storage, widen
from opwright_kernels.primitives.numba.grouping import offsets_from_ids
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.reductions.bounds import (
    PAIRS,
    PIECE,
    SORTED_IDS,
    check_ends,
    cut,
    entry_count,
    extent,
)
from opwright_kernels.primitives.numba.reductions.folds import (
    MEAN,
    SUM,
    RowFold,
    combine,
    divisor_of,
    row_fold,
)
from opwright_kernels.primitives.numba.reductions.status import (
    INVALID,
    LEFT_OUT,
    NOT_FINITE,
    OK,
    TOO_LONG,
)
from opwright_kernels.primitives.numba.reductions.vector_sums import sum_vector
from opwright_kernels.primitives.numba.rows import (
    BLOCK,
    CACHED_BYTES,
    as_matrix,
    is_outside,
    row_of,
)
from opwright_kernels.primitives.numba.team import share, this_call
from opwright_kernels.primitives.numba.threads import MIN_WORK_PER_PART, in_team
from opwright_kernels.primitives.numba.tiles import (
    add,
    add_scaled,
    divide,
    is_single,
    lanes_for,
    load_tile,
    may_have_overflowed,
    new_tile,
    prefetch_tile,
    store_tile,
)
from opwright_kernels.primitives.numpy import segments as reference
from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    compute_dtype,
    is_narrow,
)
from opwright_kernels.primitives.numpy.entries import offsets_from_counts
from opwright_kernels.primitives.numpy.tables import refuse_ids
from opwright_runtime import Array

# What an entry and a segment cost apart from their columns, in elements.
_OVERHEAD = 8
# Fewer elements go a column at a time, so that toy inputs compile one form for all widths.
TOY_ELEMENTS = BLOCK
# How many bytes, and at most how many rows, are asked for ahead: from the shared cache, and from
# memory. Any further, they would push each other out of the first cache.
_NEAR, _FAR, _FEWEST_ROWS_AHEAD = (12 << 10, 24), (20 << 10, 96), 4
_SHORT_ROW_BYTES, _SHARED_CACHE_BYTES = 256, 16 << 20
# A table whose rows are each read this often is worth copying to where they begin on a cache line.
_READS_TO_ALIGN = 32
# Weights that add up to less could restore terms that underflowed. More is no float32.
_LEAST_DIVISOR, _GREATEST_DIVISOR = 2.0**-24, 2.0**127


@inline
def _rows_ahead(size: int, rows: int, entries: int) -> int:
    """For so many entries in a table of so many rows, each of `size` bytes."""
    if size < _SHORT_ROW_BYTES and rows * size <= CACHED_BYTES:
        return 0
    span, most = _NEAR if min(rows, entries) * size <= _SHARED_CACHE_BYTES else _FAR
    return max(min(span // size, most), _FEWEST_ROWS_AHEAD)


@functools.cache
def _kernel(lanes: int, adds: bool, one_tile: bool, has_heads: bool) -> Callable[..., int]:
    """Compile for tiles of `lanes` columns. A head is a run of columns that has its own weights."""

    @inline
    def fold_rows(
        nothing: Any,
        code: int,
        data: Array,
        indices: Array | None,
        weights: Array | None,
        run: tuple[int, int],
        columns: tuple[int, int, int],
        lookahead: int,
    ) -> tuple[Any, bool]:
        """Fold one tile of a run of entries. Also tell whether their indices are in range."""
        (i, end), (head, column, span), total = run, columns, nothing
        while i < end:
            partial, block_end = nothing, min(i + BLOCK, end)
            reach = min(lookahead, entry_count(data, indices) - block_end)
            while i < block_end:
                if lanes > 1 and lookahead:
                    prefetch_tile(nothing, data, row_of(indices, i + reach), column, span)
                source = row_of(indices, i)
                if indices is not None and is_outside(source, len(data)):
                    return total, False
                row = load_tile(nothing, data, source, column, span)
                if not adds:
                    total = combine(code, total, row)
                elif weights is None:
                    partial = add(partial, row)
                else:
                    partial = add_scaled(partial, row, _weight(weights, i, head))
                i += 1
            if adds:
                total = add(total, partial)
        return total, True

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
        entries, heads = entry_count(data, indices), _head_count(weights) if has_heads else 1
        width = data.shape[1] // heads
        lookahead = _rows_ahead(data.shape[1] * data.itemsize, len(data), entries)
        nothing, blank = new_tile(result, lanes, identity), new_tile(result, lanes, empty)
        start, first = cut(bounds, step, len(result), part, parts)
        stop, last = cut(bounds, step, len(result), part + 1, parts)
        status, end = OK, first
        for segment in range(start, stop):
            begin, end = extent(bounds, step, segment, end)
            if not 0 <= begin <= end <= entries:
                return INVALID
            if end - begin > PIECE:
                status |= TOO_LONG
                continue
            for head in range(heads):
                weight = (
                    1.0 if code == SUM else _total_weight(code, nothing, weights, head, begin, end)
                )
                for tile in range(1 if one_tile else (width + lanes - 1) // lanes):
                    column = 0 if one_tile else min(tile * lanes, width - lanes // 2)
                    span = width if one_tile else min(lanes, width - column)
                    column += head * width
                    run, columns = (begin, end), (head, column, span)
                    total, is_valid = fold_rows(
                        nothing, code, data, indices, weights, run, columns, lookahead
                    )
                    if not is_valid:
                        return INVALID
                    if begin == end:
                        total = blank
                    elif adds:
                        if code != SUM:
                            total = divide(total, divisor_of(code, weight))
                        if may_have_overflowed(total):
                            status |= NOT_FINITE
                    store_tile(total, result, segment, column, span)
        return status | check_ends(step, part, parts, first, end, last, entries)

    return gather


@inline
def _total_weight(
    code: int, like: Any, weights: Array | None, head: int, begin: int, end: int
) -> float:
    """What `divisor_of` takes. Where float32 tiles cannot be trusted, NaN has the row redone."""
    if weights is None:
        return float(end - begin)
    total = 0.0
    for i in range(begin, end):
        weight: Any = np.float64(_weight(weights, i, head))
        total += weight if code == MEAN else weight * weight
    is_safe = total == 0 or _LEAST_DIVISOR < abs(total) < _GREATEST_DIVISOR
    return total if is_safe or not is_single(like) else math.nan


@inline
def _head_count(weights: Array | None) -> int:
    return 1 if weights is None else weights.shape[-1]


@inline
def _weight(weights: Array, entry: int, head: int) -> Any:
    if weights.ndim == 1:
        return widen(weights[np.uintp(entry)])
    return widen(weights[np.uintp(entry), np.uintp(head)])


def _kernel_for(
    fold: RowFold, width: int, weights: Array | None, is_toy: bool
) -> Callable[..., int]:
    has_heads = weights is not None and weights.ndim > 1
    if weights is not None and has_heads:
        width //= weights.shape[1]
    elif width == 1 and fold.adds and fold.is_float and (fold.code == SUM or weights is None):
        return sum_vector
    if is_toy:
        return _kernel(1, fold.adds, False, has_heads)
    lanes = lanes_for(width, fold.most_lanes)
    if fold.adds and width > lanes:
        lanes *= 2  # A sum needs no spare registers, and memory gives a row faster in fewer pieces.
    return _kernel(lanes, fold.adds, width <= lanes, has_heads)


def gather_reduce(
    fold: RowFold,
    data: Array,
    bounds: Array,
    step: int,
    count: int,
    indices: Array | None,
    weights: Array | None,
    empty: Any,
    covers: bool = False,
) -> Array:
    """Reduce `count` segments. `bounds.py` says what `bounds` and `step` are.

    Raise `ValueError` for bad bounds or indices, and with `covers`, for an entry in no segment.
    Nothing is tested if the result has no elements.
    """
    if fold.needs_float64:
        job = (data, bounds, step, count, indices, weights, empty, covers)
        return _rounded(gather_reduce(_fold_in(fold.mode, fold.wide), *job), fold.dtype)
    if data.ndim == 2 and data.flags.c_contiguous:
        table_rows, width = data.shape
        rows = result = np.empty((count, width), fold.dtype)
    else:
        result = np.empty((count, *data.shape[1:]), fold.dtype)
        data, indices = as_matrix(data, indices)
        table_rows, width = data.shape
        rows = result.reshape(count, width)
    if not (count and width):
        return result

    entries = table_rows if indices is None else len(indices)
    if entries * width > MIN_WORK_PER_PART and 0 < _READS_TO_ALIGN * table_rows < entries:
        data = on_cache_lines(data)
    factors, stored = weights, rows
    if weights is not None:
        if weights.ndim > 2:
            weights = weights.reshape(len(weights), math.prod(weights.shape[1:]))
        factors = storage(weights)
    if data.itemsize == 2 or rows.itemsize == 2:
        data, stored = storage(data), storage(rows)
    is_toy = entries * width < TOY_ELEMENTS and table_rows * width < TOY_ELEMENTS
    kernel = _kernel_for(fold, width, weights, is_toy)
    bounds = np.ascontiguousarray(bounds)
    team, part, parts = in_team((entries + count) * (width + _OVERHEAD))
    status = kernel(
        team,
        part,
        parts,
        bounds,
        step,
        data,
        indices,
        factors,
        stored,
        fold.code,
        fold.identity,
        fold.number(empty),
    )
    if status:
        if status & INVALID or (covers and status & LEFT_OUT):
            refuse_ids()
        if status & (TOO_LONG | NOT_FINITE):
            offsets = offsets_from_ids(bounds, count) if step == SORTED_IDS else bounds
            _finish(status, (data, indices, factors), offsets, fold.mode, weights, rows)
    return result


def _fold_in(mode: str, dtype: np.dtype[Any]) -> RowFold:
    fold = row_fold(mode, dtype)
    assert fold is not None
    return fold


def _rounded(wide: Array, dtype: np.dtype[Any]) -> Array:
    result = np.empty(wide.shape, dtype)
    copy_into(result, wide)
    return result


def _finish(
    status: int,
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
                reference.divide_rows(totals.reshape(*divisors.shape, -1), divisors)
            result[segments] = totals.astype(result.dtype)

    with np.errstate(all="ignore"):
        may_underflow = how.divides and weights is not None
        # Every long segment holds one of these entries.
        probes = np.arange(offsets[0], offsets[-1], PIECE, dtype=offsets.dtype)
        probed = np.unique(offsets.searchsorted(probes, "right") - 1)
        long = probed[offsets[probed + 1] - offsets[probed] > PIECE]
        reduce(long, wide if may_underflow else compute_dtype(result.dtype))
        if how.fold is Fold.ADD and is_narrow(result.dtype):
            suspects = np.flatnonzero(np.diff(offsets)) if status & NOT_FINITE else long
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
    fold = _fold_in(mode, dtype)
    kernel = _kernel_for(fold, width, inputs[2], is_toy=False)
    pairs, work = np.stack([begins, ends], axis=1).ravel(), int((stops - starts).sum()) * width
    constants = (fold.code, fold.identity, fold.identity)
    if kernel(*in_team(work), pairs, PAIRS, *inputs, partials, *constants) & INVALID:
        refuse_ids()
    if len(partials) == len(bounds):
        return partials
    return reference.reduce_segments(partials, firsts, mode, dtype=accumulator_dtype(dtype))
