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
    with pytest.raises(TypeError, match="segment_ids holds integers with missing"):
        opwright.math.segment_sum(frame["x"], pandas.Series([0, None, 1], dtype="Int64"))
    dense = opwright.sparse.sparse_to_dense([0, 1, 2], [4], frame["key"], "")
    assert dense.tolist() == [b"b", b"a", b"b", b""]


def test_a_numpy_caller_imports_none_of_them():
    program = (
        "import sys, opwright; opwright.sparse.sparse_reshape([[0]], [1], (1, 1)); "
        "assert not {'torch', 'dask', 'scipy.sparse', 'pandas', 'jax'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
