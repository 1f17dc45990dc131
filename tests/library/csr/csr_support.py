"""Dense models of CSR matrices."""

import math
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from op_cases import NUMPY
from opwright_runtime import CSRMatrix

sizes = st.integers(0, 6)
batches = st.sampled_from([(), (), (0,), (1,), (3,)])
rngs = st.integers(0, 2**32).map(np.random.default_rng)


class Model(NamedTuple):
    """A sparse matrix as a dense one, and a mask of what is stored."""

    dense: np.ndarray
    stored: np.ndarray

    @property
    def csr(self):
        *leading, columns = self.dense.shape
        counts = self.stored.reshape(math.prod(leading), columns).sum(axis=1)
        indptr = np.concatenate([[0], np.cumsum(counts)])
        indices = np.nonzero(self.stored)[-1]
        return CSRMatrix(indptr, indices, self.dense[self.stored], self.dense.shape)

    def swapped(self):
        return Model(self.dense.swapaxes(-1, -2), self.stored.swapaxes(-1, -2))


def small_integers(rng, shape, dtype=np.float64):
    """Values whose sums and products are exact, and often zero."""
    real, imaginary = rng.integers(-3, 4, (2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def random_model(rng, shape, dtype=np.float64, density=None):
    stored = rng.random(shape) < (density or rng.choice([0.15, 0.5, 1.0]))
    return Model(np.where(stored, small_integers(rng, shape, dtype), np.zeros((), dtype)), stored)


def assert_is(matrix, model, tolerance=0.0):
    expected = model.csr
    assert (matrix.shape, matrix.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(matrix.indptr, expected.indptr, strict=True)
    np.testing.assert_array_equal(matrix.indices, expected.indices, strict=True)
    got, want = (each.values.astype(np.complex128) for each in (matrix, expected))
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)


def from_entries(entries, shape, dtype=np.float64):
    """Build a matrix from `{position: value}`."""
    positions = np.array(list(entries), np.int64).reshape(-1, len(shape))
    values = np.array(list(entries.values()), dtype)
    return NUMPY.SparseTensorToCSRSparseMatrix(positions, values, np.array(shape))


def entries_of(matrix):
    positions, values, _ = NUMPY.CSRSparseMatrixToSparseTensor(matrix)
    return dict(zip(map(tuple, positions.tolist()), values.tolist(), strict=True))
