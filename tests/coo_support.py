"""Sparse tensors for tests, with dense and dictionary models of them."""

import itertools
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

# The cells of the second shape have no int64 positions, and those of the third overflow at once.
HUGE_SHAPES = [(10**9, 10**9), (10**7, 10**7, 10**7), (2**63 - 1, 2**63 - 1)]


class Sparse(NamedTuple):
    indices: np.ndarray
    values: np.ndarray
    shape: np.ndarray

    def items(self):
        return list(zip(map(tuple, self.indices.tolist()), self.values.tolist(), strict=True))

    def sorted_items(self):
        return sorted(self.items(), key=lambda item: item[0])

    def sums(self):
        """The value at each stored index."""
        totals = {}
        for index, value in self.items():
            totals[index] = totals.get(index, 0) + value
        return totals

    def dense(self):
        array = np.zeros(self.shape, self.values.dtype)
        for index, value in self.items():
            array[index] += value
        return array


def sparse(items, shape, dtype=np.float32):
    items = list(items.items() if isinstance(items, dict) else items)
    indices = np.array([index for index, _ in items], np.int64).reshape(len(items), len(shape))
    values = np.array([value for _, value in items], dtype)
    return Sparse(indices, values, np.array(shape, np.int64))


def small_shapes(min_rank=0):
    return st.lists(st.sampled_from([2, 3, 1, 4, 0]), min_size=min_rank, max_size=3).map(tuple)


def any_shapes(min_rank=0):
    return small_shapes(min_rank) | st.sampled_from(HUGE_SHAPES)


def tensors(shape, repeats=True, dtype=np.float32):
    """Tensors of small whole numbers, which every dtype adds exactly, in any order."""
    spots = [range(size) if size < 8 else (0, 1, size // 2, size - 1) for size in shape]
    cells = list(itertools.product(*spots))
    if not cells:
        return st.just(sparse([], shape, dtype))
    entries = st.tuples(st.sampled_from(cells), st.integers(-4, 4))
    lists = st.lists(entries, max_size=10, unique_by=None if repeats else lambda item: item[0])
    return (lists | lists.map(sorted)).map(lambda items: sparse(items, shape, dtype))


def random_tensor(rng, shape, count, dtype=np.float32):
    """About `count` distinct entries in row-major order."""
    cells = np.unique(rng.integers(0, np.prod(shape), count))
    indices = np.stack(np.unravel_index(cells, shape), axis=1)
    return Sparse(indices, rng.integers(1, 100, len(cells)).astype(dtype), np.array(shape))


def assert_equal(got, want, dtype=None):
    np.testing.assert_array_equal(got, np.asarray(want, dtype), strict=True)
