"""The group-by ops on Dask arrays, of the usual kind and as expressions."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright
from library.segment.group_by_support import MODES, assert_same, groupings
from runtime.adapters.test_dask import cut, in_this_thread, untouchable  # noqa: F401

pytestmark = pytest.mark.usefixtures("reference_backend")
DTYPES = ("float64", "float16", "int8", "uint64", "bool", "complex64")


@pytest.mark.parametrize(
    "mode", [*(x for x in MODES if x != "median"), "ArgMax", "ArgMin", "LogSumExp"]
)
@settings(max_examples=10)
@given(draw=st.data(), seed=st.integers(0, 99))
def test_chunks_change_nothing(da, mode, draw, seed):
    case = draw.draw(groupings(DTYPES[:2] if mode == "LogSumExp" else DTYPES))
    name, call = case.call_of("SegmentReduce" if mode in MODES else f"Segment{mode}")
    rng, op = np.random.default_rng(seed), getattr(opwright.raw_ops, name)
    if mode in MODES:
        call |= {"mode": mode, "ddof": seed % 2, "fill_value": 1 if seed % 3 == 0 else None}
    if seed % 5 == 0 and case.form == "ids":
        call.pop("num_segments", None)
    chosen = [x for x in ("data", "segment_ids") if x == "data" or (x in call and seed % 4)]
    lazy, want = op(**call | {x: cut(da, rng, call[x]) for x in chosen}), op(**call)
    assert lazy.dtype == want.dtype
    assert_same(lazy.compute(), want)


def test_positions_need_no_sizes_of_chunks(da):
    data = da.from_array(np.array([9.0, 1, 2, 9, 7, 3]), 2)
    kept = data[data < 9]
    assert opwright.math.segment_arg_max(
        kept, (kept > 2).astype(int), num_segments=2
    ).compute().tolist() == [1, 2]


def test_large_integers_keep_their_mean_and_variance(da):
    data, ids = da.from_array(np.array([1, 3, 5, 7]) + 2**62, 1), [0] * 4
    assert opwright.math.segment_reduce(data, ids, "var").compute() == [5]
    assert opwright.math.segment_reduce(data, ids, "mean", dtype="int64").compute() == [2**62 + 4]


def test_what_cannot_be_merged_says_what_to_do(da):
    data, ids = untouchable(da, (4,), "f4"), [0, 0, 1, 1]
    for call in (
        lambda: opwright.math.segment_reduce(data, ids, "median"),
        lambda: opwright.math.segment_quantile(data, ids, 0.1),
        lambda: opwright.math.segment_cumulative(data, ids),
        lambda: opwright.math.segment_log_softmax(data, ids),
    ):
        with pytest.raises((TypeError, ValueError), match=r"\.compute\(\).*rechunk.*map_blocks"):
            call()
    with pytest.raises(ValueError, match="num_segments, so give it"):
        opwright.math.segment_reduce(data, ids, "sum", along_axis=True)


AS_EXPRESSIONS = """
import dask.array as da, numpy as np, opwright

x = np.arange(24.0).reshape(12, 2)
data, ids = da.from_array(x, (5, 1)) * 2, da.arange(12, chunks=4) % 3
assert hasattr(data, "expr")
for mode in ("mean", "var", "count"):
    lazy = opwright.math.segment_reduce(data, ids, mode, num_segments=3)
    want = opwright.math.segment_reduce(x * 2, np.arange(12) % 3, mode)
    assert isinstance(lazy, da.Array) and lazy.chunks == ((3,), (1, 1))
    np.testing.assert_allclose((lazy + 1)[1:].compute(), want[1:] + 1)
assert opwright.math.segment_arg_max(data[:, 0], ids).compute().tolist() == [9, 10, 11]
again = opwright.math.segment_sum(lazy, [0, 0, 1]).persist()
assert again.compute().tolist() == [[8, 8], [4, 4]]
assert opwright.sparse.embedding_bag(data, [1, 11], [0, 2], "sum").compute().tolist() == [[48, 52]]
"""


@pytest.mark.slow
def test_array_expressions(da):
    """Dask reads the setting once, when it is imported."""
    settings = {"DASK_ARRAY__QUERY_PLANNING": "True", "OPWRIGHT_BACKEND": "numpy"}
    subprocess.run([sys.executable, "-c", AS_EXPRESSIONS], env=os.environ | settings, check=True)
