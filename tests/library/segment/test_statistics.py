"""SegmentReduce, SegmentSoftmax, SegmentLogSumExp and the positions of extremes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from scipy import special

from library.segment.segment_support import (
    REDUCERS,
    assert_close,
    both_backends,
    call,
    model,
    numbers,
    widest,
)
from opwright import InvalidArgumentError

pytestmark = both_backends
MODES = [mode for mode in REDUCERS if mode != "sqrtn"]


@st.composite
def rows_and_ids(draw, *specials):
    entries, count = draw(st.integers(0, 12)), draw(st.sampled_from([1, 3, 20]))
    values = st.sampled_from([-2.0, 0.0, 0.5, 3.0, *specials])
    shape = (entries, *draw(st.sampled_from([(), (2,), (0,), (2, 2)])))
    ids = draw(npst.arrays(np.int64, entries, elements=st.integers(0, count - 1)))
    return draw(npst.arrays(np.float64, shape, elements=values)), ids, count


def by_column(function):
    """Apply a function of a vector to each column of a segment."""

    def reduce(rows):
        columns = rows.reshape(len(rows), -1).T
        return np.array([function(column) for column in columns]).reshape(rows.shape[1:])

    return reduce


@given(case=rows_and_ids(np.nan), mode=st.sampled_from(MODES), skip_nan=st.booleans())
def test_reduce_with_nan(backend, case, mode, skip_nan):
    data, ids, count = case

    def reduce(column):
        kept = column[~np.isnan(column)] if skip_nan else column
        return REDUCERS[mode](kept) if len(kept) else -1

    got = call(backend, "SegmentReduce", data, ids, count, -1, mode=mode, skip_nan=skip_nan)
    assert_close(got, model(data, ids, count, by_column(reduce), empty=-1), "float64")


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
@pytest.mark.parametrize("mode", ["sum", "std"])
def test_reduce_along_an_axis(backend, axis, mode):
    data = numbers(np.random.default_rng(0), (4, 5, 6), "float64")
    ids = np.arange(data.shape[axis])[::-1] % 3
    want = np.moveaxis(model(np.moveaxis(data, axis, 0), ids, 3, mode), 0, axis)
    assert_close(call(backend, "SegmentReduce", data, ids, mode=mode, axis=axis), want, "float64")


def test_a_variance_needs_more_values_than_ddof(backend):
    got = call(backend, "SegmentReduce", [1.0, 3.0, 5.0], [0, 0, 2], mode="var", ddof=1)
    np.testing.assert_array_equal(got, [2, 0, np.nan])


@pytest.mark.parametrize(
    ("dtype", "offset"), [("float32", 1e6), ("float64", 1e14), ("float16", 1e3)]
)
def test_a_variance_survives_a_large_mean(backend, dtype, offset):
    rng = np.random.default_rng(0)
    data, ids = (offset + rng.normal(size=600_000)).astype(dtype), rng.integers(0, 3, 600_000)
    got = call(backend, "SegmentReduce", data, ids, mode="var")
    assert_close(got, model(widest(data) - offset, ids, 3, "var"), dtype)


def test_integers_keep_every_digit(backend):
    data = np.array([2**62 + 1, 2**62 + 3])
    for mode, want in (("mean", 2**62 + 2), ("max", 2**62 + 3)):
        keywords = {"fill_value": 2**63 - 1, "mode": mode, "dtype": np.int64}
        got = call(backend, "SegmentReduce", data, [1, 1], **keywords)
        assert got.tolist() == [2**63 - 1, want]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"mode": "var", "dtype": np.int64}, "cannot hold the var of int64 data"),
        ({"mode": "max", "fill_value": np.nan}, "fill_value is nan, which .* int64, cannot hold"),
        ({"mode": "max", "fill_value": 0.5}, "fill_value is 0.5"),
        ({"mode": "sum", "fill_value": 300, "dtype": np.int8}, "fill_value is 300"),
        ({"mode": "sum", "num_segments": 1}, r"segment_ids\[1\] is 1"),
        ({"mode": "sum", "axis": 1}, "axis"),
        ({"mode": "sum", "ddof": -1}, "ddof"),
    ],
)
def test_reduce_refuses(backend, keywords, message):
    with pytest.raises(InvalidArgumentError, match=message):
        call(backend, "SegmentReduce", np.array([1, 2]), [0, 1], **keywords)


def softmax_model(data, ids):
    want = np.zeros(data.shape)
    for segment in np.unique(ids):
        rows = widest(data[ids == segment])
        with np.errstate(all="ignore"):
            powers = np.exp(rows - rows.max(axis=0))
            want[ids == segment] = np.where(
                (rows == -np.inf).all(axis=0), 0, powers / powers.sum(axis=0)
            )
    return want


@given(case=rows_and_ids(1000.0, -1000.0, np.inf, -np.inf, np.nan), is_sorted=st.booleans())
def test_softmax_and_log_sum_exp(backend, case, is_sorted):
    data, ids, count = case
    ids = np.sort(ids) if is_sorted else ids
    assert_close(call(backend, "SegmentSoftmax", data, ids), softmax_model(data, ids), "float64")
    with np.errstate(all="ignore"):
        want = model(data, ids, count, by_column(special.logsumexp), empty=-np.inf)
    assert_close(call(backend, "SegmentLogSumExp", data, ids, count), want, "float64")


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_large_softmax(backend, dtype, is_sorted):
    rng = np.random.default_rng(0)
    data, ids = numbers(rng, 600_000, dtype), np.minimum(rng.zipf(1.5, 600_000), 60)
    ids = np.sort(ids) if is_sorted else ids
    got, want = call(backend, "SegmentSoftmax", data, ids), softmax_model(data, ids)
    tolerances = {"rtol": 2e-5} if dtype == "float32" else {"rtol": 1e-3, "atol": 6e-8}
    np.testing.assert_allclose(widest(got), want, **tolerances)


def test_softmax_allocates_nothing_by_the_number_of_segments(backend):
    got = call(backend, "SegmentSoftmax", [1.0, 7.0, 1.0], [2**60, 3, 2**60], 2**61)
    assert got.tolist() == [0.5, 1, 0.5]


@given(
    case=rows_and_ids(np.inf, -np.inf, np.nan),
    name=st.sampled_from(["Max", "Min"]),
    dtype=st.sampled_from(["float64", "float16", "complex64", "int8"]),
)
def test_positions_are_numpys(backend, case, name, dtype):
    data, ids, count = case
    data = (np.nan_to_num(data).clip(-128, 127) if dtype == "int8" else data).astype(dtype)
    want = np.full((count, *data.shape[1:]), -1)
    for segment in np.unique(ids):
        rows = np.flatnonzero(ids == segment)
        want[segment] = rows[getattr(np, f"arg{name.lower()}")(data[rows], axis=0)]
    assert_close(call(backend, f"SegmentArg{name}", data, ids, count), want, "int64")
