"""Builds and rearranges CSR matrices. See the NumPy namesake for what each function means.

Loops index with unsigned integers, which spares Numba a test for a negative index.
"""

import math
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba.copying import as_bits
from opwright_kernels.primitives.numba.elements import prefetch, storage, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.threads import (
    for_ranges,
    for_segments,
    parallel_map,
    part_count,
)
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, double_precision
from opwright_kernels.primitives.numpy.csr import (
    batch_size,
    column_dtype,
    empty,
    require_rows,
    stacked_columns,
)
from opwright_runtime import Array, CSRMatrix

_ONE = np.uint64(1)
# How many entries ahead a scattered write's cache line is asked for.
_LOOKAHEAD = np.uint64(16)
# Threads that write fewer entries than this to each new row would fight over cache lines.
_ENTRIES_PER_CURSOR = 4
# Rows are added up in parts of at least this many entries, whatever the number of threads.
_ENTRIES_PER_SUM, _MOST_SUMS = 1 << 17, 8


def coordinates(matrix: CSRMatrix) -> Array:
    positions = np.empty((matrix.nnz, len(matrix.shape)), np.int64)
    if matrix.nnz:
        arguments = (matrix.indptr, matrix.indices, matrix.shape[-2], positions)
        for_segments(_write_coordinates, matrix.indptr, 2 * positions.size, *arguments)
    return positions


@jit
def _write_coordinates(
    start: int, stop: int, indptr: Array, indices: Array, rows: int, positions: Array
) -> None:
    last = np.uint64(positions.shape[1] - 1)
    which, row = start // rows, start % rows
    for stacked_row in range(start, stop):
        for entry in range(np.uint64(indptr[stacked_row]), np.uint64(indptr[stacked_row + 1])):
            positions[entry, 0] = which  # For a single matrix, the row overwrites it.
            positions[entry, last - _ONE] = row
            positions[entry, last] = indices[entry]
        row += 1
        if row == rows:
            which, row = which + 1, 0


def from_coordinates(positions: Array, values: Array, shape: tuple[int, ...]) -> CSRMatrix | None:
    indptr = np.zeros(math.prod(shape[:-1]) + 1, np.int64)
    indices = np.empty(len(values), column_dtype(shape[-1]))
    matrix_stride = shape[1] if len(shape) == 3 else 0
    if not _read_coordinates(np.ascontiguousarray(positions), matrix_stride, indptr, indices):
        return None
    return CSRMatrix.adopt(indptr, indices, values, shape)


@jit
def _read_coordinates(positions: Array, matrix_stride: int, indptr: Array, indices: Array) -> bool:
    last = np.uint64(positions.shape[1] - 1)
    last_row = last_column = -1
    for entry in range(len(positions)):
        row = positions[entry, 0] * matrix_stride + positions[entry, last - _ONE]
        column = positions[entry, last]
        if 2 * (row - last_row) + (column > last_column) <= 0:  # One branch, and a steady one.
            return False
        indices[entry] = column
        indptr[np.uint64(row + 1)] = entry + 1
        last_row, last_column = row, column
    end = 0
    for row in range(len(indptr)):  # An empty row ends where the one before does.
        end = max(end, indptr[row])
        indptr[row] = end
    return True


def gather(dense: Array, positions: Array) -> Array:
    values = np.empty(len(positions), dense.dtype)
    batch = dense if dense.ndim == 3 else dense[None]
    arguments = (batch, int(dense.ndim == 3), np.ascontiguousarray(positions), values)
    for_ranges(_gather, len(values), 8 * len(values), *arguments)
    return values


@jit
def _gather(
    start: int, stop: int, dense: Array, batched: int, positions: Array, values: Array
) -> None:
    for entry in range(np.uint64(start), np.uint64(stop)):
        which = np.uint64(positions[entry, 0] * batched)
        row, column = np.uint64(positions[entry, batched]), np.uint64(positions[entry, batched + 1])
        values[entry] = dense[which, row, column]


