"""The kernels that sum exponentials in each segment: softmax, its logarithm, and log-sum-exp."""

import math
from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy import keys
from opwright_kernels.primitives.numpy.accumulators import compute_dtype, is_narrow
from opwright_kernels.primitives.numpy.slabs import Derive, derive_into, sum_derived, widened
from opwright_kernels.primitives.numpy.tables import (
    Query,
    as_rows,
    as_table,
    check_ids,
    compacted,
    where_present,
    with_spare_segment,
)
from opwright_kernels.primitives.protocol import Primitives
from opwright_kernels.segment.groups import Groups, Kernels
from opwright_runtime import Array, array_module

_FLOAT64 = np.dtype(np.float64)


class _Scores:
    """Rows less their segment's peak, and `-inf` in place of whatever is left out."""

    def __init__(
        self, using: Primitives, table: Array, ids: Array, count: int, skip_nan: bool
    ) -> None:
        self._using, self._skip_nan, self.rows = using, skip_nan, as_rows(table)
        self.ids, self.count = with_spare_segment(ids, count)
        self._spare = count if self.count > count else None
        query = Query("max", compute_dtype(table.dtype), 0, skip_nan)
        as_one = self.rows.reshape(1, len(ids), -1)
        peaks = using.aggregate(as_one, ids, self.count, query).reshape(-1, *self.rows.shape[1:])
        self.shifts = using.xp.where(using.xp.isfinite(peaks), peaks, 0)

    def shift(self, rows: Array, ids: Array, out: Array) -> None:
        xp = self._using.xp
        xp.subtract(widened(self._using, rows, out), self.shifts.take(ids, axis=0), out=out)
        if self._skip_nan:
            out[xp.isnan(out)] = -math.inf
        if self._spare is not None:
            out[ids == self._spare] = -math.inf

    def exponentiate(self, rows: Array, ids: Array, out: Array) -> None:
        self.shift(rows, ids, out)
        self._using.xp.exp(out, out=out)

    def totals(self, dtype: np.dtype[Any]) -> Any:
        return sum_derived(self._using, self.exponentiate, self.rows, self.ids, self.count, dtype)

    def derive(self, derive: Derive, out: Array) -> Array:
        return derive_into(self._using, derive, self.rows, self.ids, out)


def _divisors(totals: Array) -> Any:
    """An `inf` has no share that is a number, and a segment of `-inf` has nothing to share."""
    xp = array_module(totals)
    return xp.where(xp.isinf(totals), np.nan, xp.where(totals == 0, 1, totals))


def _softmax(groups: Groups, *, skip_nan: bool) -> Array:
    using, table, xp = groups.using, groups.table, groups.using.xp
    if not table.size:
        return table.reshape(groups.shape).copy()
    if table.size == table.shape[1] and not skip_nan and (offsets := _runs(groups)) is not None:
        return using.softmax_segments(table.reshape(-1), offsets).reshape(groups.shape)
    scores = _Scores(using, table, groups.ids, groups.count, skip_nan)
    result, wide = xp.empty(scores.rows.shape, table.dtype), compute_dtype(table.dtype)
    if fits := table.dtype == wide:
        scores.derive(scores.exponentiate, result)
        totals = _divisors(using.reduce_by_id(result, scores.ids, scores.count))
    else:
        totals = _divisors(scores.totals(wide))

    def normalise(rows: Array, ids: Array, out: Array) -> None:
        powers = out if fits else xp.empty(out.shape, wide)
        if not fits:
            scores.exponentiate(rows, ids, powers)
        xp.divide(powers, totals.take(ids, axis=0), out=powers)
        if not fits:
            using.copy_into(out, powers)

    return as_table(scores.derive(normalise, result), table).reshape(groups.shape)


def _runs(groups: Groups) -> Array | None:
    """Offsets that cover the table, if its segments lie in order and nothing is left out."""
    if groups.offsets is None and keys.is_sorted(groups.ids) and int(groups.ids[0]) >= 0:
        return groups.using.offsets_from_ids(groups.ids, groups.count)
    return groups.offsets


def softmax_gradient(using: Primitives, softmax: Array, grad: Array, ids: Array) -> Array:
    if not softmax.size:
        return softmax.copy()
    rows = (len(ids), softmax.size // len(ids))
    result = using.through_softmax(softmax.reshape(rows), grad.reshape(rows), *compacted(ids))
    return result.reshape(softmax.shape)


def _log_softmax(groups: Groups, *, skip_nan: bool) -> Array:
    using, table, xp = groups.using, groups.table, groups.using.xp
    if not table.size:
        return table.reshape(groups.shape).copy()
    scores = _Scores(using, table, groups.ids, groups.count, skip_nan)
    # The peak's own result is all in the last digits of the sum, so narrower floats would not do.
    logs = xp.log(_divisors(scores.totals(_FLOAT64)))

    def normalise(rows: Array, ids: Array, out: Array) -> None:
        wide = out if out.dtype == _FLOAT64 else xp.empty(out.shape, _FLOAT64)
        scores.shift(rows, ids, wide)
        out[...] = xp.subtract(wide, logs.take(ids, axis=0), out=wide)

    result = scores.derive(normalise, xp.empty(scores.rows.shape, table.dtype))
    return as_table(result, table).reshape(groups.shape)


def _log_sum_exp(groups: Groups, *, skip_nan: bool) -> Array:
    using, table, ids, xp = groups.using, groups.table, groups.ids, groups.using.xp
    check_ids(using.checks, ids, groups.count)

    def compute(ids: Array, count: int) -> Array:
        scores = _Scores(using, table, ids, count, skip_nan)

        def compute_in(dtype: np.dtype[Any]) -> Any:
            return (xp.log(scores.totals(dtype).astype(_FLOAT64)) + scores.shifts)[:count]

        result = compute_in(compute_dtype(table.dtype))
        # Near zero the logarithm cancels the shift, which leaves only the last digits of the sum.
        if is_narrow(table.dtype) and (is_small := xp.abs(result) < 1).any():
            result = xp.where(is_small, compute_in(_FLOAT64), result)
        return as_table(result.astype(table.dtype, copy=False), table)

    result = where_present(compute, table, ids, groups.count, -math.inf, table.dtype)
    return result.reshape(groups.shape)


softmax = Kernels(_softmax, reduces=False)
log_softmax = Kernels(_log_softmax, reduces=False)
log_sum_exp = Kernels(_log_sum_exp, reduces=True)
