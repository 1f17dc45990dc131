"""Counting and crossing, against loops."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coo_support import Sparse, assert_equal, sparse, tensors
from op_cases import on_each_backend

pytestmark = on_each_backend

shapes = st.lists(st.integers(0, 4), min_size=1, max_size=2).map(tuple)
sizes = st.sampled_from([3, 1, 500, 0])


def bins(items, weights, shape, binary):
    result = np.zeros(shape, weights.dtype)
    for (index, value), weight in zip(items, [*weights.flat] or [1] * len(items), strict=True):
        if 0 <= value < shape[-1]:
            cell = (*index[:-1], value)
            result[cell] = 1 if binary else result[cell] + weight
    return result


@given(shapes | st.just(()), sizes, st.booleans(), st.booleans(), st.integers(0, 99))
def test_dense_bincount(ops, shape, size, weighted, binary, seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([0, 1, 2, 3, 2**63 - 1], shape)
    weights = rng.integers(-(2**58), 2**58, shape if weighted else 0)
    want = bins(list(np.ndenumerate(values)), weights, (*shape[:-1], size), binary)
    assert_equal(ops.DenseBincount(values, size, weights, binary_output=binary), want)


@given(st.data(), shapes, sizes, st.booleans(), st.booleans())
def test_sparse_bincount(ops, data, shape, size, weighted, binary):
    tensor = data.draw(tensors(shape, dtype=np.int64))
    if len(shape) == 1:
        tensor = tensor._replace(values=abs(tensor.values))
    weights = np.arange(len(tensor.values) * weighted, dtype=np.float32)
    want = bins(tensor.items(), weights, (*shape[:-1], size), binary)
    assert_equal(ops.SparseBincount(*tensor, size, weights, binary_output=binary), want)


def test_a_negative_value_in_a_vector_is_refused(ops):
    with pytest.raises(ValueError, match=r"input\[1\]"):
        ops.DenseBincount([0, -1], 2, [])
    with pytest.raises(ValueError, match=r"values\[1\]"):
        ops.SparseBincount([[0], [1]], [0, -1], [2], 2, [])


def test_a_long_float32_sum_of_weights_does_not_drift(ops):
    values = np.arange(400_000, dtype=np.int64) % 2
    totals = ops.DenseBincount(values, 2, np.full(len(values), 0.1, np.float32))
    np.testing.assert_allclose(totals, 20_000, rtol=2e-5)


def cross(ops, features, dense, sep):
    columns = [[feature[part] for feature in features] for part in range(3)]
    return Sparse(*ops.SparseCrossV2(*columns, dense, sep))


@given(st.data(), st.integers(0, 3), st.lists(st.integers(0, 2), max_size=2))
def test_cross(ops, data, rows, widths):
    features = data.draw(st.lists(tensors((rows, 3), dtype=np.int64), max_size=2))
    words = np.array([b"", b"a\0", b"b"], object)
    dense = [np.resize(words, (rows, width)) for width in widths]
    want = []
    for row in range(rows if features or dense else 0):
        choices = [
            [b"%d" % value for index, value in feature.sorted_items() if index[0] == row]
            for feature in features
        ] + [each[row] for each in dense]
        combinations = enumerate(itertools.product(*choices))
        want += [((row, at), b"\0".join(combination)) for at, combination in combinations]
    got = cross(ops, features, dense, b"\0")
    assert got.items() == want
    longest = max((index[1] + 1 for index, _ in want), default=0)
    assert got.shape.tolist() == [rows if features or dense else 0, longest]


def test_cross_of_a_huge_batch(ops):
    a = sparse({(3, 0): 1, (10**17, 5): -(2**63)}, (10**18, 10**18), np.int64)
    b = sparse({(10**17, 0): b"x"}, (10**18, 1), object)
    assert cross(ops, [a, b], [], b"/").items() == [((10**17, 0), b"-9223372036854775808/x")]


def test_too_many_combinations_are_refused_unless_a_feature_is_empty(ops):
    wide = [np.zeros((1, 256), np.int64)] * 8  # Their product wraps around to 0.
    with pytest.raises(ValueError, match="more memory"):
        cross(ops, [], wide, b"")
    assert cross(ops, [], [*wide, np.zeros((1, 0), np.int64)], b"").items() == []
