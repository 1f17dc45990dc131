"""What is particular to JAX. x64 is off, as it is by default."""

import functools
import os
import subprocess
import sys

import numpy as np
import pytest

import opwright
from op_cases import OPS, assert_same, example_cases
from opwright import CSRMatrix, InvalidArgumentError
from opwright.linalg import sparse
from opwright_runtime._adapters._common import map_arrays

pytestmark = pytest.mark.usefixtures("reference_backend")
total = functools.partial(opwright.math.unsorted_segment_sum, num_segments=2)


@pytest.fixture
def jnp(jax):
    return jax.numpy


@pytest.mark.parametrize("name", OPS)
def test_each_example_gives_the_same(jax, name):
    def to_jax(value):
        return jax.device_put(value) if getattr(value, "dtype", object) != np.dtype("O") else value

    def to_numpy(value):
        assert isinstance(value, jax.Array) or value.dtype == object
        return np.asarray(value)

    with jax.enable_x64():
        for inputs, attrs in example_cases(name):
            if all(getattr(x, "dtype", None) == np.dtype("O") for x in inputs.values()):
                continue
            outputs = OPS[name].run(map_arrays(to_jax, inputs), attrs)
            assert_same(map_arrays(to_numpy, outputs), OPS[name].run(inputs, attrs), slack=0)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32", "float64", "complex128"])
def test_dtypes_pass_through_compiled_code(jax, dtype):
    with jax.enable_x64(dtype in ("float64", "complex128")):
        data = jax.device_put((np.array([1, 2, 4]) * 4 / 3).astype(dtype))
        result = jax.jit(total)(data, np.array([1, 0, 1]))
    assert (isinstance(result, jax.Array), result.dtype) == (True, dtype)
    assert result.tolist() == total(np.asarray(data), [1, 0, 1]).tolist()


def test_wide_dtypes_with_x64_off(jax, jnp, theirs):
    x = jnp.array([1.0, -2.0])
    square = jax.jit(jax.value_and_grad(lambda x: theirs.core.square(x).sum()))(x)
    assert (square[0].tolist(), square[1].tolist(), square[1].dtype) == (5, [2, -4], x.dtype)
    assert opwright.math.segment_arg_max(x, [0, 0]).dtype == np.int32
    bags = opwright.sparse.embedding_bag(x, [0, 1], [0, 2], "sum", weights=np.array([0.5, 1]))
    assert bags.tolist() == [-1.5]
    far = np.array([[2**40]])
    assert opwright.sparse.sparse_reduce_sum(far, x[:1], [2**41], [0]).tolist() == 1
    with pytest.raises(InvalidArgumentError, match="does not fit in int32; set jax_enable_x64"):
        opwright.sparse.sparse_reorder(far, x[:1], [2**41])


def test_a_traced_number_takes_the_dtype_of_the_others(jax, jnp):
    def pool(x, fill):
        return opwright.math.segment_reduce(x, [1], "max", num_segments=2, fill_value=fill)

    result = jax.jit(pool)(jnp.ones(1, jnp.bfloat16), 3.0)
    assert (result.dtype, result.tolist()) == (jnp.bfloat16, [3, 1])


def test_an_open_size_names_the_argument_to_pass(jax, jnp):
    x, ids = jnp.ones(2), jnp.array([0, 1])
    for function, message in [
        (lambda x, i: opwright.math.segment_reduce(x, i, "sum"), "pass num_segments as a Python"),
        (lambda x, i: opwright.math.unsorted_segment_sum(x, i, i[1]), "num_segments .* static"),
        (opwright.math.segment_sum, "call SegmentSumV2, and pass num_segments"),
        (opwright.math.segment_mean, "no argument gives it"),
        (lambda x, i: opwright.math.segment_reduce(x, i, "sum", axis=i[0]), "axis is an attr"),
    ]:
        with pytest.raises(TypeError, match=message):
            jax.jit(function)(x, ids)
    assert jax.jit(lambda x: opwright.math.segment_mean(x, ids))(x).tolist() == [1, 1]


