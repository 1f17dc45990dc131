"""For float32 and narrower, a result is what float64 arithmetic gives, rounded."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright
from op_cases import op_on
from opwright_runtime import CSRMatrix
from opwright_runtime._core.arrays import numpy_dtype

slow = pytest.mark.slow
seeds = given(seed=st.integers(0, 2**32))
few = settings(max_examples=10)
HUGE = np.float32(3e38)
EPSILONS = {"float32": 2.0**-23, "complex64": 2.0**-23, "bfloat16": 2.0**-7, "float16": 2.0**-10}


@pytest.fixture(scope="module", params=["numpy", pytest.param("numba", marks=slow)])
def run(request):
    return functools.partial(run_on, request.param)


def run_on(backend, name, attrs=None, **inputs):
    return op_on(name, backend).run(inputs, attrs or {})[0]


def widened(value):
    if isinstance(value, CSRMatrix):
        return value.adopt_values(widened(value.values))
    if getattr(value, "dtype", np.dtype(int)).name in EPSILONS:
        return value.astype(np.complex128 if value.dtype.kind == "c" else np.float64)
    return value


def assert_rounded(run, name, attrs=None, ulps=4, **inputs):
    """The op gives what the reference gives in double precision."""
    got = run(name, attrs, **inputs)
    want = run_on("numpy", name, attrs, **{key: widened(x) for key, x in inputs.items()})
    got, want = (x.values if isinstance(x, CSRMatrix) else x for x in (got, want))
    with np.errstate(over="ignore"):
        want = want.astype(got.dtype)
    rtol = ulps * EPSILONS[got.dtype.name]
    np.testing.assert_allclose(widened(got), widened(want), rtol=rtol, atol=0)


def extreme_rows(rng, dtype, rows, width):
    """Small multiples of a power of two at an end of the range, so no float32 sum is rounded."""
    exponent = rng.choice([-12, 13] if dtype == "float16" else [-100, -70, 70, 125])
    values = rng.integers(-1, 4, (rows, width)) * 2.0**exponent
    return (values * (1 - 1j if dtype == "complex64" else 1)).astype(numpy_dtype(dtype))


DTYPES = ["float32", *(pytest.param(x, marks=slow) for x in ("bfloat16", "float16"))]


def check_statistics(run, dtype, mode, seed, sizes=(5, 300, 5000)):
    rng = np.random.default_rng(seed)
    rows, width = rng.choice(sizes), rng.choice([1, 3])
    data, ids = extreme_rows(rng, dtype, rows, width), rng.integers(0, rng.choice([2, 200]), rows)
    skips = rng.random() < 0.3
    data[rng.random(data.shape) < skips / 10] = np.nan
    ids = np.sort(ids) if rng.random() < 0.5 else ids
    attrs = {"mode": mode, "skip_nan": skips}
    assert_rounded(run, "SegmentReduce", attrs, data=data, segment_ids=ids)


@pytest.mark.parametrize("mode", ["sum", "mean", "var", "std"])
@pytest.mark.parametrize("dtype", DTYPES)
@few
@seeds
def test_statistics_at_the_ends_of_the_range(run, dtype, mode, seed):
    check_statistics(run, dtype, mode, seed)


def check_bags(run, dtype, mode, seed, sizes=(5, 300, 70_000)):
    rng = np.random.default_rng(seed)
    lookups = rng.choice(sizes)
    data = extreme_rows(rng, dtype, 9, rng.choice([1, 3]))
    weights = abs(extreme_rows(rng, dtype, lookups, 1)[:, 0]) if rng.random() < 0.6 else None
    bags = {"indices": rng.integers(0, 9, lookups), "offsets": np.array([0, 2, 2, lookups])}
    assert_rounded(run, "EmbeddingBag", {"mode": mode}, data=data, weights=weights, **bags)


@pytest.mark.parametrize("mode", ["sum", "mean", "sqrtn"])
@pytest.mark.parametrize("dtype", DTYPES)
@few
@seeds
def test_bags_at_the_ends_of_the_range(run, dtype, mode, seed):
    check_bags(run, dtype, mode, seed)


@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize("shape", [(12,), (6000,), (6000, 3), (140_000,)])
def test_a_product_neither_drifts_nor_overflows(run, shape, is_sorted):
    rng = np.random.default_rng(0)
    ids = np.arange(shape[0]) % 2
    data = (1 + rng.random(shape) * 2**-16).astype(np.float32)
    data[:4], data[-4:] = 1e30, 1e-30
    if is_sorted:
        data, ids = data[ids.argsort(kind="stable")], np.sort(ids)
        assert_rounded(run, "SegmentProd", ulps=1, data=data, segment_ids=ids)
    assert_rounded(run, "UnsortedSegmentProd", ulps=1, data=data, segment_ids=ids, num_segments=3)


@pytest.mark.parametrize("rows", [3, 3000])
def test_a_vector_loses_nothing_to_cancellation(run, rows):
    data = np.resize(np.float32([1e8, 1, -1e8]), rows)
    for ids in (np.zeros(rows, int), np.arange(rows) // 3 % 2):
        assert_rounded(run, "SegmentReduce", {"mode": "mean"}, ulps=1, data=data, segment_ids=ids)


def test_a_log_sum_exp_near_zero_keeps_its_digits(run):
    data = np.float32([0, -20, np.log(0.3), np.log(0.7)])
    assert_rounded(run, "SegmentLogSumExp", data=data, segment_ids=[0, 0, 1, 1])


def check_products(run, dtype):
    """Each sum is HUGE + HUGE - HUGE, or the like."""
    signs = np.array([1, 1, -1], dtype)
    matrix = CSRMatrix([0, 3], [0, 1, 2], signs, (1, 3))
    dense = np.full((3, 100), HUGE * (1 + 1j if signs.dtype.kind == "c" else 1), dtype)
    assert_rounded(run, "SparseMatrixMatMul", a=matrix, b=dense)
    coo = {"a_indices": [[0, 0], [0, 1], [0, 2]], "a_values": signs, "a_shape": [1, 3]}
    assert_rounded(run, "SparseTensorDenseMatMul", b=dense, **coo)
    left = np.array([[2, 2, -3]], dtype)
    assert_rounded(run, "SparseMatrixSampledMatMul", pattern=matrix, a=left, b=dense[:, :3])
    huge, other = matrix.adopt_values(dense[:, 0]), CSRMatrix([0, 2], [0, 1], dense[0, :2], (1, 3))
    factors = {"alpha": np.array(2, dtype), "beta": np.array(-1.5, dtype)}
    for b in (huge, other):
        assert_rounded(run, "SparseMatrixAdd", a=huge, b=b, **factors)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_sparse_products_do_not_overflow_on_the_way(run, dtype):
    check_products(run, dtype)


def test_other_steps_do_not_overflow_on_the_way(run):
    shares = CSRMatrix([0, 2], [0, 1], np.float32([0.125, 0.875]), (1, 2))
    grads = shares.adopt_values(np.float32([HUGE, -HUGE]))
    assert_rounded(run, "SparseMatrixSoftmaxGrad", softmax=shares, grad_softmax=grads)
    values = np.complex64([complex(HUGE, HUGE)])
    coo = {"sp_indices": [[0]], "sp_values": values, "sp_shape": [1]}
    assert_rounded(run, "SparseDenseCwiseDiv", dense=values, **coo)


def on_dask(name, attrs=None, **inputs):
    data = pytest.importorskip("dask.array").from_array(
        inputs["data"], (len(inputs["data"]) // 3, -1)
    )
    lazy = getattr(opwright.raw_ops, name)(**inputs | {"data": data}, **attrs or {})
    return lazy.compute(scheduler="sync")


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
@few
@given(scale=st.floats(-1, 1), rows=st.sampled_from([3, 7, 1001, 70_001]))
def test_equal_values_have_no_spread(run, dtype, scale, rows):
    exponent = {"float64": 1023, "float16": 15}.get(dtype, 127) * scale
    data = np.full((rows, 2), 2.0**exponent).astype(numpy_dtype(dtype))
    got = run("SegmentReduce", {"mode": "std"}, data=data, segment_ids=np.arange(rows) % 2)
    assert not got.any()


@slow
@few
@seeds
def test_dask_meets_the_same_standard(seed):
    for mode in ("sum", "mean", "var", "std"):
        check_statistics(on_dask, "float32", mode, seed)
    for mode in ("sum", "mean", "sqrtn"):
        check_bags(on_dask, "float32", mode, seed, sizes=(5, 300))
    data, ids = np.float32([[1e30], [1e30], [3], [1], [1e-30], [1e-30]]), np.zeros(6, int)
    assert_rounded(on_dask, "SegmentProd", data=data, segment_ids=ids)


@slow
@few
@given(origin=st.floats(-1e150, 1e150), steps=st.lists(st.integers(0, 3), min_size=6, max_size=40))
def test_a_variance_far_from_zero_is_exact_in_memory_and_in_chunks(run, origin, steps):
    unit = abs(np.spacing(origin)) * 2
    data = (origin + np.array(steps) * unit)[:, None]
    want = np.var(data - data[0])
    for each in (run, on_dask):
        got = each("SegmentReduce", {"mode": "var"}, data=data, segment_ids=[0] * len(data))
        np.testing.assert_allclose(got, want, rtol=1e-12, atol=1e-300)
