"""Kernels that take several passes over segments in any order, over a backend's primitives."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES
from opwright_kernels.primitives.numpy import keys, segments
from opwright_kernels.primitives.numpy.accumulators import (
    compute_dtype,
    double_precision,
    is_float,
    is_narrow,
)
from opwright_kernels.primitives.numpy.segments import blank_rows, per_row
from opwright_kernels.primitives.protocol import Primitives
from opwright_kernels.segment.reductions import integer_mean
from opwright_runtime import Array, array_module

# Called with some rows of the data, their ids, and the array to write what follows from them to.
_Derive = Callable[[Array, Array, Array], object]

# Derived rows are made a quarter or less at a time, so that wider ones do not outgrow the data.
_SLABS = 4
_MIN_SLAB_ELEMENTS = 1 << 18


def reduce(
    using: Primitives,
    data: Array,
    ids: Array,
    num_segments: Array | None,
    fill_value: Array | None,
    *,
    mode: str,
    axis: int,
    skip_nan: bool,
    ddof: int,
) -> Array:
    if MODES[mode].is_spread and not is_float(data.dtype):
        raise ValueError(f"mode {mode!r} needs data of a float dtype, not {data.dtype}")
    xp = array_module(data)
    rows = xp.moveaxis(data, axis, 0) if axis else data
    fill = 0 if fill_value is None else fill_value.item()
    count = _segment_count(ids, num_segments)
    with np.errstate(all="ignore"):
        skips = skip_nan and data.dtype.kind not in "iu" and bool(xp.isnan(data).any())
    if skips or MODES[mode].is_spread or (MODES[mode].divides and data.dtype.kind in "iu"):
        result = _where_present(
            lambda ids, count: _with_counts(using, rows, ids, count, mode, fill, skips, ddof),
            *(rows, ids, count, fill, data.dtype),
        )
    else:
        result = using.reduce_by_id(rows, ids, count, mode, empty=fill)
    return xp.ascontiguousarray(xp.moveaxis(result, 0, axis)) if axis else result


def softmax(using: Primitives, data: Array, ids: Array, num_segments: Array | None) -> Array:
    xp = array_module(data)
    if not data.size:
        return data.copy()
    count = int(ids.max()) + 1
    if count > len(ids):
        ids, count = keys.ranks(ids)
    result: Array
    if data.ndim == 1 and keys.is_sorted(ids):
        offsets = using.offsets_from_ids(ids, count)
        return using.softmax_segments(data, offsets)
    wide = compute_dtype(data.dtype)
    _, exponentiate = _shifted_exp(using, data, ids, count, wide)
    result = xp.empty(data.shape, data.dtype)
    fits = data.dtype == wide
    if fits:
        totals = using.reduce_by_id(_derive(using, exponentiate, data, ids, result), ids, count)
    else:
        totals = _sum_derived(using, exponentiate, data, ids, count, wide)
    # An `inf` has no share that is a number, and a segment of `-inf` has nothing to share.
    totals = xp.where(xp.isinf(totals), np.nan, xp.where(totals == 0, 1, totals))

    def normalise(rows: Array, ids: Array, out: Array) -> None:
        powers = out if fits else xp.empty(out.shape, totals.dtype)
        if not fits:
            exponentiate(rows, ids, powers)
        xp.divide(powers, totals.take(ids, axis=0), out=powers)
        if not fits:
            using.copy_into(out, powers)

    return _derive(using, normalise, data, ids, result)


def log_sum_exp(using: Primitives, data: Array, ids: Array, num_segments: Array | None) -> Array:
    xp = array_module(data)

    def compute_in(dtype: np.dtype[Any], ids: Array, count: int) -> Any:
        shifts, exponentiate = _shifted_exp(using, data, ids, count, dtype)
        totals = _sum_derived(using, exponentiate, data, ids, count, dtype)
        return xp.log(totals.astype(np.float64)) + shifts

    def compute(ids: Array, count: int) -> Any:
        result = compute_in(compute_dtype(data.dtype), ids, count)
        # Near zero the logarithm cancels the shift, which leaves only the last digits of the sum.
        if is_narrow(data.dtype) and (is_small := abs(result) < 1).any():
            result = xp.where(is_small, compute_in(np.dtype(np.float64), ids, count), result)
        return result

    count = _segment_count(ids, num_segments)
    return _where_present(compute, data, ids, count, -math.inf, data.dtype)


def arg_max(using: Primitives, data: Array, ids: Array, num_segments: Array | None) -> Array:
    return _first_extreme(using, data, ids, num_segments, "max")


def arg_min(using: Primitives, data: Array, ids: Array, num_segments: Array | None) -> Array:
    return _first_extreme(using, data, ids, num_segments, "min")


def _first_extreme(
    using: Primitives, data: Array, ids: Array, num_segments: Array | None, mode: str
) -> Array:
    def compute(ids: Array, count: int) -> Any:
        return using.first_matches(data, ids, using.reduce_by_id(data, ids, count, mode))

    count = _segment_count(ids, num_segments)
    return _where_present(compute, data, ids, count, -1, np.dtype(np.int64))


def _with_counts(
    using: Primitives,
    data: Array,
    ids: Array,
    count: int,
    mode: str,
    fill: Any,
    skips: bool,
    ddof: int,
) -> Any:
    """Reduce in a mode that needs to know how many values each result stands on."""
    xp, how = array_module(data), MODES[mode]
    if skips:
        counts = _sum_derived(using, _mark_numbers, data, ids, count, np.dtype(np.int64))
    else:
        counts = per_row(using.count_ids(ids, count), data)
    if not how.divides:
        result = using.reduce_by_id(_numbers(data, mode, skips), ids, count, mode)
    elif data.dtype.kind in "iu":
        result = integer_mean(using, data, ids, count)
    elif not how.is_spread:
        result = _sums(using, _numbers(data, mode, skips), ids, count)
        segments.divide_in_place(result, counts)
    else:
        squares = _squared_deviations(using, data, ids, count, counts, skips)
        result = xp.where(counts > ddof, squares / (counts - ddof), np.nan)
        result = xp.sqrt(result) if how.takes_root else result
    return xp.where(counts == 0, xp.asarray(fill, result.dtype), result)


def _numbers(data: Array, mode: str, skips: bool) -> Array:
    """The data, with something that the mode overlooks in place of each NaN that is skipped."""
    if not skips:
        return data
    xp, identity = array_module(data), MODES[mode].fold.identity(data.dtype)
    numbers: Array = xp.where(xp.isnan(data), xp.asarray(identity, data.dtype), data)
    return numbers


def _sums(using: Primitives, data: Array, ids: Array, count: int) -> Array:
    """Each segment's sum, in double precision if that of the data cannot hold them all."""
    xp = array_module(data)
    sums = using.reduce_by_id(data, ids, count, dtype=compute_dtype(data.dtype))
    if is_narrow(data.dtype) and not (is_finite := xp.isfinite(sums)).all():
        wide = using.reduce_by_id(data, ids, count, dtype=double_precision(data.dtype))
        sums = xp.where(is_finite, sums, wide)
    return sums


