"""Sparse Cholesky factoring, and the ordering for it. One kernel serves both backends."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from library.csr.csr_support import Model, assert_is, batches, from_entries, random_model, rngs
from op_cases import NUMBA as ops
from opwright_runtime import InvalidArgumentError


def positive_definite(rng, shape, dtype, density):
    model = random_model(rng, shape, dtype, density)
    lower, identity = np.tril(model.dense, -1), np.eye(shape[-1], dtype=bool)
    full, stored = lower + lower.conj().mT, np.tril(model.stored)
    diagonal = np.abs(full).sum(axis=-1, keepdims=True) + 1
    return Model(full + identity * diagonal, stored | stored.mT | identity)


def filled(stored):
    """The pattern of the factor, by eliminating one column at a time."""
    stored = stored.copy()
    for j in range(stored.shape[-1]):
        below = stored[..., j:, j, None]
        stored[..., j:, j:] |= below & below.mT
    return np.tril(stored)


def permuted(array, order):
    rows = np.take_along_axis(array, order[..., :, None], axis=-2)
    return np.take_along_axis(rows, order[..., None, :], axis=-1)


def graph(rows, columns, n):
    """A positive definite matrix with these edges."""
    edges = sparse.coo_array((np.ones(len(rows)), (rows, columns)), shape=(n, n))
    edges = edges + edges.T
    return sparse.diags_array(edges.sum(axis=1) + 1) - edges


def grid(*sides):
    nodes = np.arange(math.prod(sides)).reshape(sides)
    ends = [
        np.concatenate([np.delete(nodes, end, axis).ravel() for axis in range(len(sides))])
        for end in (0, -1)
    ]
    return graph(*ends, nodes.size)


def factor_size(matrix):
    return ops.SparseMatrixSparseCholesky(matrix, ops.SparseMatrixOrderingAMD(matrix)).nnz


@pytest.mark.parametrize("dtype", [np.float64, pytest.param(np.complex128, marks=pytest.mark.slow)])
@given(rngs, batches, st.integers(0, 20), st.sampled_from([0.05, 0.2, 0.8]))
def test_the_factor_is_the_dense_one_with_all_its_fill(dtype, rng, batch, n, density):
    model = positive_definite(rng, (*batch, n, n), dtype, density)
    order = np.argsort(rng.random((*batch, n))).astype(np.int32)
    dense, stored = (permuted(part, order) for part in model)
    noise, is_upper = random_model(rng, dense.shape, dtype), ~np.tri(n, dtype=bool)
    given_as = Model(*(np.where(is_upper, *pair) for pair in zip(noise, model, strict=True)))
    factor = ops.SparseMatrixSparseCholesky(given_as.csr, order)
    assert_is(factor, Model(np.linalg.cholesky(dense), filled(stored)), 1e-12)


@pytest.mark.parametrize(
    "last", [{(1, 1, 1): -1.0}, {(1, 1, 1): 0.0}, {}, {(1, 1, 0): 1.0, (1, 1, 1): 1.0}]
)
def test_a_matrix_that_is_not_positive_definite_is_named(last):
    matrix = from_entries({(0, 0, 0): 1.0, (0, 1, 1): 1.0, (1, 0, 0): 1.0} | last, (2, 2, 2))
    with pytest.raises(InvalidArgumentError, match=r"input\[1\] is not positive definite.* row 1"):
        ops.SparseMatrixSparseCholesky(matrix, [[1, 0], [0, 1]])


@pytest.mark.parametrize("order", [[0, 0], [0, 2], [-1, 0]])
def test_the_order_must_be_a_permutation(order):
    with pytest.raises(InvalidArgumentError, match="permutation"):
        ops.SparseMatrixSparseCholesky(sparse.eye_array(2), order)


def test_a_nan_spreads_only_to_what_depends_on_it():
    matrix = from_entries({(0, 0): math.nan, (1, 1): 4.0, (2, 0): 1.0, (2, 2): 9.0}, (3, 3))
    factor = ops.SparseMatrixSparseCholesky(matrix, [0, 1, 2])
    np.testing.assert_array_equal(factor.values, [math.nan, 2.0, math.nan, math.nan])


def test_a_dense_row_fills_nothing_when_last_and_is_refused_at_once_when_first():
    n = 2**19
    star = graph(np.arange(1, n), np.zeros(n - 1, int), n)
    assert factor_size(star) == 2 * n - 1
    with pytest.raises(InvalidArgumentError, match=r"SparseMatrixSparseCholesky.*more memory"):
        ops.SparseMatrixSparseCholesky(star, np.arange(n, dtype=np.int32))


@given(rngs, batches, st.integers(0, 150), st.sampled_from([0.01, 0.05, 0.2, 0.95]))
def test_each_matrix_gets_a_permutation_from_its_lower_triangle_alone(rng, batch, n, density):
    model = random_model(rng, (*batch, n, n), density=density)
    orders = ops.SparseMatrixOrderingAMD(model.csr)
    assert orders.shape == (*batch, n)
    for which in np.ndindex(*batch):
        assert sorted(orders[which]) == list(range(n))
        alone = Model(np.ones((n, n), bool), np.tril(model.stored[which], -1))
        np.testing.assert_array_equal(ops.SparseMatrixOrderingAMD(alone.csr), orders[which])


@given(rngs, st.integers(2, 100))
def test_a_tree_gets_no_fill(rng, n):
    labels, children = rng.permutation(n), np.arange(1, n)
    assert factor_size(graph(labels[children], labels[rng.integers(0, children)], n)) == 2 * n - 1


@given(rngs, st.integers(20, 80), st.sampled_from([0.03, 0.08, 0.2]))
def test_the_fill_is_close_to_that_of_exact_minimum_degree(rng, n, density):
    model = positive_definite(rng, (n, n), np.float64, density)
    left, exact = model.stored, 0
    while len(left):
        pivot = left.sum(axis=1).argmin()
        exact += left[pivot].sum()
        others = np.arange(len(left)) != pivot
        left = (left | np.outer(left[pivot], left[pivot]))[others][:, others]
    assert factor_size(model.csr) <= 1.1 * exact


# The entries of the factor after TensorFlow 2.22's SparseMatrixOrderingAMD.
@pytest.mark.parametrize(("sides", "theirs"), [((100, 100), 219_757), ((20, 20, 20), 869_488)])
def test_a_grid_fills_no_more_than_with_tensorflows_order(sides, theirs):
    assert factor_size(grid(*sides)) <= 1.05 * theirs


def test_rows_far_longer_than_the_rest_go_last():
    n, hubs = 20_000, np.arange(0, 40, 2)
    spokes = np.random.default_rng(0).integers(40, n, (len(hubs), 500))
    matrix = grid(n) + graph(hubs.repeat(500), spokes.ravel(), n)
    np.testing.assert_array_equal(ops.SparseMatrixOrderingAMD(matrix)[-len(hubs) :], hubs)
