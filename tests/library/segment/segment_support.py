"""A plain model of the segment ops, one segment at a time, and a way to call either backend."""

import numpy as np
import pytest

from op_cases import op_on
from opwright_runtime._core.arrays import numpy_dtype

both_backends = pytest.mark.parametrize("backend", ["numpy", "numba"])
TOLERANCES = {"bfloat16": 2e-2, "float16": 3e-3, "float32": 2e-5, "complex64": 2e-5}
REDUCERS = {
    "sum": lambda rows: rows.sum(axis=0),
    "mean": lambda rows: rows.mean(axis=0),
    "sqrtn": lambda rows: rows.sum(axis=0) / np.sqrt(len(rows)),
    "prod": lambda rows: rows.prod(axis=0),
    "max": lambda rows: rows.max(axis=0),
    "min": lambda rows: rows.min(axis=0),
    "var": lambda rows: rows.var(axis=0),
    "std": lambda rows: rows.std(axis=0),
}


def call(backend, name, *inputs, **keywords):
    op = op_on(name, backend)
    names = [x.name for x in op.signature.inputs]
    given = dict(zip(names, inputs, strict=False))
    given |= {name: keywords.pop(name) for name in names if name in keywords}
    outputs = op.run(given, keywords)
    return outputs[0] if len(outputs) == 1 else outputs


def widest(array):
    kind = array.dtype.kind
    return array if kind in "iu" else array.astype(np.complex128 if kind == "c" else np.float64)


def model(data, ids, count, reduce, empty=0):
    reduce, data = REDUCERS.get(reduce, reduce), widest(data)
    rows = [
        reduce(data[ids == s]) if (ids == s).any() else np.full(data.shape[1:], empty)
        for s in range(count)
    ]
    return np.array(rows).reshape(count, *data.shape[1:])


def numbers(rng, shape, dtype):
    dtype = numpy_dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(0 if dtype.kind == "u" else -9, 10, shape).astype(dtype)
    values = rng.uniform(-1, 2, shape)
    return (values + 1j * rng.uniform(-1, 2, shape) if dtype.kind == "c" else values).astype(dtype)


def assert_close(got, want, dtype):
    assert (got.dtype, got.shape) == (numpy_dtype(dtype), want.shape)
    if got.dtype.kind in "iu":
        np.testing.assert_array_equal(got, want.astype(got.dtype))
    else:
        tolerance = TOLERANCES.get(dtype, 1e-12)
        np.testing.assert_allclose(widest(got), want, rtol=tolerance, atol=tolerance)
