"""Building CSR matrices, taking them apart, and transposing them."""

import numpy as np
import pytest
from hypothesis import given

from library.csr.csr_support import (
    Model,
    assert_is,
    batches,
    entries_of,
    from_entries,
    random_model,
    rngs,
    sizes,
    small_integers,
)
from op_cases import NUMPY, on_each_backend
from opwright_runtime import InvalidArgumentError


@on_each_backend
@given(rngs, batches, sizes, sizes)
def test_entries_in_any_order_make_the_same_matrix(ops, rng, batch, rows, columns):
    model = random_model(rng, (*batch, rows, columns))
    in_order, shape = np.argwhere(model.stored), np.array(model.dense.shape)
    filled = np.where(model.stored, model.dense, small_integers(rng, model.dense.shape))
    for positions in (in_order, rng.permutation(in_order)):
        values = model.dense[tuple(positions.T)]
        assert_is(ops.SparseTensorToCSRSparseMatrix(positions, values, shape), model)
        assert_is(ops.DenseToCSRSparseMatrix(filled, positions), model)


@on_each_backend
@given(rngs, batches, sizes, sizes)
def test_a_matrix_comes_apart_as_it_was_built(ops, rng, batch, rows, columns):
    model = random_model(rng, (*batch, rows, columns))
    matrix = model.csr
    positions, values, shape = ops.CSRSparseMatrixToSparseTensor(matrix)
    np.testing.assert_array_equal(positions, np.argwhere(model.stored), strict=True)
    np.testing.assert_array_equal(values, model.dense[model.stored], strict=True)
    assert tuple(shape) == model.dense.shape
    np.testing.assert_array_equal(ops.CSRSparseMatrixToDense(matrix), model.dense, strict=True)
    counts = model.stored.sum(axis=(-2, -1), dtype=np.int32)
    np.testing.assert_array_equal(ops.SparseMatrixNNZ(matrix), counts, strict=True)
    for index, which in enumerate(np.ndindex(*batch)):
        one = Model(model.dense[which], model.stored[which]).csr
        parts = [part.tolist() for part in ops.CSRSparseMatrixComponents(matrix, index)]
        assert parts == [one.indptr.tolist(), one.indices.tolist(), one.values.tolist()]


@on_each_backend
@given(rngs, batches, sizes, sizes)
def test_transpose(ops, rng, batch, rows, columns):
    model = random_model(rng, (*batch, rows, columns), np.complex128)
    swapped = model.swapped()
    assert_is(ops.SparseMatrixTranspose(model.csr), swapped)
    adjoint = swapped._replace(dense=swapped.dense.conj())
    assert_is(ops.SparseMatrixTranspose(model.csr, conjugate=True), adjoint)


@on_each_backend
@pytest.mark.parametrize(
    ("positions", "words"),
    [
        ([[0, 1], [0, 1], [1, 0]], r"indices\[1\] = \[0, 1\] repeats indices\[0\]"),
        ([[1, 0], [0, 1], [1, 0]], r"indices\[2\] = \[1, 0\] repeats indices\[0\]"),
    ],
)
def test_a_repeated_position_is_named(ops, positions, words):
    with pytest.raises(InvalidArgumentError, match=words):
        ops.SparseTensorToCSRSparseMatrix(positions, np.ones(3), [2, 2])
    with pytest.raises(InvalidArgumentError, match=words):
        ops.DenseToCSRSparseMatrix(np.ones((2, 2)), positions)


@on_each_backend
def test_a_matrix_shares_no_memory_with_inputs_or_outputs(ops):
    positions, values = np.array([[0, 1]]), np.array([2.0])
    matrix = ops.SparseTensorToCSRSparseMatrix(positions, values, [1, 2])
    parts = [*ops.CSRSparseMatrixToSparseTensor(matrix), *ops.CSRSparseMatrixComponents(matrix, 0)]
    for array in (positions, values, *parts):
        array[...] = 77
    assert entries_of(matrix) == {(0, 1): 2.0}


@on_each_backend
def test_a_shape_may_have_more_cells_than_an_int64_counts(ops):
    last = 2**63 - 2
    positions = [[2, 1, last], [0, 1, 5], [2, 1, 2**31], [2, 0, last]]
    matrix = ops.SparseTensorToCSRSparseMatrix(positions, np.arange(4.0), [3, 2, last + 1])
    listed, values, _ = ops.CSRSparseMatrixToSparseTensor(matrix)
    assert (listed.tolist(), values.tolist()) == (sorted(positions), [1, 3, 2, 0])
    assert ops.CSRSparseMatrixComponents(matrix, 0)[1].tolist() == [5]
    with pytest.raises(InvalidArgumentError, match=f"column {last}, which is not an int32"):
        ops.CSRSparseMatrixComponents(matrix, 2)


@on_each_backend
@pytest.mark.parametrize("shape", [(2**40, 2), (2**62, 2**62, 1)])
def test_too_many_rows_are_refused_at_once(ops, shape):
    with pytest.raises(InvalidArgumentError, match=r"SparseMatrixZeros.*more memory"):
        ops.SparseMatrixZeros(shape, type=np.float64)
    with pytest.raises(InvalidArgumentError, match=r"SparseTensorToCSRSparseMatrix.*more memory"):
        ops.SparseTensorToCSRSparseMatrix([[0] * len(shape)], [1.0], shape)


@on_each_backend
@pytest.mark.parametrize("op", ["CSRSparseMatrixToDense", "SparseMatrixTranspose"])
def test_a_wide_matrix_is_refused_where_the_result_would_be_vast(ops, op):
    with pytest.raises(InvalidArgumentError, match=f"{op}.*more memory"):
        getattr(ops, op)(from_entries({(0, 0, 0): 1.0}, (3, 2, 2**62)))


@given(rngs, batches, sizes, sizes)
def test_components_in_any_order_make_the_same_matrix(rng, batch, rows, columns):
    model = random_model(rng, (*batch, rows, columns), np.int16)
    matrix = model.csr
    row_of_entry = np.repeat(np.arange(len(matrix.indptr) - 1), np.diff(matrix.indptr))
    for order in np.arange(matrix.nnz), np.lexsort([rng.random(matrix.nnz), row_of_entry]):
        parts = matrix.indptr.astype(np.int32), matrix.indices[order], matrix.values[order]
        built = NUMPY.CSRSparseMatrixFromComponents(*parts, np.array(matrix.shape))
        parts[2][:] = 9
        assert_is(built, model)


@pytest.mark.parametrize(
    ("indptr", "indices", "shape", "message"),
    [
        ([0, 2], [0, 1], [2, 3], "indptr has shape"),
        ([0, 1, 1], [0, 1], [2, 3], "indptr"),
        ([0, 1, 2], [0, 3], [2, 3], r"indices\[1\] is 3"),
        ([0, 0, 2], [1, 1], [2, 3], r"both name the position \(1, 1\)"),
        ([0, 2], [0, 1], [3], "one matrix or a batch"),
        ([0, 2], [0, 1], [], "one matrix or a batch"),
    ],
)
def test_components_that_make_no_matrix(indptr, indices, shape, message):
    with pytest.raises(InvalidArgumentError, match=message):
        NUMPY.CSRSparseMatrixFromComponents(indptr, indices, [1.0, 2.0], shape)
