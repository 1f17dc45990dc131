"""What holds under PyTorch's and JAX's transforms alike, for our ops and for an author's."""

import sys

import numpy as np
import pytest

import opwright
from opwright import CSRMatrix, InvalidArgumentError
from opwright.linalg import sparse

pytestmark = pytest.mark.usefixtures("reference_backend")
IDS = [2, 0, 2, 1]


@pytest.fixture
def calls(theirs):
    import theirs_kernels

    theirs_kernels.calls.clear()
    return theirs_kernels.calls


def same(actual, expected):
    np.testing.assert_allclose(np.asarray(actual), np.asarray(expected), rtol=1e-6, strict=True)


GRAPH = CSRMatrix([0, 2, 3], [0, 3, 1], np.float32([1, 2, 3]), (2, 4))
BATCHED = {
    "rest": lambda x: opwright.math.unsorted_segment_max(x, IDS, 3),
    "last axis": lambda x: opwright.math.segment_reduce(x.T, IDS, "std", axis=-1, num_segments=3),
    "open size": lambda x: opwright.math.segment_sum(x[:, 0], sorted(IDS)),
    "columns": lambda x: sparse.sparse_matrix_mat_mul(GRAPH, x),
    "weights": lambda x: opwright.sparse.embedding_bag(x, IDS, [0, 1, 4], "sum", weights=x[:, 0]),
    "matrix": lambda x: sparse.sparse_matrix_softmax(GRAPH.with_values(x[1:, 0])).values,
}


@pytest.mark.parametrize("function", BATCHED.values(), ids=BATCHED)
def test_a_batch_is_its_members(lib, function):
    batch = lib.array(np.random.default_rng(0).normal(size=(4, 3, 2)))
    same(lib.vmap(function, 1)(batch), np.stack([function(batch[:, i]) for i in range(3)]))


@pytest.mark.slow
@pytest.mark.parametrize("function", BATCHED.values(), ids=BATCHED)
def test_transforms_nest(lib, function):
    batch = lib.array(np.random.default_rng(0).normal(size=(3, 4, 2)))
    slope = lib.grad(lambda x: (function(x) ** 2).sum())
    expected = np.stack([slope(x) for x in batch])
    close = {"rtol": 1e-4, "atol": 1e-6}
    np.testing.assert_allclose(lib.vmap(slope)(batch), expected, **close)
    whole = lib.grad(lambda xs: (lib.vmap(function)(xs) ** 2).sum())
    np.testing.assert_allclose(whole(batch), expected, **close)
    y, jacobian = np.asarray(function(batch[0])), lib.jacrev(function)(batch[0])
    np.testing.assert_allclose(np.tensordot(2 * y, jacobian, y.ndim), expected[0], **close)
    if not lib.is_torch:
        np.testing.assert_allclose(lib.compile(lib.vmap(slope))(batch), expected, **close)


def test_a_batch_is_one_call_only_where_the_spec_allows_it(lib, theirs, calls):
    batch = lib.array([[[1, 3], [2, 2]], [[1, 1], [2, 6]]])
    rows = lib.vmap(lib.vmap(theirs.core.row_share))(batch)
    assert (rows.tolist(), calls) == (
        [[[0.25, 0.75], [0.5, 0.5]], [[0.5, 0.5], [0.25, 0.75]]],
        ["row_share"],
    )
    assert lib.vmap(theirs.core.share)(batch[0]).tolist() == [[0.25, 0.75], [0.5, 0.5]]
    calls.clear()
    products = lib.vmap(lambda a: theirs.core.times(a, b=batch[0]))(lib.array([1, 10]))
    assert (products.tolist(), calls) == ([[[1, 3], [2, 2]], [[10, 30], [20, 20]]], ["times"])


