"""The kernels of the segment reductions, written once over a backend's primitives."""

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numpy.accumulators import (
    compute_dtype,
)
from opwright_kernels.primitives.numpy.aggregates import integer_mean
from opwright_kernels.primitives.numpy.segments import check_sorted, per_row
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array


class Reducer:
    """The ops that reduce in one mode. They differ in how rows find their segments."""

    def __init__(self, name: str) -> None:
        self._name, self._mode = name, MODES[name]
        self._empty = int(self._mode.fold is Fold.MULTIPLY)

    def sorted(self, using: Primitives, data: Array, ids: Array) -> Array:
        count = _count_from_last(ids)
        if self._mode.divides and data.dtype.kind in "iu":
            check_sorted(using.checks, ids, count, None, len(data))
            return integer_mean(using, data, ids, count)
        return using.reduce_sorted(data, ids, count, self._name, None, self._empty)

    sorted.checks_values_of = ("segment_ids",)  # type: ignore[attr-defined]

    def sorted_with_count(
        self, using: Primitives, data: Array, ids: Array, num_segments: Array
    ) -> Array:
        empty = self._mode.fold.finite_identity(data.dtype)
        count = num_segments.item()
        return using.reduce_by_id(data, ids, count, self._name, empty=empty, is_sorted=True)

    def unsorted(self, using: Primitives, data: Array, ids: Array, num_segments: Array) -> Array:
        if ids.ndim != 1:
            data, ids = data.reshape(ids.size, *data.shape[ids.ndim :]), ids.ravel()
        empty = self._mode.fold.finite_identity(data.dtype)
        return using.reduce_by_id(data, ids, num_segments.item(), self._name, empty=empty)

    unsorted.checks_values_of = ("segment_ids",)  # type: ignore[attr-defined]

    def sparse(
        self,
        using: Primitives,
        data: Array,
        indices: Array,
        ids: Array,
        num_segments: Array | None = None,
        *,
        sparse_gradient: bool,
    ) -> Array:
        count = _count_from_last(ids) if num_segments is None else num_segments.item()
        return using.reduce_sorted(data, ids, count, self._name, indices, 0)

    sparse.checks_values_of = ("indices", "segment_ids")  # type: ignore[attr-defined]

    def dense_gradient(
        self, using: Primitives, grad: Array, indices: Array, ids: Array, rows: Array
    ) -> Array:
        shares = self._shares(using, grad, ids)
        return using.reduce_by_id(shares, indices, rows.item(), indices=ids, dtype=grad.dtype)

    def sparse_gradient(
        self, using: Primitives, grad: Array, indices: Array, ids: Array, rows: Array
    ) -> tuple[Array, Array]:
        users, offsets, used = using.group_by_distinct_id(indices, int(rows), ids)
        shares = self._shares(using, grad, ids)
        return using.reduce_segments(shares, offsets, indices=users, dtype=grad.dtype), used

    def _shares(self, using: Primitives, grad: Array, ids: Array) -> Array:
        """Return what each segment passes back to each of its rows."""
        if not (self._mode.divides and grad.size):
            return grad
        return shares_of(using, grad, using.count_ids(ids, len(grad)), self._name)


def shares_of(using: Primitives, grad: Array, counts: Array, mode: str) -> Array:
    """Divide each segment's gradient as a mode divides the sum of so many rows."""
    divisors = MODES[mode].divisor(using.xp, using.xp.maximum(counts, 1).astype(np.float64))
    with np.errstate(all="ignore"):
        shares: Array = grad / per_row(divisors.astype(compute_dtype(grad.dtype)), grad)
    return shares


by_sum, by_mean, by_sqrtn = Reducer("sum"), Reducer("mean"), Reducer("sqrtn")
by_prod, by_max, by_min = Reducer("prod"), Reducer("max"), Reducer("min")


def _count_from_last(sorted_ids: Array) -> int:
    return int(sorted_ids[-1]) + 1 if len(sorted_ids) else 0
