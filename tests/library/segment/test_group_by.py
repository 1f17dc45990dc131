"""The group-by ops in every form against NumPy, and on columns against pandas."""

from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from library.segment.group_by_support import MODES, assert_same, groupings
from library.segment.segment_support import call, widest
from opwright import InvalidArgumentError
from support import require

# Each mode and dtype is compiled apart, so the quick run takes only the commonest on Numba.
EVERY_DTYPE = ("float64", "float32", "float16", "int8", "int64", "uint64", "bool", "complex64")
slow = pytest.mark.slow
both_backends = pytest.mark.parametrize("backend", ["numpy", "numba"])
over_dtypes = pytest.mark.parametrize(
    ("backend", "dtypes"),
    [
        pytest.param("numpy", EVERY_DTYPE, id="numpy"),
        pytest.param("numba", ("float64",), id="numba", marks=slow),
    ],
)
few = settings(max_examples=20)
SPECIALS = (np.nan, np.inf)
NUMPY = {"count": np.size, "first": lambda x: x[0], "last": lambda x: x[-1]}
OF_NOTHING = {"sum": 0, "prod": 1, "count": 0, "any": False, "all": True}


def precisely(values):
    return values if values.dtype.kind == "b" else widest(values)


def real(dtypes):
    return [x for x in dtypes if x not in ("complex64", "bool")]


@over_dtypes
@pytest.mark.parametrize("mode", MODES)
@few
@given(draw=st.data())
def test_a_reduction_is_numpys(backend, dtypes, mode, draw):
    case = draw.draw(groupings([x for x in dtypes if (mode, x) != ("median", "complex64")]))
    function = NUMPY.get(mode) or getattr(np, mode)
    dtype = np.asarray(function(np.ones(1, case.data.dtype))).dtype
    empty = OF_NOTHING.get(mode, np.nan if case.skip_nan and dtype.kind in "fc" else 0)
    want = case.reduced(lambda x, _: function(precisely(x)), empty, dtype)
    assert_same(case.run(backend, "SegmentReduce", mode=mode), want)


@over_dtypes
@given(draw=st.data(), name=st.sampled_from(["Max", "Min"]))
def test_a_position_is_numpys(backend, dtypes, draw, name):
    case, find = (
        draw.draw(groupings(dtypes, (*SPECIALS, -np.inf))),
        getattr(np, f"arg{name.lower()}"),
    )
    want = case.reduced(lambda x, at: at[find(x)], -1, np.int64)
    assert_same(case.run(backend, f"SegmentArg{name}"), want)


@over_dtypes
@given(
    draw=st.data(),
    q=st.lists(st.sampled_from([0, 0.1, 0.25, 0.5, 0.7, 1]), min_size=1, max_size=3),
    method=st.sampled_from(["linear", "lower", "higher", "nearest", "midpoint"]),
)
def test_a_quantile_is_numpys(backend, dtypes, draw, q, method):
    case = draw.draw(groupings(real(dtypes)))
    is_float = case.data.dtype.kind == "f"
    dtype = case.data.dtype if is_float or method not in ("linear", "midpoint") else np.dtype(float)
    empty = np.nan if case.skip_nan and dtype.kind == "f" else 0

    def model(q):
        return case.reduced(lambda x, _: np.quantile(widest(x), q, method=method), empty, dtype)

    want = np.stack([model(float(each)) for each in q])
    assert_same(case.run(backend, "SegmentQuantile", q=q, method=method), want)
    assert_same(case.run(backend, "SegmentQuantile", q=q[0], method=method), want[0])


@over_dtypes
@given(draw=st.data(), mode=st.sampled_from(["sum", "prod", "min", "max"]))
def test_a_running_total_is_numpys(backend, dtypes, draw, mode):
    case = draw.draw(groupings(dtypes))
    fold = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}[mode]
    dtype = fold.accumulate(np.ones(1, case.data.dtype)).dtype
    left_out = np.nan if dtype.kind in "fc" else 0
    want = case.transformed(lambda x: fold.accumulate(precisely(x)), left_out, dtype)
    assert_same(case.run(backend, "SegmentCumulative", mode=mode), want)


