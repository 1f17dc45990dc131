"""Kernels for products with a CSR matrix.

A batch becomes one product: the left matrices lie along a diagonal, and the right ones are
stacked.
"""

import numpy as np

from opwright_kernels.primitives.numpy import csr, keys
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, CSRMatrix, array_module

# Rows this short are added where they belong faster than the matrix is transposed.
_NARROW_BYTES = 64


def times_dense(
    using: Primitives,
    a: CSRMatrix,
    b: Array,
    *,
    transpose_a: bool,
    adjoint_a: bool,
    transpose_b: bool = False,
    adjoint_b: bool = False,
    transpose_output: bool = False,
    conjugate_output: bool = False,
) -> Array:
    # `a @ conj(b)` is `conj(conj(a) @ b)`, which leaves the dense operand as it is.
    if adjoint_a != adjoint_b:
        a = csr.conjugated(a)
    if transpose_b or adjoint_b:
        b = b.swapaxes(-1, -2)
    is_transposed = transpose_a or adjoint_a
    count, rows = csr.batch_size(a), a.shape[-1 if is_transposed else -2]
    result: Array
    if not (a.nnz and b.size):
        result = array_module(b).zeros((count * rows, b.shape[-1]), b.dtype)
    elif is_transposed and b.shape[-1] == 1:
        result = using.column_sums(a, _stacked(using, b)[:, 0])
    elif is_transposed and b.shape[-1] * b.itemsize <= _NARROW_BYTES and count * rows <= a.nnz:
        sources = using.ids_from_offsets(a.indptr)
        table, columns = _stacked(using, b), csr.stacked_columns(a)
        result = using.reduce_by_id(table, columns, count * rows, indices=sources, weights=a.values)
    else:
        a = using.transposed(a) if is_transposed else a
        table, indices = _rows_by_column(using, b, a)
        result = using.reduce_segments(table, a.indptr, indices=indices, weights=a.values)
    if conjugate_output != adjoint_b and result.dtype.kind == "c":
        array_module(result).conjugate(result, out=result)
    result = result.reshape(*a.shape[:-2], rows, b.shape[-1])
    output: Array = using.contiguous(result.swapaxes(-1, -2)) if transpose_output else result
    return output


def times_vector(
    using: Primitives, a: CSRMatrix, b: Array, *, transpose_a: bool, adjoint_a: bool
) -> Array:
    return times_dense(using, a, b[..., None], transpose_a=transpose_a, adjoint_a=adjoint_a)[..., 0]


def sampled_product(using: Primitives, pattern: CSRMatrix, a: Array, b: Array) -> CSRMatrix:
    if not (pattern.nnz and a.size):
        return pattern.adopt_values(array_module(a).zeros(pattern.nnz, a.dtype))
    right, indices = _rows_by_column(using, b.swapaxes(-1, -2), pattern)
    dots = using.sampled_dots(pattern.indptr, indices, _stacked(using, a), right)
    return pattern.adopt_values(dots)


def _stacked(using: Primitives, dense: Array) -> Array:
    table: Array = using.contiguous(dense).reshape(-1, dense.shape[-1])
    return table


def _rows_by_column(using: Primitives, dense: Array, matrix: CSRMatrix) -> tuple[Array, Array]:
    """A table in C order, and for each entry the row of it that is `dense` at its column."""
    if dense.flags.c_contiguous or matrix.nnz >= dense.size // dense.shape[-1]:
        return _stacked(using, dense), csr.stacked_columns(matrix)
    # Copy only the few rows that are needed.
    xp = array_module(dense)
    rows = (
        dense[_matrix_ids(using, matrix), matrix.indices]
        if dense.ndim == 3
        else dense[matrix.indices]
    )
    return _stacked(using, rows), xp.arange(matrix.nnz)


def _matrix_ids(using: Primitives, matrix: CSRMatrix) -> Array:
    return using.ids_from_offsets(csr.batch_offsets(matrix))


def times_sparse(
    using: Primitives,
    a: CSRMatrix,
    b: CSRMatrix,
    *,
    transpose_a: bool,
    transpose_b: bool,
    adjoint_a: bool,
    adjoint_b: bool,
) -> CSRMatrix:
    a, b = (csr.conjugated(a) if adjoint_a else a), (csr.conjugated(b) if adjoint_b else b)
    if transpose_a or adjoint_a:
        a = using.transposed(a)
    is_transposed = transpose_b or adjoint_b
    columns = b.shape[-2 if is_transposed else -1]
    shape = (*a.shape[:-1], columns)
    if not (a.nnz and b.nnz):
        return csr.empty(shape, a.dtype, array_module(a.values))
    inner = csr.batch_size(a) * a.shape[-1]
    if is_transposed and inner > a.nnz + b.nnz:
        # The transpose would be mostly empty rows, so number only the columns that are in use.
        a_columns, b_columns, inner = _shared_columns(using, a, b)
        right = using.transposed(_single(b, b_columns, inner))
        right = _single(right, right.indices % np.int64(columns), columns)
    else:
        b = using.transposed(b) if is_transposed else b
        a_columns, right = csr.stacked_columns(a), _single(b, b.indices, columns)
    c = using.product(_single(a, a_columns, inner), right)
    return CSRMatrix.adopt(c.indptr, c.indices, c.values, shape)


def _single(matrix: CSRMatrix, indices: Array, columns: int) -> CSRMatrix:
    """The stacked rows as one matrix, with other columns that are in the same order."""
    indptr = matrix.indptr
    return CSRMatrix.adopt(indptr, indices, matrix.values, (len(indptr) - 1, columns))


def _shared_columns(using: Primitives, a: CSRMatrix, b: CSRMatrix) -> tuple[Array, Array, int]:
    """Renumber the columns that either batch uses. Give those of each, and how many there are."""
    xp = array_module(a.indices)
    pairs = xp.concatenate([xp.stack([_matrix_ids(using, m), m.indices], axis=1) for m in (a, b)])
    numbers, count = keys.ranks(*keys.comparable_keys([pairs], (csr.batch_size(a), a.shape[-1])))
    return numbers[: a.nnz], numbers[a.nnz :], count
