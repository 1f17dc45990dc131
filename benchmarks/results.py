"""Checks what a benchmarked call returns."""

from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np

from benchmarks.workload import Array

_TOLERANCES = {"bfloat16": 3e-2, "float16": 4e-3, "float32": 2e-5, "complex64": 2e-5}


def _arrays(result: Any) -> Iterator[Array]:
    """Yield the arrays in a result of any library; of a peer's sparse matrix, only the values."""
    library = type(result).__module__.partition(".")[0]
    if isinstance(result, list | tuple):
        for item in result:
            yield from _arrays(item)
    elif library == "torch":
        values = result.values() if result.is_sparse_csr else result
        values = values._values() if values.is_sparse else values
        yield (values.double() if values.is_floating_point() else values).numpy()
    elif library == "scipy":
        yield result.data
    elif library == "graphblas":
        yield result.to_coo()[-1]
    elif library.startswith("opwright"):
        yield from (result.indptr, result.indices, result.values)
    elif library != "tensorflow" or result.dtype.name != "variant":
        yield np.asarray(result)


def _is_inexact(array: Array) -> bool:
    return array.dtype.kind in "fc" or array.dtype == ml_dtypes.bfloat16


def magnitude(result: Any) -> float | None:
    """Return the norm of a result's floats, which does not depend on a library's format.

    It leaves out the huge and infinite values with which libraries fill empty segments.
    """
    norms = []
    for array in filter(_is_inexact, _arrays(result)):
        sizes = np.abs(array).astype(np.float64)
        norms.append(np.linalg.norm(sizes[sizes < 6e4]))
    return float(np.linalg.norm(norms)) if norms else None


def assert_same(result: Any, reference: Any) -> None:
    """Compare every output with the reference backend's."""
    for got, want in zip(_arrays(result), _arrays(reference), strict=True):
        if not _is_inexact(want):
            np.testing.assert_array_equal(got, want, strict=True)
            continue
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        tolerance = _TOLERANCES.get(want.dtype.name, 1e-12)
        got, want = (np.asarray(each, np.result_type(each, np.float32)) for each in (got, want))
        sizes = np.abs(want[np.abs(want) < 6e4])
        # A sum that cancels is only as exact as its terms are large.
        scale = max(1.0, float(sizes.max(initial=0)))
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * scale)
