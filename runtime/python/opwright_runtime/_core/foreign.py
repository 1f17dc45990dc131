"""Finds the adapter for a call whose arguments belong to another library.

Adapters enter themselves here. `torch.compile` traces this module, which is why it has no cache.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from opwright_runtime._core.opaque import is_constant, is_made_of_arrays
from opwright_runtime.language.functions import MAX_RANK

_FAMILIAR = frozenset([np.ndarray, int, bool, float, str, type(None)])
# A longer list is data, and its first items speak for the rest.
_ITEMS_SEEN = 64


class Adapter(Protocol):
    """One whose library has dtypes of its own has a `can_cast(source, target)` for them too."""

    PRIORITY: int  # Where the arrays of two libraries meet, the higher one takes the call.

    def owns(self, value: object) -> bool:
        """Whether this is one of the library's arrays."""

    def call(self, op: Any, arguments: Sequence[Any]) -> Any: ...

    def enlist(self, op: Any) -> None:
        """Tell the library what it must know of an op before any call."""


class Holder(Adapter, Protocol):
    """The adapter of a library whose arrays an opaque value can be made of."""

    def runs_numpy(self) -> bool:
        """False while the library is reading Python code, and would translate NumPy's calls."""

    def to_numpy(self, array: Any) -> Any:
        """The values of one of the library's arrays, or None while they are being traced."""

    def convert(self, value: Any, like: Any) -> Any:
        """An array, a list or an opaque value, made of the library's arrays on `like`'s device."""


adapters: list[Adapter] = []


def register(adapter: Adapter) -> None:
    adapters[:] = sorted({*adapters, adapter}, key=lambda each: -each.PRIORITY)


def owner(values: Sequence[Any]) -> Any:
    """The adapter for these values, or None if they are all the core's."""
    found = None
    for value in values if adapters else ():
        if type(value) not in _FAMILIAR:
            if adapters[0].owns(value):
                return adapters[0]  # No other comes before it.
            adapter = _owner_of(value)
            if adapter is not None and (found is None or adapter.PRIORITY > found.PRIORITY):
                found = adapter
    return found


def _owner_of(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        for _ in range(MAX_RANK):  # A list may hold itself.
            if len(value) == 0 or not isinstance(value[0], (list, tuple)):
                break
            value = value[0]
        return owner([x for x in value[:_ITEMS_SEEN] if not isinstance(x, (list, tuple))])
    for adapter in adapters:
        if adapter.owns(value):
            return adapter
    if is_made_of_arrays(type(value)) and not is_constant(value):
        return owner(value.__opaque_arrays__())
    return None
