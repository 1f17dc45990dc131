"""Reductions over segments.

Segment `s` holds the entries from `offsets[s]` up to `offsets[s + 1]`. Unless a function says that
it checks them, offsets are sorted, and they and the indices are in range.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, compute_dtype
from opwright_kernels.primitives.numpy.grouping import (
    Sort,
    ids_from_offsets,
)
from opwright_kernels.primitives.numpy.keys import run_offsets, sort_keys
from opwright_kernels.primitives.numpy.tables import check_ids, refuse_ids
from opwright_runtime import Array, ValueChecks, array_module, require_room

# Rows are gathered and widened this many elements at a time, which bounds the scratch space.
_BLOCK_ELEMENTS = 1 << 18
_CHECKS = ValueChecks()


def reduce_segments(
    data: Array,
    offsets: Array,
    mode: str = "sum",
    *,
    indices: Array | None = None,
    weights: Array | None = None,
    empty: Any = 0,
    dtype: np.dtype[Any] | None = None,
) -> Array:
    """Reduce each segment to one row, which is `empty` if the segment is.

    Entry `i` is `weights[i] * data[indices[i]]`. Weights have the data's dtype or its compute
    dtype, and serve the modes that add. `mean` divides by their sum and `sqrtn` by the root of the
    sum of their squares, giving zeros if that is zero; both are for floats and complex numbers.
    The result has the data's dtype, unless `dtype` is another float dtype or a wider integer one.

    Weights may have further axes, which are the first axes of a row. Each head, which is one
    position along those, is then reduced with weights of its own.
    """
    if weights is not None and weights.ndim > 1:
        return reduce_by_heads(reduce_segments, data, offsets, mode, indices, weights, empty, dtype)
    xp = array_module(data)
    result = blank_rows(data, len(offsets) - 1, empty, dtype)
    filled = xp.flatnonzero(offsets[1:] > offsets[:-1])
    if len(filled) and result.size:
        bounds = xp.concatenate([offsets[filled], offsets[-1:]])
        with np.errstate(all="ignore"):
            totals = _combine(data, bounds, MODES[mode].fold, indices, weights)
            if MODES[mode].divides:
                totals = divide_rows(totals, divisors(bounds, mode, weights))
            result[filled] = totals.astype(result.dtype, copy=False)
    return result


def reduce_by_heads(
    reduce: Callable[..., Array],
    data: Array,
    offsets: Array,
    mode: str,
    indices: Array | None,
    weights: Array,
    empty: Any,
    dtype: np.dtype[Any] | None,
) -> Array:
    """Do `reduce_segments` with one weight an entry, by making a row of each head of a row.

    Head 0 has all its segments first, then head 1, and so on. Between two heads lies one more
    segment, of the entries that the offsets leave out.
    """
    xp, entries, count = array_module(data), len(weights), len(offsets) - 1
    heads, rest = math.prod(weights.shape[1:]), data.shape[weights.ndim :]
    if not (heads and count):
        return blank_rows(data, count, empty, dtype)
    if indices is not None and not data.flags.c_contiguous and entries < len(data):
        data, indices = data[indices], None  # Reshaping would copy the whole table.
    rows = xp.arange(entries, dtype=np.int64) if indices is None else indices.astype(np.int64)
    numbers = xp.arange(heads, dtype=np.int64)[:, None]
    totals = reduce(
        data.reshape(len(data) * heads, *rest),
        (offsets + numbers * entries).ravel(),
        mode,
        indices=(rows * heads + numbers).ravel(),
        weights=weights.reshape(entries, heads).T.ravel(),
        empty=empty,
        dtype=dtype,
    )
    places = xp.arange(count)[:, None] + numbers.T * (count + 1)
    result: Array = totals[places].reshape(count, *data.shape[1:])
    return result


def reduce_by_id(
    data: Array,
    ids: Array,
    num_segments: int,
    mode: str = "sum",
    *,
    indices: Array | None = None,
    weights: Array | None = None,
    empty: Any = 0,
    dtype: np.dtype[Any] | None = None,
    is_sorted: bool = False,
) -> Array:
    """Like `reduce_segments`, with entry `i` in segment `ids[i]`, or in none if that is negative.

    An id of `num_segments` or more raises, as in `check_ids`, unless `is_sorted` vouches that they
    are sorted; then it is dropped too. Only the result grows with `num_segments`.
    """
    if not is_sorted:
        check_ids(_CHECKS, ids, num_segments)
    job = (data, ids, num_segments, mode, indices, weights, empty, dtype, is_sorted)
    return reduce_present(sort_keys, reduce_segments, operator.setitem, *job)


def reduce_present(
    sort: Sort,
    reduce_runs: Callable[..., Array],
    put: Callable[..., object],
    data: Array,
    ids: Array,
    num_segments: int,
    mode: str,
    indices: Array | None,
    weights: Array | None,
    empty: Any,
    dtype: np.dtype[Any] | None,
    is_sorted: bool,
) -> Array:
    """Do `reduce_by_id` in three steps that a backend supplies, visiting no empty segment."""
    xp = array_module(data)
    result = blank_rows(data, num_segments, empty, dtype)
    if not (result.size and len(ids)):
        return result
    if not is_sorted:
        ids, order = sort(ids)
        indices = order if indices is None else indices[order]
        weights = None if weights is None else weights[order]
    offsets = run_offsets(ids)
    distinct = ids[offsets[:-1]]
    first, last = xp.searchsorted(distinct, xp.asarray([0, num_segments])).tolist()
    rows = reduce_runs(
        data, offsets[first : last + 1], mode, indices=indices, weights=weights, dtype=dtype
    )
    put(result, distinct[first:last], rows)
    return result


def reduce_sorted(
    data: Array, ids: Array, num_segments: int, mode: str, indices: Array | None, empty: Any
) -> Array:
    """Do `reduce_by_id` if `check_sorted` passes. A backend may do both in one pass."""
    check_sorted(_CHECKS, ids, num_segments, indices, len(data))
    return reduce_by_id(data, ids, num_segments, mode, indices=indices, empty=empty, is_sorted=True)


def reduce_bags(
    data: Array, offsets: Array, mode: str, indices: Array, weights: Array | None
) -> Array:
    """Likewise, do `reduce_segments` if `check_bags` passes."""
    check_bags(_CHECKS, offsets, indices, len(data))
    return reduce_segments(data, offsets, mode, indices=indices, weights=weights)


def check_sorted(
    checks: ValueChecks, ids: Array, num_segments: int, indices: Array | None, rows: int
) -> None:
    """Raise unless the ids are sorted, and all is in range. On a GPU, the runtime has tested it."""
    if isinstance(ids, np.ndarray) and ids.size:
        if not (ids[0] >= 0 and ids.item(-1) < num_segments and checks.ordered(ids, False)):
            refuse_ids()
        if indices is not None and not checks.within(indices, 0, rows - 1):
            refuse_ids()


def check_bags(checks: ValueChecks, offsets: Array, indices: Array, rows: int) -> None:
    """Likewise, raise unless the offsets cover the indices, and those are in range."""
    if isinstance(offsets, np.ndarray):
        covers = offsets[0] == 0 and offsets.item(-1) == len(indices)
        if not (covers and checks.ordered(offsets, False)):
            refuse_ids()
        if indices.size and not checks.within(indices, 0, rows - 1):
            refuse_ids()


def softmax_segments(values: Array, offsets: Array) -> Array:
    """Return the softmax of each segment along the first axis, for offsets that cover `values`.

    A segment that is all `-inf` gives zeros, and one that holds NaN or `inf` gives NaN.
    """
    xp = array_module(values)
    ids = ids_from_offsets(offsets)
    wide = values.astype(accumulator_dtype(values.dtype), copy=False)
    peaks = reduce_segments(wide, offsets, "max")
    with np.errstate(all="ignore"):
        powers = xp.exp(wide - xp.where(peaks == -np.inf, 0, peaks)[ids])
        totals = reduce_segments(powers, offsets)
        powers /= xp.where(totals == 0, 1, totals)[ids]
        result: Array = powers.astype(values.dtype, copy=False)
    return result


def divisors(offsets: Array, mode: str, weights: Array | None) -> Array:
    """Return what `mean` or `sqrtn` divides each segment's sum by."""
    xp = array_module(offsets)
    if weights is None:
        sums: Array = xp.diff(offsets).astype(np.float64)
    else:
        factors = weights if MODES[mode].takes_root else None
        wide = accumulator_dtype(weights.dtype)
        sums = reduce_segments(weights, offsets, weights=factors, dtype=wide)
    result: Array = MODES[mode].divisor(xp, sums)
    return result


