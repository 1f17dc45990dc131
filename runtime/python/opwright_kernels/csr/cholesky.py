"""Sparse Cholesky factoring, a row at a time.

In the *elimination tree*, a column's parent is the first row below the diagonal that the factor
stores in it. Row `k` of the factor stores the columns on the paths up to `k` from those that row
`k` of the matrix stores. A batch is factored as one matrix with the others along its diagonal.
"""

import math

import numpy as np

from opwright_kernels.primitives.numba.csr import transposed
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.threads import for_ranges
from opwright_kernels.primitives.numpy import csr
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype
from opwright_kernels.primitives.numpy.csr import column_dtype
from opwright_runtime import Array, CSRMatrix

_NONE = -1


def cholesky(input: CSRMatrix, permutation: Array) -> CSRMatrix:
    n, total = input.shape[-1], permutation.size
    if not total:
        return input
    index = column_dtype(total)
    firsts = np.arange(0, total, n)[:, None]
    places = np.empty(total, index)
    places[(permutation + firsts).ravel()] = np.arange(total, dtype=index)
    rows, columns = (_permuted_triangle(input, places, by_column) for by_column in (False, True))

    parents = np.full(total, _NONE, index)
    _find_parents(*rows[:2], parents, np.full(total, _NONE, index))
    indptr = np.zeros(total + 1, np.int64)
    ends, order, latest, shortcuts = np.full((4, total), _NONE, index)
    _count_columns(*columns[:2], parents, ends, order, latest, shortcuts, indptr[1:])
    del columns, ends, order, latest, shortcuts
    np.cumsum(indptr, out=indptr)
    entries = int(indptr[-1])
    csr.require_entries(2 * entries, input)  # by column, and then by row

    factor = (indptr, np.empty(entries, index), np.empty(entries, input.dtype))
    sums = np.zeros(total, accumulator_dtype(input.dtype))
    scratch = (sums, np.full(total, _NONE, index), np.empty(total, index), indptr[:-1].copy())
    for row in for_ranges(_factor, len(firsts), 32 * entries, n, *rows, parents, *scratch, *factor):
        if row != _NONE:
            which = f"input[{row // n}]" if permutation.ndim == 2 else "input"
            raise ValueError(
                f"{which} is not positive definite: "
                f"factoring breaks down at its row {permutation.flat[row]}"
            )
    del rows, sums, scratch  # The factor is about to be held twice.
    lower = transposed(CSRMatrix.adopt(*factor, (total, total)))
    indices = lower.indices if total == n else lower.indices % n
    return CSRMatrix.adopt(lower.indptr, indices, lower.values, input.shape)


def _permuted_triangle(
    matrix: CSRMatrix, places: Array, by_column: bool
) -> tuple[Array, Array, Array]:
    """The lower triangle once row and column `i` move to `places[i]`. Lines are not sorted."""
    indptr = np.zeros(len(places) + 2, np.int64)
    indices, values = np.empty(matrix.nnz, places.dtype), np.empty_like(matrix.values)
    source = (matrix.indptr, matrix.indices, matrix.values, matrix.shape[-1], places, by_column)
    _move_entries(*source, True, indptr[2:], indices, values)
    np.cumsum(indptr, out=indptr)
    _move_entries(*source, False, indptr[1:], indices, values)
    return indptr[:-1], indices, values


@jit
def _move_entries(
    indptr: Array,
    indices: Array,
    values: Array,
    n: int,
    places: Array,
    by_column: bool,
    only_count: bool,
    cursors: Array,
    new_indices: Array,
    new_values: Array,
) -> None:
    for first in range(0, len(places), n):
        for row in range(first, first + n):
            for entry in range(indptr[row], indptr[row + 1]):
                column = first + indices[entry]
                if column > row:
                    break
                i, j, value = places[row], places[column], values[entry]
                line, other = (min(i, j), max(i, j)) if by_column else (max(i, j), min(i, j))
                if not only_count:
                    new_indices[cursors[line]] = other
                    new_values[cursors[line]] = value if i >= j else value.conjugate()
                cursors[line] += 1


