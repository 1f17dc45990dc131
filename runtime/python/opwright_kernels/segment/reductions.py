"""The kernels of the segment reductions and bags, written once over a backend's primitives."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy import segments
from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    compute_dtype,
    finite_range,
)
from opwright_kernels.primitives.numpy.segments import Mode, blank_rows, per_row
from opwright_runtime._core.devices import Array, array_module


class Reducer:
    """The ops that reduce in one mode. They differ in how rows find their segments."""

    def __init__(self, primitives: ModuleType, mode: Mode) -> None:
        self._primitives = primitives
        self._reduce_by_id: Callable[..., Array] = primitives.reduce_by_id
        self._reduce_sorted: Callable[..., Array] = primitives.reduce_sorted
        self._mode: Mode = mode

    def sorted(self, data: Array, ids: Array) -> Array:
        count = _count_from_last(ids)
        if self._mode == "mean" and data.dtype.kind in "iu":
            return integer_mean(self._primitives, data, ids, count)
        return self._reduce_sorted(data, ids, count, self._mode, None, int(self._mode == "prod"))

    def sorted_with_count(self, data: Array, ids: Array, num_segments: Array) -> Array:
        count = num_segments.item()
        return self._reduce_sorted(data, ids, count, self._mode, None, self._neutral(data))

    def unsorted(self, data: Array, ids: Array, num_segments: Array) -> Array:
        if ids.ndim != 1:
            data, ids = data.reshape(ids.size, *data.shape[ids.ndim :]), ids.ravel()
        count = num_segments.item()
        return self._reduce_by_id(data, ids, count, self._mode, empty=self._neutral(data))

    def sparse(
        self,
        data: Array,
        indices: Array,
        ids: Array,
        num_segments: Array | None = None,
        *,
        sparse_gradient: bool,
    ) -> Array:
        count = _count_from_last(ids) if num_segments is None else num_segments.item()
        return self._reduce_sorted(data, ids, count, self._mode, indices, 0)

    def dense_gradient(self, grad: Array, indices: Array, ids: Array, rows: Array) -> Array:
        shares = self._shares(grad, ids)
        return self._reduce_by_id(shares, indices, rows.item(), indices=ids, dtype=grad.dtype)

    def sparse_gradient(
        self, grad: Array, indices: Array, ids: Array, rows: Array
    ) -> tuple[Array, Array]:
        users, offsets, used = self._primitives.group_by_distinct_id(indices, int(rows), ids)
        shares = self._shares(grad, ids)
        return self._primitives.reduce_segments(
            shares, offsets, indices=users, dtype=grad.dtype
        ), used

    def _shares(self, grad: Array, ids: Array) -> Array:
        """Return what each segment passes back to each of its rows."""
        if self._mode == "sum" or not grad.size:
            return grad
        xp = array_module(grad)
        counts = xp.maximum(self._primitives.count_ids(ids, len(grad)), 1)
        divisors = (counts if self._mode == "mean" else xp.sqrt(counts)).astype(
            compute_dtype(grad.dtype)
        )
        with np.errstate(all="ignore"):
            shares: Array = grad / per_row(divisors, grad)
        return shares

    def _neutral(self, data: Array) -> Any:
        if self._mode in ("max", "min"):
            return finite_range(data.dtype)[self._mode == "min"]
        return int(self._mode == "prod")


def _count_from_last(sorted_ids: Array) -> int:
    return int(sorted_ids[-1]) + 1 if len(sorted_ids) else 0


def integer_mean(primitives: ModuleType, data: Array, ids: Array, num_segments: int) -> Array:
    """Return each segment's exact mean, rounded towards zero; 0 where it is empty."""
    xp = array_module(data)
    result = blank_rows(data, num_segments, 0, data.dtype)
    if not (result.size and len(ids)):
        return result
    if num_segments > 2 * len(ids):
        present, ids = xp.unique(ids, return_inverse=True)
        result[present] = integer_mean(primitives, data, ids, len(present))
        return result

    def sum_of(rows: Array) -> Any:
        return primitives.reduce_by_id(rows, ids, num_segments, dtype=accumulator_dtype(rows.dtype))

    counts = per_row(xp.maximum(primitives.count_ids(ids, num_segments), 1), data)
    counts = counts.astype(accumulator_dtype(data.dtype))
    if data.itemsize < 8:
        quotients, remainders = xp.divmod(sum_of(data), counts)
    else:
        # The sum may need 96 bits, so this is a long division with two digits of 32 bits.
        high = sum_of(data >> 32)
        low = (sum_of(data) - (high << 32)).view(np.uint64)
        upper, carried = xp.divmod(high + (low >> 32).view(high.dtype), counts)
        rest = (carried.view(np.uint64) << 32) | (low & 0xFFFFFFFF)
        lower, remainders = xp.divmod(rest, counts.view(np.uint64))
        quotients = (upper << 32) + lower.view(upper.dtype)
    result[...] = quotients + ((quotients < 0) & (remainders != 0))
    return result


class Reducers:
    """One backend's kernels."""

    def __init__(self, primitives: ModuleType) -> None:
        self._primitives = primitives
        self.sum = Reducer(primitives, "sum")
        self.mean = Reducer(primitives, "mean")
        self.sqrtn = Reducer(primitives, "sqrtn")
        self.prod = Reducer(primitives, "prod")
        self.max = Reducer(primitives, "max")
        self.min = Reducer(primitives, "min")

    def embedding_bag(
        self,
        data: Array,
        indices: Array,
        offsets: Array,
        weights: Array | None,
        *,
        mode: Mode,
        sparse_gradient: bool,
    ) -> Array:
        result: Array = self._primitives.reduce_segments(
            data, offsets, mode, indices=indices, weights=weights
        )
        return result


reducers = Reducers(segments)
