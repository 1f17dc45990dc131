"""Kernels that take several passes over segments in any order, over a backend's primitives."""

import math
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy import keys, segments
from opwright_kernels.primitives.numpy.accumulators import compute_dtype, is_float
from opwright_kernels.primitives.numpy.segments import Mode, blank_rows, per_row
from opwright_kernels.segment.reductions import integer_mean
from opwright_runtime._core.devices import Array, array_module

# Called with some rows of the data, their ids, and the array to write what follows from them to.
_Derive = Callable[[Array, Array, Array], object]

_IDENTITIES = {"sum": 0, "prod": 1, "max": -math.inf, "min": math.inf}
# Derived rows are made a quarter at a time, so that wider ones do not outgrow the data.
_SLABS = 4
_MIN_SLAB_ELEMENTS = 1 << 18


class Statistics:
    """One backend's kernels."""

    def __init__(self, primitives: ModuleType) -> None:
        self._primitives = primitives
        self._reduce: Callable[..., Array] = primitives.reduce_by_id

    def reduce(
        self,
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
        if mode in ("var", "std") and not is_float(data.dtype):
            raise ValueError(f"mode {mode!r} needs data of a float dtype, not {data.dtype}")
        xp = array_module(data)
        rows = xp.moveaxis(data, axis, 0) if axis else data
        fill = 0 if fill_value is None else fill_value.item()
        count = _segment_count(ids, num_segments)
        with np.errstate(all="ignore"):
            skips = skip_nan and data.dtype.kind not in "iu" and bool(xp.isnan(data).any())
        if skips or mode in ("var", "std") or (mode == "mean" and data.dtype.kind in "iu"):
            result = _where_present(
                lambda ids, count: self._with_counts(rows, ids, count, mode, fill, skips, ddof),
                *(rows, ids, count, fill, data.dtype),
            )
        else:
            result = self._reduce(rows, ids, count, mode, empty=fill)
        return xp.ascontiguousarray(xp.moveaxis(result, 0, axis)) if axis else result

    def softmax(self, data: Array, ids: Array, num_segments: Array | None) -> Array:
        xp = array_module(data)
        if not data.size:
            return data.copy()
        count = int(ids.max()) + 1
        if count > len(ids):
            ids, count = keys.ranks(ids)
        result: Array
        if data.ndim == 1 and keys.is_sorted(ids):
            offsets = self._primitives.offsets_from_ids(ids, count)
            in_order: Array = self._primitives.softmax_segments(data, offsets)
            return in_order
        _, exponentiate = self._shifted_exp(data, ids, count)
        result = xp.empty(data.shape, data.dtype)
        fits = data.dtype == compute_dtype(data.dtype)
        if fits:
            totals = self._reduce(self._derive(exponentiate, data, ids, result), ids, count)
        else:
            totals = self._sum_derived(exponentiate, data, ids, count)
        # An `inf` has no share that is a number, and a segment of `-inf` has nothing to share.
        totals = xp.where(xp.isinf(totals), np.nan, xp.where(totals == 0, 1, totals))

        def normalise(rows: Array, ids: Array, out: Array) -> None:
            powers = out if fits else xp.empty(out.shape, totals.dtype)
            if not fits:
                exponentiate(rows, ids, powers)
            xp.divide(powers, totals.take(ids, axis=0), out=powers)
            if not fits:
                self._primitives.copy_into(out, powers)

        return self._derive(normalise, data, ids, result)

    def log_sum_exp(self, data: Array, ids: Array, num_segments: Array | None) -> Array:
        def compute(ids: Array, count: int) -> Any:
            shifts, exponentiate = self._shifted_exp(data, ids, count)
            totals = self._sum_derived(exponentiate, data, ids, count)
            return array_module(data).log(totals) + shifts

        count = _segment_count(ids, num_segments)
        return _where_present(compute, data, ids, count, -math.inf, data.dtype)

    def arg_max(self, data: Array, ids: Array, num_segments: Array | None) -> Array:
        return self._first_extreme(data, ids, num_segments, "max")

    def arg_min(self, data: Array, ids: Array, num_segments: Array | None) -> Array:
        return self._first_extreme(data, ids, num_segments, "min")

    def _first_extreme(
        self, data: Array, ids: Array, num_segments: Array | None, mode: Mode
    ) -> Array:
        def compute(ids: Array, count: int) -> Any:
            return self._primitives.first_matches(data, ids, self._reduce(data, ids, count, mode))

        count = _segment_count(ids, num_segments)
        return _where_present(compute, data, ids, count, -1, np.dtype(np.int64))

    def _with_counts(
        self, data: Array, ids: Array, count: int, mode: str, fill: Any, skips: bool, ddof: int
    ) -> Any:
        """Reduce in a mode that needs to know how many values each result stands on."""
        xp = array_module(data)
        wide = compute_dtype(data.dtype)
        numbers = data
        if skips:
            identity: complex = _IDENTITIES.get(mode, 0)
            if data.dtype.kind == "c" and mode in ("max", "min"):
                identity = complex(identity, identity)
            numbers = xp.where(xp.isnan(data), xp.asarray(identity, data.dtype), data)
            counts = self._sum_derived(_mark_numbers, data, ids, count, np.dtype(np.int64))
        else:
            counts = per_row(self._primitives.count_ids(ids, count), data)
        if mode in _IDENTITIES:
            result = self._reduce(numbers, ids, count, mode)
        elif data.dtype.kind in "iu":
            result = integer_mean(self._primitives, data, ids, count)
        else:
            result = self._reduce(numbers, ids, count, dtype=wide)
            segments.divide_in_place(result, counts)
        del numbers
        if mode in ("var", "std"):
            squares = self._squared_deviations(data, ids, result, counts, skips)
            result = xp.where(counts > ddof, squares / (counts - ddof).astype(wide), np.nan)
            result = xp.sqrt(result) if mode == "std" else result
        return xp.where(counts == 0, xp.asarray(fill, result.dtype), result)

    def _squared_deviations(
        self, data: Array, ids: Array, means: Array, counts: Array, skips: bool
    ) -> Any:
        xp = array_module(data)

        def deviate(rows: Array, ids: Array, out: Array) -> None:
            xp.subtract(self._widened(rows, out), means.take(ids, axis=0), out=out)
            if skips:
                out[xp.isnan(rows)] = 0

        sums, squares = xp.zeros_like(means), xp.zeros_like(means)
        for deviations, slab_ids in self._slabs(deviate, data, ids, len(means), means.dtype):
            sums += self._reduce(deviations, slab_ids, len(means))
            self._derive(
                lambda rows, _, out: xp.square(rows, out=out), deviations, slab_ids, deviations
            )
            squares += self._reduce(deviations, slab_ids, len(means))
        # The deviations sum to zero but for the rounding of the mean, which this takes out again.
        excess = xp.where(xp.isinf(squares), 0, sums * (sums / counts.astype(sums.dtype)))
        return xp.maximum(squares - excess, 0)

    def _shifted_exp(self, data: Array, ids: Array, count: int) -> tuple[Array, _Derive]:
        """Return each segment's peak where that is finite, and how to take `exp(data - peak)`."""
        xp = array_module(data)
        shifts = self._reduce(data, ids, count, "max", dtype=compute_dtype(data.dtype))
        shifts[~xp.isfinite(shifts)] = 0

        def exponentiate(rows: Array, ids: Array, out: Array) -> None:
            xp.subtract(self._widened(rows, out), shifts.take(ids, axis=0), out=out)
            xp.exp(out, out=out)

        return shifts, exponentiate

    def _widened(self, rows: Array, space: Array) -> Array:
        """The rows in the dtype of `space`, which holds them if that is not their own."""
        if rows.dtype == space.dtype:
            return rows
        self._primitives.copy_into(space, rows)
        return space

    def _derive(self, derive: _Derive, data: Array, ids: Array, out: Array) -> Array:
        def run(block: slice) -> None:
            with np.errstate(all="ignore"):  # Each thread has a state of its own.
                derive(data[block], ids[block], out[block])

        self._primitives.for_row_blocks(run, data)
        return out

    def _slabs(
        self, derive: _Derive, data: Array, ids: Array, count: int, dtype: np.dtype[Any]
    ) -> Iterator[tuple[Array, Array]]:
        """Yield derived rows and their ids, a slab at a time, in one buffer."""
        slabs = max(1, min(_SLABS, len(ids) // count, data.size // _MIN_SLAB_ELEMENTS))
        step = -(-len(ids) // slabs)
        buffer = array_module(data).empty((step, *data.shape[1:]), dtype)
        for start in range(0, len(ids), step):
            rows, slab_ids = data[start : start + step], ids[start : start + step]
            yield self._derive(derive, rows, slab_ids, buffer[: len(rows)]), slab_ids

    def _sum_derived(
        self,
        derive: _Derive,
        data: Array,
        ids: Array,
        count: int,
        dtype: np.dtype[Any] | None = None,
    ) -> Any:
        slabs = self._slabs(derive, data, ids, count, dtype or compute_dtype(data.dtype))
        with np.errstate(all="ignore"):
            return sum(self._reduce(rows, slab_ids, count) for rows, slab_ids in slabs)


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


statistics = Statistics(segments)
