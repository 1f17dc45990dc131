"""A generated package that keeps the calls of a NumPy-style library."""

import doctest
import inspect

import numpy as np
import pytest

GRID = np.arange(6.0).reshape(2, 3)


def kinds(function):
    signature = inspect.signature(function)
    bare = [x.replace(annotation=x.empty) for x in signature.parameters.values()]
    return str(inspect.Signature(bare))


def test_the_parameters_are_the_authors(newlib):
    assert kinds(newlib.logsumexp) == "(a, axis=None, b=1, keepdims=False)"
    assert kinds(newlib.concat) == "(arrays, /, axis=0, *, out=None)"
    assert kinds(newlib.broadcast_arrays) == "(*arrays)"
    assert kinds(newlib.raw_ops.Concat) == "(*, arrays, axis=0, name=None)"
    assert newlib.logsumexp is newlib.special.logsumexp


def test_scalars(newlib):
    assert type(newlib.sum(np.ones(3, np.int8))) is np.int64
    assert type(newlib.label([True]).num_features) is int
    assert type(newlib.reshape([1], ())) is np.ndarray


def test_a_weak_scalar_reaches_the_kernel_as_it_is(newlib):
    x = np.ones(2, np.float32)
    for _ in range(3):
        assert newlib.quantile(x, 0.5).dtype == np.float32
        assert newlib.quantile(x, np.float64(0.5)).dtype == np.float64
        with pytest.raises(ValueError, match=r"q is 1\.5, but must be at least 0 and at most 1"):
            newlib.quantile(x, 1.5)


@pytest.mark.parametrize("bad", [1.5, -0.1, np.nan])
def test_bounds_on_floats_hold_on_repeated_calls(newlib, bad):
    for _ in range(3):
        newlib.betainc(1.0, 2, np.array([0.0, 1.0]))
    with pytest.raises(newlib.InvalidArgumentError, match=rf"x\[1\] is {bad}"):
        newlib.betainc(1.0, 2, np.array([0.0, bad]))
    with pytest.raises(newlib.InvalidArgumentError, match=r"a is 0\.0, but must be above 0"):
        newlib.betainc(0.0, 2, np.array([0.0, 1.0]))


def test_repeated_calls_use_their_own_scalars_and_attrs(newlib):
    for x in [0.25, 0.5, 0.75, 1.0]:
        assert newlib.betainc(np.ones(1), 1, x) == x
        assert newlib.ewma(np.array([0.0, 1.0]), x)[1] == x
    for axis in [(0,), (0,), (0,), (1,), 1, 1, 1, 0, (0, 1), None]:
        assert np.array_equal(newlib.sum(GRID, axis), GRID.sum(axis))
    with pytest.raises(TypeError, match="must be an int"):
        newlib.sum(GRID, (False,))


def test_a_bad_axis_is_caught_as_numpys_is(newlib):
    for call in lambda: newlib.sum(GRID, 2), lambda: newlib.concat([GRID], -3):
        with pytest.raises(IndexError, match="axis") as caught:
            call()
        assert isinstance(caught.value, newlib.InvalidArgumentError)
    with pytest.raises(ValueError, match="no axis may come twice"):
        newlib.sum(GRID, (1, -1))


def test_one_or_a_list(newlib):
    assert np.array_equal(newlib.gaussian_filter(GRID, 1), newlib.gaussian_filter(GRID, [1, 1]))
    with pytest.raises(ValueError, match=r"len\(sigma\) == rank\(input\)"):
        newlib.gaussian_filter(GRID, [1])
    assert newlib.normal(size=3).shape == newlib.normal(size=np.array([3])).shape == (3,)


def test_none_is_not_the_default_of_a_nullable_attr(newlib):
    assert newlib.concat([GRID, GRID]).shape == (4, 3)
    assert newlib.concat([GRID, GRID], None).shape == (12,)
    op = newlib._ops.Concat
    assert op.output_shapes({"arrays": [(2, 3)] * 2}, {}, {}) == [(4, 3)]
    assert op.run({"arrays": [GRID]}, {"axis": None})[0].shape == (6,)


def test_none_is_refused_where_the_signature_shows_a_default(newlib):
    with pytest.raises(TypeError, match="axis must be an int, not None"):
        newlib.rfft(GRID, axis=None)
    assert newlib._ops.Rfft.run({"a": GRID}, {})[0].shape == (2, 2)


def test_a_default_input_has_a_shape_before_the_call(newlib):
    assert newlib._ops.LogSumExp.output_shapes({"a": (None, 3)}, {}, {"axis": 1}) == [(None,)]


def test_outputs_that_are_absent_are_left_out(newlib):
    assert newlib.svd(GRID, False).Vh.shape == (2, 3)
    assert np.array_equal(newlib.svd(GRID, compute_uv=False), np.linalg.svdvals(GRID))
    u, s, vh = newlib._ops.Svd.run({"a": GRID}, {"compute_uv": False})
    assert (u, s.shape, vh) == (None, (2,), None)


def test_a_kernels_own_exception_reaches_the_caller(newlib):
    for _ in range(3):
        newlib.solve(np.eye(2), np.ones(2))
    with pytest.raises(newlib.linalg.LinAlgError):
        newlib.solve(np.zeros((2, 2)), np.ones(2))


def test_a_view_is_the_callers_memory(newlib):
    for _ in range(3):
        x = np.zeros((2, 2))
        newlib.reshape(x, -1)[3] = 7
        assert x[1, 1] == 7
        one = newlib.reshape(5, 1)
        assert one == 5
        one[0] = 0


def test_out(newlib):
    x = np.array([-1.0, 2])
    assert newlib.abs(x, x) is x
    assert x.tolist() == [1, 2]
    wide = np.zeros((2, 2), np.float32)
    assert newlib.abs(x, out=(wide,)) is wide
    assert wide.tolist() == [[1, 2], [1, 2]]
    assert type(newlib.sum(x, out=np.zeros(()))) is np.ndarray


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (np.zeros(3, int), TypeError, "out has dtype int64, which cannot hold float64"),
        (np.zeros((1, 3)), ValueError, r"out has shape \(1, 3\), but the result has \(3,\)"),
        (np.broadcast_to(0.0, 3), ValueError, "out is read-only"),
        ([0, 0, 0], TypeError, "out must be an array"),
    ],
)
def test_an_out_that_does_not_fit_is_left_alone(newlib, out, error, message):
    with pytest.raises(error, match=f"^Sum: {message}"):
        newlib.sum(GRID, 0, out=out)
    assert not np.any(out)


def test_lists_come_as_tuples(newlib):
    rows, columns = indices = newlib.nonzero(GRID // 4)
    assert (type(indices), rows.tolist(), columns.tolist()) == (tuple, [1, 1], [1, 2])


def test_numpydoc_examples_run(newlib):
    assert "Parameters\n----------\na : array_like" in inspect.getdoc(newlib.svd)
    result = doctest.testmod(newlib.layout)
    assert (result.failed, result.attempted > 5) == (0, True)
