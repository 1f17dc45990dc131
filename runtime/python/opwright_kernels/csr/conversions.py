"""Kernels that build CSR matrices and take them apart.

Another backend reuses a kernel by passing its own modules of primitives.
"""

import math
from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy import csr, entries
from opwright_runtime._core.devices import Array, array_module
from opwright_runtime._csr import CSRMatrix

_INT32_MAX = 2**31 - 1


def from_coo(
    indices: Array, values: Array, dense_shape: Array, *, using: Any = csr, moving: Any = entries
) -> CSRMatrix:
    return _from_entries(indices, values.copy(), tuple(dense_shape.tolist()), using, moving)


def from_dense(
    dense_input: Array, indices: Array, *, using: Any = csr, moving: Any = entries
) -> CSRMatrix:
    values = using.gather(dense_input, indices)
    return _from_entries(indices, values, dense_input.shape, using, moving)


def _from_entries(
    indices: Array, values: Array, shape: tuple[int, ...], using: Any, moving: Any
) -> CSRMatrix:
    csr.require_rows(math.prod(shape[:-1]))
    matrix: CSRMatrix | None = using.from_coordinates(indices, values, shape)
    if matrix is None:
        ordered, order = moving.sort_indices(indices, shape)
        matrix = using.from_coordinates(ordered, moving.take(values, order), shape)
        if matrix is None:
            first = int((ordered[1:] == ordered[:-1]).all(axis=1).argmax())
            earlier, later = order[first : first + 2].tolist()
            raise ValueError(
                f"indices[{later}] = {indices[later].tolist()} repeats indices[{earlier}]; "
                "list each position once, with its values added up"
            )
    return matrix


def to_coo(sparse_matrix: CSRMatrix, *, using: Any = csr) -> tuple[Array, Array, Array]:
    shape = array_module(sparse_matrix.values).asarray(sparse_matrix.shape, np.int64)
    return using.coordinates(sparse_matrix), sparse_matrix.values.copy(), shape


def to_dense(sparse_input: CSRMatrix, *, using: Any = csr) -> Array:
    dense: Array = array_module(sparse_input.values).zeros(sparse_input.shape, sparse_input.dtype)
    if sparse_input.nnz:
        using.scatter(sparse_input, dense.reshape(-1, dense.shape[-1]))
    return dense


def components(csr_sparse_matrix: CSRMatrix, index: Array) -> tuple[Array, Array, Array]:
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


def count_entries(sparse_matrix: CSRMatrix) -> Array:
    offsets = csr.batch_offsets(sparse_matrix)
    counts = offsets[1:] - offsets[:-1]
    if sparse_matrix.nnz > _INT32_MAX:
        _require_int32(int(counts.max()))
    result: Array = counts.astype(np.int32).reshape(sparse_matrix.shape[:-2])
    return result


def zeros(dense_shape: Array, *, type: np.dtype[Any], xp: Any = np) -> CSRMatrix:
    return csr.empty(dense_shape.tolist(), type, xp)


def transpose(input: CSRMatrix, *, conjugate: bool, using: Any = csr) -> CSRMatrix:
    result: CSRMatrix = using.transposed(input)
    return csr.conjugated(result) if conjugate else result


def _require_int32(count: int) -> None:
    if count > _INT32_MAX:
        raise ValueError(f"a matrix stores {count} entries, which is too many to count in int32")
