"""Medians and quantiles to the last bit, and results that the dtype asked for cannot hold."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from library.segment.segment_support import call
from opwright import InvalidArgumentError, math

both_backends = pytest.mark.parametrize(
    "backend", ["numpy", pytest.param("numba", marks=pytest.mark.slow)]
)


def of_one_segment(backend, name, data, **attrs):
    return call(backend, name, data, np.zeros(len(data), np.int64), **attrs)[0]


@both_backends
@given(data=npst.arrays(st.sampled_from([np.int64, np.uint64]), st.integers(1, 6)))
@example(data=np.int64([-(2**62) - 3, 2**62 + 8]))
@example(data=np.int64([2**53 + 1, 2**53 + 2]))
def test_a_median_of_integers_is_rounded_once(backend, data):
    ordered = sorted(data.tolist())
    want = Fraction(ordered[len(data) // 2] + ordered[(len(data) - 1) // 2], 2)
    assert of_one_segment(backend, "SegmentReduce", data, mode="median") == float(want)
    assert of_one_segment(backend, "SegmentQuantile", data, q=0.5, method="midpoint") == float(want)


@given(size=st.integers(2**53, 2**60), rest=st.integers(0, 99), eighths=st.integers(1, 7))
def test_a_quantile_of_large_integers_keeps_its_last_digits(size, rest, eighths):
    data = np.int64([-size * eighths, size * (8 - eighths) + rest])
    assert of_one_segment("numpy", "SegmentQuantile", data, q=eighths / 8) == rest * eighths / 8


@given(data=npst.arrays(st.sampled_from([np.int64, np.uint64]), 2), q=st.floats(0, 1))
def test_any_quantile_of_integers_is_within_rounding(data, q):
    low, high = sorted(data.tolist())
    want = low + (high - low) * Fraction(q)
    error = abs(Fraction(of_one_segment("numpy", "SegmentQuantile", data, q=q)) - want)
    assert error <= max(abs(want), high - low) * 2**-51


@both_backends
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
def test_medians_of_floats_are_numpys(backend, dtype):
    rng = np.random.default_rng(0)
    data = (rng.standard_normal((2000, 4)) * 10.0 ** rng.integers(-8, 4, (2000, 4))).astype(dtype)
    got = call(backend, "SegmentReduce", data, [0] * 4, mode="median", axis=1)
    np.testing.assert_array_equal(got, np.median(data, 1, keepdims=True), strict=True)


@pytest.mark.parametrize("method", ["linear", "midpoint"])
@pytest.mark.parametrize("dtype", [np.float64, np.int32])
def test_quantiles_are_numpys(dtype, method):
    data, q = (np.random.default_rng(0).standard_normal((500, 6)) * 1e6).astype(dtype), [0.1, 0.5]
    got = call("numpy", "SegmentQuantile", data, [0] * 6, q=q, method=method, axis=1)
    np.testing.assert_array_equal(got, np.quantile(data, q, 1, method=method, keepdims=True))


TOO_NARROW = [
    ("count", np.ones(200), "int8"),
    ("count", np.ones(70_000), "float16"),
    ("max", np.int64([1, 300]), "uint8"),
    ("min", np.int64([-1, 1]), "uint64"),
    ("max", np.uint64([1, 2**63]), "int64"),
    ("first", np.int64([2**40, 1]), "int32"),
    ("last", np.int64([1, 70_000]), "float16"),
    ("mean", np.int64([300, 400]), "int8"),
    ("mean", np.int64([-3, -5]), "uint64"),
    ("mean", np.int64([2**40, 1]), "float16"),
    ("max", np.float64([1e300, 1]), "float32"),
    ("var", np.float64([-1e30, 1e30]), "float32"),
    ("median", np.float64([1e300, 1e300]), "float32"),
]


@both_backends
@pytest.mark.parametrize(("mode", "data", "dtype"), TOO_NARROW)
def test_a_result_that_its_dtype_cannot_hold_is_refused(backend, mode, data, dtype):
    message = f"dtype is {dtype}, which cannot hold a {mode} of"
    with pytest.raises(InvalidArgumentError, match=message):
        of_one_segment(backend, "SegmentReduce", data, mode=mode, dtype=dtype)
    with pytest.raises(InvalidArgumentError, match=message):
        call(backend, "SegmentReduceByOffsets", data, [0, len(data)], mode=mode, dtype=dtype)
    if mode in ("min", "max"):
        with pytest.raises(InvalidArgumentError, match=message):
            of_one_segment(backend, "SegmentCumulative", data, mode=mode, dtype=dtype)


@pytest.mark.parametrize(("mode", "data", "dtype"), TOO_NARROW[:-1])
def test_it_is_refused_on_chunks_too(mode, data, dtype):
    da = pytest.importorskip("dask.array")
    chunks = da.from_array(data, len(data) // 2)
    lazy = math.segment_reduce(chunks, np.zeros(len(data), int), mode, num_segments=1, dtype=dtype)
    with pytest.raises(ValueError, match=f"cannot hold a {mode} of"):
        lazy.compute(scheduler="synchronous")


@both_backends
@pytest.mark.parametrize(
    ("data", "attrs", "want"),
    [
        (np.int64([1000, -128]), {"mode": "min"}, np.int8([-128, 0])),
        (np.uint64([7, 127]), {"mode": "max", "fill_value": -1}, np.int8([127, -1])),
        (np.int64([1000, -998]), {"mode": "mean"}, np.uint8([1, 0])),
        (np.float64([np.inf, 1]), {"mode": "max"}, np.float32([np.inf, 0])),
        (np.float64([1, 2]), {"mode": "count", "fill_value": np.nan}, np.float16([2, np.nan])),
    ],
)
def test_only_the_results_need_to_fit(backend, data, attrs, want):
    got = call(backend, "SegmentReduce", data, [0, 0], 2, dtype=want.dtype, **attrs)
    np.testing.assert_array_equal(got, want, strict=True)
