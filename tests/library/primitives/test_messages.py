"""The primitives that pass messages along edges, on each backend, against plain loops."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright_kernels.primitives.numba.backend import PRIMITIVES as COMPILED
from opwright_kernels.primitives.numpy.backend import PRIMITIVES as REFERENCE

pytestmark = pytest.mark.parametrize("using", [REFERENCE, COMPILED], ids=["numpy", "numba"])
SEEDS = st.integers(0, 2**32)
ENTRIES = st.sampled_from([0, 3, 700])


@given(seed=SEEDS, entries=ENTRIES, count=st.sampled_from([1, 9, 20_000]))
@pytest.mark.parametrize("heads", [(1,), (3,), (2, 2), (0,)])
def test_each_head_has_its_own_weights(using, heads, seed, entries, count):
    rng = np.random.default_rng(seed)
    data, weights = rng.standard_normal((11, *heads, 7)), rng.standard_normal((entries, *heads))
    indices, ids = rng.integers(0, 11, entries), rng.integers(-1, count, entries)
    expected = np.zeros((count + 1, *heads, 7))
    np.add.at(expected, ids, data[indices] * weights[..., None])
    sums = using.reduce_by_id(data, ids, count, indices=indices, weights=weights)
    np.testing.assert_allclose(sums, expected[:-1], atol=1e-12)


@given(seed=SEEDS, entries=ENTRIES, heads=st.sampled_from([0, 2, 3]))
@pytest.mark.parametrize(
    ("dtype", "width"), [("float32", 0), ("float32", 19), ("float64", 5), ("complex128", 3)]
)
def test_paired_dots(using, dtype, width, seed, entries, heads):
    rng = np.random.default_rng(seed)
    reals, imaginaries = rng.integers(-9, 9, (2, 2, 6, heads, width))
    left, right = (reals + 1j * imaginaries if dtype == "complex128" else reals).astype(dtype)
    left_ids, right_ids = rng.integers(0, 6, (2, entries))
    dots = using.paired_dots(left, left_ids, right, right_ids, left.dtype)
    np.testing.assert_array_equal(dots, (left[left_ids] * right[right_ids]).sum(2), strict=True)


def test_a_dot_product_does_not_overflow_on_the_way(using):
    left = np.zeros((1, 2, 19), np.float32)
    left[0, 0, :2], left[0, 1, :2] = (3e38, -3e38), (1, 2)
    ids = np.zeros(1, np.int64)
    dots = using.paired_dots(left, ids, np.full_like(left, 4), ids, left.dtype)
    assert dots.tolist() == [[0, 12]]


@given(seed=SEEDS, entries=st.sampled_from([0, 3, 60]), count=st.integers(1, 9))
@pytest.mark.parametrize(
    ("mode", "dtype", "row"),
    [("max", "float32", (19,)), ("min", "float32", ()), ("max", "int64", (2, 3))],
)
def test_extremes_come_with_their_first_rows(using, mode, dtype, row, seed, entries, count):
    rng = np.random.default_rng(seed)
    choices = [-2, 0, 1, 5] if dtype == "int64" else [-np.inf, -2, 1, np.inf, np.nan]
    data, ids = rng.choice(choices, (entries, *row)).astype(dtype), rng.integers(0, count, entries)
    sign = 1 if mode == "max" else -1
    best, rows = np.full((count, *row), -np.inf), np.full((count, *row), entries)
    for entry, segment in enumerate(ids):
        wins = sign * data[entry] > best[segment]
        best[segment] = np.where(wins, sign * data[entry], best[segment])
        rows[segment] = np.where(wins, entry, rows[segment])
    values, positions = using.extremes_by_id(data, ids, count, mode)
    expected = np.where(rows < entries, sign * best, 0).astype(dtype)
    np.testing.assert_array_equal(values, expected, strict=True)
    np.testing.assert_array_equal(positions, rows, strict=True)
