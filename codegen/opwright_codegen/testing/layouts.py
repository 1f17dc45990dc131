"""The same values, laid out otherwise in memory."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from opwright_runtime.tooling import Array


class Layout(NamedTuple):
    name: str
    source: str  # Python that does about what `apply` does to `{}`
    apply: Callable[[Array], Array]
    least_rank: int = 1

    def suits(self, value: object) -> bool:
        return isinstance(value, np.ndarray) and value.ndim >= self.least_rank and value.size > 1


def _strided(array: Array) -> Array:
    return np.stack([array, np.flip(array)], axis=-1)[..., 0]


def _reversed(array: Array) -> Array:
    # A kernel that ignores strides reads on past the first element, which is the last in memory.
    return np.flip(np.ascontiguousarray(np.stack([np.flip(array), array]))[0, ...])


LAYOUTS = (
    Layout("a strided view", "np.stack([{0}, np.flip({0})], axis=-1)[..., 0]", _strided),
    Layout("Fortran order", "np.asfortranarray({0})", np.asfortranarray, least_rank=2),
    Layout("a reversed view", "np.flip(np.flip({0}).copy())", _reversed),
)
