"""Arrays that need no adapter, and callers who need none."""

import subprocess
import sys

import numpy as np
import pytest

import opwright

pytestmark = pytest.mark.usefixtures("reference_backend")


def test_pandas_goes_by_position(pandas):
    frame = pandas.DataFrame({"x": [1.0, 2.0, 4.0], "key": ["b", "a", "b"]}, index=[7, 0, 3])
    codes = frame["key"].astype("category").cat.codes
    for ids in codes, codes.astype("Int64"), pandas.Index(codes):
        result = opwright.math.segment_reduce(frame["x"], ids, "sum")
        assert type(result) is np.ndarray
        assert result.tolist() == [2, 5]
    assert opwright.math.segment_sum(frame[["x", "x"]], [0, 0, 0]).tolist() == [[7, 7]]
    with pytest.raises(TypeError, match="segment_ids has dtype"):
        opwright.math.segment_sum(frame["x"], pandas.Series([0, None, 1], dtype="Int64"))
    dense = opwright.sparse.sparse_to_dense([0, 1, 2], [4], frame["key"], "")
    assert dense.tolist() == [b"b", b"a", b"b", b""]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32"])
def test_jax(jax, dtype):
    data, ids, count = map(jax.device_put, [np.array([1, 2, 4], dtype), np.array([1, 0, 1]), 2])
    result = opwright.math.unsorted_segment_sum(data, ids, count)
    assert (type(result), result.dtype, result.tolist()) == (np.ndarray, data.dtype, [2, 5])


def test_jax_cannot_differentiate_by_mistake(jax):
    with pytest.raises(TypeError, match="traced array"):
        jax.grad(lambda x: opwright.math.segment_sum(x, [0])[0])(np.ones(1, np.float32))


def test_a_numpy_caller_imports_none_of_them():
    program = (
        "import sys, opwright; opwright.sparse.sparse_reshape([[0]], [1], (1, 1)); "
        "assert not {'torch', 'dask', 'scipy.sparse', 'pandas', 'jax'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
