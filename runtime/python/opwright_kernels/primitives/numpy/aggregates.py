"""The reductions of a group-by, made of a backend's other primitives."""

from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold, Term
from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    double_precision,
    is_float,
)
from opwright_kernels.primitives.numpy.segments import blank_rows, divide_in_place, per_row
from opwright_kernels.primitives.numpy.slabs import derive_into, slabs_of, sum_derived, widened
from opwright_kernels.primitives.numpy.tables import (
    Query,
    as_rows,
    as_table,
    check_ids,
    has_nan,
    where_present,
    with_spare_segment,
)
from opwright_kernels.primitives.protocol import Primitives, VectorAggregator
from opwright_runtime import Array, array_module

_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)


def aggregate(
    using: Primitives, table: Array, ids: Array, num_segments: int, query: Query
) -> Array:
    """Reduce a table along its middle axis, which then has a place for each segment.

    Slice `i` is in segment `ids[i]`, or in none if that is negative. Too large an id raises.
    A mean of integers is exact before it is rounded: towards zero, if `query.dtype` is an integer.
    """
    if query.is_plain(table.dtype):
        rows = using.reduce_by_id(as_rows(table), ids, num_segments, query.mode, empty=query.empty)
        return as_table(rows, table)
    check_ids(using.checks, ids, num_segments)

    def compute(ids: Array, count: int) -> Array:
        xp, rows = array_module(table), as_rows(table)
        ids, with_spare = with_spare_segment(ids, count)
        skips = query.skip_nan and has_nan(table)
        if skips:
            counts = sum_derived(using, _mark_numbers, rows, ids, with_spare, _INT64)
        else:
            counts = per_row(using.count_ids(ids, with_spare), rows)
        values = _reduced(using, rows, ids, counts, query._replace(skip_nan=skips))
        empty = xp.asarray(query.empty, query.dtype)
        return as_table(xp.where(counts == 0, empty, values.astype(query.dtype))[:count], table)

    return where_present(compute, table, ids, num_segments, query.empty, query.dtype)


def vector_aggregator(using: Primitives, dtype: np.dtype[Any], query: Query) -> VectorAggregator:
    """Return `aggregate` for vectors of this dtype. A backend may prepare it for many calls."""

    def aggregate_vector(values: Array, ids: Array, num_segments: int) -> Array:
        return using.aggregate(values[None, :, None], ids, num_segments, query).ravel()

    return aggregate_vector


def extremes_by_id(
    using: Primitives, data: Array, ids: Array, num_segments: int, mode: str
) -> tuple[Array, Array]:
    """Return each segment's "max" or "min" of real data, and the first row that holds it.

    A NaN never wins, nor does the infinity that every number beats. Where nothing has won, the
    value is 0 and the row is `len(data)`. An id that is negative or too large raises.
    """
    check_ids(using.checks, ids, num_segments, least=0)
    xp, loser = array_module(data), MODES[mode].fold.identity(data.dtype)
    with np.errstate(all="ignore"):
        numbers = _numbers(data, mode, is_float(data.dtype)).astype(data.dtype, copy=False)
        extremes = using.reduce_by_id(numbers, ids, num_segments, mode)
        wins = data == extremes[ids]
        if is_float(data.dtype):
            wins &= data != loser
    rows = xp.where(wins, per_row(xp.arange(len(data), dtype=np.int64), data), len(data))
    positions = using.reduce_by_id(rows, ids, num_segments, "min", empty=len(data))
    extremes[positions == len(data)] = 0
    return extremes, positions


def through_softmax(
    using: Primitives, weights: Array, grad: Array, ids: Array, num_segments: int
) -> Array:
    """Return `weights * (grad - means[ids])` for two matrices, and zeros where an id is negative.

    `means` are those of `grad` in each segment and column, by the weights. Those would add up to
    one, but for their rounding, which would leave a weight near one no gradient of its own.
    """
    xp, dtype = array_module(weights), weights.dtype
    with np.errstate(all="ignore"):
        weights, grad = weights.astype(np.float64), grad.astype(np.float64)
        sums = using.reduce_by_id(weights * grad, ids, num_segments + 1)
        totals = using.reduce_by_id(weights, ids, num_segments + 1)
        means = xp.where(totals == 0, 0, sums / totals)
        slopes = weights * (grad - means[xp.maximum(ids, 0)])
        result: Array = xp.where(ids[:, None] < 0, 0, slopes).astype(dtype)
    return result


def _reduced(using: Primitives, rows: Array, ids: Array, counts: Array, query: Query) -> Any:
    """The results for the segments that have values, given how many each has."""
    xp, how, count, skips = array_module(rows), MODES[query.mode], len(counts), query.skip_nan
    fold = {Fold.ADD: "sum", Fold.MULTIPLY: "prod", Fold.MAXIMUM: "max", Fold.MINIMUM: "min"}[
        how.fold
    ]
    if how.term is Term.ONE:
        return counts + xp.zeros((count, *rows.shape[1:]), _INT64)
    if how.term is Term.TRUTH:
        truths = (rows != 0) & (rows == rows) if skips and fold == "max" else rows != 0
        return using.reduce_by_id(truths.view(np.uint8), ids, count, fold)
    if how.term is Term.POSITION:
        return _at_end(using, rows, ids, count, fold, skips)
    if how.is_spread:
        squares = _spread(using, rows, ids, counts, skips)
        variances = xp.where(counts > query.ddof, squares / (counts - query.ddof), np.nan)
        return xp.sqrt(variances) if how.takes_root else variances
    if how.divides and rows.dtype.kind in "iu":
        if query.dtype.kind in "iu":
            return integer_mean(using, rows, ids, count)
        return _rounded_sums(using, rows, ids, count) / counts
    numbers = _numbers(rows, fold, skips)
    if how.locates:
        extremes = using.reduce_by_id(numbers, ids, count, fold)
        matches = rows == extremes[ids]
        return _end_among(using, matches if skips else matches | (rows != rows), ids, count, "min")
    if how.fold.selects:
        return using.reduce_by_id(numbers, ids, count, fold)
    totals = using.reduce_by_id(numbers, ids, count, fold, dtype=accumulator_dtype(rows.dtype))
    if how.divides:
        divide_in_place(totals, counts)
    return totals


