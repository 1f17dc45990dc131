"""Reductions over segments.

Segment `s` holds the entries from `offsets[s]` up to `offsets[s + 1]`. Nothing here checks its
arguments: offsets are sorted, and they and the indices are in range.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, compute_dtype
from opwright_kernels.primitives.numpy.grouping import (
    Sort,
    count_ids,
    group_by_distinct_id,
    group_by_id,
    ids_from_offsets,
    offsets_from_ids,
)
from opwright_kernels.primitives.numpy.keys import run_offsets, sort_keys
from opwright_runtime._core.devices import Array, array_module
from opwright_runtime._core.memory import require_room

__all__ = [
    "Mode",
    "blank_rows",
    "copy_into",
    "count_ids",
    "divide_in_place",
    "divide_rows",
    "divisors",
    "first_matches",
    "for_row_blocks",
    "group_by_distinct_id",
    "group_by_id",
    "ids_from_offsets",
    "offsets_from_ids",
    "per_row",
    "reduce_by_id",
    "reduce_segments",
    "reduce_sorted",
    "row_blocks",
    "softmax_segments",
]

Mode: TypeAlias = Literal["sum", "mean", "sqrtn", "prod", "max", "min"]

_UFUNCS = {"prod": "multiply", "max": "maximum", "min": "minimum"}
# Rows are gathered and widened this many elements at a time, which bounds the scratch space.
_BLOCK_ELEMENTS = 1 << 18


def reduce_segments(
    data: Array,
    offsets: Array,
    mode: Mode = "sum",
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
    """
    xp = array_module(data)
    result = blank_rows(data, len(offsets) - 1, empty, dtype)
    filled = xp.flatnonzero(offsets[1:] > offsets[:-1])
    if len(filled) and result.size:
        bounds = xp.concatenate([offsets[filled], offsets[-1:]])
        with np.errstate(all="ignore"):
            totals = _combine(data, bounds, _UFUNCS.get(mode, "add"), indices, weights)
            if mode in ("mean", "sqrtn"):
                totals = divide_rows(totals, divisors(bounds, mode, weights))
            result[filled] = totals.astype(result.dtype, copy=False)
    return result


def reduce_by_id(
    data: Array,
    ids: Array,
    num_segments: int,
    mode: Mode = "sum",
    *,
    indices: Array | None = None,
    weights: Array | None = None,
    empty: Any = 0,
    dtype: np.dtype[Any] | None = None,
    is_sorted: bool = False,
    sort: Sort = sort_keys,
    reduce_runs: Callable[..., Array] = reduce_segments,
    put: Callable[..., object] = operator.setitem,
) -> Array:
    """Like `reduce_segments`, with entry `i` in segment `ids[i]`, or in none if that is negative.

    Ids are below `num_segments`, unless `is_sorted` vouches that they are sorted; then the larger
    ones are dropped too. Only the result grows with `num_segments`. A backend may lend its own
    `sort`, `reduce_runs` and `put`.
    """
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
    data: Array, ids: Array, num_segments: int, mode: Mode, indices: Array | None, empty: Any
) -> Array:
    """The commonest use of `reduce_by_id`, which a backend may make cheap to call."""
    return reduce_by_id(data, ids, num_segments, mode, indices=indices, empty=empty, is_sorted=True)


def softmax_segments(values: Array, offsets: Array) -> Array:
    """Return the softmax of each segment along the first axis, for offsets that cover `values`.

    A segment that is all `-inf` gives zeros, and one that holds NaN or `inf` gives NaN.
    """
    xp = array_module(values)
    ids = ids_from_offsets(offsets)
    wide = values.astype(compute_dtype(values.dtype), copy=False)
    peaks = reduce_segments(wide, offsets, "max")
    with np.errstate(all="ignore"):
        powers = xp.exp(wide - xp.where(peaks == -np.inf, 0, peaks)[ids])
        totals = reduce_segments(powers, offsets)
        powers /= xp.where(totals == 0, 1, totals)[ids]
        result: Array = powers.astype(values.dtype, copy=False)
    return result


def first_matches(
    data: Array, ids: Array, wanted: Array, reduce: Callable[..., Array] = reduce_by_id
) -> Array:
    """Return the first row of each segment that holds `wanted[segment]` or NaN, column by column.

    Every segment that is not empty has one; the others give -1.
    """
    xp = array_module(data)
    rows = per_row(xp.arange(len(data), dtype=np.int64), data)
    with np.errstate(all="ignore"):
        matches = (data == wanted[ids]) | (data != data)
    return reduce(xp.where(matches, rows, len(data)), ids, len(wanted), "min", empty=-1)


def divisors(offsets: Array, mode: Mode, weights: Array | None) -> Array:
    """Return what `mean` or `sqrtn` divides each segment's sum by."""
    xp = array_module(offsets)
    if weights is None:
        sums: Array = xp.diff(offsets).astype(np.float64)
    else:
        factors, wide = weights if mode == "sqrtn" else None, accumulator_dtype(weights.dtype)
        sums = reduce_segments(weights, offsets, weights=factors, dtype=wide)
    return xp.sqrt(sums) if mode == "sqrtn" else sums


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
    """Reshape a vector so that it broadcasts along the first axis of `rows`."""
    return vector.reshape(len(vector), *[1] * (rows.ndim - 1))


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
    data: Array, bounds: Array, ufunc_name: str, indices: Array | None, weights: Array | None
) -> Array:
    """Reduce segments of which none is empty."""
    xp = array_module(data)
    ufunc = getattr(xp, ufunc_name)
    is_exact = ufunc_name in ("maximum", "minimum")
    wide = compute_dtype(data.dtype) if is_exact else accumulator_dtype(data.dtype)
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