def _squared_deviations(
    using: Primitives, data: Array, ids: Array, count: int, counts: Array, skips: bool
) -> Any:
    """Each segment's sum of squared deviations from its mean, in float64."""
    xp, wide = array_module(data), double_precision(data.dtype)

    def reduce(mode: str) -> Array:
        return using.reduce_by_id(_numbers(data, mode, skips), ids, count, mode, dtype=wide)

    def around(centres: Array) -> tuple[Array, Array]:
        """The sum of squares around these, and how much of it comes from their being off."""

        def deviate(rows: Array, ids: Array, out: Array) -> None:
            xp.subtract(_widened(using, rows, out), centres.take(ids, axis=0), out=out)
            if skips:
                out[xp.isnan(rows)] = 0

        sums, squares = xp.zeros_like(centres), xp.zeros_like(centres)
        for deviations, slab_ids in _slabs(using, deviate, data, ids, count, wide):
            sums += using.reduce_by_id(deviations, slab_ids, count)
            _derive(using, _square, deviations, slab_ids, deviations)
            squares += using.reduce_by_id(deviations, slab_ids, count)
        return squares, xp.where(xp.isinf(squares), 0, sums * (sums / counts))

    means = reduce("sum") / counts
    squares, excess = around(means)
    if (xp.isinf(squares) | (4 * excess > squares)).any():
        # A mean's rounding rivals the spread. Between the extremes, equal values meet it exactly.
        squares, excess = around(xp.minimum(xp.maximum(means, reduce("min")), reduce("max")))
    return xp.maximum(squares - excess, 0)