def _numbers(rows: Array, mode: str, skips: bool) -> Array:
    """The rows, with something that the mode overlooks in place of each NaN that is skipped."""
    if not skips:
        return rows
    xp, identity = array_module(rows), MODES[mode].fold.identity(rows.dtype)
    numbers: Array = xp.where(xp.isnan(rows), xp.asarray(identity, rows.dtype), rows)
    return numbers


def _mark_numbers(rows: Array, ids: Array, out: Array) -> None:
    out[...] = rows == rows


def _end_among(using: Primitives, flags: Array, ids: Array, count: int, fold: str) -> Array:
    """The first or last flagged row of each segment and column. If none is, any row at all."""
    xp = array_module(flags)
    positions = per_row(xp.arange(len(flags), dtype=np.int64), flags)
    loser = len(flags) - 1 if fold == "min" else 0
    return using.reduce_by_id(xp.where(flags, positions, loser), ids, count, fold)


def _at_end(using: Primitives, rows: Array, ids: Array, count: int, fold: str, skips: bool) -> Any:
    xp = array_module(rows)
    if not skips:
        return rows[using.reduce_by_id(xp.arange(len(rows), dtype=np.int64), ids, count, fold)]
    ends = _end_among(using, rows == rows, ids, count, fold)
    return rows[ends] if rows.ndim == 1 else rows[ends, xp.arange(rows.shape[1])]


def _spread(using: Primitives, rows: Array, ids: Array, counts: Array, skips: bool) -> Any:
    xp = array_module(rows)
    if rows.dtype.kind == "c":
        is_nan = xp.isnan(rows)
        parts = (xp.where(is_nan, np.nan, part) for part in (rows.real, rows.imag))
        return sum(_spread(using, part, ids, counts, skips) for part in parts)
    if not is_float(rows.dtype):
        # Large integers lose their last digits as floats, but their distances do not.
        least = using.reduce_by_id(rows, ids, len(counts), "min")
        rows = (rows - least[ids]).view(f"u{rows.itemsize}").astype(_FLOAT64)
    return _squared_deviations(using, rows, ids, len(counts), counts, skips)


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
            xp.subtract(widened(using, rows, out), centres.take(ids, axis=0), out=out)
            if skips:
                out[xp.isnan(rows)] = 0

        sums, squares = xp.zeros_like(centres), xp.zeros_like(centres)
        for deviations, slab_ids in slabs_of(using, deviate, data, ids, count, wide):
            sums += using.reduce_by_id(deviations, slab_ids, count)
            derive_into(using, _square, deviations, slab_ids, deviations)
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


def _rounded_sums(using: Primitives, rows: Array, ids: Array, count: int) -> Any:
    """The float64 nearest to each exact sum of integers, which may need 96 bits."""
    if rows.itemsize < 8:
        totals = using.reduce_by_id(rows, ids, count, dtype=accumulator_dtype(rows.dtype))
        return totals.astype(_FLOAT64)
    high, low = _sums_in_digits(using, rows, ids, count)
    return high.astype(_FLOAT64) * 2.0**32 + low.astype(_FLOAT64)


def _sums_in_digits(using: Primitives, rows: Array, ids: Array, count: int) -> tuple[Any, Any]:
    """The exact sums of 64-bit integers: their last 32 bits come second."""
    high = using.reduce_by_id(rows >> 32, ids, count)
    low = (using.reduce_by_id(rows, ids, count) - (high << 32)).view(np.uint64)
    return high + (low >> 32).view(high.dtype), low & 0xFFFFFFFF


def integer_mean(using: Primitives, data: Array, ids: Array, num_segments: int) -> Array:
    """Return each segment's exact mean, rounded towards zero; 0 where it is empty."""
    xp = array_module(data)
    result = blank_rows(data, num_segments, 0, data.dtype)
    if not (result.size and len(ids)):
        return result
    if num_segments > 2 * len(ids):
        present, ids = xp.unique(ids, return_inverse=True)
        result[present] = integer_mean(using, data, ids, len(present))
        return result

    counts = per_row(xp.maximum(using.count_ids(ids, num_segments), 1), data)
    counts = counts.astype(accumulator_dtype(data.dtype))
    if data.itemsize < 8:
        sums = using.reduce_by_id(data, ids, num_segments, dtype=counts.dtype)
        quotients, remainders = xp.divmod(sums, counts)
    else:
        # The sum may need 96 bits, so this is a long division with two digits of 32 bits.
        high, low = _sums_in_digits(using, data, ids, num_segments)
        upper, carried = xp.divmod(high, counts)
        rest = (carried.view(np.uint64) << 32) | low
        lower, remainders = xp.divmod(rest, counts.view(np.uint64))
        quotients = (upper << 32) + lower.view(upper.dtype)
    result[...] = quotients + ((quotients < 0) & (remainders != 0))
    return result
