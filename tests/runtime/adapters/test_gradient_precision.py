"""A gradient is what float64 arithmetic gives, rounded."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright
from opwright.linalg import sparse

pytestmark = pytest.mark.usefixtures("reference_backend")
INF, NAN = math.inf, math.nan


def reduction(mode):
    return lambda x: opwright.math.segment_reduce(x, [0] * len(x), mode, num_segments=1)


def slopes(torch, function, values, dtype, upstream=1.0):
    x = torch.tensor(values, dtype=getattr(torch, dtype), requires_grad=True)
    y = function(x)
    y.backward(torch.tensor(upstream, dtype=y.dtype).expand(y.shape))
    return x.grad.double().numpy()


def bag(mode):
    def function(weights):
        table = weights.new_tensor([1, 3])
        return opwright.sparse.embedding_bag(table, [0, 1], [0, 2], mode, weights=weights)

    return function


def csr_softmax(x):
    return sparse.sparse_matrix_softmax(opwright.CSRMatrix([0, 2], [0, 1], x, (1, 2))).values


TINY = math.exp(-30)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "values", "dtype", "upstream", "expected"),
    [
        (reduction("prod"), [1e-30, 1e-20], "float32", 1, [1e-20, 1e-30]),
        (reduction("prod"), [1e30, 1e30, 1], "float32", 1e-30, [1, 1, 1e30]),
        (reduction("prod"), [1e-200, -1e-150, 2], "float64", 1, [-2e-150, 2e-200, 0]),
        (reduction("prod"), [1e200, 1e200], "float64", 1, [1e200, 1e200]),
        (reduction("prod"), [1e200, 1e200, 0], "float64", 1, [0, 0, INF]),
        (reduction("prod"), [-INF, 2, 3], "float32", 1, [6, -INF, -INF]),
        (reduction("prod"), [INF, -INF], "float32", 1, [-INF, INF]),
        (reduction("prod"), [INF, 0, 2], "float32", 1, [0, INF, NAN]),
        (reduction("prod"), [NAN, 2, 3], "float32", 1, [6, NAN, NAN]),
        (reduction("prod"), [0.3] * 5000, "float64", 1, [0] * 5000),
        (reduction("std"), [0.1] * 3, "float64", 1, [0] * 3),
        (reduction("std"), [0.7] * 7, "float32", 1, [0] * 7),
        (reduction("std"), [3e38, -3e38], "float32", 1, [0.5, -0.5]),
        (reduction("std"), [1e-23, 3e-23], "float32", 1, [-0.5, 0.5]),
        (reduction("std"), [1e-200, 3e-200], "float64", 1, [-0.5, 0.5]),
        (reduction("std"), [INF, 1], "float32", 1, [NAN, NAN]),
        (reduction("var"), [2**24 - 1, 2**24], "float32", 1, [-0.5, 0.5]),
        (bag("mean"), [3e38, 3e38], "float32", 6e10, [-1e-28, 1e-28]),
        (bag("sqrtn"), [3e-24, 4e-24], "float32", 1, [-1.6e23, 1.2e23]),
        (
            lambda x: opwright.math.segment_softmax(x, [0, 0]),
            [30, 0],
            "float32",
            [1, 0],
            [TINY, -TINY],
        ),
        (csr_softmax, [30, 0], "float32", [1, 0], [TINY, -TINY]),
        (
            lambda x: opwright.math.segment_log_sum_exp(x, [0, 0]),
            [0, -120],
            "float32",
            1e30,
            [1e30, 1e30 * TINY**4],
        ),
    ],
)
def test_extremes(torch, function, values, dtype, upstream, expected):
    found = slopes(torch, function, values, dtype, upstream)
    np.testing.assert_allclose(found, expected, rtol=2e-3 if upstream == [1, 0] else 1e-6)


@pytest.mark.slow
def test_jax_gets_float64_with_x64_off(jax):
    def slope(mode, values):
        x = jax.numpy.array(values)
        return jax.jit(jax.grad(lambda x: reduction(mode)(x)[0]))(x).tolist()

    assert slope("std", [0.7] * 7) == [0] * 7
    assert slope("var", [2.0**24 - 1, 2**24]) == [-0.5, 0.5]
    assert slope("prod", [2.0**-100, 2.0**-90]) == [2.0**-90, 2.0**-100]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    values=st.lists(
        st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1, max_size=6
    )
)
def test_products_and_variances_are_the_exact_ones_rounded(torch, values):
    exact = list(map(Fraction, values))
    others = [math.prod(exact[:i] + exact[i + 1 :]) for i in range(len(exact))]
    deviations = [2 * (x - sum(exact) / len(exact)) / len(exact) for x in exact]
    for mode, expected in ("prod", others), ("var", deviations):
        slack = 0 if mode == "prod" else max(map(abs, values)) * 1e-15
        with np.errstate(over="ignore"):
            rounded = np.array(list(map(float, expected))).astype(np.float32)
        found = slopes(torch, reduction(mode), values, "float32")
        np.testing.assert_allclose(found, rounded, rtol=2e-7, atol=slack + 2e-45)