@pytest.mark.parametrize("backend", ["numpy", pytest.param("numba", marks=slow)])
@given(case=groupings(("float64", "float32"), (np.nan, 1000)))
def test_exponentials_are_scipys(backend, case):
    dtype = case.data.dtype
    for name, function, left_out in [
        ("SegmentSoftmax", special.softmax, 0),
        ("SegmentLogSoftmax", special.log_softmax, -np.inf),
    ]:
        want = case.transformed(lambda x, f=function: f(widest(x)), left_out, dtype)
        assert_same(case.run(backend, name), want)
    want = case.reduced(lambda x, _: np.logaddexp.reduce(widest(x)), -np.inf, dtype)
    assert_same(case.run(backend, "SegmentLogSumExp"), want)


@pytest.mark.parametrize("backend", ["numpy", pytest.param("numba", marks=slow)])
@few
@given(
    rows=st.lists(
        st.tuples(st.sampled_from(["a", "b", "c", None]), st.just(np.nan) | st.floats(-99, 99)),
        min_size=1,
        max_size=20,
    )
)
def test_a_column_with_missing_keys_and_values_is_grouped_as_pandas_does(backend, rows):
    require(find_spec("pandas"), "pandas is not installed")
    import pandas as pd

    frame = pd.DataFrame(rows, columns=["key", "value"])
    ids, keys = pd.factorize(frame["key"], sort=True)
    groups = frame.groupby("key")["value"]

    def check(name, want, **keywords):
        got = call(backend, name, frame["value"], ids, len(keys), skip_nan=True, **keywords)
        np.testing.assert_allclose(
            got, want.to_numpy(float), rtol=1e-9, atol=1e-9, err_msg=str(keywords)
        )

    for mode in MODES:
        check("SegmentReduce", groups.agg(mode), mode=mode, ddof=1)
    for method in ("linear", "lower", "higher", "midpoint"):
        check("SegmentQuantile", groups.quantile(0.25, method), q=0.25, method=method)
    for mode in ("sum", "prod", "min", "max"):
        check("SegmentCumulative", getattr(groups, f"cum{mode}")(), mode=mode)
    numbers = frame.dropna().groupby("key")["value"]
    check("SegmentArgMax", numbers.idxmax().reindex(keys, fill_value=-1))
    check("SegmentArgMin", numbers.idxmin().reindex(keys, fill_value=-1))


@both_backends
@pytest.mark.parametrize(
    ("data", "keywords", "want"),
    [
        (np.int64([1, 2]), {"mode": "mean"}, np.float64([1.5, 0])),
        (np.int8([76, 76]), {"mode": "sum"}, np.int64([152, 0])),
        (np.float64([2, 3]), {"mode": "prod"}, np.float64([6, 1])),
        (np.float64([np.nan] * 2), {"mode": "mean", "skip_nan": True}, np.float64([np.nan] * 2)),
        (np.int8([76, 76]), {"mode": "sum", "dtype": "int8"}, np.int8([-104, 0])),
        (np.int64([-1, -2]), {"mode": "mean", "dtype": "int64"}, np.int64([-1, 0])),
        (np.int64([1, 2]), {"mode": "mean", "fill_value": np.nan}, np.float64([1.5, np.nan])),
        (np.uint8([1, 2]), {"mode": "max", "dtype": "int16", "fill_value": -1}, np.int16([2, -1])),
        (np.int64([2**62] * 2), {"mode": "sum", "dtype": "float64"}, np.float64([2**63, 0])),
        (np.int64([2**63 - 1, 2 - 2**63]), {"mode": "mean"}, np.float64([0.5, 0])),
        (np.int64([2**62 + 1, 2**62 + 3]), {"mode": "var"}, np.float64([1, 0])),
        (np.int8([-128, 127]), {"mode": "median"}, np.float64([-0.5, 0])),
        (np.float64([-1e308, 1e308]), {"mode": "median"}, np.float64([0, 0])),
        (np.float64([np.inf] * 2), {"mode": "median"}, np.float64([np.inf, 0])),
        (
            np.float32([3e38] * 2),
            {"mode": "sum", "dtype": "float64"},
            np.float64([2 * float(np.float32(3e38)), 0]),
        ),
    ],
)
def test_dtypes_and_empty_segments(backend, data, keywords, want):
    got = call(backend, "SegmentReduce", data, [0, 0], 2, **keywords)
    np.testing.assert_array_equal(got, want, strict=True)