def _square(rows: Array, ids: Array, out: Array) -> None:
    array_module(rows).square(rows, out=out)


def _shifted_exp(
    using: Primitives, data: Array, ids: Array, count: int, dtype: np.dtype[Any]
) -> tuple[Array, _Derive]:
    """Return each segment's peak where that is finite, and how to take `exp(data - peak)`."""
    xp = array_module(data)
    shifts = using.reduce_by_id(data, ids, count, "max", dtype=compute_dtype(data.dtype)).astype(
        dtype
    )
    shifts[~xp.isfinite(shifts)] = 0

    def exponentiate(rows: Array, ids: Array, out: Array) -> None:
        xp.subtract(_widened(using, rows, out), shifts.take(ids, axis=0), out=out)
        xp.exp(out, out=out)

    return shifts, exponentiate


def _widened(using: Primitives, rows: Array, space: Array) -> Array:
    """The rows in the dtype of `space`, which holds them if that is not their own."""
    if rows.dtype == space.dtype:
        return rows
    using.copy_into(space, rows)
    return space


def _derive(using: Primitives, derive: _Derive, data: Array, ids: Array, out: Array) -> Array:
    def run(block: slice) -> None:
        with np.errstate(all="ignore"):  # Each thread has a state of its own.
            derive(data[block], ids[block], out[block])

    using.for_row_blocks(run, data)
    return out


def _slabs(
    using: Primitives, derive: _Derive, data: Array, ids: Array, count: int, dtype: np.dtype[Any]
) -> Iterator[tuple[Array, Array]]:
    """Yield derived rows and their ids, a slab at a time, in one buffer."""
    most = max(_SLABS, 2 * dtype.itemsize // data.itemsize)
    slabs = max(1, min(most, len(ids) // count, data.size // _MIN_SLAB_ELEMENTS))
    step = -(-len(ids) // slabs)
    buffer = array_module(data).empty((step, *data.shape[1:]), dtype)
    for start in range(0, len(ids), step):
        rows, slab_ids = data[start : start + step], ids[start : start + step]
        yield _derive(using, derive, rows, slab_ids, buffer[: len(rows)]), slab_ids


def _sum_derived(
    using: Primitives,
    derive: _Derive,
    data: Array,
    ids: Array,
    count: int,
    dtype: np.dtype[Any],
) -> Any:
    slabs = _slabs(using, derive, data, ids, count, dtype)
    with np.errstate(all="ignore"):
        return sum(using.reduce_by_id(rows, slab_ids, count) for rows, slab_ids in slabs)


def _mark_numbers(rows: Array, ids: Array, out: Array) -> None:
    out[...] = rows == rows


def _segment_count(ids: Array, num_segments: Array | None) -> int:
    if num_segments is not None:
        return int(num_segments)
    return int(ids.max()) + 1 if len(ids) else 0


def _where_present(
    compute: Callable[[Array, int], Array],
    data: Array,
    ids: Array,
    count: int,
    empty: Any,
    dtype: np.dtype[Any],
) -> Array:
    """Return `compute(ids, count)` in `dtype`, without asking it for many empty segments."""
    xp = array_module(data)
    with np.errstate(all="ignore"):
        if data.size and count <= len(ids):
            return compute(ids, count).astype(dtype, copy=False)
        result = blank_rows(data, count, empty, dtype)
        if data.size:
            present, ranks = xp.unique(ids, return_inverse=True)
            result[present] = compute(ranks, len(present)).astype(dtype, copy=False)
    return result
