"""The little that the standard asks for and NumPy does not have."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

STANDARD_VERSION = "2025.12"


class NamespaceInfo(np.__array_namespace_info__):  # type: ignore[misc]
    def devices(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(super().devices())


def sort(x: NDArray[Any], *, axis: int, descending: bool, stable: bool) -> NDArray[Any]:
    if not descending:
        return np.sort(x, axis, stable=stable)
    # Reversing before as well as after keeps equal values, such as 0.0 and -0.0, in their order.
    return np.flip(np.sort(np.flip(x, axis), axis, stable=stable), axis)


def argsort(x: NDArray[Any], *, axis: int, descending: bool, stable: bool) -> NDArray[Any]:
    if not descending:
        return np.argsort(x, axis, stable=stable)
    from_the_end = np.flip(np.argsort(np.flip(x, axis), axis, stable=stable), axis)
    return np.asarray(x.shape[axis] - 1 - from_the_end)


def eig(x: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    # NumPy gives real results if the eigenvalues happen to be real.
    values, vectors = np.linalg.eig(x)
    dtype = np.result_type(x, np.complex64)
    return np.asarray(values, dtype), np.asarray(vectors, dtype)


def eigvals(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.linalg.eigvals(x), np.result_type(x, np.complex64))


def fftfreq(*, n: int, d: float, dtype: DTypeLike, device: Literal["cpu"] | None) -> NDArray[Any]:
    return np.asarray(np.fft.fftfreq(n, d, device), dtype)


def rfftfreq(*, n: int, d: float, dtype: DTypeLike, device: Literal["cpu"] | None) -> NDArray[Any]:
    return np.asarray(np.fft.rfftfreq(n, d, device), dtype)


def tensordot_shape(x1: Sequence[int], x2: Sequence[int], *, axes: Any) -> list[int]:
    summed = axes if isinstance(axes, tuple) else (range(-axes, 0), range(axes))
    return [
        size
        for shape, gone in zip((x1, x2), summed, strict=True)
        for size in np.delete(shape, np.array(gone, int)).tolist()
    ]