@jit
def _find_parents(indptr: Array, indices: Array, parents: Array, shortcuts: Array) -> None:
    for row in range(len(parents)):
        for entry in range(indptr[row], indptr[row + 1]):
            node = indices[entry]
            while node != row and node != _NONE:
                above, shortcuts[node] = shortcuts[node], row
                if above == _NONE:
                    parents[node] = row
                node = above


@jit
def _count_columns(
    indptr: Array,
    indices: Array,
    parents: Array,
    ends: Array,
    order: Array,
    latest: Array,
    shortcuts: Array,
    counts: Array,
) -> None:
    """Count the factor's entries in each column, in about the time that the matrix takes to read.

    A row stores a union of paths. Give +1 to the start of each path, and -1 to where it joins the
    one before and to the node above the row: a subtree then adds up to 1 if the row stores its
    root, and to 0 if not. "Before" is in an order that takes each subtree in one stretch.
    """
    n = len(parents)
    for node in range(n):  # For now, the size of each subtree.
        counts[node] += 1
        if parents[node] != _NONE:
            counts[parents[node]] += counts[node]
    end = n
    for node in range(n - 1, -1, -1):
        parent = parents[node]
        if parent == _NONE:
            ends[node], end = end - 1, end - counts[node]
        else:
            ends[node] = ends[parent] - 1
            ends[parent] -= counts[node]
        order[ends[node]], counts[node] = node, 0
    for position in range(n):
        column = order[position]
        if latest[column] == _NONE:  # The row has only its diagonal.
            counts[column] += 1
        for entry in range(indptr[column], indptr[column + 1]):
            row = indices[entry]
            if row == column:
                continue
            counts[column] += 1
            node = join = latest[row]
            latest[row] = column
            if node != _NONE:
                while shortcuts[join] != _NONE:
                    join = shortcuts[join]
                counts[join] -= 1
                while node != join:
                    above, shortcuts[node] = shortcuts[node], join
                    node = above
        shortcuts[column] = parents[column]
    for node in range(n):
        if parents[node] != _NONE:
            counts[parents[node]] += counts[node] - 1


@jit
def _factor(
    start: int,
    stop: int,
    n: int,
    indptr: Array,
    indices: Array,
    values: Array,
    parents: Array,
    sums: Array,
    visited: Array,
    stack: Array,
    cursors: Array,
    factor_indptr: Array,
    factor_rows: Array,
    factor_values: Array,
) -> int:
    """Write the factor by columns. Return the row whose pivot is not positive, if there is one."""
    bottom, limit = start * n, stop * n
    for row in range(bottom, limit):
        # Stack the row's columns, so that each comes before its parent.
        top, visited[row] = limit, row
        for entry in range(indptr[row], indptr[row + 1]):
            node, path = indices[entry], bottom
            sums[node] = values[entry].conjugate()
            while visited[node] != row:
                visited[node], stack[path] = row, node
                node, path = parents[node], path + 1
            while path > bottom:
                top, path = top - 1, path - 1
                stack[top] = stack[path]
        pivot, sums[row] = sums[row].real, 0
        for position in range(top, limit):
            column = np.uint64(stack[position])
            diagonal, end = factor_indptr[column], cursors[column]
            value, sums[column] = sums[column] / factor_values[diagonal].real, 0
            for entry in range(np.uint64(diagonal + 1), np.uint64(end)):
                sums[np.uint64(factor_rows[entry])] -= factor_values[entry] * value
            pivot -= (value * value.conjugate()).real
            factor_rows[end], factor_values[end] = row, value.conjugate()
            cursors[column] = end + 1
        if pivot <= 0:
            return row
        factor_rows[cursors[row]], factor_values[cursors[row]] = row, math.sqrt(pivot)
        cursors[row] += 1
    return _NONE