def divide_rows(rows: Array, by: Array) -> Array:
    """Divide each row by its own number, in place. Where that is zero, so is the row."""
    divide_in_place(rows, per_row(by, rows))
    rows[by == 0] = 0
    return rows


def divide_in_place(values: Array, by: Array) -> None:
    """`values /= by`, where a real divisor never lets one infinite part make the other NaN."""
    is_split = values.dtype.kind == "c" and by.dtype.kind != "c"
    with np.errstate(all="ignore"):
        for part in (values.real, values.imag) if is_split else (values,):
            part /= by


def per_row(vector: Array, rows: Array) -> Array:
    """Reshape a vector, or a table of heads, so that it lies along the first axes of `rows`."""
    return vector.reshape(vector.shape + (1,) * (rows.ndim - vector.ndim))


def copy_into(target: Array, source: Array) -> None:
    """`target[...] = source`, for a source that is a scalar or has the target's shape."""
    with np.errstate(all="ignore"):
        target[...] = source


def for_row_blocks(function: Callable[[slice], object], rows: Array) -> None:
    """Call `function` on slices that cover `rows`, in any order, each small enough for a cache."""
    for block in row_blocks(rows):
        function(block)


def row_blocks(rows: Array) -> list[slice]:
    step = max(1, _BLOCK_ELEMENTS // max(math.prod(rows.shape[1:]), 1))
    return [slice(start, start + step) for start in range(0, len(rows), step)]


def blank_rows(data: Array, count: int, value: Any, dtype: np.dtype[Any] | None) -> Array:
    """Return `count` rows like the data's. Zeros cost nothing until they are touched."""
    shape, dtype = (count, *data.shape[1:]), dtype or data.dtype
    require_room("the result", shape, dtype.itemsize)
    blank: Array = array_module(data).zeros(shape, dtype)
    if not (isinstance(value, int) and value == 0):
        blank[...] = value
    return blank


def _combine(
    data: Array, bounds: Array, fold: Fold, indices: Array | None, weights: Array | None
) -> Array:
    """Reduce segments of which none is empty."""
    xp = array_module(data)
    ufunc = getattr(xp, fold.value)
    wide = compute_dtype(data.dtype) if fold.selects else accumulator_dtype(data.dtype)
    totals: Array = xp.empty((len(bounds) - 1, *data.shape[1:]), wide)
    end, step = int(bounds[-1]), max(1, _BLOCK_ELEMENTS // math.prod(data.shape[1:]))
    for start in range(int(bounds[0]), end, step):
        block = slice(start, min(start + step, end))
        rows = (data[block] if indices is None else data[indices[block]]).astype(wide, copy=False)
        if weights is not None:
            rows = rows * per_row(weights[block].astype(wide), rows)
        ends = xp.asarray([start, block.stop - 1], bounds.dtype)
        first, last = (xp.searchsorted(bounds, ends, side="right") - 1).tolist()
        partial = _reduce_at(ufunc, rows, xp.maximum(bounds[first : last + 1] - start, 0))
        if bounds[first] < start:  # The first segment began in an earlier block.
            partial[0] = ufunc(totals[first], partial[0])
        totals[first : last + 1] = partial
    return totals


def _reduce_at(ufunc: Any, rows: Array, starts: Array) -> Array:
    reduced: Array = ufunc.reduceat(rows, starts, axis=0)
    return reduced
