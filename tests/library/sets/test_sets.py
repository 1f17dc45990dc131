"""The set ops against Python's sets."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coo_support import HUGE_SHAPES, Sparse, assert_equal, sparse
from op_cases import on_each_backend

pytestmark = on_each_backend

OPERATIONS = {
    "a-b": lambda a, b: a - b,
    "b-a": lambda a, b: b - a,
    "intersection": lambda a, b: a & b,
    "union": lambda a, b: a | b,
}
# Members that lie close together become bitmaps, and the others are sorted.
POOLS = [
    np.array([-128, -127, -65, -64, -1], np.int8),
    np.array([0, 63, 64, 65, 127], np.int32),
    np.array([2**63 - 1, 2**63 - 2, 2**63 - 70]),
    np.array([0, 1, 40_000, 65_535], np.uint16),
    np.array([-(2**63), -1, 0, 5, 2**63 - 1]),
    np.array([b"", b"a", b"a\0", b"B", b"\xff", "é".encode()], object),
]
operations, pools = st.sampled_from(list(OPERATIONS)), st.sampled_from(POOLS)
batches = st.lists(st.sampled_from([2, 1, 3, 0]), min_size=1, max_size=2).map(tuple)


def draw_dense(data, batch, pool):
    shape = (*batch, data.draw(st.integers(0, 5)))
    return np.random.default_rng(data.draw(st.integers(0, 999))).choice(pool, shape)


def draw_sparse(data, batch, pool):
    spots = [range(size) if size < 8 else (0, size // 2, size - 1) for size in (*batch, 7)]
    cells = list(itertools.product(*spots))
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    chosen = [cells[at] for at in rng.permutation(len(cells))[: data.draw(st.integers(0, 20))]]
    return sparse(zip(chosen, rng.choice(pool, len(chosen)), strict=True), (*batch, 7), pool.dtype)


def as_sets(tensor):
    sets = {}
    for index, member in tensor.items() if isinstance(tensor, Sparse) else np.ndenumerate(tensor):
        sets.setdefault(index[:-1], set()).add(member)
    return sets


def check(result, a, b, operation, batch, dtype):
    a, b = as_sets(a), as_sets(b)
    items = [
        ((*row, position), member)
        for row in sorted(a.keys() | b.keys())
        for position, member in enumerate(
            sorted(OPERATIONS[operation](a.get(row, set()), b.get(row, set())))
        )
    ]
    largest = max((index[-1] + 1 for index, _ in items), default=0)
    for got, want in zip(result, sparse(items, (*batch, largest), dtype), strict=True):
        assert_equal(got, want)


@given(st.data(), batches, pools, operations)
def test_dense_with_dense(ops, data, batch, pool, operation):
    a, b = draw_dense(data, batch, pool), draw_dense(data, batch, pool)
    result = ops.DenseToDenseSetOperation(a, b, set_operation=operation)
    check(result, a, b, operation, batch, pool.dtype)


@given(st.data(), batches, pools, operations)
def test_dense_with_sparse_in_any_order(ops, data, batch, pool, operation):
    a, b = draw_dense(data, batch, pool), draw_sparse(data, batch, pool)
    result = ops.DenseToSparseSetOperation(a, *b, set_operation=operation, validate_indices=False)
    check(result, a, b, operation, batch, pool.dtype)


@given(st.data(), batches | st.sampled_from(HUGE_SHAPES), pools, operations)
def test_sparse_with_sparse_in_any_order(ops, data, batch, pool, operation):
    a, b = draw_sparse(data, batch, pool), draw_sparse(data, batch, pool)
    result = ops.SparseToSparseSetOperation(*a, *b, set_operation=operation, validate_indices=False)
    check(result, a, b, operation, batch, pool.dtype)


@given(st.data(), batches, pools)
def test_size(ops, data, batch, pool):
    tensor, want = draw_sparse(data, batch, pool), np.zeros(batch, np.int32)
    for row, members in as_sets(tensor).items():
        want[row] = len(members)
    assert_equal(ops.SetSize(*tensor, validate_indices=False), want)


def test_a_huge_batch_of_empty_dense_sets_costs_nothing(ops):
    nothing, one = np.empty((10**12, 0), np.int64), sparse({(5, 0): 7}, (10**12, 1), np.int64)
    result = ops.DenseToDenseSetOperation(nothing, nothing, set_operation="union")
    assert result[2].tolist() == [10**12, 0]
    result = ops.DenseToSparseSetOperation(nothing, *one, set_operation="union")
    assert Sparse(*result).items() == one.items()


@pytest.mark.parametrize("validate_indices", [True, False])
def test_bounds_are_always_checked(ops, validate_indices):
    with pytest.raises(ValueError, match="set_indices"):
        ops.SetSize(*sparse({(2, 0): 1}, (2, 1), np.int64), validate_indices=validate_indices)