def test_a_size_that_turns_out_to_depend_on_floats_is_refused(jax, jnp):
    @jax.jit
    def add(a):
        return opwright.sparse.sparse_add([[0]], a, [1], [[0]], a, [1], 0.5).sum_values

    assert add(jnp.ones(1)).tolist() == [2]
    with pytest.raises(Exception, match=r"outputs are .*float32\[0\].* but were compiled as"):
        add(jnp.zeros(1)).block_until_ready()


def test_a_bad_index_raises_even_if_only_the_gradient_is_used(jax, jnp):
    for function in total, jax.grad(lambda x, ids: total(x, ids).sum()):
        with pytest.raises(Exception, match=r"UnsortedSegmentSum: segment_ids\[1\] is 7"):
            jax.jit(function)(jnp.ones(2), jnp.array([0, 7])).block_until_ready()
    with pytest.raises(InvalidArgumentError, match=r"data has shape \(2,\)"):
        jax.jit(total)(jnp.ones(2), jnp.zeros(3, int))


def test_a_matrix_is_a_pytree(jax, jnp):
    matrix, x = CSRMatrix([0, 2, 3], [0, 1, 1], [1, 2, 3], (2, 2)), jnp.array([[1.0], [10.0]])
    flipped = jax.jit(sparse.sparse_matrix_transpose)(matrix)
    assert type(flipped) is CSRMatrix and isinstance(flipped.values, jax.Array)
    assert sparse.sparse_matrix_mat_mul(flipped, x).tolist() == [[1], [32]]
    slope = jax.grad(lambda m: sparse.sparse_matrix_mat_mul(m, x).sum(), allow_int=True)(matrix)
    assert slope.values.tolist() == [1, 10, 10]
    with pytest.raises(InvalidArgumentError, match="indptr must go from 0"):
        sparse.sparse_matrix_softmax(jax.tree.map(lambda leaf: leaf * 9, matrix))


def test_constants_may_be_reused_before_the_gradient(jax, jnp):
    ids = np.array([0, 1])
    _, pull_back = jax.vjp(lambda x: total(x, ids), jnp.ones(2))
    ids[:] = 0
    assert pull_back(jnp.array([3.0, 4.0]))[0].tolist() == [3, 4]


def test_what_cannot_be_differentiated_says_so(jax, jnp, theirs, reach):
    x = jnp.ones(2)
    with pytest.raises(NotImplementedError, match=r"Share has no gradient .*stop_gradient"):
        jax.grad(lambda x: theirs.core.share(x)[0])(x)
    with pytest.raises(AttributeError, match="only ops and the Array API"):
        jax.grad(lambda x: reach.raw_ops.Concat(parts=[x, x])[0])(x)
    with pytest.raises(TypeError, match="JAX's arrays cannot be"):
        theirs.core.bump(x)
    with pytest.raises(NotImplementedError, match="opaque value"):
        jax.grad(lambda x: reach.raw_ops.Pack(x=x).array.sum())(x)


@pytest.mark.slow
def test_scan_and_higher_orders(jax, jnp):
    ids, matrix = jnp.array([[1, 0, 1], [0, 0, 1]]), CSRMatrix([0, 1, 2], [1, 0], [2, 3], (2, 2))

    def loss(reduce, product, x):
        def step(state, ids):
            return jnp.tanh(product(state) + reduce(x * x, ids)), None

        return jax.lax.scan(jax.checkpoint(step), x[:2], ids)[0].sum()

    ours = functools.partial(
        loss, total, lambda v: sparse.sparse_matrix_mat_mul(matrix, v[:, None])[:, 0]
    )
    theirs = functools.partial(
        loss, lambda x, i: jax.ops.segment_sum(x, i, 2), lambda v: v[::-1] * jnp.array([2, 3])
    )
    batch = jnp.array([[0.1, -0.2, 0.3], [0.0, 0.1, -0.1]])
    for transform in jax.grad, jax.hessian, lambda f: jax.jacrev(jax.jacrev(f)):
        found, expected = (jax.jit(jax.vmap(transform(f)))(batch) for f in (ours, theirs))
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.slow
def test_each_step_of_a_scan_calls_an_op_that_is_not_pure(jax, jnp, theirs):
    def loss(x):
        _, steps = jax.lax.scan(lambda c, _: (c, theirs.core.jitter(x)), 0, length=3)
        return steps.sum(), steps

    slope, steps = jax.jit(jax.grad(loss, has_aux=True))(jnp.zeros(1))
    assert (slope.tolist(), np.diff(steps[:, 0]).tolist()) == ([3], [1, 1])
    branch = jax.grad(lambda x: jax.lax.cond(x[0] < 1, theirs.core.jitter, jnp.sin, x)[0])
    assert jax.jit(branch)(jnp.zeros(1)).tolist() == [1]


