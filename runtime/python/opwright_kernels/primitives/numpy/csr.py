"""Builds, rearranges and multiplies CSR matrices.

A batch is stored as its matrices stacked, so a "stacked row" counts rows through the whole batch.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy import grouping, keys
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, double_precision
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, CSRMatrix, array_module, require_room

# Products are formed about this many at a time, which bounds the scratch space.
_BLOCK_ELEMENTS = 1 << 18


def column_dtype(count: int) -> type[np.signedinteger[Any]]:
    """The dtype for numbers up to `count`, which is that of a matrix's `indices`."""
    return np.int32 if count < 2**31 else np.int64


def batch_size(matrix: CSRMatrix) -> int:
    """How many matrices there are."""
    return math.prod(matrix.shape[:-2])


def batch_offsets(matrix: CSRMatrix) -> Array:
    """Where the entries of each matrix start, and then their number."""
    first_rows = array_module(matrix.indptr).arange(batch_size(matrix) + 1) * matrix.shape[-2]
    offsets: Array = matrix.indptr[first_rows]
    return offsets


def spread(items: Array, offsets: Array) -> Array:
    """Repeat each segment's item over the segment's entries."""
    xp = array_module(items)
    repeated: Array = xp.repeat(items, xp.diff(offsets))
    return repeated


def stacked_columns(matrix: CSRMatrix) -> Array:
    """The column of each entry, were the matrices laid along a diagonal."""
    count, columns = batch_size(matrix), matrix.shape[-1]
    if count == 1 or not matrix.nnz:
        return matrix.indices
    firsts = array_module(matrix.indices).arange(count) * columns
    stacked = spread(firsts.astype(column_dtype(count * columns)), batch_offsets(matrix))
    stacked += matrix.indices
    return stacked


def coordinates(matrix: CSRMatrix) -> Array:
    """The position of each entry, as a row of int64s."""
    xp = array_module(matrix.indices)
    leading = keys.unravel(grouping.ids_from_offsets(matrix.indptr), matrix.shape[:-1])
    positions: Array = xp.concatenate([leading, matrix.indices[:, None]], axis=1)
    return positions


def from_coordinates(positions: Array, values: Array, shape: tuple[int, ...]) -> CSRMatrix | None:
    """A matrix that keeps `values`, if the positions increase in row-major order, or else None."""
    if not keys.is_increasing(*keys.comparable_keys([positions], shape)):
        return None
    rows = keys.linear_keys(positions[:, :-1], shape[:-1])
    indptr = grouping.offsets_from_ids(rows, math.prod(shape[:-1]))
    columns = positions[:, -1].astype(column_dtype(shape[-1]))
    return CSRMatrix.adopt(indptr, columns, values, shape)


def empty(shape: Sequence[int], dtype: np.dtype[Any], xp: Any) -> CSRMatrix:
    """A matrix with no entries, whose arrays are made by the module `xp`."""
    rows = math.prod(shape[:-1])
    require_rows(rows)
    indptr = xp.zeros(rows + 1, np.int64)
    return CSRMatrix.adopt(indptr, xp.zeros(0, np.int32), xp.zeros(0, dtype), shape)


def transposed(matrix: CSRMatrix) -> CSRMatrix:
    """Swap the rows and columns of each matrix."""
    *batch, rows, columns = matrix.shape
    require_rows(batch_size(matrix) * columns)
    order, indptr = grouping.group_by_id(stacked_columns(matrix), batch_size(matrix) * columns)
    indices = grouping.ids_from_offsets(matrix.indptr)[order] % max(rows, 1)
    return CSRMatrix.adopt(indptr, indices, matrix.values[order], (*batch, columns, rows))


def column_sums(using: Primitives, matrix: CSRMatrix, factors: Array) -> Array:
    """The sum down each column of each matrix, once each stacked row is scaled by its factor."""
    count, rows = batch_size(matrix) * matrix.shape[-1], grouping.ids_from_offsets(matrix.indptr)
    return using.reduce_by_id(
        factors, stacked_columns(matrix), count, indices=rows, weights=matrix.values
    )


def conjugated(matrix: CSRMatrix) -> CSRMatrix:
    """The complex conjugate."""
    return matrix.adopt_values(matrix.values.conj()) if matrix.dtype.kind == "c" else matrix


def values_at(matrix: CSRMatrix, pattern: CSRMatrix) -> Array:
    """The values of `matrix` at the positions that `pattern` stores; zero where it has none."""
    xp = array_module(matrix.values)
    found = keys.find(*_entry_keys(matrix, pattern))
    values: Array = xp.concatenate([matrix.values, xp.zeros(1, matrix.dtype)])[found]
    return values


def gather(dense: Array, positions: Array) -> Array:
    """The values of a matrix, or a batch of them, at the given positions."""
    values: Array = dense[tuple(positions.T)]
    return values


def scatter(matrix: CSRMatrix, dense: Array) -> None:
    """Write the entries into a dense array with one row for each stacked row."""
    dense[grouping.ids_from_offsets(matrix.indptr), matrix.indices] = matrix.values


