"""The dense ops, against plain Python."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from ml_dtypes import bfloat16

from opwright import InvalidArgumentError, raw_ops

INT8 = st.integers(-128, 127)


@given(x=INT8, y=INT8.filter(bool))
def test_integers_divide_towards_zero(x, y):
    expected = (math.trunc(x / y) + 128) % 256 - 128
    assert raw_ops.Div(x=np.int8(x), y=np.int8(y)) == expected


def test_division_by_zero():
    with pytest.raises(InvalidArgumentError, match="y holds a zero"):
        raw_ops.Div(x=[1, 2], y=[1, 0])
    assert raw_ops.Div(x=[1.0, -1.0], y=0.0).tolist() == [np.inf, -np.inf]


def test_strings_are_joined():
    assert raw_ops.Add(x=["a", "b"], y="!").tolist() == [b"a!", b"b!"]
    assert raw_ops.Add(x="a", y="b").item() == b"ab"


@given(x=st.floats(), dtype=st.sampled_from(["int8", "uint8", "int32", "int64", "uint64"]))
def test_a_float_becomes_the_nearest_integer_towards_zero(x, dtype):
    ends = np.iinfo(dtype)
    expected = 0 if math.isnan(x) else int(min(max(x, ends.min), ends.max))
    assert raw_ops.Cast(x=x, DstT=dtype).item() == expected


def test_other_casts():
    assert raw_ops.Cast(x=[0j, 1j, 2], DstT="bool").tolist() == [False, True, True]
    assert raw_ops.Cast(x=1.5 + 2j, DstT="float32") == 1.5
    assert raw_ops.Cast(x=2**62 + 1, DstT="uint64").item() == 2**62 + 1
    almost = np.float32([1.999, -1.999, np.nan])
    assert raw_ops.Cast(x=almost, DstT=bfloat16)[:2].tolist() == [2, -2]
    cut = raw_ops.Cast(x=almost, DstT=bfloat16, Truncate=True).astype(float)
    np.testing.assert_array_equal(cut, [2 - 2**-7, 2**-7 - 2, np.nan])
    assert raw_ops.Cast(x=(2 - 2**-30) * 1j, DstT="complex64", Truncate=True).imag < 2


def test_float32_does_not_overflow_on_the_way():
    big = np.float32([[3e38, 3e38, -3e38]])
    assert raw_ops.Sum(input=big, reduction_indices=1) == big[0, 0]
    assert raw_ops.MatMul(a=big, b=np.float32([[2], [0], [1]])) == big[0, 0]
    assert raw_ops.Div(x=np.complex64(3e38 + 3e38j), y=np.complex64(3e38 + 3e38j)) == 1


@given(
    rows=arrays.arrays(
        np.float32,
        arrays.array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=7),
        elements=st.sampled_from([0, 1, 2, -np.inf, np.inf, np.nan]),
    ),
    data=st.data(),
)
def test_top_k_is_a_stable_sort(rows, data):
    k = data.draw(st.integers(0, rows.shape[1]))
    values, indices = raw_ops.TopKV2(input=rows, k=k)
    for row, found in zip(rows.tolist(), indices.tolist(), strict=True):
        keys = [(0, 0) if math.isnan(x) else (1, -x) for x in row]
        assert found == sorted(range(len(row)), key=keys.__getitem__)[:k]
    np.testing.assert_array_equal(values, np.take_along_axis(rows, indices, 1))


def test_top_k_refuses_positions_that_do_not_fit():
    with pytest.raises(InvalidArgumentError, match="wider index_type"):
        raw_ops.TopKV2(input=np.zeros(40_000), k=1, index_type="int16")


@pytest.mark.parametrize(("axis", "batch_dims"), [(0, 0), (-1, 0), (1, 1), (2, 1), (2, -1), (2, 2)])
def test_gather(axis, batch_dims):
    params = np.arange(2 * 3 * 4 * 2).reshape(2, 3, 4, 2)
    indices = np.random.default_rng(0).integers(0, 2, (2, 3, 5))

    def model(params, indices, axis, depth):
        if not depth:
            return np.take(params, indices, axis)
        return np.stack([model(*x, axis - 1, depth - 1) for x in zip(params, indices, strict=True)])

    found = raw_ops.GatherV2(params=params, indices=indices, axis=axis, batch_dims=batch_dims)
    assert np.array_equal(found, model(params, indices, axis % 4, batch_dims % 3))


def test_the_axes_of_a_sum_are_one_or_several():
    grid = np.ones((2, 3))
    assert raw_ops.Sum(input=grid, reduction_indices=np.array(0)).shape == (3,)
    assert raw_ops.Sum(input=grid, reduction_indices=[]).shape == (2, 3)
    for bad in ([[0]], [0, -2], 2):
        with pytest.raises(InvalidArgumentError, match="reduction_indices"):
            raw_ops.Sum(input=grid, reduction_indices=bad)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
@pytest.mark.parametrize(("terms", "x", "y"), [(1_000_001, 0.1, 1), (1000, 1e-23, 5e-23)])
def test_a_narrow_matrix_product_neither_drifts_nor_underflows(dtype, terms, x, y):
    a, b = np.full((1, terms), x, dtype), np.full((terms, 2), y, dtype)
    expected = (a.astype(complex) @ b.astype(complex)).real.astype(dtype)
    np.testing.assert_allclose(raw_ops.MatMul(a=a, b=b), expected, rtol=2e-5)


def test_a_single_size_may_be_a_scalar():
    assert raw_ops.Reshape(tensor=[[1], [2]], shape=-1).tolist() == [1, 2]