def test_batched_ids_and_empty_batches(lib):
    data, ids = lib.array([1, 2, 4]), lib.array([[0, 0, 1], [0, 0, 0]], "int64")
    sums = lib.vmap(lambda i: opwright.math.unsorted_segment_sum(data, i, 2))
    assert sums(ids).tolist() == [[3, 4], [7, 0]]
    assert sums(ids[:0]).shape == (0, 2)
    with pytest.raises(InvalidArgumentError, match="differ across the batch; pass num_segments"):
        lib.vmap(lambda i: opwright.math.segment_reduce(data, i, "sum"))(ids)
    with pytest.raises(InvalidArgumentError, match="call SegmentSumV2, and pass num_segments"):
        lib.vmap(lambda i: opwright.math.segment_sum(data, i))(ids)


def test_an_authors_own_type_has_gradients(lib, theirs):
    def loss(x):
        entries = theirs.core.pick(x, [2, 0, 2])
        assert isinstance(entries, sys.modules["theirs_kernels"].Entries)
        return (theirs.core.spread(entries) ** 2).sum()

    x = lib.array([1, 2, 3])
    assert lib.grad(loss)(x).tolist() == [2, 0, 24]
    assert lib.jacrev(lib.grad(loss))(x).diagonal().tolist() == [2, 0, 8]


def test_a_matrix_of_trainable_values(lib):
    def loss(values):
        matrix = CSRMatrix([0, 2, 3], [1, 0, 1], values, (2, 2))
        assert isinstance(matrix.indices, lib.Array)
        return sparse.sparse_matrix_mat_mul(matrix, lib.array([[1], [10]])).sum()

    assert lib.grad(loss)(lib.array([1, 2, 3])).tolist() == [10, 1, 10]
    with pytest.raises(InvalidArgumentError, match="out of range"):
        CSRMatrix([0, 1], [5], lib.array([1]), (1, 2))
    with pytest.raises(InvalidArgumentError, match="values has length 1, but 3"):
        GRAPH.with_values(lib.array([1]))
    held = GRAPH.with_values(lib.array([4, 5, 6]))
    assert held.to_scipy().toarray().tolist() == [[4, 0, 0, 5], [0, 6, 0, 0]]


def test_gradients_of_promoted_and_broadcast_inputs(lib, theirs):
    column, row = lib.array([[1], [2]], "float16"), lib.array([1j, 3, 4], "complex128")
    slope = lib.grad(lambda a: theirs.core.times(a, b=row).real.sum())(column)
    assert (slope.dtype, slope.tolist()) == (column.dtype, [[7], [7]])
    counts = lib.array([1, 2], "int8")
    assert lib.grad(lambda a: theirs.core.times(a, b=counts).sum())(lib.array(1)).tolist() == 3
    assert lib.grad(lambda a: theirs.core.times(a).sum())(column).tolist() == [[2], [2]]


@pytest.mark.slow
def test_compiled_types_and_matrices(lib, theirs):
    def function(x, values):
        y = theirs.core.spread(theirs.core.pick(x, [2, 0, 2]))
        built = CSRMatrix([0, 1, 2, 3], [0, 1, 2], values, (3, 3))
        scaled = sparse.sparse_matrix_transpose(GRAPH.with_values(values))
        z = sparse.sparse_matrix_mat_mul(built, y[:, None])
        return z.sum() + sparse.sparse_matrix_mat_mul(scaled, z[:2]).sum()

    arguments = lib.array([1, 2, 3]), lib.array([4, 5, 6])
    assert lib.compile(function)(*arguments) == function(*arguments) == 76


@pytest.mark.slow
def test_calls_of_an_op_that_is_not_pure_stay_apart(lib, theirs, calls):
    x = lib.array([0])
    x = x.requires_grad_() if lib.is_torch else x
    constant = lib.array([0])

    def function(x):
        return abs(theirs.core.jitter(x) - theirs.core.jitter(x)), theirs.core.jitter(constant)

    compiled = lib.compile(function)
    (gap, first), (_, second) = compiled(x), compiled(x)
    assert gap.tolist() != [0] and second.tolist() > first.tolist()
    assert len(calls) == 6
