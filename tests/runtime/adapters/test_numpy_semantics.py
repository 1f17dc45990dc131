"""Promotion, axes and the rest of a NumPy-style library, on other libraries' arrays."""

import numpy as np
import pytest

X = np.array([[1, 2], [3, 5]], np.float32)
CALLS = {
    "promotion": lambda n, x: n.solve(x, np.array([1, 2], np.complex64)),
    "derived": lambda n, x: n.rfft(x, 4),
    "dtype attr": lambda n, x: n.sum(x, (0, -1), "float64", keepdims=True),
    "one axis": lambda n, x: n.sum(x, 0),
    "default": lambda n, x: n.logsumexp(x),
    "scalars": lambda n, x: n.betainc(x, x, x / 8),
    "weak": lambda n, x: n.quantile(x, 0.5),
    "one or several": lambda n, x: n.gaussian_filter(x, 1, [0, 1]),
    "nullable": lambda n, x: n.concat([x, x], None),
    "free value": lambda n, x: n.norm(n.sum(x[None], 0, "float64"), np.inf),
    "present": lambda n, x: n.svd(x),
    "absent": lambda n, x: n.svd(x, compute_uv=False),
    "view": lambda n, x: n.broadcast_arrays(x[0], x),
    "reshape": lambda n, x: n.reshape(x, -1),
}


def assert_same(actual, expected, kind):
    pairs = (
        zip(actual, expected, strict=True) if isinstance(expected, tuple) else [(actual, expected)]
    )
    for found, wanted in pairs:
        assert isinstance(found, kind)
        np.testing.assert_allclose(np.asarray(found), np.asarray(wanted), rtol=1e-6, strict=True)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_as_on_numpy(lib, newlib, call):
    assert_same(call(newlib, lib.array(X)), call(newlib, X), lib.Array)


@pytest.mark.slow
def test_compiled(lib, newlib):
    def function(x):  # The spec leaves open how long a flattened concatenation is.
        return [call(newlib, x) for key, call in CALLS.items() if lib.is_torch or key != "nullable"]

    for actual, expected in zip(lib.compile(function)(lib.array(X)), function(X), strict=True):
        assert_same(actual, expected, lib.Array)


def test_a_number_stays_weak(lib, newlib):
    x = lib.array(X)
    assert_same(newlib.xlogy(x, 2.5), newlib.xlogy(X, 2.5), lib.Array)
    assert_same(lib.vmap(lambda row: newlib.xlogy(2, row))(x), newlib.xlogy(2, X), lib.Array)
    if not lib.is_torch:
        assert_same(lib.compile(newlib.xlogy)(x, 2.5), newlib.xlogy(X, 2.5), lib.Array)


def test_a_list_as_long_as_a_rank(lib, newlib):
    assert_same(newlib.nonzero(lib.array(X - 1)), newlib.nonzero(X - 1), lib.Array)


def test_a_view_of_a_tensor_is_a_copy(torch, newlib):
    x = torch.zeros(2, 2)
    newlib.reshape(x, -1).add_(1)
    assert not x.any()


@pytest.mark.parametrize("is_compiled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_out_takes_a_tensor(torch, newlib, is_compiled):
    def function(x, out):
        return newlib.abs(x, out)

    if is_compiled:
        function = torch.compile(function, fullgraph=True, backend="aot_eager")
    out = torch.zeros(2, 2, dtype=torch.float64)
    assert function(-torch.ones(2), out) is out
    assert out.tolist() == [[1, 1], [1, 1]]


def test_dask_maps_an_elementwise_op_over_chunks(da, newlib):
    import cloudpickle

    a, x = np.arange(1, 7, dtype=np.float32).reshape(6, 1), np.float32([0, 0.25, 0.5, 1])
    lazy = newlib.betainc(da.from_array(a, 4), a[::-1], da.from_array(x, 3))
    assert (lazy.chunks, lazy.dtype) == (((4, 2), (3, 1)), np.float32)
    pickled = cloudpickle.dumps(lazy)
    assert b"newlib._runtime" in pickled and b"opwright" not in pickled
    assert_same(lazy.compute(), newlib.betainc(a, a[::-1], x), np.ndarray)
    assert_same(newlib.xlogy(2, da.from_array(a, 4)).compute(), newlib.xlogy(2, a), np.ndarray)
    assert newlib.abs(da.from_array(np.array(3 - 4j))).compute() == 5
    lazy = da.from_array(x, 3)
    assert newlib.abs(-lazy[lazy > 0]).compute().tolist() == [0.25, 0.5, 1]
    with pytest.raises(newlib.InvalidArgumentError, match="do not broadcast"):
        newlib.betainc(lazy, [1, 2], 0.5)
    with pytest.raises(newlib.InvalidArgumentError, match=r"x\[0\] is 2"):
        newlib.betainc(1, 1, da.full(1, 2.0)).compute()
