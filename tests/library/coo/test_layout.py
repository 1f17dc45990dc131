"""The ops that move COO entries, against dense and dictionary models."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coo_support import Sparse, any_shapes, assert_equal, small_shapes, sparse, tensors
from op_cases import on_each_backend

pytestmark = on_each_backend

LARGEST = 2**63 - 1


def position(index, shape):
    return sum(step * math.prod(shape[axis + 1 :]) for axis, step in enumerate(index))


@given(st.data(), any_shapes(), st.sampled_from([np.float32, np.complex128, np.bool_]))
def test_reorder_is_stable(ops, data, shape, dtype):
    tensor = data.draw(tensors(shape, dtype=dtype))
    assert Sparse(*ops.SparseReorder(*tensor), shape).items() == tensor.sorted_items()


@given(st.data(), any_shapes())
def test_reshape_keeps_positions(ops, data, shape):
    tensor = data.draw(tensors(shape))
    new = tuple(data.draw(st.permutations([*shape, 1])))
    asked = list(new)
    if 0 not in new and data.draw(st.booleans()):
        asked[data.draw(st.integers(0, len(shape)))] = -1
    indices, resolved = ops.SparseReshape(tensor.indices, tensor.shape, asked)
    assert tuple(resolved) == new
    assert ((indices >= 0) & (indices < resolved)).all()
    want = [position(index, shape) for index, _ in tensor.items()]
    assert [position(index, new) for index in indices.tolist()] == want


@pytest.mark.parametrize(
    ("new_shape", "message"),
    [
        ([-1], "does not fit in int64"),
        ([0], "cannot hold"),  # What the number of cells wraps around to.
        ([3, -1], "cannot hold"),
        ([-1, -1], "only one -1"),
        ([0, -1], "could be any size"),
    ],
)
def test_reshape_refusals(ops, new_shape, message):
    with pytest.raises(ValueError, match=message):
        ops.SparseReshape([[1, 1]], [2**32, 2**32], new_shape)


@given(st.data(), small_shapes(min_rank=1), st.lists(st.integers(0, 3), min_size=2, max_size=3))
def test_concat(ops, data, shape, lengths):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    before, after = shape[: axis % len(shape)], shape[axis % len(shape) + 1 :]
    parts = [data.draw(tensors((*before, length, *after))) for length in lengths]
    joined = Sparse(*ops.SparseConcat(*map(list, zip(*parts, strict=True)), concat_dim=axis))
    assert_equal(joined.dense(), np.concatenate([part.dense() for part in parts], axis))
    assert joined.items() == joined.sorted_items()


def test_concat_up_to_the_largest_size(ops):
    a, b = sparse({(1, 5): 1}, (LARGEST, 2**62)), sparse({(0, 7): 2}, (LARGEST, 2**62 - 1))
    joined = Sparse(*ops.SparseConcat(*map(list, zip(a, b, strict=True)), concat_dim=1))
    assert joined.items() == [((0, 2**62 + 7), 2), ((1, 5), 1)]
    with pytest.raises(ValueError, match="does not fit in int64"):
        ops.SparseConcat(*map(list, zip(a, a, strict=True)), concat_dim=1)


@given(st.data(), st.tuples(st.integers(1, 7), st.integers(1, 7)), st.integers(-2, 1))
def test_split(ops, data, shape, axis):
    tensor, count = data.draw(tensors(shape)), data.draw(st.integers(1, shape[axis]))
    parts = zip(*ops.SparseSplit(axis, *tensor, num_split=count), strict=True)
    for got, want in zip(parts, np.array_split(tensor.dense(), count, axis), strict=True):
        assert_equal(Sparse(*got).dense(), want)


def test_split_of_the_largest_size(ops):
    tensor = sparse({(LARGEST - 1,): 1, (2**62,): 2, (2**62 - 1,): 3}, (LARGEST,))
    first, second = (
        Sparse(*part) for part in zip(*ops.SparseSplit(0, *tensor, num_split=2), strict=True)
    )
    assert (first.items(), first.shape) == ([((2**62 - 1,), 3)], 2**62)
    assert (second.items(), second.shape) == ([((2**62 - 2,), 1), ((0,), 2)], 2**62 - 1)


@given(st.data(), any_shapes())
def test_slice_and_its_gradient(ops, data, shape):
    tensor = data.draw(tensors(shape))
    start = np.array([data.draw(st.sampled_from([0, 1, LARGEST])) for _ in shape], np.int64)
    size = np.array([data.draw(st.sampled_from([LARGEST, 2, 0])) for _ in shape], np.int64)
    moved = tensor.indices - start
    inside = ((moved >= 0) & (moved < size)).all(axis=1)
    indices, values, clipped = ops.SparseSlice(*tensor, start, size)
    assert_equal(indices, moved[inside])
    assert_equal(values, tensor.values[inside])
    assert_equal(clipped, (tensor.shape - start).clip(0, size))

    upstream = np.arange(1, len(inside) + 1, dtype=np.float32)
    gradient = ops.SparseSliceGrad(upstream[inside], tensor.indices, start, indices)
    assert_equal(gradient, upstream * inside)


@pytest.mark.parametrize(
    ("start", "output_indices"), [(0, [[1], [2]]), (0, [[1], [1]]), (LARGEST, [[0], [2]])]
)
def test_slice_grad_refuses_an_entry_from_nowhere(ops, start, output_indices):
    with pytest.raises(ValueError, match=r"output_indices\[1\] = .* comes from no entry"):
        ops.SparseSliceGrad([1.0, 2.0], [[1], [LARGEST]], [start], output_indices)


@given(st.data(), st.integers(0, 6), any_shapes().filter(all))
def test_fill_empty_rows_and_its_gradient(ops, data, rows, rest):
    tensor = data.draw(tensors((rows, *rest)))
    empty = [row not in tensor.indices[:, 0] for row in range(rows)]
    added = [((row, *[0] * len(rest)), 9) for row in range(rows) if empty[row]]
    indices, values, indicator, places = ops.SparseFillEmptyRows(*tensor, 9)
    want = sparse(tensor.items() + added, tensor.shape).sorted_items()
    assert Sparse(indices, values, tensor.shape).items() == want
    assert indicator.tolist() == empty
    assert [want[place] for place in places] == tensor.items()
    assert len(set(places)) == len(places)

    d_values, d_default = ops.SparseFillEmptyRowsGrad(places, values)
    assert_equal(d_values, tensor.values)
    assert_equal(d_default, 9 * len(added), np.float32)


@pytest.mark.parametrize(("shape", "message"), [((2, 0), "no room"), ((2**40, 1), "more memory")])
def test_fill_empty_rows_refusals(ops, shape, message):
    with pytest.raises(ValueError, match=message):
        ops.SparseFillEmptyRows(*sparse({}, shape), 0)


@given(st.data(), small_shapes())
def test_to_dense_lets_the_last_repeat_win(ops, data, shape):
    tensor, want = data.draw(tensors(shape)), np.full(shape, 9, np.float32)
    for index, value in tensor.items():
        want[index] = value
    got = ops.SparseToDense(tensor.indices, tensor.shape, tensor.values, 9, validate_indices=False)
    assert_equal(got, want)


def test_strings_keep_their_trailing_zero_bytes(ops):
    tensor = sparse({(1,): b"a\0"}, (2,), object)
    assert ops.SparseFillEmptyRows(*tensor, b"\0")[1].tolist() == [b"\0", b"a\0"]
    assert ops.SparseToDense([1], [2], b"a\0", b"\0").tolist() == [b"\0", b"a\0"]