def scatter(matrix: CSRMatrix, dense: Array) -> None:
    # The first write to each page of a fresh array is most of the cost.
    work = min(dense.size, 1024 * matrix.nnz)
    for_segments(_scatter, matrix.indptr, work, matrix.indptr, matrix.indices, matrix.values, dense)


@jit
def _scatter(
    start: int, stop: int, indptr: Array, indices: Array, values: Array, dense: Array
) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + _ONE])):
            dense[row, np.uint64(indices[entry])] = values[entry]


def transposed(matrix: CSRMatrix) -> CSRMatrix:
    """A counting sort, in which each part of the rows has its own cursor into each new row."""
    *batch, rows, columns = matrix.shape
    shape, new_rows = (*batch, columns, rows), batch_size(matrix) * columns
    if not matrix.nnz:
        return empty(shape, matrix.dtype, np)
    require_rows(new_rows)
    old_indptr, keys = matrix.indptr, stacked_columns(matrix)
    most_parts = part_count(8 * matrix.nnz, parts_per_thread=1)
    parts = max(1, min(most_parts, matrix.nnz // (_ENTRIES_PER_CURSOR * new_rows)))
    cuts = _row_cuts(matrix, parts)
    cursors = np.zeros((parts, new_rows), column_dtype(matrix.nnz))
    indptr = np.zeros(new_rows + 1, np.int64)
    indices, values = np.empty(matrix.nnz, column_dtype(rows)), np.empty_like(matrix.values)
    arrays = (old_indptr, keys, as_bits(matrix.values), indices, as_bits(values))

    def count(part: int) -> None:
        _count_keys(keys[old_indptr[cuts[part]] : old_indptr[cuts[part + 1]]], cursors[part])

    def place(part: int) -> None:
        _place_entries(cuts[part], cuts[part + 1], rows, cursors[part], *arrays)

    parallel_map(count, range(parts))
    _start_cursors(cursors, indptr)
    parallel_map(place, range(parts))
    return CSRMatrix.adopt(indptr, indices, values, shape)


def _row_cuts(matrix: CSRMatrix, parts: int) -> list[int]:
    """Stacked rows that cut the entries into about equal parts."""
    cuts: list[int] = matrix.indptr.searchsorted(
        np.arange(parts + 1) * matrix.nnz // parts
    ).tolist()
    return cuts


@jit
def _count_keys(keys: Array, counts: Array) -> None:
    for entry in range(len(keys)):
        counts[np.uint64(keys[entry])] += 1


@jit
def _start_cursors(counts: Array, indptr: Array) -> None:
    filled = 0
    for row in range(counts.shape[1]):
        for part in range(len(counts)):
            filled, counts[part, row] = filled + counts[part, row], filled
        indptr[row + 1] = filled


@jit
def _place_entries(
    start: int,
    stop: int,
    rows: int,
    cursors: Array,
    indptr: Array,
    keys: Array,
    values: Array,
    new_indices: Array,
    new_values: Array,
) -> None:
    row, last = start % rows, np.uint64(len(keys) - 1)
    for stacked_row in range(start, stop):
        for entry in range(np.uint64(indptr[stacked_row]), np.uint64(indptr[stacked_row + 1])):
            soon = cursors[np.uint64(keys[min(entry + _LOOKAHEAD, last)])]
            prefetch(new_indices, soon)
            prefetch(new_values, soon)
            key = np.uint64(keys[entry])
            slot = np.uint64(cursors[key])
            cursors[key] += 1
            new_indices[slot], new_values[slot] = row, values[entry]
        row = row + 1 if row + 1 < rows else 0


def column_sums(matrix: CSRMatrix, factors: Array) -> Array:
    count = batch_size(matrix) * matrix.shape[-1]
    parts = min(max(1, matrix.nnz // max(4 * count, _ENTRIES_PER_SUM)), _MOST_SUMS)
    cuts = _row_cuts(matrix, parts)
    arrays = (matrix.indptr, stacked_columns(matrix), storage(matrix.values), storage(factors))

    def add_part(part: int) -> Array:
        sums = np.zeros(count, accumulator_dtype(matrix.dtype))
        _add_rows(cuts[part], cuts[part + 1], *arrays, sums)
        return sums

    total, *others = parallel_map(add_part, range(parts))
    with np.errstate(all="ignore"):
        for sums in others:
            total += sums
        return total.astype(matrix.dtype, copy=False)


@jit
def _add_rows(
    start: int, stop: int, indptr: Array, indices: Array, values: Array, factors: Array, sums: Array
) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        factor = sums.dtype.type(widen(factors[row]))
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + _ONE])):
            sums[np.uint64(indices[entry])] += factor * widen(values[entry])


def values_at(matrix: CSRMatrix, pattern: CSRMatrix) -> Array:
    found = np.zeros(pattern.nnz, matrix.dtype)
    arguments = (matrix.indptr, matrix.indices, matrix.values, pattern.indptr, pattern.indices)
    for_segments(_look_up, pattern.indptr, 4 * (matrix.nnz + pattern.nnz), *arguments, found)
    return found


@jit
def _look_up(
    start: int,
    stop: int,
    indptr: Array,
    indices: Array,
    values: Array,
    wanted_indptr: Array,
    wanted: Array,
    found: Array,
) -> None:
    for row in range(start, stop):
        i, i_end = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        j, j_end = np.uint64(wanted_indptr[row]), np.uint64(wanted_indptr[row + 1])
        while i < i_end and j < j_end:
            have, want, value = indices[i], wanted[j], values[i]
            found[j] = value if have == want else found.dtype.type(0)
            i += np.uint64(have <= want)
            j += np.uint64(want <= have)


def weighted_sum(a: CSRMatrix, b: CSRMatrix, alpha: Array, beta: Array) -> CSRMatrix:
    # Each part fills the start of the room that it would need if no position were shared.
    room = a.indptr + b.indptr
    indices, values = np.empty(room[-1], a.indices.dtype), np.empty(room[-1], a.dtype)
    indptr = np.zeros_like(room)
    left, right = ((m.indptr, m.indices, m.values) for m in (a, b))
    alpha, beta = (x.astype(double_precision(a.dtype)) for x in (alpha, beta))
    arguments = (*left, alpha[()], *right, beta[()], indptr[1:], indices, values)
    parts = for_segments(_merge_rows, room, 8 * len(values), *arguments)
    np.cumsum(indptr, out=indptr)
    if indptr[-1] < len(values):
        indices, values = (
            np.concatenate([array[first:end] for first, end in parts])
            for array in (indices, values)
        )
    return CSRMatrix.adopt(indptr, indices, values, a.shape)


@jit
def _merge_rows(
    start: int,
    stop: int,
    a_indptr: Array,
    a_indices: Array,
    a_values: Array,
    alpha: Any,
    b_indptr: Array,
    b_indices: Array,
    b_values: Array,
    beta: Any,
    lengths: Array,
    indices: Array,
    values: Array,
) -> tuple[Any, Any]:
    """Merge rows, and return where their entries start and end."""
    i, j = np.uint64(a_indptr[start]), np.uint64(b_indptr[start])
    first = slot = i + j
    for row in range(start, stop):
        i_end, j_end, row_start = np.uint64(a_indptr[row + 1]), np.uint64(b_indptr[row + 1]), slot
        while i < i_end and j < j_end:
            left, right = a_indices[i], b_indices[j]
            x, y = alpha * a_values[i], beta * b_values[j]
            indices[slot] = min(left, right)
            values[slot] = x + y if left == right else x if left < right else y
            i += np.uint64(left <= right)
            j += np.uint64(right <= left)
            slot += _ONE
        while i < i_end:
            indices[slot], values[slot] = a_indices[i], alpha * a_values[i]
            i, slot = i + _ONE, slot + _ONE
        while j < j_end:
            indices[slot], values[slot] = b_indices[j], beta * b_values[j]
            j, slot = j + _ONE, slot + _ONE
        lengths[row] = slot - row_start
    return first, slot
