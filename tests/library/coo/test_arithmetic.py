"""Arithmetic and reductions on COO tensors against dense and dictionary models."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coo_support import Sparse, any_shapes, assert_equal, small_shapes, sparse, tensors
from op_cases import on_each_backend

pytestmark = on_each_backend


def vector(values, dtype):
    return sparse([((at,), value) for at, value in enumerate(values)], (len(values),), dtype)


def numbered(shape):
    return np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)


def draw_axes(data, rank):
    axes = data.draw(st.lists(st.integers(-rank, rank - 1), max_size=3)) if rank else []
    return np.array(axes, np.int32), tuple({axis % rank for axis in axes})


@given(st.data(), any_shapes(), st.sampled_from([0, 0.5, 2]))
def test_add_and_its_gradient(ops, data, shape, thresh):
    a, b = data.draw(tensors(shape)), data.draw(tensors(shape))
    want = a.sums() | b.sums()
    for index in a.sums().keys() & b.sums().keys():
        want[index] += a.sums()[index]
        if abs(want[index]) < thresh:
            del want[index]
    total = Sparse(*ops.SparseAdd(*a, *b, thresh))
    assert total.items() == sorted(want.items())
    assert_equal(total.shape, a.shape)

    upstream = Sparse(total.indices[::-1], numbered((len(want),)), total.shape)
    gradients = ops.SparseAddGrad(upstream.values, a.indices, b.indices, upstream.indices)
    for operand, got in zip((a, b), gradients, strict=True):
        assert got.tolist() == [upstream.sums().get(index, 0) for index, _ in operand.items()]


@pytest.mark.parametrize(
    ("dtype", "values", "thresh", "kept"),
    [
        (np.int8, [-128, 127, -3], np.uint8(128), [-128]),
        (np.int64, [-(2**63), 2**53, 2**53 + 1], np.int64(2**53 + 1), [-(2**63), 2**53 + 1]),
        (np.uint64, [2**64 - 1, 0], np.inf, []),
        (np.int32, [2, 3, -3], 2.5, [3, -3]),
        (np.int32, [0], np.nan, [0]),
        (np.float16, [60000, np.inf], 1e6, [np.inf]),
        (np.complex64, [3 + 4j, 3 + 3j], 5.0, [3 + 4j]),
    ],
)
@pytest.mark.slow
def test_thresh_compares_exactly(ops, dtype, values, thresh, kept):
    _, sums, _ = ops.SparseAdd(*vector(values, dtype), *vector([0] * len(values), dtype), thresh)
    assert_equal(sums, kept, dtype)


def test_add_leaves_a_lone_entry_as_it_is(ops):
    _, sums, _ = ops.SparseAdd(*sparse({(0,): -0.0}, (2,)), *sparse({(1,): 0.0}, (2,)), 1.0)
    assert np.signbit(sums).tolist() == [True, False]


@pytest.mark.parametrize("choose", [max, min])
@given(data=st.data(), shape=any_shapes())
def test_maximum_and_minimum(ops, choose, data, shape):
    a, b = (data.draw(tensors(shape, repeats=False)) for _ in "ab")
    op = ops.SparseSparseMaximum if choose is max else ops.SparseSparseMinimum
    assert Sparse(*op(*a, *b), shape).items() == [
        (index, choose(a.sums().get(index, 0), b.sums().get(index, 0)))
        for index in sorted(a.sums() | b.sums())
    ]


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_nan_wins_from_either_side(ops, dtype):
    a, b = vector([np.nan, 1, np.nan], dtype), sparse({(0,): 1, (1,): np.nan}, (3,), dtype)
    for op in ops.SparseSparseMaximum, ops.SparseSparseMinimum:
        assert np.isnan(op(*a, *b)[1]).tolist() == [True] * 3


def test_a_repeat_is_refused_where_it_has_no_one_meaning(ops):
    good, bad = sparse({}, (2, 2)), sparse([((1, 0), 1), ((0, 0), 2), ((1, 0), 3)], (2, 2))
    for name, call in [
        ("a_indices", lambda: ops.SparseSparseMaximum(*bad, *good)),
        ("b_indices", lambda: ops.SparseSparseMinimum(*good, *bad)),
        ("input_indices", lambda: ops.SparseReduceMax(*bad, [0])),
        ("input_indices", lambda: ops.SparseReduceMaxSparse(*bad, [0])),
        ("sp_indices", lambda: ops.SparseSoftmax(*bad)),
        ("sum_indices", lambda: ops.SparseAddGrad(bad.values, *[bad.indices] * 3)),
    ]:
        with pytest.raises(ValueError, match=rf"{name}\[2\] = \[1, 0\] repeats {name}\[0\]"):
            call()
    cured = Sparse(*ops.SparseReduceSumSparse(*bad, []))
    assert cured.items() == [((0, 0), 2), ((1, 0), 4)]


@given(st.data(), small_shapes(), st.sampled_from("CF"))
def test_cwise_broadcasts(ops, data, shape, order):
    tensor = data.draw(tensors(shape))
    trailing = shape[data.draw(st.integers(0, len(shape))) :]
    dense = numbered([data.draw(st.sampled_from([size, 1])) for size in trailing]).copy(order)
    spread = np.broadcast_to(dense, shape)
    partners = np.array([spread[index] for index, _ in tensor.items()], np.float32)
    assert_equal(ops.SparseDenseCwiseAdd(*tensor, dense), tensor.values + partners)
    assert_equal(ops.SparseDenseCwiseMul(*tensor, dense), tensor.values * partners)
    assert_equal(ops.SparseDenseCwiseDiv(*tensor, dense), tensor.values / partners)


def test_cwise_does_not_copy_a_huge_broadcast_view(ops):
    shape = (10**9, 10**9, 2)
    dense = np.broadcast_to(np.float32([2, 3]), shape)
    assert_equal(ops.SparseDenseCwiseMul(*sparse({(7, 8, 1): 5}, shape), dense), [15], np.float32)


def test_integers_divide_exactly_and_towards_zero(ops):
    tensor = vector([7, -7, 7, -7, 2**62 + 1, -(2**63)], np.int64)
    quotients = ops.SparseDenseCwiseDiv(*tensor, np.array([2, 2, -2, -2, 1, -1]))
    assert quotients.tolist() == [3, -3, -3, 3, 2**62 + 1, -(2**63)]
    stored = sparse({(1,): 6}, (2,), np.int64)
    assert ops.SparseDenseCwiseDiv(*stored, np.array([0, 3])).tolist() == [2]
    with pytest.raises(ValueError, match=r"dense is 0 at sp_indices\[0\]"):
        ops.SparseDenseCwiseDiv(*stored, np.array([3, 0]))


@given(st.data(), small_shapes())
def test_dense_add(ops, data, shape):
    a, b = data.draw(tensors(shape)), numbered(shape).copy("F")
    assert_equal(ops.SparseTensorDenseAdd(*a, b), a.dense() + b)


@pytest.mark.slow
def test_repeats_add_up_in_a_wide_type(ops):
    ones = sparse([((0,), 1)] * 3001, (1,), np.float16)
    assert_equal(ops.SparseTensorDenseAdd(*ones, np.float16([-3000])), [1], np.float16)
    assert_equal(ops.SparseReduceSum(*ones, [0]), 3000, np.float16)
    assert_equal(ops.SparseAdd(*ones, *sparse({}, (1,), np.float16), 0)[1], [3000], np.float16)


@pytest.mark.parametrize("dtype", [np.float32, pytest.param(np.complex64, marks=pytest.mark.slow)])
@given(data=st.data(), adjoint_a=st.booleans(), adjoint_b=st.booleans())
def test_matmul(ops, dtype, data, adjoint_a, adjoint_b):
    rows, inner = (data.draw(st.sampled_from([2, 3, 1, 200, 0])) for _ in range(2))
    columns = data.draw(st.sampled_from([3, 0]))
    a = data.draw(tensors((inner, rows) if adjoint_a else (rows, inner), dtype=dtype))
    b = numbered((columns, inner) if adjoint_b else (inner, columns)).astype(dtype)
    if dtype is np.complex64:
        a, b = a._replace(values=a.values * (1 + 2j)), b * (1 - 1j)
    want = (a.dense().conj().T if adjoint_a else a.dense()) @ (b.conj().T if adjoint_b else b)
    got = ops.SparseTensorDenseMatMul(*a, b, adjoint_a=adjoint_a, adjoint_b=adjoint_b)
    assert_equal(got, want)


def test_matmul_with_no_columns_ignores_the_number_of_rows(ops):
    a = sparse({(5, 0): 1}, (10**15, 1))
    assert ops.SparseTensorDenseMatMul(*a, np.empty((1, 0), np.float32)).shape == (10**15, 0)


@pytest.mark.parametrize("name", ["Sum", "Max"])
@given(data=st.data(), shape=any_shapes(), keep_dims=st.booleans())
def test_reductions(ops, name, data, shape, keep_dims):
    tensor = data.draw(tensors(shape, repeats=name == "Sum"))
    axes, reduced = draw_axes(data, len(shape))

    def project(numbers, stand_in):
        marked = [(axis in reduced, number) for axis, number in enumerate(numbers)]
        return tuple(stand_in if gone else n for gone, n in marked if keep_dims or not gone)

    groups = {}
    for index, value in tensor.items():
        groups.setdefault(project(index, 0), []).append(value)
    reduce = sum if name == "Sum" else max
    want = sparse([(index, reduce(groups[index])) for index in sorted(groups)], project(shape, 1))
    got = getattr(ops, f"SparseReduce{name}Sparse")(*tensor, axes, keep_dims=keep_dims)
    for got_part, want_part in zip(got, want, strict=True):
        assert_equal(got_part, want_part)
    if max(want.shape, default=0) < 8:
        got = getattr(ops, f"SparseReduce{name}")(*tensor, axes, keep_dims=keep_dims)
        assert_equal(got, want.dense())


def test_a_dense_result_beyond_memory_is_refused(ops):
    with pytest.raises(ValueError, match=r"SparseReduceSum.*more memory"):
        ops.SparseReduceSum(*sparse({(0, 0, 0): 1}, (10**10,) * 3), [0])


@given(st.data(), any_shapes(min_rank=2))
def test_softmax_keeps_the_given_order(ops, data, shape):
    tensor = data.draw(tensors(shape, repeats=False))
    want = [
        1 / sum(np.exp(y - x) for other, y in tensor.items() if other[:-1] == index[:-1])
        for index, x in tensor.items()
    ]
    got = ops.SparseSoftmax(*tensor._replace(values=tensor.values + 1000))
    np.testing.assert_allclose(got, want, rtol=1e-5)


def test_softmax_of_rows_that_are_not_finite(ops):
    rows = [(np.inf, 0), (np.nan, 0), (-np.inf, 0), (-np.inf, -np.inf)]
    got = ops.SparseSoftmax(*sparse(np.ndenumerate(rows), (4, 2)))
    assert_equal(got, [np.nan] * 4 + [0, 1, 0, 0], np.float32)
