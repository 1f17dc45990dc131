"""Kernels that build CSR matrices and take them apart."""

import math
from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy import csr
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, CSRMatrix, array_module

_INT32_MAX = 2**31 - 1


def from_coo(using: Primitives, indices: Array, values: Array, dense_shape: Array) -> CSRMatrix:
    return _from_entries(using, indices, values.copy(), tuple(dense_shape.tolist()))


def from_dense(using: Primitives, dense_input: Array, indices: Array) -> CSRMatrix:
    values = using.gather(dense_input, indices)
    return _from_entries(using, indices, values, dense_input.shape)


def from_components(
    using: Primitives, indptr: Array, indices: Array, values: Array, dense_shape: Array
) -> CSRMatrix:
    return CSRMatrix(indptr, indices, values, dense_shape.tolist())


def _from_entries(
    using: Primitives, indices: Array, values: Array, shape: tuple[int, ...]
) -> CSRMatrix:
    csr.require_rows(math.prod(shape[:-1]))
    matrix = using.from_coordinates(indices, values, shape)
    if matrix is None:
        ordered, order = using.sort_indices(indices, shape)
        matrix = using.from_coordinates(ordered, using.take(values, order), shape)
        if matrix is None:
            first = int((ordered[1:] == ordered[:-1]).all(axis=1).argmax())
            earlier, later = order[first : first + 2].tolist()
            raise ValueError(
                f"indices[{later}] = {indices[later].tolist()} repeats indices[{earlier}]; "
                "list each position once, with its values added up"
            )
    return matrix


def to_coo(using: Primitives, sparse_matrix: CSRMatrix) -> tuple[Array, Array, Array]:
    shape = array_module(sparse_matrix.values).asarray(sparse_matrix.shape, np.int64)
    return using.coordinates(sparse_matrix), sparse_matrix.values.copy(), shape


def to_dense(using: Primitives, sparse_input: CSRMatrix) -> Array:
    dense: Array = array_module(sparse_input.values).zeros(sparse_input.shape, sparse_input.dtype)
    if sparse_input.nnz:
        using.scatter(sparse_input, dense.reshape(-1, dense.shape[-1]))
    return dense


def components(
    using: Primitives, csr_sparse_matrix: CSRMatrix, index: Array
) -> tuple[Array, Array, Array]:
    *_, rows, columns = csr_sparse_matrix.shape
    indptr = csr_sparse_matrix.indptr[int(index) * rows :][: rows + 1]
    start, stop = int(indptr[0]), int(indptr[-1])
    indices = csr_sparse_matrix.indices[start:stop]
    _require_int32(stop - start)
    if columns > _INT32_MAX and stop > start and (last := int(indices.max())) > _INT32_MAX:
        raise ValueError(
            f"csr_sparse_matrix stores column {last}, which is not an int32; "
            "CSRSparseMatrixToSparseTensor gives int64 positions"
        )
    values = csr_sparse_matrix.values[start:stop].copy()
    return (indptr - start).astype(np.int32), indices.astype(np.int32), values


def count_entries(using: Primitives, sparse_matrix: CSRMatrix) -> Array:
    offsets = csr.batch_offsets(sparse_matrix)
    counts = offsets[1:] - offsets[:-1]
    if sparse_matrix.nnz > _INT32_MAX:
        _require_int32(int(counts.max()))
    result: Array = counts.astype(np.int32).reshape(sparse_matrix.shape[:-2])
    return result


def zeros(using: Primitives, dense_shape: Array, *, type: np.dtype[Any]) -> CSRMatrix:
    return csr.empty(dense_shape.tolist(), type, using.xp)


def transpose(using: Primitives, input: CSRMatrix, *, conjugate: bool) -> CSRMatrix:
    result = using.transposed(input)
    return csr.conjugated(result) if conjugate else result


def _require_int32(count: int) -> None:
    if count > _INT32_MAX:
        raise ValueError(f"a matrix stores {count} entries, which is too many to count in int32")