@pytest.mark.slow
def test_arrays_on_several_devices(jax):
    program = """
import jax, numpy as np, opwright
jax.config.update("jax_num_cpu_devices", 2)
mesh = jax.sharding.Mesh(jax.devices(), "rows")
def loss(x):
    return abs(opwright.math.segment_reduce(x, [0, 0, 1, 1], "prod", num_segments=2)).sum()
for dtype in "float32", "complex64":
    x = jax.device_put(np.arange(1, 5, dtype=dtype), jax.NamedSharding(mesh, jax.P("rows")))
    assert loss(x) == 14 and jax.jit(jax.grad(loss))(x).tolist() == [2, 1, 4, 3]
assert loss(jax.device_put(np.ones(4), jax.devices()[1])).device == jax.devices()[1]
"""
    environment = os.environ | {"OPWRIGHT_BACKEND": "numpy", "JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


LINEAR = {
    "sum": lambda x: total(x, [1, -1, 1]),
    "mean": lambda x: opwright.math.segment_reduce(x, [1, 0, 1], "mean", num_segments=2),
    "running": lambda x: opwright.math.segment_cumulative(x, [1, 0, 1]),
    "table": lambda x: opwright.sparse.embedding_bag(x, [2, 0], [0, 2], "mean", weights=[1, 3]),
    "weights": lambda x: opwright.sparse.embedding_bag([2, 3], [1, 0, 1], [0, 3], "sum", weights=x),
    "coo": lambda x: opwright.sparse.sparse_tensor_dense_mat_mul([[1, 2]], [5], [2, 3], x[:, None]),
    "vector": lambda x: sparse.sparse_matrix_mat_vec(TRIANGLE, x),
    "matrix": lambda x: sparse.sparse_matrix_mat_vec(
        TRIANGLE.with_values(x[[0, 1, 2, 0],]), [1, 2, 4]
    ),
}
TRIANGLE = CSRMatrix([0, 2, 3, 4], [0, 2, 1, 2], np.float32([2, 1, 4, 5]), (3, 3))


@pytest.mark.parametrize("function", LINEAR.values(), ids=LINEAR)
def test_a_linear_op_is_transposed(jax, jnp, function):
    columns = np.stack([function(x) for x in jnp.eye(3)])
    y = jnp.arange(1.0, columns[0].size + 1).reshape(columns[0].shape)
    (found,) = jax.linear_transpose(function, jnp.ones(3))(y)
    np.testing.assert_allclose(found, columns.reshape(3, -1) @ y.ravel(), rtol=1e-6)


def test_an_op_that_is_not_linear_is_not_transposed(jax, jnp):
    def peak(x):
        return opwright.math.unsorted_segment_max(x, [0, 0], 1)

    with pytest.raises(NotImplementedError, match="UnsortedSegmentMax cannot be transposed"):
        jax.linear_transpose(peak, jnp.ones(2))(jnp.ones(1))


@pytest.mark.slow
def test_a_solver_and_its_gradient(jax, jnp):
    def solve(b):
        return jax.scipy.sparse.linalg.gmres(LINEAR["vector"], b)[0]

    inverse = np.linalg.inv(TRIANGLE.to_scipy().toarray())
    np.testing.assert_allclose(jax.jit(jax.jacrev(solve))(jnp.ones(3)), inverse, atol=1e-5)