@both_backends
@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        *[("SegmentReduce", {"mode": mode}) for mode in ("sum", "median")],
        ("SegmentQuantile", {"q": []}),
        *[
            (f"Segment{x}", {})
            for x in ("Cumulative", "Softmax", "LogSoftmax", "LogSumExp", "ArgMax")
        ],
    ],
)
def test_an_id_that_is_too_large_is_named(backend, name, keywords):
    for shape, count, along_axis in [
        ((3,), 2, False),
        ((3,), 2, True),
        ((3, 2), 2, False),
        ((3, 0), 2, False),
        ((3,), 0, False),
        ((3,), 10**6, False),
    ]:
        arguments = {"data": np.ones(shape), "num_segments": count, "along_axis": along_axis}
        for _ in range(3):  # A call that repeats takes a shorter way.
            call(backend, name, segment_ids=np.full(3, -1), **arguments, **keywords)
        with pytest.raises(InvalidArgumentError, match=rf"ids\[1\] is {count}, but must be below"):
            call(backend, name, segment_ids=np.array([-1, count, -1]), **arguments, **keywords)


@both_backends
def test_ids_that_are_all_negative_make_no_segment(backend):
    assert call(backend, "SegmentReduce", [1.0, 2.0], [-1, -7], mode="sum").shape == (0,)


@slow
@pytest.mark.parametrize("dtype", ["float16", "int64", "bool"])
def test_the_backends_agree_on_other_dtypes(dtype):
    rng = np.random.default_rng(0)
    data, ids = rng.integers(-2, 3, 40).astype(dtype), rng.integers(-1, 4, 40)
    calls = [("SegmentReduce", x) for x in ("mean", "var", "max", "median")]
    for name, mode in [*calls, ("SegmentCumulative", "sum")]:
        results = [
            call(x, name, data, ids, 5, mode=mode, skip_nan=True) for x in ("numba", "numpy")
        ]
        assert_same(*results)


@slow
@pytest.mark.parametrize("mode", ["mean", "var", "last", "median"])
@pytest.mark.parametrize(
    ("shape", "count"),
    [
        ((1, 300_000, 1), 7),
        ((1, 300_000, 1), 70_000),
        ((41, 9_000, 1), 12),
        ((2, 9_000, 17), 2000),
        ((1, 90_000, 3), 9),
    ],
)
def test_large_tables_give_the_references_results_on_any_threads(monkeypatch, mode, shape, count):
    rng = np.random.default_rng(0)
    data = np.where(rng.random(shape) < 0.1, np.nan, 1 + rng.normal(size=shape) / 100)
    arguments = ("SegmentReduce", data, rng.integers(-1, count, shape[1]), count)
    keywords = {"mode": mode, "axis": 1, "skip_nan": True}
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(
            "opwright_kernels.primitives.numba.threads.thread_count", lambda n=threads: n
        )
        results.append(call("numba", *arguments, **keywords))
    assert results[0].tobytes() == results[1].tobytes()
    assert_same(results[0], call("numpy", *arguments, **keywords))


@both_backends
def test_a_variance_survives_a_first_value_that_is_far_from_the_rest(backend):
    data = np.random.default_rng(0).normal(size=100_000)
    data[0] = 1e9
    got = call(backend, "SegmentReduce", data, np.zeros(len(data), int), mode="var")
    np.testing.assert_allclose(got, [data.astype(np.longdouble).var()], rtol=1e-11)