def weighted_sum(a: CSRMatrix, b: CSRMatrix, alpha: Array, beta: Array) -> CSRMatrix:
    """`alpha * a + beta * b`, over the positions that either stores."""
    xp = array_module(a.values)
    union, a_slots, b_slots = keys.merge(*_entry_keys(a, b))
    indices = xp.empty(len(union), a.indices.dtype)
    indices[a_slots], indices[b_slots] = a.indices, b.indices
    wide = double_precision(a.dtype)
    values = -xp.zeros(len(union), wide)  # Adding to -0.0 changes nothing, not even a sign.
    with np.errstate(all="ignore"):
        values[a_slots] = alpha.astype(wide) * a.values
        values[b_slots] += beta.astype(wide) * b.values
        values = values.astype(a.dtype, copy=False)
    end = xp.asarray([len(union)])
    a_starts = xp.concatenate([a_slots, end])[a.indptr]
    b_starts = xp.concatenate([b_slots, end])[b.indptr]
    return CSRMatrix.adopt(xp.minimum(a_starts, b_starts), indices, values, a.shape)


def _entry_keys(a: CSRMatrix, b: CSRMatrix) -> list[Array]:
    return keys.comparable_keys([coordinates(a), coordinates(b)], a.shape)


def product(
    using: Primitives, a: CSRMatrix, b: CSRMatrix, block: int = _BLOCK_ELEMENTS
) -> CSRMatrix:
    """`a @ b` for single matrices, with every position that a product reaches."""
    xp = array_module(a.values)
    lengths = xp.diff(b.indptr)[a.indices]
    # A row of the result is no shorter than any row of `b` that goes into it.
    require_entries(int(using.reduce_segments(lengths, a.indptr, "max").sum()), b)
    firsts = xp.concatenate([xp.zeros(1, np.int64), xp.cumsum(lengths)])
    blocks = firsts[a.indptr[:-1]] // block
    cuts = keys.run_offsets(blocks).tolist()
    pieces = [(a.indptr[:0], b.indices[:0], b.values[:0])]
    for start, stop in itertools.pairwise(cuts):
        pieces.append(_product_rows(using, a, b, firsts, start, stop))
    rows, columns, values = map(xp.concatenate, zip(*pieces, strict=True))
    indptr = grouping.offsets_from_ids(rows, a.shape[0])
    return CSRMatrix.adopt(indptr, columns, values, (a.shape[0], b.shape[1]))


def _product_rows(
    using: Primitives, a: CSRMatrix, b: CSRMatrix, firsts: Array, start: int, stop: int
) -> tuple[Array, Array, Array]:
    """The entries of some rows of `a @ b`. Entry `i` of `a` makes products `firsts[i]` onwards."""
    xp = array_module(a.values)
    low, high = int(a.indptr[start]), int(a.indptr[stop])
    left = grouping.ids_from_offsets(firsts[low : high + 1] - firsts[low]) + low
    right = b.indptr[a.indices[left]] + xp.arange(len(left)) + firsts[low] - firsts[left]
    rows = grouping.ids_from_offsets(a.indptr[start : stop + 1] - low)[left - low]
    positions = xp.stack([rows, b.indices[right]], axis=1)
    ordered, order = keys.sort_keys(*keys.comparable_keys([positions], (stop - start, b.shape[1])))
    runs = keys.run_offsets(ordered)
    sums = using.reduce_segments(
        b.values, runs, indices=right[order], weights=a.values[left[order]]
    )
    distinct = order[runs[:-1]]
    return rows[distinct] + start, b.indices[right[distinct]], sums


def require_rows(rows: int) -> None:
    """Refuse a result with this many stacked rows, if it cannot fit."""
    require_room("the result's row offsets", (rows + 1,), np.dtype(np.int64).itemsize)


def require_entries(entries: int, like: CSRMatrix) -> None:
    """Refuse a result of this many entries, each as large as those of `like`, if it cannot fit."""
    require_room("the result's entries", (entries,), like.indices.itemsize + like.dtype.itemsize)


def contiguous(dense: Array) -> Array:
    """The array in C order, copied only if need be."""
    result: Array = array_module(dense).ascontiguousarray(dense)
    return result


def sampled_dots(indptr: Array, indices: Array, left: Array, right: Array) -> Array:
    """For each entry, the dot product of `left` at its row and `right` at its index."""
    rows = grouping.ids_from_offsets(indptr)
    return paired_dots(left[:, None], rows, right[:, None], indices, left.dtype).reshape(len(rows))


def paired_dots(
    left: Array, left_ids: Array, right: Array, right_ids: Array, dtype: np.dtype[Any]
) -> Array:
    """`left[left_ids[i], head] @ right[right_ids[i], head]`, for each `i` and each head.

    Both tables have three axes, and the ids are in range. `dtype` is theirs, or a wider one.
    """
    dots: Array = array_module(left).empty((len(left_ids), left.shape[1]), dtype)
    wide = accumulator_dtype(left.dtype)
    step = max(1, _BLOCK_ELEMENTS // max(1, math.prod(left.shape[1:])))
    with np.errstate(all="ignore"):
        for start in range(0, len(dots), step):
            block = slice(start, start + step)
            products = left[left_ids[block]].astype(wide) * right[right_ids[block]].astype(wide)
            dots[block] = products.sum(axis=2).astype(dtype)
    return dots
