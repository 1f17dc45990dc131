"""Partial results of segments, and how the bags make them: what their `combine` names.

A partial result lists only the segments that its chunks touch, in a wide dtype.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

import opwright
from opwright_kernels.primitives.modes import MODES, Fold, Mode, Term
from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    compute_dtype,
    is_float,
    is_narrow,
)
from opwright_kernels.primitives.numpy.segments import blank_rows, per_row
from opwright_kernels.primitives.numpy.tables import count_from_largest
from opwright_runtime import Array

Arguments: TypeAlias = Mapping[str, Any]

_ops: Any = opwright.raw_ops


@dataclass(frozen=True)
class Partial:
    mode: Mode
    dtype: np.dtype[Any]  # of the data
    ids: Array  # increasing
    # With a row for each id: how many values stand behind it, and the result so far. A bag adds its
    # divisor. A spread has an origin, the mean's distance from that, and the squared deviations.
    # An extreme that is to be located adds its position.
    tables: tuple[Array, ...]
    length: int = 0  # how many positions the chunks hold
    lanes: tuple[int, ...] = ()  # the sizes of the axes that the output keeps
    axis: int = 0  # where the segments go among them


def _merge(left: Partial, right: Partial) -> Partial:
    ids = np.union1d(left.ids, right.ids)
    here, there = np.searchsorted(ids, left.ids), np.searchsorted(ids, right.ids)

    def spread(table: Array, places: Array) -> Array:
        if len(places) == len(ids):
            return table
        rows = np.zeros((len(ids), *table.shape[1:]), table.dtype)
        rows[places] = table
        return rows

    m, *a = (spread(table, here) for table in left.tables)
    n, *b = (spread(table, there) for table in right.tables)
    if left.mode.is_spread:
        step, share = (b[0] - a[0]).astype(a[1].dtype) + (b[1] - a[1]), n / (m + n)
        both = [a[0], a[1] + step * share, a[2] + b[2] + abs(step) ** 2 * m * share]
    elif left.mode.locates:
        b[1] = b[1] + left.length
        is_beaten = b[0] > a[0] if left.mode.fold is Fold.MAXIMUM else b[0] < a[0]
        is_beaten = (is_beaten | (b[0] != b[0])) & (a[0] == a[0])
        both = [np.where(is_beaten, y, x) for x, y in zip(a, b, strict=True)]
    elif left.mode.term is Term.POSITION:
        both = b if left.mode.fold is Fold.MAXIMUM else a
    else:
        both = [getattr(np, left.mode.fold.value)(a[0], b[0]), *map(np.add, a[1:], b[1:])]
    if not (m.all() and n.all()):
        both = [
            np.where(m == 0, y, np.where(n == 0, x, z)) for x, y, z in zip(a, b, both, strict=True)
        ]
    return replace(left, ids=ids, tables=(m + n, *both), length=left.length + right.length)


def number(ids: Array) -> tuple[Array, Array, Array]:
    """The distinct ids, the place of each id among them, and how often each comes."""
    ids = ids.astype(np.int64, copy=False)
    if not len(ids) or int(ids.max()) - (low := int(ids.min())) > 2 * len(ids):
        return np.unique(ids, return_inverse=True, return_counts=True)
    shifted = ids - low
    counts = np.bincount(shifted)
    used = np.flatnonzero(counts)
    places = shifted if len(used) == len(counts) else (np.cumsum(counts > 0) - 1)[shifted]
    return used + low, places, counts[used]


def widened(values: Array) -> Array:
    return values.astype(accumulator_dtype(values.dtype), copy=False)


def _summed(add_up: Callable[[Array], Array], values: Array) -> Array:
    """Wide sums. Narrow values are converted only if their own dtype cannot hold the sums."""
    sums = add_up(values.astype(compute_dtype(values.dtype), copy=False))
    if is_narrow(values.dtype) and not np.isfinite(sums).all():
        sums = add_up(widened(values))
    return widened(sums)


def scatter(partial: Partial, rows: Array, empty: Any, arguments: Arguments) -> Array:
    count = arguments.get("num_segments")
    if count is None:
        count = partial.ids[-1] + 1 if len(partial.ids) else 0
    result = blank_rows(rows, int(count), empty, partial.dtype)
    result[partial.ids] = rows.astype(partial.dtype, copy=False)
    return result


class Combiner:
    def __init__(self, mode: str | None = None) -> None:
        self._mode = mode  # None if an attr says

    merge = staticmethod(_merge)

    def sizes(self, arguments: Arguments) -> dict[str, int]:
        if (ids := arguments.get("segment_ids")) is None:
            return {}
        return {"segments": count_from_largest(ids)}


class _Bags(Combiner):
    """For the ops that look up rows of a table. A chunk serves the lookups that fall in it."""

    def start(self, arguments: Arguments, begin: tuple[int, ...]) -> Partial:
        data, indices, mode = (
            arguments["data"],
            arguments["indices"],
            self._mode or arguments["mode"],
        )
        first = np.int64(begin[0] if begin else 0)
        is_served = (indices >= first) & (indices < first + len(data))
        if (padding := arguments.get("padding_index")) is not None:
            is_served &= indices != np.int64(padding)
        lookups = np.flatnonzero(is_served)
        if "offsets" in arguments:
            ids = np.searchsorted(arguments["offsets"], lookups, side="right") - 1
        else:
            ids = arguments["segment_ids"][lookups]
        used, places, counts = number(ids)
        how, local = MODES[mode], indices[lookups] - first
        weights, divisors = arguments.get("weights"), counts
        offsets = np.concatenate([[0], np.cumsum(counts)])
        if weights is not None:
            weights = weights[lookups]
            terms = how.weight_terms(widened(weights))
            divisors = _ops.SegmentReduceByOffsets(data=terms, offsets=offsets, mode="sum")

        def fold(table: Array) -> Array:
            rows: Array = _ops.EmbeddingBag(
                data=table,
                indices=local,
                offsets=offsets,
                weights=None if weights is None else weights.astype(table.dtype),
                mode="sum" if how.divides else mode,
            )
            return rows

        if not is_float(data.dtype):
            rows = _ops.SparseSegmentSum(data=data, indices=local, segment_ids=places)
        elif how.fold.selects:
            rows = fold(data)
        elif how.divides and weights is not None:  # Terms that underflow in float32 may count.
            if len(local) < len(data):
                data, local = data[local], np.arange(len(local))
            rows = fold(widened(data))
        else:
            rows = _summed(fold, data)
        divisors = divisors.reshape(*divisors.shape, *[1] * (rows.ndim - divisors.ndim))
        tables = (per_row(counts, rows), widened(rows), divisors)
        return Partial(how, data.dtype, used, tables)

    def finish(self, partial: Partial, arguments: Arguments) -> Array:
        _, rows, divisors = partial.tables
        if partial.mode.divides:
            by = partial.mode.divisor(np, divisors)
            rows = np.divide(rows, by, out=np.zeros_like(rows), where=by != 0)
        if "offsets" in arguments:
            arguments = {"num_segments": len(arguments["offsets"]) - 1}
        return scatter(partial, rows, 0, arguments)


lookups = SimpleNamespace(**{mode: _Bags(mode) for mode in ("sum", "mean", "sqrtn")})
embedding_bag = _Bags()
