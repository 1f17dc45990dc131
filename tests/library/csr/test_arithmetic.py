"""Sums, multiples and softmaxes of CSR matrices."""

import math

import ml_dtypes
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
from opwright_runtime import CSRMatrix, InvalidArgumentError


def dense_softmax(model):
    powers = np.exp(model.dense) * model.stored
    return Model(powers / np.maximum(powers.sum(axis=-1, keepdims=True), 1e-300), model.stored)


@on_each_backend
@given(rngs, batches, sizes, sizes)
def test_add_stores_the_union(ops, rng, batch, rows, columns):
    a, b = (random_model(rng, (*batch, rows, columns)) for _ in "ab")
    alpha, beta = small_integers(rng, (2,))
    expected = Model(alpha * a.dense + beta * b.dense, a.stored | b.stored)
    assert_is(ops.SparseMatrixAdd(a.csr, b.csr, alpha, beta), expected)


@on_each_backend
def test_a_factor_touches_only_stored_values(ops):
    a = from_entries({(0, 0): 1.0, (0, 3): 0.0}, (1, 4))
    b = from_entries({(0, 1): -0.0, (0, 2): 2.0}, (1, 4))
    total = ops.SparseMatrixAdd(a, b, math.inf, 1.0)
    assert list(map(str, total.values)) == ["inf", "-0.0", "2.0", "nan"]
    assert list(map(str, ops.SparseMatrixMul(a, math.inf).values)) == ["inf", "nan"]


@pytest.mark.parametrize("dtype", [np.int8, np.float16, ml_dtypes.bfloat16, np.complex64])
def test_mul_takes_one_factor_or_one_for_each_matrix(dtype):
    rng = np.random.default_rng(0)
    model = random_model(rng, (4, 2, 3), dtype, density=0.3)
    for factors in (small_integers(rng, (), dtype), small_integers(rng, (4, 1, 1), dtype)):
        expected = model._replace(dense=model.dense * factors)
        assert_is(NUMPY.SparseMatrixMul(model.csr, factors), expected)


def test_a_single_matrix_takes_only_a_scalar_factor():
    with pytest.raises(InvalidArgumentError, match="takes a scalar factor"):
        NUMPY.SparseMatrixMul(from_entries({}, (1, 1)), [[2.0]])


@on_each_backend
@given(rngs, batches, sizes, sizes.map(lambda size: size**2))
def test_softmax_runs_over_the_stored_values_of_each_row(ops, rng, batch, rows, columns):
    model = random_model(rng, (*batch, rows, columns))
    shifted = model._replace(dense=model.dense + rng.choice([0, 1e4, -1e4], (rows, 1)))
    assert_is(ops.SparseMatrixSoftmax(shifted.csr), dense_softmax(model), 1e-14)


@on_each_backend
def test_softmax_of_values_that_are_not_finite(ops):
    logits = [-math.inf, 3, -math.inf, -math.inf, math.inf, 0, math.nan, 0, 1, 1]
    matrix = CSRMatrix(range(0, 11, 2), [0, 1] * 5, logits, (5, 2))
    expected = [0, 1, 0, 0, math.nan, math.nan, math.nan, math.nan, 0.5, 0.5]
    np.testing.assert_array_equal(ops.SparseMatrixSoftmax(matrix).values, expected)


@on_each_backend
@given(rngs, batches, sizes, sizes)
def test_softmax_grad_matches_finite_differences(ops, rng, batch, rows, columns):
    logits, grads = (random_model(rng, (*batch, rows, columns)) for _ in range(2))
    expected, step = np.zeros_like(logits.dense), 1e-6
    for column, nudge in enumerate(np.eye(columns) * step):
        up, down = (dense_softmax(logits._replace(dense=logits.dense + x)) for x in (nudge, -nudge))
        expected[..., column] = ((up.dense - down.dense) * grads.dense).sum(axis=-1) / (2 * step)
    result = ops.SparseMatrixSoftmaxGrad(dense_softmax(logits).csr, grads.csr)
    assert_is(result, Model(expected, logits.stored), 1e-7)


@on_each_backend
def test_wide_matrices_stay_small(ops):
    shape, far = (2, 2, 2**62), 2**62 - 1
    a = from_entries({(0, 0, 3): 1.0, (1, 1, 0): 0.5, (1, 1, far): 0.5}, shape)
    b = from_entries({(0, 0, far): 4.0, (1, 1, far): 2.0}, shape)
    total = {(0, 0, 3): 1.0, (0, 0, far): 4.0, (1, 1, 0): 0.5, (1, 1, far): 2.5}
    assert entries_of(ops.SparseMatrixAdd(a, b, 1.0, 1.0)) == total
    assert entries_of(ops.SparseMatrixSoftmax(a)) == entries_of(a)
    assert ops.SparseMatrixSoftmaxGrad(a, b).values.tolist() == [0.0, -0.5, 0.5]
